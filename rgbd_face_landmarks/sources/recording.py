"""Any source, by its name: a bag, a folder of frames, a photograph, a video or a live camera."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path

from .bags.frames import BagFrames
from .bags.parts import bag_candidates
from .bags.storage import BagStorage
from .doubts import Doubts
from .folders.biwi import is_biwi_sequence, read_biwi
from .folders.frame_files import FrameFiles
from .folders.image_files import IMAGE_SUFFIXES
from .folders.plain import image_folder, is_frame_folder, read_folder
from .frame import Frame
from .media.photographs import read_photograph
from .media.realsense import open_realsense
from .media.videos import VIDEO_SUFFIXES, open_video
from .media.webcams import open_webcam
from .options import SourceOptions
from .reader import Reader, Tell

_CAUSES_SHOWN = 5
_WEBCAM = re.compile(r"webcam(?::([0-9]{1,3}))?|(/dev/(?:video[0-9]+|v4l/.+))")
_REALSENSE = re.compile(r"realsense(?::(.+))?")


class Recording:
    """Iterate it once. Frames that cannot be used are skipped and counted, and the first causes are told."""

    def __init__(self, reader: Reader, warn: Tell) -> None:
        self.description, self.count = reader.description, reader.total
        self.live, self.still = reader.live, reader.still
        self.skipped = 0
        self._frames, self._warn = reader.frames, warn
        self._causes: set[str] = set()

    def __iter__(self) -> Iterator[Frame]:
        return self._frames(self.skip)

    def skip(self, cause: str) -> None:
        self.skipped += 1
        if len(self._causes) < _CAUSES_SHOWN and cause not in self._causes:
            self._causes.add(cause)
            self._warn(f"skipping a frame: {cause}")


@contextmanager
def open_recording(path: Path, options: SourceOptions, warn: Tell) -> Iterator[Recording]:
    """Beside files and folders, `path` may be webcam, webcam:N, realsense or realsense:SERIAL."""
    path = path.parent if path.name == "metadata.yaml" and path.exists() else path
    warn = lru_cache(maxsize=32)(warn)
    is_bag = path.exists() and not (is_biwi_sequence(path) or is_frame_folder(path)) and bag_candidates(path)
    with (_open_bag if is_bag else _open_other)(path, options, warn) as reader:
        if options.depth_only and not reader.has_depth:
            raise ValueError(f"{path}: has no depth, so --depth-only leaves nothing")
        if unused := _unused(options, reader):
            warn(f"{', '.join(unused)}: of no use for {reader.description}")
        yield Recording(reader, warn)


@contextmanager
def _open_bag(path: Path, options: SourceOptions, warn: Tell) -> Iterator[Reader]:
    if options.rate:
        warn("--rate is not used, since a bag has its own stamps")
    with BagStorage(path, warn) as storage:
        bag = BagFrames(storage, options, warn)
        yield Reader(bag.description, bag.count, bag.frames, bool(bag.image_topic), bool(bag.depth_topic))


@contextmanager
def _open_other(path: Path, options: SourceOptions, warn: Tell) -> Iterator[Reader]:
    webcam, realsense = _WEBCAM.fullmatch(str(path)), _REALSENSE.fullmatch(str(path))
    if not (path.exists() or webcam or realsense):
        raise ValueError(f"{path}: no such file or folder")
    streams = options.streams
    if (
        options.image_topic
        or options.depth_topic
        or streams.tracking_frame
        or (streams.pair_by_arrival and not realsense)
    ):
        raise ValueError(
            f"{path}: is not a bag, so the options for bags do not apply: topics, arrival and TF"
        )
    if is_biwi_sequence(path) or is_frame_folder(path) or image_folder(path):
        files = (read_biwi if is_biwi_sequence(path) else read_folder)(path, options, warn)
        has_image = files.image_alone or files.files[0][1] is not None
        yield Reader(
            files.description,
            len(files),
            partial(_readable, files, Doubts(warn)),
            has_image,
            not files.image_alone,
        )
    elif path.is_file() and path.suffix.lower() in IMAGE_SUFFIXES:
        yield read_photograph(path, options, warn)
    elif path.is_file() and path.suffix.lower() in VIDEO_SUFFIXES:
        with open_video(path, options, warn) as reader:
            yield reader
    elif webcam:
        with open_webcam(webcam[2] or int(webcam[1] or 0), options, warn) as reader:
            yield reader
    elif realsense:
        with open_realsense(realsense[1] or "", options, warn) as reader:
            yield reader
    else:
        raise ValueError(
            f"{path}: neither a bag (.mcap, .db3, .bag), a photograph, a video, a folder with depth/ "
            "or color/, nor a BIWI sequence" + f"; for each file in it, name {path}/*" * path.is_dir()
        )


def _unused(options: SourceOptions, reader: Reader) -> list[str]:
    streams, paired = options.streams, reader.has_image and reader.has_depth
    given_and_needed = {
        "--depth-camera": (options.depth_camera_file, reader.has_depth),
        "--depth-scale": (streams.depth_scale, reader.has_depth),
        "--depth-to-image": (streams.depth_to_image is not None, paired),
        "--registration": (streams.registration != "auto", paired),
        "--max-stamp-gap": (streams.max_stamp_gap, paired),
        "--pair-by-arrival": (streams.pair_by_arrival, paired),
        "--rate": (options.rate, not reader.still),
    }
    return [name for name, (given, needed) in given_and_needed.items() if given and not needed]


def _readable(files: FrameFiles, doubts: Doubts, skipped: Tell) -> Iterator[Frame]:
    for index in range(len(files)):
        try:
            frame = files[index]
        except ValueError as error:
            skipped(str(error))
        else:
            doubts.check(frame)
            yield frame
