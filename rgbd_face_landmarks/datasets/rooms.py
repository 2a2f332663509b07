"""Recordings of rooms: the plain folder layout, with a box for each head in `faces.csv`."""

import csv
import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..base.files import listing, located, read_text
from ..sources.calibration.number_files import MAX_TEXT_BYTES, parse_numbers
from ..sources.folders.plain import read_folder
from ..sources.frame import Frame
from .sample import Box

LABELS = "faces.csv"
COLUMNS = ["frame", "left", "top", "right", "bottom", "kind"]
# To be found; neither needed nor wrong (profiles, hidden or far heads); the back of a head.
KINDS = ("face", "ignore", "back")


class HeadBox(NamedTuple):
    box: Box  # in the image
    kind: str


@dataclass(frozen=True, eq=False)
class RoomFrame:
    room: str
    name: str
    load: Callable[[], Frame]
    heads: list[HeadBox]


def room_folders(folder: Path) -> list[Path]:
    """The folder itself if it is a labelled room, or else those that it holds."""
    entries = listing(folder)
    if LABELS in entries:
        return [folder]
    return [sub for sub in entries.values() if sub.is_dir() and (sub / LABELS).is_file()]


def read_rooms(folder: Path) -> list[RoomFrame]:
    """Every frame, also those with nobody in them."""
    rooms = room_folders(folder)
    if not rooms:
        raise ValueError(f"{folder}: neither it nor a folder in it has a {LABELS}")
    return [frame for room in rooms for frame in _read_room(room)]


def _read_room(folder: Path) -> list[RoomFrame]:
    files, labels = read_folder(folder), listing(folder)[LABELS]
    frames = {
        depth.stem: RoomFrame(folder.absolute().name, depth.stem, partial(files.__getitem__, index), [])
        for index, (_, _, depth) in enumerate(files.files)
    }
    header, *rows = [*csv.reader(io.StringIO(read_text(labels, MAX_TEXT_BYTES), newline=""))] or [[]]
    if [cell.strip().casefold() for cell in header] != COLUMNS:
        raise ValueError(f"{labels}: its header must be {','.join(COLUMNS)}")
    for line, row in enumerate(rows, 2):
        if any(cells := [cell.strip() for cell in row]):
            with located(f"{labels}:{line}"):
                if cells[0] not in frames:
                    raise ValueError(f"no depth file is named {cells[0]!r}")
                frames[cells[0]].heads.append(_head(cells))
    return list(frames.values())


def _head(cells: list[str]) -> HeadBox:
    if len(cells) != len(COLUMNS) or cells[-1].casefold() not in KINDS:
        raise ValueError(f"expected {','.join(COLUMNS)}, where kind is one of {', '.join(KINDS)}")
    left, top, right, bottom = parse_numbers(cells[1:5]).tolist()
    if not (left < right and top < bottom):
        raise ValueError("the box is empty")
    return HeadBox((left, top, right, bottom), cells[-1].casefold())
