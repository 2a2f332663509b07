"""A Hough forest over depth patches (Zhang III-A): patches vote for a head's place and rotation."""

import numpy as np

from ...base.arrays import Array
from ...base.geometry.lens import FX, to_ray
from ...base.geometry.linear import along_ray, pose_of_axes, rotate, transform
from ...base.kernels import kernel
from ...base.vectors import WIDTH, counting, largest, load, load_words, prefetch, spread, store, where
from ...model.stages import (
    CHILD,
    FIRST_SPOT,
    FORWARD,
    PROBABILITY,
    SECOND_SPOT,
    THRESHOLD,
    UP,
    WEIGHT,
    Forest,
)
from .patches import COLUMN, PATCH_DEPTH, PATCH_SPACING, ROW, Grid, halves, relief_at

# Votes go to this point of the face frame, which moves less than the sellion when the rotation is wrong.
HEAD_CENTRE = (-0.05, 0.0, -0.025)
SHIFT_RADIUS, CLUSTER_RADIUS = 0.06, 0.14
MAX_CLUSTERS = 256
# Rows of the walkers, which are patches on their way down a tree. RESTING is kept for each vector of them.
PLACE, RANGE, NODE, RESTING = range(4)
BUSY = 60  # patches, from which fetching a whole tree in order is quicker than the walk's own misses
MASS = 3  # where a seed of a cluster keeps it, after its place


@kernel
def _descend(nodes: Array, cells: Array, walkers: Array, count: int) -> None:
    """Take the first `count` walkers to their leaves in one tree.

    All descend a level together, so that their cache misses overlap.
    """
    moving = True
    while moving:
        moving = False
        for first in range(0, count, WIDTH):
            if walkers[RESTING, first]:
                continue
            node = load(walkers, (NODE, first))
            threshold, child = halves(load_words(nodes, (node, THRESHOLD)))
            if largest(child) < 0:
                walkers[RESTING, first] = True
                continue
            patches = halves(load(walkers, (PLACE, first))) + halves(load(walkers, (RANGE, first)))
            one = relief_at(cells, patches, *halves(load_words(nodes, (node, FIRST_SPOT))))
            other = relief_at(cells, patches, *halves(load_words(nodes, (node, SECOND_SPOT))))
            store(walkers, (NODE, first), where(child < 0, node, child + (one - other > threshold)))
            moving = True


@kernel
def walk(forest: Forest, cells: Array, patches: Array) -> tuple[Array, Array]:
    """The patches that pass every gate, and the leaf that each reaches in each tree."""
    trees, count = len(forest.nodes), len(patches)
    alive, belief = np.empty(count, np.int32), np.zeros(count, np.int32)
    reached, walkers = np.empty((trees, count), np.int16), np.empty((RESTING + 1, count + WIDTH), np.int32)
    for i in range(count):
        alive[i] = i
    for tree in range(trees):
        nodes, kept = forest.nodes[tree], 0
        if count > BUSY:
            for node in range(0, len(nodes), 5):
                prefetch(nodes, (node, 0))
        for first in range(0, count, WIDTH):
            rows = load(alive, min(counting(first), count - 1))
            store(walkers, (PLACE, first), load_words(patches, (rows, COLUMN)))
            store(walkers, (RANGE, first), load_words(patches, (rows, PATCH_DEPTH)))
            store(walkers, (NODE, first), 0)
            walkers[RESTING, first] = False
        _descend(nodes, cells, walkers, count)
        for i in range(count):
            patch, leaf = np.uint32(alive[i]), np.uint32(walkers[NODE, i])
            reached[tree, patch], alive[kept] = leaf, patch
            belief[patch] += nodes[leaf, PROBABILITY]
            kept += belief[patch] >= forest.gates[tree]
        count = kept
    return alive[:count], reached


