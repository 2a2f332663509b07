"""The coarse depth grid that the forest reads, and its patches, which have one size in millimetres."""

from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.geometry.depth import millimetres
from ...base.geometry.lens import CX, CY, FX
from ...base.kernels import kernel

GRID_FOCAL = 145.0  # cells are about 7 mm wide at 1 m
PATCH_RADIUS = 12  # in steps of PATCH_STEP
PATCH_STEP = 16.0  # millimetres
PATCH_SPACING = 32.0  # millimetres between patches
RELIEF = 250  # millimetres; anything further behind a patch's centre, and any hole, counts as this far
LEAST_FALL = 20  # millimetres
NO_DEPTH = 65535
NEAREST_HEAD, FARTHEST_HEAD = 130, 30_000  # millimetres
# A patch is four int16: its cell, its millimetres, and its cells to a PATCH_STEP in 1/256.
COLUMN, ROW, PATCH_DEPTH, SCALE = range(4)
U32 = np.uint32


def _ordered_dither(size: int) -> Array:
    """Thresholds such that the cells under any level are evenly spread."""
    order = np.zeros((1, 1))
    while len(order) < size:
        order = np.block([[4 * order, 4 * order + 2], [4 * order + 3, 4 * order + 1]])
    return np.sqrt(order / order.size).astype(np.float32)


_DITHER = _ordered_dither(16)


class Grid(NamedTuple):
    depth: Array  # uint16 millimetres: means of rectangles of pixels, with a last row and column of NO_DEPTH
    lens: Array


@kernel
def _mean_of_nearest(samples: Array) -> Array:
    """Halve an image, averaging only the nearest surface in each block, and add the border."""
    cells = np.full((samples.shape[0] // 2 + 1, samples.shape[1] // 2 + 1), NO_DEPTH, np.uint16)
    for y in range(cells.shape[0] - 1):
        for x in range(cells.shape[1] - 1):
            a, b = np.float32(samples[2 * y, 2 * x]), np.float32(samples[2 * y, 2 * x + 1])
            c, d = np.float32(samples[2 * y + 1, 2 * x]), np.float32(samples[2 * y + 1, 2 * x + 1])
            far, zero, one = np.float32(NO_DEPTH), np.float32(0), np.float32(1)
            a, b, c, d = a if a > 0 else far, b if b > 0 else far, c if c > 0 else far, d if d > 0 else far
            limit = min(min(a, b), min(c, d)) + np.float32(60)
            wa, wb = one if a < limit else zero, one if b < limit else zero
            wc, wd = one if c < limit else zero, one if d < limit else zero
            cells[y, x] = np.int32(
                (wa * a + wb * b + wc * c + wd * d) / (wa + wb + wc + wd) + np.float32(0.5)
            )
    return cells


def coarse_grid(depth: Array, lens: Array) -> Grid:
    stride = max(round(lens[FX] / GRID_FOCAL / 2), 1)
    local = lens.copy()
    local[CX : CY + 1] -= stride / 2
    local[: CY + 1] /= 2 * stride
    return Grid(_mean_of_nearest(millimetres(depth[::stride, ::stride])), local)


@kernel
def read_relief(cells: Array, row: int, patches: Array, spots: Array, relief: Array, count: int) -> None:
    """How far one spot (across, down) of each patch lies behind the patch's centre, in steps of 2 mm.

    The arrays are flat, with `row` cells to a row: making views here would cost more than a short batch.
    Three loops, because the first and last then run on vectors; as one they branch, and mispredict.
    """
    height, width = U32(len(cells) // row), U32(row)
    for i in range(count):
        x, y, scale = patches[4 * i + COLUMN], patches[4 * i + ROW], patches[4 * i + SCALE]
        # As unsigned numbers, places off either side of the grid are large, and land on its border.
        u = min(U32(x + (np.int32(spots[2 * i] * scale + 128) >> 8)), U32(width - 1))
        v = min(U32(y + (np.int32(spots[2 * i + 1] * scale + 128) >> 8)), U32(height - 1))
        relief[i] = v * width + u
    for i in range(count):
        relief[i] = cells[U32(relief[i])]
    for i in range(count):
        behind: Any = np.int32(relief[i] - patches[4 * i + PATCH_DEPTH])
        relief[i] = min(max(behind, -RELIEF), RELIEF) >> 1


@kernel
def _standing_out(depth: Array, patches: Array) -> Array:
    """Those where the surface falls away on two opposite sides, as on no wall, floor or large thing."""
    count = len(patches)
    spots, sides = np.empty(2 * count, np.int16), np.empty((2, count), np.int32)
    fall = np.zeros(count, np.int32)
    for across, down in ((10, 0), (0, 11), (7, 8), (-7, 8)):
        for side in range(2):
            for i in range(count):
                spots[2 * i], spots[2 * i + 1] = across * (1 - 2 * side), down * (1 - 2 * side)
            read_relief(depth.ravel(), depth.shape[1], patches.ravel(), spots, sides[side], count)
        for i in range(count):
            fall[i] = max(fall[i], min(sides[0, i], sides[1, i]))
    rows, kept = patches.ravel().view(np.int64), 0
    for i in range(count):
        rows[U32(kept)] = rows[i]
        kept += 2 * fall[i] > LEAST_FALL
    return patches[:kept]


@kernel
def choose_patches(grid: Grid, farthest: float) -> Array:
    """Patches (n, 4): about one patch per PATCH_SPACING squared."""
    depth, focal = grid.depth, grid.lens[FX]
    height, width = depth.shape[0] - 1, depth.shape[1] - 1
    least, most = np.empty((16, width), np.int32), np.int32(min(farthest, FARTHEST_HEAD))
    for y in range(16):
        for x in range(width):
            least[y, x] = max(PATCH_SPACING * focal * _DITHER[y, x & 15], NEAREST_HEAD)
    patches, count = np.empty((height * width, 4), np.int16), 0
    chosen, columns = np.empty(width, np.uint8), np.empty(width + 1, np.uint32)
    for y in range(height):
        for x in range(width):
            chosen[x] = (depth[y, x] >= least[y & 15, x]) & (depth[y, x] <= most)
        found = 0
        for x in range(width):
            columns[U32(found)] = x
            found += chosen[x]
        for i in range(found):
            row, z = U32(count + i), depth[y, columns[i]]
            patches[row, COLUMN], patches[row, ROW], patches[row, PATCH_DEPTH] = columns[i], y, z
            patches[row, SCALE] = np.int32(np.float32(256 * PATCH_STEP * focal) / np.float32(z))
        count += found
    return _standing_out(depth, patches[:count])
