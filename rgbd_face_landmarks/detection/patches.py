"""The coarse depth grid that the forest reads, and its patches, which have one size in millimetres."""

from typing import NamedTuple

import numpy as np

from ..geometry.depth import millimetres
from ..kernels import Array, inline, kernel

GRID_FOCAL = 145.0  # cells are about 7 mm wide at 1 m
PATCH_RADIUS = 12  # in steps of PATCH_STEP
PATCH_STEP = 16.0  # millimetres
PATCH_SPACING = 30.0  # millimetres between patches
RELIEF = 250  # millimetres; anything further behind a patch's centre, and any hole, counts as this far
NEAREST_HEAD = 300  # millimetres


def _ordered_dither(size: int) -> Array:
    """Thresholds such that the cells under any level are evenly spread."""
    order = np.zeros((1, 1))
    while len(order) < size:
        order = np.block([[4 * order, 4 * order + 2], [4 * order + 3, 4 * order + 1]])
    return np.sqrt(order / order.size).astype(np.float32)


_DITHER = _ordered_dither(16)


class Grid(NamedTuple):
    depth: Array  # uint16 millimetres: each cell is the mean of a rectangle of pixels
    lens: Array


@kernel
def _mean_of_nearest(samples: Array) -> Array:
    """Halve an image, averaging only the nearest surface in each block."""
    cells = np.empty((samples.shape[0] // 2, samples.shape[1] // 2), np.uint16)
    for y in range(cells.shape[0]):
        for x in range(cells.shape[1]):
            a, b = np.float32(samples[2 * y, 2 * x]), np.float32(samples[2 * y, 2 * x + 1])
            c, d = np.float32(samples[2 * y + 1, 2 * x]), np.float32(samples[2 * y + 1, 2 * x + 1])
            far, zero, one = np.float32(1e6), np.float32(0), np.float32(1)
            a, b, c, d = a if a > 0 else far, b if b > 0 else far, c if c > 0 else far, d if d > 0 else far
            limit = min(min(a, b), min(c, d), np.float32(9e4)) + np.float32(60)
            wa, wb = one if a < limit else zero, one if b < limit else zero
            wc, wd = one if c < limit else zero, one if d < limit else zero
            cells[y, x] = np.int32((wa * a + wb * b + wc * c + wd * d) / max(wa + wb + wc + wd, one))
    return cells


def coarse_grid(depth: Array, lens: Array) -> Grid:
    stride = max(round(lens[0] / GRID_FOCAL / 2), 1)
    local = lens.copy()
    local[2:4] -= stride / 2
    local[:4] /= 2 * stride
    return Grid(_mean_of_nearest(millimetres(depth[::stride, ::stride])), local)


@kernel
def choose_patches(grid: Grid, farthest: float) -> Array:
    """Rows of x, y, depth, and cells per PATCH_STEP in 1/256: about one patch per PATCH_SPACING squared."""
    depth = grid.depth
    patches = np.empty((depth.size + 1, 4), np.int32)
    spacing, count = np.float32(PATCH_SPACING * grid.lens[0]), 0
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            z = depth[y, x]
            patches[count, 0], patches[count, 1], patches[count, 2] = x, y, z
            count += (z >= NEAREST_HEAD) & (z <= farthest) & (z > spacing * _DITHER[y & 15, x & 15])
    for i in range(count):
        patches[i, 3] = np.int32(256 * PATCH_STEP * grid.lens[0] / patches[i, 2])
    return patches[:count]


@inline
def relief_at(depth: Array, x: int, y: int, z: int, scale: int, across: int, down: int) -> int:
    """How far one cell of a patch lies behind the patch's centre, in steps of 2 mm."""
    u, v = np.uint32(x + ((across * scale + 128) >> 8)), np.uint32(y + ((down * scale + 128) >> 8))
    inside = (u < depth.shape[1]) & (v < depth.shape[0])
    value = depth[v * inside, u * inside] * inside
    return min(max(np.int64(value) - z + (value == 0) * 100_000, -RELIEF), RELIEF) >> 1
