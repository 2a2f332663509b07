"""The search of a whole depth frame."""

from ...base.arrays import Array
from ...model.stages import Forest
from .forest import cast_votes, mean_shift, walk
from .patches import choose_patches, coarse_grid


def collect_votes(forest: Forest, depth: Array, lens: Array, max_distance: float) -> Array:
    grid = coarse_grid(depth, lens)
    patches = choose_patches(grid, 1000.0 * max_distance + 100)
    return cast_votes(forest, grid, patches, *walk(forest, grid.depth, patches))


def find_heads(forest: Forest, depth: Array, lens: Array, max_distance: float) -> tuple[Array, Array]:
    """Rough poses (n, 3, 4) of what may be heads, about the strongest first, and their vote masses."""
    return mean_shift(collect_votes(forest, depth, lens, max_distance), forest.min_mass)
