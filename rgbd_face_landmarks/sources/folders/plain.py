"""The plain folder layout: `depth/`, `camera.yaml`, and optionally `color/` and `stamps.txt`."""

import logging
import re
from decimal import Decimal
from pathlib import Path

from ...base.files import PathLike, listing
from ..calibration.files import read_folder_calibration
from ..calibration.number_files import read_numbers
from .frame_files import KINECT_RATE, FrameFiles
from .image_files import IMAGE_SUFFIXES

IMAGE_FOLDERS = ("color", "colour", "rgb", "ir", "infrared")
_LATEST_STAMP = 2**32  # the largest time that ROS can hold

log = logging.getLogger(__name__)


def is_frame_folder(path: Path) -> bool:
    return path.is_dir() and listing(path).get("depth", path / "depth").is_dir()


def read_folder(path: PathLike, rate: float = KINECT_RATE, color: bool = True) -> FrameFiles:
    """The frames in the order of their numbers, `rate` a second unless `stamps.txt` gives their times."""
    folder = Path(path)
    entries = listing(folder)
    if "depth" not in entries:
        raise ValueError(f"{folder}: has no depth/ folder")
    calibration = read_folder_calibration(folder)
    if calibration is None:
        raise ValueError(f"{folder}: has no camera.yaml, the camera's ROS calibration file")
    depths = _numbered_files(entries["depth"])
    stamps = _stamps(entries.get("stamps.txt"), len(depths), rate)
    image_folder = next((entries[name] for name in IMAGE_FOLDERS if name in entries), None)
    if image_folder is None or not color:
        alone = zip(stamps, depths.values(), strict=True)
        return FrameFiles(calibration.for_depth_alone(), [(stamp, None, file) for stamp, file in alone])
    if not {"camera.yaml", "camera.yml"} & entries.keys():
        raise ValueError(f"{folder}: has no camera.yaml for the images in {image_folder.name}/")

    images = _numbered_files(image_folder)
    single = [
        file for number, file in (images | depths).items() if number not in images or number not in depths
    ]
    if not images.keys() & depths.keys():
        raise ValueError(f"{folder}: no file in {image_folder.name}/ has the number of a file in depth/")
    if single:
        log.warning(
            "skipping %d file(s) with no partner of the same number, such as %s", len(single), single[0]
        )
    pairs = zip(stamps, depths.items(), strict=True)
    return FrameFiles(
        calibration, [(at, images[number], file) for at, (number, file) in pairs if number in images]
    )


def _numbered_files(folder: Path) -> dict[tuple[Decimal, ...], Path]:
    """Images by the numbers in their names, so that color_7.jpg goes with depth_007.png."""
    files: dict[tuple[Decimal, ...], Path] = {}
    for file in listing(folder).values():
        if file.suffix.casefold() in IMAGE_SUFFIXES:
            number = tuple(map(Decimal, re.findall(r"[0-9]+(?:\.[0-9]+)?", file.stem)))
            if files.setdefault(number, file) != file:
                raise ValueError(f"{folder}: {files[number].name} and {file.name} have the same frame number")
    if not files:
        raise ValueError(f"{folder}: holds no images ({', '.join(IMAGE_SUFFIXES)})")
    return dict(sorted(files.items()))


def _stamps(path: Path | None, count: int, rate: float) -> list[float]:
    if path is None:
        return [index / rate for index in range(count)]
    stamps = read_numbers(path)
    if len(stamps) != count:
        raise ValueError(f"{path}: has {len(stamps)} stamps for {count} depth images")
    if abs(stamps).max() > _LATEST_STAMP:
        raise ValueError(f"{path}: stamps must be in seconds, not in milli-, micro- or nanoseconds")
    return [float(stamp) for stamp in stamps]
