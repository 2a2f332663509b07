"""The search of a whole depth frame."""

import numpy as np

from ...base.arrays import Array
from ...base.geometry.lens import CX, CY, FX, FY, KIND, P1, P2, RATIONAL
from ...base.kernels import kernel
from ...base.vectors import WIDTH, counting, load, store
from ...model.stages import Forest
from .forest import cast_votes, mean_shift, walk
from .patches import Grid, choose_patches, coarse_grid


@kernel
def _turned(grid: Grid) -> Grid:
    """What the camera would give if it were rolled clockwise by a quarter turn."""
    (height, width), old, lens = grid.depth.shape, grid.lens, grid.lens.copy()
    lens[FX], lens[FY], lens[CX], lens[CY] = old[FY], old[FX], old[CY], width - 2 - old[CX]
    if old[KIND] == RATIONAL:
        lens[P1], lens[P2] = -old[P2], old[P1]
    cells = np.empty((width, height), np.uint16)
    for y in range(width):
        column = width - 2 - y if y < width - 1 else y  # the border stays last
        for first in range(0, height, WIDTH):
            store(cells, (y, first), load(grid.depth, (min(counting(first), height - 1), column)))
    return Grid(cells, lens)


@kernel
def collect_votes(forest: Forest, grid: Grid, max_distance: float) -> Array:
    patches = choose_patches(grid, 1000.0 * max_distance + 100)
    return cast_votes(forest, grid, patches, *walk(forest, grid.depth, patches))


@kernel
def heads_in_grid(forest: Forest, grid: Grid, max_distance: float, quarters: int) -> tuple[Array, Array]:
    """Rough poses (n, 3, 4) of what may be heads, about the strongest first, and their vote masses.

    The heads lie within 60 degrees of so many `quarters` of a turn, clockwise in the image.
    """
    for _ in range(quarters):
        grid = _turned(grid)
    poses, masses = mean_shift(collect_votes(forest, grid, max_distance), forest.min_mass)
    for _ in range(quarters):
        for i in range(len(poses)):
            for k in range(4):
                poses[i, 0, k], poses[i, 1, k] = -poses[i, 1, k], poses[i, 0, k]
    return poses, masses


def find_heads(forest: Forest, depth: Array, lens: Array, max_distance: float) -> tuple[Array, Array]:
    return heads_in_grid(forest, coarse_grid(depth, lens), max_distance, 0)
