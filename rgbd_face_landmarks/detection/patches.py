"""The coarse depth grid that the forest reads, and its patches, which have one size in millimetres."""

from typing import NamedTuple

import numpy as np

from ..geometry.depth import millimetres
from ..kernels import I64, Array, inline, kernel

GRID_FOCAL = 145.0  # cells are about 7 mm wide at 1 m
PATCH_RADIUS = 12  # in steps of PATCH_STEP
PATCH_STEP = 16.0  # millimetres
PATCH_SPACING = 32.0  # millimetres between patches
RELIEF = 250  # millimetres; anything further behind a patch's centre, and any hole, counts as this far
LEAST_FALL = 20  # millimetres
NO_DEPTH = 65535
NEAREST_HEAD = 300  # millimetres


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
    stride = max(round(lens[0] / GRID_FOCAL / 2), 1)
    local = lens.copy()
    local[2:4] -= stride / 2
    local[:4] /= 2 * stride
    return Grid(_mean_of_nearest(millimetres(depth[::stride, ::stride])), local)


@inline
def relief_at(depth: Array, x: int, y: int, z: int, scale: int, across: int, down: int) -> int:
    """How far one cell of a patch lies behind the patch's centre, in steps of 2 mm."""
    # As unsigned numbers, places off either side of the grid are large, and land on its border.
    u = min(np.uint64(x + ((across * scale + 128) >> 8)), np.uint64(depth.shape[1] - 1))
    v = min(np.uint64(y + ((down * scale + 128) >> 8)), np.uint64(depth.shape[0] - 1))
    return min(max(depth[v, u] - z, -RELIEF), RELIEF) >> 1


@inline
def _stands_out(depth: Array, x: int, y: int, z: int, scale: int) -> bool:
    """Whether the surface falls away on two opposite sides, as no wall, floor or large thing's edge does."""
    fall = -RELIEF
    for across, down in ((10, 0), (0, 11), (7, 8), (-7, 8)):
        one_way = relief_at(depth, x, y, z, scale, across, down)
        fall = max(fall, min(one_way, relief_at(depth, x, y, z, scale, -across, -down)))
    return 2 * fall > LEAST_FALL


@kernel
def choose_patches(grid: Grid, farthest: float) -> Array:
    """Rows of x, y, depth, and cells per PATCH_STEP in 1/256: about one patch per PATCH_SPACING squared."""
    depth, focal = grid.depth, grid.lens[0]
    height, width = depth.shape[0] - 1, depth.shape[1] - 1
    least, most = np.empty(16, np.int32), np.int32(min(farthest, NO_DEPTH - 1))
    patches, columns, count = np.empty((height * width + 1, 4), np.int32), np.empty(width + 1, np.int32), 0
    for y in range(height):
        for k in range(16):
            least[k] = max(PATCH_SPACING * focal * _DITHER[y & 15, k], NEAREST_HEAD)
        found = 0
        for x in range(width):
            columns[np.uint64(found)] = x
            found += (depth[y, x] >= least[x & 15]) & (depth[y, x] <= most)
        for i in range(found):
            x, row = I64(columns[i]), np.uint64(count)
            z = I64(depth[y, np.uint64(x)])
            scale = I64(np.float32(256 * PATCH_STEP * focal) / np.float32(z))
            patches[row, 0], patches[row, 1], patches[row, 2], patches[row, 3] = x, y, z, scale
            count += _stands_out(depth, x, y, z, scale)
    return patches[:count]
