"""What the tracker says about one face."""

from dataclasses import dataclass

from .geometry.rotations import angles, quaternion
from .kernels import Array


@dataclass(eq=False)
class Face:
    """Metres, radians and pixels, in the image's optical frame (the depth's, without an image)."""

    id: int
    confidence: float  # 0 to 1
    position: Array  # (3,) the sellion
    rotation: Array  # (3, 3) columns: out of the face, to the person's left, up
    covariance: Array  # (6, 6) position, then rotation about the camera's axes
    landmarks: Array  # (68, 2)
    points: Array  # (68, 3)
    visible: Array  # (68,) bool

    @property
    def yaw(self) -> float:
        """Positive when the person turns to their left."""
        return angles(self.rotation)[0]

    @property
    def pitch(self) -> float:
        """Positive when the person looks down."""
        return angles(self.rotation)[1]

    @property
    def roll(self) -> float:
        """Positive when the person leans to their right shoulder."""
        return angles(self.rotation)[2]

    @property
    def quaternion(self) -> Array:
        """The rotation as x, y, z, w."""
        return quaternion(self.rotation)

    @property
    def box(self) -> tuple[float, float, float, float]:
        """The landmarks' extent: left, top, right, bottom."""
        (left, top), (right, bottom) = self.landmarks.min(0).tolist(), self.landmarks.max(0).tolist()
        return left, top, right, bottom
