"""The plain folder layout: `depth/`, `color/` or both, a calibration, and optionally `stamps.txt`."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from ...base.files import PathLike, listing, located
from ..calibration.camera_info import CameraInfo, pinhole_matrix
from ..calibration.files import CameraFiles, find_camera_files, read_camera_files
from ..calibration.keys import CameraFile
from ..calibration.number_files import lines_of, parse_numbers
from ..frame_maker import FrameMaker
from ..messages.stamps import SECOND
from ..options import SourceOptions
from .frame_files import KINECT_RATE, Files, FrameFiles
from .image_files import DEPTH_SUFFIXES, IMAGE_SUFFIXES, read_depth
from .naming import Number, nearest_pairs, numbered_files, times_in

IMAGE_FOLDERS = ("color", "colour", "rgb", "ir", "infrared", "image", "images")
_LATEST_STAMP = 2**32  # the largest time that ROS can hold
# The TUM RGB-D benchmark ships no calibration. It advises this one, and has 5000 units a metre.
_TUM = CameraInfo("", (640, 480), pinhole_matrix(525.0, 525.0, 319.5, 239.5))
_TUM_UNIT = 0.0002

log = logging.getLogger(__name__)


def is_frame_folder(path: Path) -> bool:
    return path.is_dir() and listing(path).get("depth", path / "depth").is_dir()


def image_folder(path: Path) -> Path | None:
    entries = listing(path) if path.is_dir() else {}
    return next((entries[name] for name in IMAGE_FOLDERS if name in entries and entries[name].is_dir()), None)


def read_folder(
    path: PathLike, options: SourceOptions | None = None, warn: Callable[[str], None] = log.warning
) -> FrameFiles:
    """The frames in the order of the numbers in their names."""
    folder, options = Path(path), options or SourceOptions()
    entries = listing(folder)
    pictures = None if options.depth_only else image_folder(folder)
    images = numbered_files(pictures, IMAGE_SUFFIXES) if pictures else {}
    if images and (options.image_only or not any("depth" in name for name in entries)):
        return _image_alone(folder, images, options, warn)
    if options.image_only:
        raise ValueError(f"{folder}: has no folder of images ({', '.join(IMAGE_FOLDERS)})")
    if "depth" not in entries:
        raise ValueError(
            f"{folder}: has no depth/ folder" + "; --image-only uses the images alone" * bool(images)
        )
    depths = numbered_files(entries["depth"], DEPTH_SUFFIXES)
    cameras, depth_path = _cameras(folder, options, next(iter(depths.values())))
    if not cameras.image and (images or not cameras.depth):
        raise ValueError(f"{folder}: has no camera.yaml, the camera's calibration file; or give --camera")
    maker = FrameMaker(cameras, options.streams, warn)
    stamps = _stamps(folder, list(depths), options.rate, warn)
    if not images:
        return FrameFiles(
            maker, [(stamp, None, file) for stamp, file in zip(stamps, depths.values(), strict=True)]
        )
    with located(depth_path or folder):
        maker.check_pairs()
    stated = stamps if "stamps.txt" in entries or options.rate else None
    return FrameFiles(maker, _paired(folder, images, depths, stated, options, warn))


def _image_alone(
    folder: Path, images: dict[Number, Path], options: SourceOptions, warn: Callable[[str], None]
) -> FrameFiles:
    cameras, _ = _cameras(folder, options, None)
    stamps: Sequence[int | float]
    if is_frame_folder(folder) and "stamps.txt" in listing(folder):
        depths = numbered_files(listing(folder)["depth"], DEPTH_SUFFIXES)
        paired = _paired(
            folder, images, depths, _stamps(folder, list(depths), options.rate, warn), options, warn
        )
        stamps, files = [stamp for stamp, _, _ in paired], [image for _, image, _ in paired if image]
    else:
        stamps, files = _stamps(folder, list(images), options.rate, warn), list(images.values())
    alone: list[Files] = [(stamp, None, file) for stamp, file in zip(stamps, files, strict=True)]
    return FrameFiles(FrameMaker(cameras, options.streams, warn), alone, image_alone=True)


def _cameras(
    folder: Path, options: SourceOptions, first_depth: Path | None
) -> tuple[CameraFiles, Path | None]:
    image_path, depth_path = find_camera_files(folder)
    image_path, depth_path = options.camera_file or image_path, options.depth_camera_file or depth_path
    cameras = read_camera_files(image_path, depth_path if first_depth else None)
    # kinect2_bridge's files always come together, whether or not the depth was registered.
    found_with_others = depth_path and depth_path.name == "calib_ir.yaml" and not options.depth_camera_file
    if (
        first_depth
        and found_with_others
        and cameras.depth
        and read_depth(first_depth).shape[::-1] != cameras.depth.size
    ):
        cameras = CameraFiles(cameras.image)
    if _is_tum_benchmark(folder):
        image = cameras.image or CameraFile(_TUM.camera(_TUM.size), _TUM.size, _TUM)
        cameras = replace(cameras, image=image._replace(depth_scale=image.depth_scale or _TUM_UNIT))
    return cameras, depth_path


def _is_tum_benchmark(folder: Path) -> bool:
    if not (index := folder / "depth.txt").is_file():
        return False
    with index.open("rb") as file:
        return b"rgbd_dataset_freiburg" in file.read(200)


def _paired(
    folder: Path,
    images: dict[Number, Path],
    depths: dict[Number, Path],
    stamps: Sequence[int | float] | None,
    options: SourceOptions,
    warn: Callable[[str], None],
) -> list[Files]:
    """By time where the names are times, else by number. Any `stamps` are the depth images'."""
    image_times, depth_times = times_in(list(images)), times_in(list(depths))
    if image_times and depth_times:
        pairs, alike = (
            nearest_pairs(image_times, depth_times, options.streams.max_stamp_gap),
            "at the same time",
        )
    else:
        places = {number: index for index, number in enumerate(depths)}
        pairs = [(index, places[number]) for index, number in enumerate(images) if number in places]
        image_times, alike = None, "of the same number"
    if not pairs:
        hint = "; try --max-stamp-gap" if image_times else ""
        raise ValueError(f"{folder}: no image has a file in depth/ {alike}{hint}")
    image_files, depth_files = list(images.values()), list(depths.values())
    frames: list[Files] = [
        (
            stamps[depth] if stamps else image_times[image] if image_times else depth / KINECT_RATE,
            image_files[image],
            depth_files[depth],
        )
        for image, depth in pairs
    ]
    used = {file for frame in frames for file in frame[1:]}
    if single := [file for file in (*image_files, *depth_files) if file not in used]:
        warn(
            f"{len(images) - len(pairs)} of {len(images)} images and {len(depths) - len(pairs)} of "
            f"{len(depths)} depth images have no partner {alike} and are skipped, such as {single[0]}"
        )
    return frames


def _stamps(
    folder: Path, numbers: list[Number], rate: float | None, warn: Callable[[str], None]
) -> Sequence[int | float]:
    path = listing(folder).get("stamps.txt")
    if path is None:
        return (None if rate else times_in(numbers)) or [
            index / (rate or KINECT_RATE) for index in range(len(numbers))
        ]
    if rate:
        warn(f"--rate is not used, since {path} gives the stamps")
    stamps = []
    for place, line in lines_of(path):
        with located(place):
            if abs(parse_numbers(line.split())).max() > _LATEST_STAMP:
                raise ValueError("stamps must be in seconds, not in milli-, micro- or nanoseconds")
            stamps += [round(Decimal(word) * SECOND) for word in line.split()]
    if len(stamps) != len(numbers):
        raise ValueError(f"{path}: has {len(stamps)} stamps for {len(numbers)} depth images")
    return stamps
