"""LIDF (Cao and Lu 2015): infrared and depth head crops from a Kinect v2, listed in `labels.txt`."""

from functools import partial
from pathlib import Path

from ..base.files import listing, located
from ..base.geometry.camera import Camera
from ..sources.calibration.number_files import lines_of, parse_numbers
from ..sources.folders.image_files import read_depth
from .sample import Sample, checked, collect, load_files

LABELS = "labels.txt"
POINTS = 15
# The set has no calibration. This is a Kinect v2's focal length, with the crop's centre as principal point.
FOCAL = 365.0


def read(folder: Path) -> list[Sample]:
    return collect(list(lines_of(listing(folder)[LABELS])), lambda entry: _sample(folder, *entry))


def _sample(folder: Path, place: str, line: str) -> Sample:
    count = 4 + 2 * POINTS
    with located(place):
        name, *words = line.rsplit(maxsplit=count)
        if len(words) != count:
            raise ValueError(
                f"expected a name and {count} numbers (the box, {POINTS} points), found {len(words)}"
            )
        numbers = parse_numbers(words)
        left, right, top, bottom = numbers[:4].tolist()
        name = name.replace("\\", "/")
        depth = folder / f"{name}_depth.png"
        height, width = read_depth(depth).shape
        sample = Sample(
            name=name,
            person=name.rpartition("/")[0] or name,
            load=partial(load_files, folder / f"{name}_long_exposure_infrared.png", depth),
            camera=Camera(FOCAL, FOCAL, (width - 1) / 2, (height - 1) / 2),
            landmarks=numbers[4:].reshape(-1, 2),
            box=(left, top, right, bottom),
        )
        return checked(sample)
