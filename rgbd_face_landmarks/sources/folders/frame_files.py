"""A recording that is kept as one file per image."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...base.files import located
from ..frame import Frame
from ..frame_maker import FrameMaker
from .image_files import read_depth, read_image

KINECT_RATE = 30.0

Files = tuple[int | float, Path | None, Path]  # stamp as `FrameMaker` takes it, image, depth


@dataclass(frozen=True)
class FrameFiles:
    """Frames to count, index and iterate. Each is read when it is asked for."""

    maker: FrameMaker
    files: list[Files]
    image_alone: bool = False  # then each entry's only file is an image

    @property
    def description(self) -> str:
        return (
            "images alone" if self.image_alone else "images and depth" if self.files[0][1] else "depth alone"
        )

    def __len__(self) -> int:
        return len(self.files)

    def __iter__(self) -> Iterator[Frame]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Frame:
        stamp, image_file, file = self.files[index]
        image_file, depth_file = (file, None) if self.image_alone else (image_file, file)
        image = read_image(image_file) if image_file else None
        depth = read_depth(depth_file) if depth_file else None
        with located(file):
            return self.maker.frame(stamp, image, depth)
