"""The two networks that find and read a face in the image, and what their outputs mean."""

from typing import NamedTuple

from .network import Network, check_network
from .scheme import COUNT

FACE_CENTRE = (-0.03, 0.0, -0.04)  # in the face frame: views are centred on it, at any angle
FACE_SPREAD = 0.0457  # metres: the root mean square distance of a mean face's inner points from their middle

# The judge reads a centimetre a pixel. Each of its cells sees CELL_SIGHT pixels, and they lie CELL apart.
JUDGE_PIXEL, CELL, CELL_SIGHT, JUDGE_SIDE = 0.01, 8, 31, 47
READER_SIDE, READER_PIXEL = 64, 0.21 / 64

# Outputs of both: the log-odds of a face, its centre from the middle in SHIFT_UNITs, and the log of its size.
SCORE, ACROSS, DOWN, LOG_SIZE = range(4)
SHIFT_UNIT = 4.0  # pixels
ROLL, JUDGE_OUTPUTS = 4, 5  # radians, clockwise in the image
# The reader's: the log of its mean error in SHIFT_UNITs, the rotation to the ray (3, 3), the landmarks (68,
# 2).
LOG_ERROR, ROTATION, LANDMARKS = 4, 5, 14
POINT_UNIT = 16.0  # pixels from the middle
READER_OUTPUTS = LANDMARKS + 2 * COUNT


class Sight(NamedTuple):
    judge: Network  # is there a face near here, and where?
    reader: Network  # is this a face, how is it turned, and where are its landmarks?


def check_sight(sight: Sight) -> None:
    judge, reader = sight
    cells = (JUDGE_SIDE - CELL_SIGHT) // CELL + 1
    if not (
        check_network(judge, 3, JUDGE_OUTPUTS) == (cells, cells)
        and check_network(reader, 3, READER_OUTPUTS) == (1, 1)
        and (*judge.window[:2], *reader.window[:2]) == (JUDGE_SIDE, JUDGE_SIDE, READER_SIDE, READER_SIDE)
    ):
        raise ValueError("the judge or the reader takes a window of the wrong size")
