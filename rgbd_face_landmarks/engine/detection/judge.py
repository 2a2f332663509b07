"""The judge: a small network that says where the image shows a face, around a proposal or anywhere."""

import math

import numpy as np

from ...base.arrays import Array, ReadOnly
from ...base.kernels import kernel
from ...model.network import Network
from ...model.sight import (
    ACROSS,
    CELL,
    CELL_SIGHT,
    DOWN,
    JUDGE_PIXEL,
    JUDGE_SIDE,
    LOG_SIZE,
    ROLL,
    SCORE,
    SHIFT_UNIT,
)
from ..networks.frames import moved_frame, view_warp
from ..networks.running import run
from ..networks.sampling import COLOUR_CHANNELS, LIGHT, compress, sample

# A sighting is where the image shows a face: its centre, its pixels to a metre, its roll, and its log-odds.
X, Y, PER_METRE, TURN, ODDS, SIGHTING_SIZE = range(6)


@kernel
def sightings(judge: Network, view: Array, warp: Array, least_odds: float) -> Array:
    """Rows (n, SIGHTING_SIZE) for the cells of a view that beat their neighbours. The view is used up.

    `warp` (2, 3) takes the view to the image, as for `sample`.
    """
    compress(view)
    cells = run(judge, view)
    rows, columns, _ = cells.shape
    found, count = np.empty((rows * columns, SIGHTING_SIZE)), 0
    for row in range(rows):
        for column in range(columns):
            cell = cells[row, column]
            best = cell[SCORE] > least_odds
            for y in range(max(row - 1, 0), min(row + 2, rows) if best else 0):
                for x in range(max(column - 1, 0), min(column + 2, columns)):
                    best &= cells[y, x, SCORE] <= cell[SCORE]
            if best:
                u = CELL * column + (CELL_SIGHT - 1) / 2 + SHIFT_UNIT * cell[ACROSS]
                v = CELL * row + (CELL_SIGHT - 1) / 2 + SHIFT_UNIT * cell[DOWN]
                found[count, X] = warp[0, 0] * u + warp[0, 1] * v + warp[0, 2]
                found[count, Y] = warp[1, 0] * u + warp[1, 1] * v + warp[1, 2]
                size = math.exp(min(max(cell[LOG_SIZE], -0.6), 0.6))
                found[count, PER_METRE] = math.hypot(warp[0, 0], warp[1, 0]) / JUDGE_PIXEL * size
                found[count, TURN] = math.atan2(warp[1, 0], warp[0, 0]) + cell[ROLL]
                found[count, ODDS] = cell[SCORE]
                count += 1
    return found[:count]


@kernel
def judge_around(
    image: ReadOnly, judge: Network, lens: Array, frame: Array
) -> tuple[float, Array, float, float]:
    """The log-odds and the frame of the likeliest face within 11 cm of a frame.

    Also the mean and the spread of the light there, in grey levels; both are 0 outside the image.
    """
    warp, middle = view_warp(lens, frame, JUDGE_PIXEL, JUDGE_SIDE), (JUDGE_SIDE - 1) / 2
    u, v = (warp[0, 0] + warp[0, 1]) * middle + warp[0, 2], (warp[1, 0] + warp[1, 1]) * middle + warp[1, 2]
    margin = 3 * math.hypot(warp[0, 0], warp[1, 0])
    if not (
        frame[2, 3] > 0 and -margin < u < image.shape[1] + margin and -margin < v < image.shape[0] + margin
    ):
        return -math.inf, frame, 0.0, 0.0
    view, total, squares = np.empty((JUDGE_SIDE, JUDGE_SIDE, COLOUR_CHANNELS), np.float32), 0.0, 0.0
    sample(image, warp, view)
    for y in range(9, 39, 3):
        for x in range(9, 39, 3):
            total, squares = total + view[y, x, LIGHT] / 100, squares + view[y, x, LIGHT] ** 2 / 100
    warp[0, 0], warp[0, 1], warp[0, 2] = JUDGE_PIXEL, 0.0, -middle * JUDGE_PIXEL
    warp[1, 0], warp[1, 1], warp[1, 2] = 0.0, JUDGE_PIXEL, -middle * JUDGE_PIXEL
    found, odds, best = sightings(judge, view, warp, -math.inf), -math.inf, frame
    for row in found:
        if row[ODDS] > odds:
            odds, best = row[ODDS], moved_frame(frame, row[X], row[Y], row[PER_METRE], row[TURN])
    return odds, best, total, math.sqrt(abs(squares - total * total))
