"""Text files of numbers, with errors that name the line."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from ...base.arrays import Array
from ...base.files import located, read_text

MAX_TEXT_BYTES = 256_000_000
MAX_CALIBRATION_BYTES = 65_536


def lines_of(path: Path, limit: int = MAX_TEXT_BYTES) -> Iterator[tuple[str, str]]:
    """`file:line` and the text of each line that is neither blank nor a # comment."""
    for number, line in enumerate(read_text(path, limit).splitlines(), 1):
        text = line.strip()
        if text and not text.startswith("#"):
            yield f"{path}:{number}", text


def parse_numbers(words: Iterable[object]) -> Array:
    numbers = []
    for word in words:
        try:
            number = float(str(word))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            hint = "; write decimals with a point, and no other commas" if "," in str(word) else ""
            raise ValueError(f"{str(word)[:40]!r} is not a number{hint}")
        numbers.append(number)
    return np.array(numbers)


def read_numbers(path: Path, limit: int = MAX_TEXT_BYTES) -> Array:
    """Every number of a file, however its lines are broken."""
    rows = [np.empty(0)]
    for place, line in lines_of(path, limit):
        with located(place):
            rows.append(parse_numbers(line.split()))
    return np.concatenate(rows)


def as_rotation(numbers: Array) -> Array:
    matrix = numbers.reshape(3, 3)
    if abs(matrix).max() > 2 or abs(matrix @ matrix.T - np.eye(3)).max() > 1e-2 or np.linalg.det(matrix) < 0:
        raise ValueError(f"{matrix.tolist()} is not a rotation matrix")
    return matrix