@kernel
def cast_votes(forest: Forest, grid: Grid, patches: Array, alive: Array, reached: Array) -> Array:
    """Votes in the optical frame. Weights count surface area, so a head's mass does not fall with range."""
    trees = len(forest.nodes)
    votes, count = np.zeros((len(alive) * trees, WIDTH), np.float32), 0  # each fills a vector
    for tree in range(trees):
        for patch in alive:
            index = -1 - forest.nodes[tree, reached[tree, patch], CHILD]
            prefetch(forest.votes, (tree, index, 0))
            prefetch(forest.votes, (tree, index, WEIGHT))
    for patch in alive:
        z = patches[patch, PATCH_DEPTH] / 1000
        x, y = to_ray(grid.lens, float(patches[patch, COLUMN]), float(patches[patch, ROW]))
        ray = along_ray(x * z, y * z, z)
        area = max(patches[patch, PATCH_DEPTH] / (grid.lens[FX] * PATCH_SPACING), 1.0) ** 2 / trees
        for tree in range(trees):
            index = -1 - forest.nodes[tree, reached[tree, patch], CHILD]
            if index == 0:
                continue  # leaves that are unsure share the empty vote
            leaf, vote = forest.votes[tree, index], votes[count]
            vote[0], vote[1], vote[2] = transform(ray, float(leaf[0]), float(leaf[1]), float(leaf[2]))
            for k in (FORWARD, UP):
                vote[k], vote[k + 1], vote[k + 2] = rotate(
                    ray, float(leaf[k]), float(leaf[k + 1]), float(leaf[k + 2])
                )
            vote[WEIGHT] = leaf[WEIGHT] * area
            count += 1
    return votes[:count]


@kernel
def _mean_near(votes: Array, x: float, y: float, z: float, radius: float, mean: Array) -> None:
    sums, mass = spread(0.0), 0.0
    for i in range(len(votes)):
        near = (votes[i, 0] - x) ** 2 + (votes[i, 1] - y) ** 2 + (votes[i, 2] - z) ** 2 < radius**2
        weight = votes[i, WEIGHT] * near
        sums, mass = sums + weight * load(votes, (i, 0)), mass + weight
    store(mean, 0, sums / (mass + 1e-12))
    mean[WEIGHT] = mass


@kernel
def _pose_of(mean: Array, pose: Array) -> None:
    turned = pose_of_axes(
        (mean[FORWARD], mean[FORWARD + 1], mean[FORWARD + 2]), (mean[UP], mean[UP + 1], mean[UP + 2])
    )
    centre = rotate(turned, *HEAD_CENTRE)
    for row in range(3):
        for column in range(3):
            pose[row, column] = turned[row, column]
        pose[row, 3] = mean[row] - centre[row]


@kernel
def mean_shift(votes: Array, min_mass: float) -> tuple[Array, Array]:
    """The pose and mass of each mode of the votes."""
    seeds, count = np.zeros((MAX_CLUSTERS, MASS + 1)), 0
    for i in range(len(votes)):
        x, y, z, weight = votes[i, 0], votes[i, 1], votes[i, 2], votes[i, WEIGHT]
        s = count - 1
        while s >= 0 and (seeds[s, 0] - x) ** 2 + (seeds[s, 1] - y) ** 2 + (seeds[s, 2] - z) ** 2 > 0.01:
            s -= 1
        if s < 0:
            if count == MAX_CLUSTERS:
                continue
            s, count = count, count + 1
        seeds[s, MASS] += weight
        for k in range(3):
            seeds[s, k] += (votes[i, k] - seeds[s, k]) * weight / (seeds[s, MASS] + 1e-12)
    poses, masses, mean, found = np.empty((count, 3, 4)), np.empty(count), np.empty(WIDTH), 0
    for _ in range(count):
        best = 0
        for s in range(count):
            best = s if seeds[s, MASS] > seeds[best, MASS] else best
        if seeds[best, MASS] < 0.6 * min_mass:
            break
        seeds[best, MASS], mean[0], mean[1], mean[2] = -1.0, seeds[best, 0], seeds[best, 1], seeds[best, 2]
        for radius in (0.09, SHIFT_RADIUS, SHIFT_RADIUS, SHIFT_RADIUS):
            _mean_near(votes, mean[0], mean[1], mean[2], radius, mean)
        if mean[WEIGHT] > min_mass:
            _pose_of(mean, poses[found])
            masses[found] = mean[WEIGHT]
            found += 1
            for s in range(count):
                apart = (
                    (seeds[s, 0] - mean[0]) ** 2 + (seeds[s, 1] - mean[1]) ** 2 + (seeds[s, 2] - mean[2]) ** 2
                )
                seeds[s, MASS] = -1.0 if apart < CLUSTER_RADIUS**2 else seeds[s, MASS]
    return poses[:found], masses[:found]
