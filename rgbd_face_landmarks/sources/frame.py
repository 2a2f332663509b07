"""What every source hands to the tracker."""

from dataclasses import dataclass
from typing import Any

from ..base.arrays import Array
from ..base.geometry.camera import Camera, Rig


@dataclass(frozen=True, eq=False)
class Frame:
    """The arguments of `FaceTracker.track`. The arrays may be read-only, strided views of a message."""

    stamp: float  # seconds
    image: Array | None  # uint8 BGR, or uint8 or uint16 grey
    depth: Array | Any  # uint16 millimetres or float metres; None only from a source that has no depth stream
    camera: Camera | Rig
    frame_id: str = ""  # the optical frame that results are in, where the source names one
    camera_pose: Array | None = None  # (4, 4) that frame in the fixed frame, where one was asked for
    exact_stamp: int | None = None  # nanoseconds, where the source has them: a float is 200 ns coarse today

    @property
    def stamp_ns(self) -> int:
        return round(self.stamp * 1e9) if self.exact_stamp is None else self.exact_stamp
