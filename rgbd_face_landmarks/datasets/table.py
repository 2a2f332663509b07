"""A user's own labels: `labels.csv`, one face a row, beside the images and `camera.yaml`."""

import csv
import difflib
import io
import logging
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ..base.arrays import Array
from ..base.files import listing, located, read_text
from ..base.geometry.rotations import from_angles
from ..sources.calibration.files import StoredCalibration, read_folder_calibration
from ..sources.calibration.number_files import MAX_TEXT_BYTES, parse_numbers
from ..sources.folders.image_files import read_mask
from .sample import Sample, checked, collect, extent, load_files

LABELS = "labels.csv"
BOX = ("left", "top", "right", "bottom")
POSITION = ("head_x", "head_y", "head_z")
ANGLES = ("yaw_deg", "pitch_deg", "roll_deg")
NAMED = ("image", "depth", "mask", "person", "sequence", "stamp", *BOX, *POSITION, *ANGLES)
NUMBERED = re.compile(r"(p[xyz]|[xy])(0|[1-9][0-9]{0,3})")

log = logging.getLogger(__name__)

Row = dict[str, str]


def read(folder: Path) -> list[Sample]:
    path = listing(folder)[LABELS]
    calibration = read_folder_calibration(folder)
    (place, header), *rows = _read_rows(path)
    with located(place):
        columns = _Columns(header)
        if calibration is None and (columns.points or {*POSITION, *ANGLES} & {*columns.names}):
            raise ValueError("3-D labels need a camera.yaml beside this file")

    def sample(entry: tuple[str, list[str]]) -> Sample:
        with located(entry[0]):
            return checked(_sample(folder, columns, columns.row(entry[1]), calibration), calibration)

    return collect(rows, sample)


class _Columns:
    def __init__(self, header: list[str]) -> None:
        self.names = [re.sub(r"[\s-]+", "_", name.casefold()) for name in header]
        known = [name for name in self.names if name in NAMED or NUMBERED.fullmatch(name)]
        for name in sorted({*self.names} - {*known, ""}):
            # A near miss of a column that is absent is a misspelling; anything else is the user's own.
            if close := difflib.get_close_matches(name, {*NAMED, "x0", "y0", "px0"} - {*known}, 1):
                raise ValueError(f"unknown column {name!r}; did you mean {close[0]!r}?")
            log.warning("%s: ignoring the column %r", LABELS, name)
        if len(set(known)) < len(known):
            raise ValueError(
                f"column {next(name for name in known if known.count(name) > 1)!r} is there twice"
            )
        self.landmarks, self.points = self._numbered(("x", "y")), self._numbered(("px", "py", "pz"))
        for group in (BOX, POSITION, ANGLES, self.landmarks, self.points):
            missing = sorted({*group} - {*known}, key=group.index)
            if 0 < len(missing) < len(group):
                raise ValueError(f"column {missing[0]!r} is missing; {group[0]} to {group[-1]} go together")
        if not (self.landmarks or self.points or ANGLES[0] in known):
            raise ValueError("no labels: give x0, y0, x1, y1, ... or " + ", ".join(POSITION + ANGLES))
        if self.landmarks and self.points and len(self.landmarks) // 2 != len(self.points) // 3:
            raise ValueError("there must be as many 3-D points (px0, ...) as landmarks (x0, ...)")

    def _numbered(self, prefixes: tuple[str, ...]) -> list[str]:
        matches = filter(None, map(NUMBERED.fullmatch, self.names))
        count = 1 + max((int(match[2]) for match in matches if match[1] in prefixes), default=-1)
        return [f"{prefix}{index}" for index in range(count) for prefix in prefixes]

    def row(self, cells: list[str]) -> Row:
        # Some spreadsheets leave out a row's trailing empty cells.
        if any(cells[len(self.names) :]):
            raise ValueError(f"has {len(cells)} cells, but the header has {len(self.names)}")
        return dict(zip(self.names, cells, strict=False))


def _read_rows(path: Path) -> list[tuple[str, list[str]]]:
    """The header and the rows below it. The header names the files, and its separator is the file's."""
    text = read_text(path, MAX_TEXT_BYTES)
    for separator in ",;\t":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        rows: list[tuple[str, list[str]]] = []
        try:
            for raw in reader:
                cells = [cell.strip() for cell in raw]
                is_header = len(cells) > 1 and {"image", "depth"} & {cell.casefold() for cell in cells}
                if any(cells) and not cells[0].startswith("# ") and (rows or is_header):
                    rows.append((f"{path}:{reader.line_num}", cells))
        except csv.Error as error:
            raise ValueError(f"{path}:{reader.line_num}: {error}") from None
        if rows:
            return (
                rows if separator == "," else [(place, [*map(_with_point, cells)]) for place, cells in rows]
            )
    raise ValueError(f"{path}: has no header with an 'image' or a 'depth' column")


def _with_point(cell: str) -> str:
    """1,5 is a decimal. 1,500 might be fifteen hundred, so it stays as it is, and is refused."""
    is_decimal = re.fullmatch(r"[-+]?[0-9]+,[0-9]+([eE][-+]?[0-9]+)?", cell)
    return (
        cell.replace(",", ".")
        if is_decimal and not re.fullmatch(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}", cell)
        else cell
    )


def _numbers(row: Row, names: Sequence[str]) -> Array | None:
    """A group of columns, or None if all of them are empty."""
    empty = [name for name in names if not row.get(name)]
    if len(empty) == len(names):
        return None
    if empty:
        raise ValueError(f"column {empty[0]!r} is empty")
    return parse_numbers(row[name] for name in names)


def _sample(folder: Path, columns: _Columns, row: Row, calibration: StoredCalibration | None) -> Sample:
    image, depth, mask = (
        folder / row[name].replace("\\", "/") if row.get(name) else None
        for name in ("image", "depth", "mask")
    )
    name = row.get("image") or row.get("depth")
    if not name:
        raise ValueError("names neither an image nor a depth file")
    landmarks, points, box, position, degrees, stamp = (
        _numbers(row, group)
        for group in (columns.landmarks, columns.points, BOX, POSITION, ANGLES, ["stamp"])
    )
    if landmarks is None and points is None and degrees is None:
        raise ValueError("has no labels")
    if landmarks is not None:
        landmarks = landmarks.reshape(-1, 2)
    corners = landmarks if box is None else box.reshape(2, 2)
    if box is not None and (box[:2] >= box[2:]).any():
        raise ValueError(f"the box (left, top, right, bottom) {box.tolist()} is empty")
    return Sample(
        name=name,
        person=row.get("person") or name,
        load=partial(load_files, image, depth),
        camera=calibration.camera if calibration else None,
        landmarks=landmarks,
        box=None if corners is None else extent(corners),
        points=None if points is None else points.reshape(-1, 3),
        position=position,
        rotation=None if degrees is None else from_angles(*np.radians(degrees)),
        load_mask=partial(read_mask, mask) if mask else None,
        sequence=row.get("sequence", ""),
        stamp=None if stamp is None else float(stamp[0]),
    )
