"""Any recording, by its path: a bag, a folder of frames, or a BIWI sequence."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

from .bags.frames import BagFrames, BagOptions
from .bags.storage import BagStorage, bag_files
from .folders.biwi import is_biwi_sequence, read_biwi
from .folders.frame_files import KINECT_RATE, FrameFiles
from .folders.plain import is_frame_folder, read_folder
from .frame import Frame

_CAUSES_SHOWN = 5


@dataclass
class Recording:
    """Iterate it once. Frames that cannot be used are skipped and counted, and the first causes are told."""

    description: str
    count: int  # how many frames to expect
    read: Callable[[Callable[[str], None]], Iterator[Frame]]
    warn: Callable[[str], None]

    def __post_init__(self) -> None:
        self.skipped = 0
        self._causes: set[str] = set()

    def __iter__(self) -> Iterator[Frame]:
        return self.read(self.skip)

    def skip(self, cause: str) -> None:
        self.skipped += 1
        if len(self._causes) < _CAUSES_SHOWN and cause not in self._causes:
            self._causes.add(cause)
            self.warn(f"skipping a frame: {cause}")


@contextmanager
def open_recording(
    path: Path, options: BagOptions, warn: Callable[[str], None], rate: float = KINECT_RATE
) -> Iterator[Recording]:
    """`rate` stamps a folder of frames that has no stamps. Of the options, folders take only `depth_only`."""
    if not path.exists():
        raise ValueError(f"{path}: no such file or folder")
    path = path.parent if path.name == "metadata.yaml" else path
    if is_biwi_sequence(path) or is_frame_folder(path):
        if replace(options, depth_only=False) != BagOptions():
            raise ValueError(f"{path}: is a folder of frames, to which the options for bags do not apply")
        color = not options.depth_only
        files = read_biwi(path, color) if is_biwi_sequence(path) else read_folder(path, rate, color)
        kind = "images and depth" if files.files[0][1] else "depth alone"
        yield Recording(kind, len(files), partial(_readable, files), warn)
    elif bag_files(path):
        warn = lru_cache(maxsize=32)(warn)
        with BagStorage(path, warn) as storage:
            bag = BagFrames(storage, options, warn)
            topics = (
                f"{bag.image_topic} and {bag.depth_topic}" if bag.image_topic else f"{bag.depth_topic} alone"
            )
            yield Recording(topics, bag.count, bag.frames, warn)
    else:
        raise ValueError(
            f"{path}: neither a bag (.mcap, .db3, .bag), nor a folder with depth/ and camera.yaml, "
            "nor a BIWI sequence"
        )


def _readable(files: FrameFiles, skipped: Callable[[str], None]) -> Iterator[Frame]:
    for index in range(len(files)):
        try:
            frame = files[index]
        except ValueError as error:
            skipped(str(error))
        else:
            yield frame
