"""The search of a whole depth frame."""

import numpy as np

from ...base.arrays import Array
from ...base.geometry.lens import CX, CY, FX, FY, KIND, P1, P2, RATIONAL
from ...model.stages import Forest
from .forest import cast_votes, mean_shift, walk
from .patches import NO_DEPTH, Grid, choose_patches, coarse_grid

_CLOCKWISE = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])
_QUARTER_TURNS = [np.linalg.matrix_power(_CLOCKWISE, count) for count in range(4)]


def _turned(grid: Grid, quarters: int) -> Grid:
    """What the camera would give if it were rolled clockwise by so many quarter turns."""
    cells, lens = grid.depth[:-1, :-1], grid.lens.copy()
    for _ in range(quarters):
        lens[FX], lens[FY], lens[CX], lens[CY] = lens[FY], lens[FX], lens[CY], cells.shape[1] - 1 - lens[CX]
        if lens[KIND] == RATIONAL:
            lens[P1], lens[P2] = -lens[P2], lens[P1]
        cells = cells.T[::-1]
    depth = np.full((cells.shape[0] + 1, cells.shape[1] + 1), NO_DEPTH, np.uint16)
    depth[:-1, :-1] = cells
    return Grid(depth, lens)


def collect_votes(forest: Forest, grid: Grid, max_distance: float) -> Array:
    patches = choose_patches(grid, 1000.0 * max_distance + 100)
    return cast_votes(forest, grid, patches, *walk(forest, grid.depth, patches))


def heads_in_grid(forest: Forest, grid: Grid, max_distance: float, quarters: int = 0) -> tuple[Array, Array]:
    """Rough poses (n, 3, 4) of what may be heads, about the strongest first, and their vote masses.

    The heads lie within 60 degrees of so many `quarters` of a turn, clockwise in the image.
    """
    votes = collect_votes(forest, _turned(grid, quarters) if quarters else grid, max_distance)
    poses, masses = mean_shift(votes, forest.min_mass)
    return _QUARTER_TURNS[quarters] @ poses if quarters else poses, masses


def find_heads(forest: Forest, depth: Array, lens: Array, max_distance: float) -> tuple[Array, Array]:
    return heads_in_grid(forest, coarse_grid(depth, lens), max_distance)
