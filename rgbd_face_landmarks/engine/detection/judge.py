"""The judge: a small network that says where the image shows a face, around a proposal or anywhere."""

import math

import numpy as np

from ...base.arrays import Array
from ...base.kernels import kernel
from ...model.network import Network
from ...model.sight import ACROSS, CELL, CELL_SIGHT, DOWN, JUDGE_PIXEL, LOG_SIZE, ROLL, SCORE, SHIFT_UNIT
from ..networks.running import run
from ..networks.sampling import compress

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
