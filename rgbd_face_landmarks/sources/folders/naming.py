"""What file names say of frames: their order, their times, and which image goes with which depth."""

import re
import statistics
from bisect import bisect_left
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

from ...base.files import listing
from ..messages.pairing import LARGEST_AUTOMATIC_GAP, USUAL_PERIOD
from ..messages.stamps import SECOND

Number = tuple[Decimal, ...]

_CALENDAR = (946_684_800, 4_102_444_800)  # seconds since 1970 of the years 2000 and 2100
_SHORTEST_PERIOD = SECOND // 500
_LONGEST_PERIOD = 5  # seconds; names that are further apart count milliseconds
_NEAR = 0.6  # of a frame; each file takes its nearest partner, so jitter may pass half a frame


def numbered_files(folder: Path, suffixes: tuple[str, ...]) -> dict[Number, Path]:
    """Files by the numbers in their names, so that color_7.jpg goes with depth_007.png."""
    files: dict[Number, Path] = {}
    found = [file for file in listing(folder).values() if file.suffix.casefold() in suffixes]
    arrays = [file for file in found if file.suffix.casefold() == ".npy"]
    for file in arrays or found:  # pictures beside arrays are there to be looked at
        number = tuple(map(Decimal, re.findall(r"[0-9]+(?:\.[0-9]+)?", file.stem)))
        if files.setdefault(number, file) != file:
            raise ValueError(f"{folder}: {files[number].name} and {file.name} have the same frame number")
    if not files:
        raise ValueError(f"{folder}: holds no images ({', '.join(suffixes)})")
    return dict(sorted(files.items()))


def times_in(numbers: list[Number]) -> list[int] | None:
    """The nanoseconds that sorted names stand for, or None if they only count frames."""
    if not all(numbers) or any(number[:-1] != numbers[0][:-1] for number in numbers):
        return None
    values = [number[-1] for number in numbers]
    step = statistics.median([later - earlier for earlier, later in pairwise(values)] or [Decimal(1)])
    for unit in (SECOND, 10**6, 10**3, 1):
        if _CALENDAR[0] < values[0] * unit / SECOND < _CALENDAR[1] and (
            step * unit >= _SHORTEST_PERIOD or len(values) == 1
        ):
            return [int(value * unit) for value in values]
    if any(value % 1 for value in values if value < _CALENDAR[1]):
        return [int(value * (10**6 if step > _LONGEST_PERIOD else SECOND)) for value in values]
    return None


def nearest_pairs(first: list[int], second: list[int], max_gap: float) -> list[tuple[int, int]]:
    """The indices of times that belong together, in order. `max_gap` is in seconds; 0 goes by the rate."""
    steps = [[later - earlier for earlier, later in pairwise(times)] for times in (first, second)]
    period = min((statistics.median(each) / SECOND for each in steps if each), default=USUAL_PERIOD)
    tolerance = SECOND * (max_gap or min(_NEAR * period, LARGEST_AUTOMATIC_GAP))
    places = [bisect_left(second, time) for time in first]
    candidates = sorted(
        (abs(time - second[other]), index, other)
        for index, time in enumerate(first)
        for other in (places[index] - 1, places[index])
        if 0 <= other < len(second)
    )
    pairs: dict[int, int] = {}
    taken = set()
    for gap, index, other in candidates:
        if gap <= tolerance and index not in pairs and other not in taken:
            pairs[index] = other
            taken.add(other)
    return sorted(pairs.items())
