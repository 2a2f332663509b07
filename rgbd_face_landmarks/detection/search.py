"""The search of a whole depth frame."""

from ..kernels import Array
from .forest import Forest, cast_votes, mean_shift, walk
from .patches import choose_patches, coarse_grid


def find_heads(forest: Forest, depth: Array, lens: Array, max_distance: float) -> tuple[Array, Array]:
    """Rough poses (n, 3, 4) of what may be heads, about the strongest first, and their vote masses."""
    grid = coarse_grid(depth, lens)
    patches = choose_patches(grid, 1000.0 * max_distance + 100)
    alive, reached = walk(forest, grid.depth, patches)
    return mean_shift(cast_votes(forest, grid, patches, alive, reached), forest.min_mass)
