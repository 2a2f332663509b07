"""What the tracker says about one face."""

import math
from dataclasses import dataclass, field

import numpy as np

from .base.arrays import Array
from .base.geometry.rotations import angles, quaternion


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
    has_depth: bool = True  # False where the range comes from the face's size
    velocity: Array = field(default_factory=lambda: np.zeros(3))  # (3,) metres a second
    # What the frame does not show is None.
    eye_openness: Array | None = None  # (2,) the person's right eye, then left: 0 shut, 1 as usual
    mouth_opening: float | None = None  # between the inner lips
    mouth_centre: Array | None = None  # (3,)
    pupils: Array | None = None  # (2, 2)
    gaze: Array | None = None  # (3,) a unit vector

    @property
    def angle_to_camera(self) -> float:
        """Between the gaze, or else the way the face points, and the line to the camera."""
        direction = self.rotation[:, 0] if self.gaze is None else self.gaze
        (x, y, z), (a, b, c) = direction.tolist(), self.position.tolist()
        return math.acos(min(max(-(x * a + y * b + z * c) / math.hypot(a, b, c), -1.0), 1.0))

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
