"""300-W and its relatives: beside each image, a `.pts` file of the same name."""

import os
import re
from functools import partial
from pathlib import Path

import numpy as np

from ..base.arrays import Array
from ..base.files import listing, located, natural_order
from ..sources.calibration.number_files import lines_of, parse_numbers
from ..sources.folders.image_files import IMAGE_SUFFIXES
from .sample import Sample, checked, collect, extent, load_files

MAX_PTS_BYTES = 1_000_000
HEADER = re.compile(r"(version|n_points)\s*:\s*(\S+)", re.IGNORECASE)


def label_files(root: Path) -> list[tuple[Path, Path | None]]:
    """Every `.pts` file below a folder, with its image."""
    found = []
    for folder, subfolders, names in os.walk(root, followlinks=True):
        # A link back to a folder above would repeat the data without end.
        above = {parent.resolve() for parent in Path(folder, "_").absolute().parents}
        subfolders[:] = [
            sub for sub in subfolders if sub[0] != "." and Path(folder, sub).resolve() not in above
        ]
        if any(name.casefold().endswith(".pts") for name in names):
            entries = listing(Path(folder))
            for name, file in entries.items():
                if name.endswith(".pts"):
                    images = (entries.get(name[:-4] + suffix) for suffix in IMAGE_SUFFIXES)
                    found.append((file, next(filter(None, images), None)))
    return sorted(found, key=lambda pair: natural_order(pair[0]))


def read(root: Path) -> list[Sample]:
    return collect(label_files(root), lambda entry: _sample(root, *entry))


def read_pts(path: Path) -> Array:
    """The points, counted from 0; the file counts from 1."""
    header, points, last = {}, [], ""
    for place, last in lines_of(path, MAX_PTS_BYTES):
        with located(place):
            if match := HEADER.fullmatch(last):
                header[match[1].casefold()] = parse_numbers([match[2]])[0]
            elif last not in ("{", "}"):
                points.append(parse_numbers(last.split()))
                if len(points[-1]) != 2:
                    raise ValueError(f"expected x and y, found {len(points[-1])} numbers")
    if "n_points" not in header:
        raise ValueError(f"{path}: has no n_points line")
    if not points or len(points) != header["n_points"]:
        raise ValueError(f"{path}: n_points is {header['n_points']:g}, but {len(points)} points follow")
    if last != "}":
        raise ValueError(f"{path}: cut short, with no closing brace")
    return np.array(points) - 1


def _sample(root: Path, labels: Path, image: Path | None) -> Sample:
    landmarks = read_pts(labels)
    name = labels.relative_to(root).with_suffix("").as_posix()
    with located(labels):
        if image is None:
            raise ValueError(f"no image of the same name ({', '.join(IMAGE_SUFFIXES)}) is beside it")
        return checked(
            Sample(name, name, partial(load_files, image, None), landmarks=landmarks, box=extent(landmarks))
        )
