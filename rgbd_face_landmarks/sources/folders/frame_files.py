"""A recording that is kept as one file per image."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...base.files import located
from ..calibration.files import StoredCalibration
from ..frame import Frame
from .image_files import read_depth, read_image

KINECT_RATE = 30.0


@dataclass(frozen=True)
class FrameFiles:
    """Frames to count, index and iterate. Each is read when it is asked for."""

    calibration: StoredCalibration
    files: list[tuple[float, Path | None, Path]]  # stamp, image, depth

    def __len__(self) -> int:
        return len(self.files)

    def __iter__(self) -> Iterator[Frame]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Frame:
        stamp, image_file, depth_file = self.files[index]
        image, depth = read_image(image_file) if image_file else None, read_depth(depth_file)
        with located(depth_file):
            self.calibration.check(image, depth)
        return Frame(stamp, image, depth, self.calibration.camera)
