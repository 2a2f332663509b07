"""What every source hands to the tracker."""

from dataclasses import dataclass

from ..base.arrays import Array
from ..base.geometry.camera import Camera, Rig


@dataclass(frozen=True, eq=False)
class Frame:
    """The arguments of `FaceTracker.track`. The arrays may be read-only, strided views of a message."""

    stamp: float  # seconds
    image: Array | None  # uint8 BGR, or uint8 or uint16 grey
    depth: Array  # uint16 millimetres or float metres
    camera: Camera | Rig
    frame_id: str = ""  # the optical frame that results are in, where the source names one
