"""The coarse depth grid that the forest reads, and its patches, which have one size in millimetres."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array, View
from ...base.geometry.depth import cut_out, neighbours_at
from ...base.geometry.lens import CX, CY, FX, FY
from ...base.kernels import inline, kernel
from ...base.vectors import WIDTH, Vector, counting, load, load_words, spread, store, where, whole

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
Patches = tuple[Vector, ...]  # the same of several, a vector each
U32, UNSIGNED = np.uint32, 2**31 - 1


def _ordered_dither(size: int) -> Array:
    """Thresholds such that the cells under any level are evenly spread."""
    order = np.zeros((1, 1))
    while len(order) < size:
        order = np.block([[4 * order, 4 * order + 2], [4 * order + 3, 4 * order + 1]])
    return np.sqrt(order / order.size).astype(np.float32)


_DITHER = _ordered_dither(WIDTH)


class Grid(NamedTuple):
    depth: Array  # uint16 millimetres: means of rectangles of pixels, with a last row and column of NO_DEPTH
    lens: Array


@inline
def _pairs(samples: Array, row: int, first: int) -> tuple[Vector, Vector]:
    """Sixteen pairs of neighbours, with holes as far away as can be."""
    left, right = neighbours_at(samples, (row, 2 * first))
    return where(left > 0, left, NO_DEPTH), where(right > 0, right, NO_DEPTH)


@kernel
def _halved(samples: Array, stride: int, lens: Array) -> Grid:
    """Each cell is the mean of the nearest surface among four samples."""
    height, width, local = samples.shape[0] // 2, samples.shape[1] // 2, lens.copy()
    local[FX], local[FY] = lens[FX] / (2 * stride), lens[FY] / (2 * stride)
    local[CX], local[CY] = (lens[CX] - stride / 2) / (2 * stride), (lens[CY] - stride / 2) / (2 * stride)
    cells = np.empty((height + 1, width + 1), np.uint16)
    for y in range(height):
        for first in range(0, width, WIDTH):
            (a, b), (c, d) = _pairs(samples, 2 * y, first), _pairs(samples, 2 * y + 1, first)
            limit = min(min(a, b), min(c, d)) + 60
            summed = a * (a < limit) + b * (b < limit) + c * (c < limit) + d * (d < limit)
            count = whole(a < limit) + (b < limit) + (c < limit) + (d < limit)
            store(cells, (y, first), summed / count + 0.501)
        cells[y, width] = NO_DEPTH
    for x in range(width + 1):
        cells[height, x] = NO_DEPTH
    return Grid(cells, local)


@kernel
def coarse_grid(depth: View, lens: Array) -> Grid:
    stride = max(round(lens[FX] / GRID_FOCAL / 2), 1)
    return _halved(cut_out(depth, 0, 0, depth.shape[1], depth.shape[0], stride), stride, lens)


@inline
def halves(words: Vector) -> tuple[Vector, Vector]:
    """The two int16 in each lane."""
    return words << 16 >> 16, words >> 16


@inline
def patches_at(patches: Array, rows: Vector) -> Patches:
    return halves(load_words(patches, (rows, COLUMN))) + halves(load_words(patches, (rows, PATCH_DEPTH)))


@inline
def relief_at(cells: Array, patches: Patches, across: Vector, down: Vector) -> Vector:
    """How far one spot of each patch lies behind the patch's centre, in steps of 2 mm."""
    (x, y, z, scale), (height, width) = patches, cells.shape
    u, v = x + (across * scale + 128 >> 8), y + (down * scale + 128 >> 8)
    # Without their signs, places off either side of the grid are large, and land on its border.
    at = min(v & UNSIGNED, height - 1) * width + min(u & UNSIGNED, width - 1)
    return min(max(load(cells, at) - z, -RELIEF), RELIEF) >> 1


@kernel
def _standing_out(cells: Array, patches: Array) -> Array:
    """Those where the surface falls away on two opposite sides, as on no wall, floor or large thing."""
    rows, kept, stands_out = patches.ravel().view(np.int64), 0, np.empty(WIDTH, np.int32)
    for first in range(0, len(patches), WIDTH):
        some, fall = patches_at(patches, min(counting(first), len(patches) - 1)), spread(0)
        for across, down in ((10, 0), (0, 11), (7, 8), (-7, 8)):
            fall = max(
                fall, min(relief_at(cells, some, across, down), relief_at(cells, some, -across, -down))
            )
        store(stands_out, 0, 2 * fall > LEAST_FALL)
        for k in range(min(WIDTH, len(patches) - first)):
            rows[U32(kept)] = rows[U32(first + k)]
            kept += stands_out[k]
    return patches[:kept]


@kernel
def choose_patches(grid: Grid, farthest: float) -> Array:
    """Patches (n, 4): about one patch per PATCH_SPACING squared."""
    cells, focal = grid.depth, grid.lens[FX]
    height, width, most = cells.shape[0] - 1, cells.shape[1] - 1, int(min(farthest, FARTHEST_HEAD))
    patches, count, chosen = np.empty((height * width + 1, 4), np.int16), 0, np.empty(WIDTH, np.int32)
    for y in range(height):
        least = whole(max(load(_DITHER, (y % WIDTH, 0)) * (PATCH_SPACING * focal), NEAREST_HEAD))
        for first in range(0, width, WIDTH):
            z = load(cells, (y, first))
            store(chosen, 0, (z >= least) & (z <= most))
            for k in range(WIDTH):
                patches[U32(count), COLUMN], patches[U32(count), ROW] = first + k, y
                count += chosen[k]
    for first in range(0, count, WIDTH):
        x, y, _, _ = patches_at(patches, min(counting(first), count - 1))
        z = load(cells, (y, x))
        store(patches, 4 * first, (x, y, z, 256 * PATCH_STEP * focal / z + 0.001))
    return _standing_out(cells, patches[:count])
