"""A Hough forest over depth patches (Zhang III-A): patches vote for a head's place and rotation."""

import numpy as np

from ...base.arrays import Array
from ...base.geometry.lens import FX, to_ray
from ...base.geometry.linear import along_ray, pose_of_axes, rotate, transform
from ...base.kernels import kernel
from ...model.stages import CHILD, FORWARD, PROBABILITY, UP, VOTE_SIZE, WEIGHT, Forest
from .patches import COLUMN, PATCH_DEPTH, PATCH_SPACING, ROW, Grid, read_relief

# Votes go to this point of the face frame, which moves less than the sellion when the rotation is wrong.
HEAD_CENTRE = (-0.05, 0.0, -0.025)
SHIFT_RADIUS, CLUSTER_RADIUS = 0.06, 0.14
MAX_CLUSTERS = 256
MASS = 3  # where a seed of a cluster keeps it, after its place


@kernel
def _descend(nodes: Array, depth: Array, patches: Array, alive: Array, reached: Array) -> None:
    """Write the leaf of one tree that each living patch reaches.

    All patches descend a level together, so that their cache misses overlap and their tests run on vectors.
    """
    left = len(alive)
    walking, at = np.empty(left, np.uint32), np.zeros(left, np.uint32)
    here, tests = np.empty(4 * left, np.int16), np.empty((3, 2 * left), np.int16)
    first, second = np.empty(left, np.int32), np.empty(left, np.int32)
    # Wider views copy a whole patch, or a third of a node, in one move.
    patch_words, here_words = patches.ravel().view(np.int64), here.view(np.int64)
    node_words, test_words = nodes.ravel().view(np.int32), tests.ravel().view(np.int32).reshape(3, left)
    cells, first_spots, second_spots, splits = depth.ravel(), tests[0], tests[1], tests[2]
    for i in range(left):
        walking[i] = alive[i]
    while left:
        kept = 0
        for i in range(left):
            patch, node, row = walking[i], at[i], np.uint32(kept)
            reached[patch], walking[row], here_words[row] = node, patch, patch_words[patch]
            for k in range(3):
                test_words[k, row] = node_words[np.uint32(3 * node + k)]
            kept += nodes[node, CHILD] >= 0
        left = kept
        read_relief(cells, depth.shape[1], here, first_spots, first, left)
        read_relief(cells, depth.shape[1], here, second_spots, second, left)
        for i in range(left):
            at[i] = splits[2 * i + 1] + (first[i] - second[i] > splits[2 * i])


@kernel
def walk(forest: Forest, depth: Array, patches: Array) -> tuple[Array, Array]:
    """The patches that pass every gate, and the leaf that each reaches in each tree."""
    trees, count = len(forest.nodes), len(patches)
    alive, belief = np.empty(count, np.int32), np.zeros(count, np.int32)
    reached = np.empty((trees, count), np.int16)
    for i in range(count):
        alive[i] = i
    for tree in range(trees):
        nodes, kept = forest.nodes[tree], 0
        if count > 60:
            # Reading a busy tree in order brings it into the cache far sooner than the walk's own misses do.
            for node in range(0, len(nodes), 5):
                reached[tree, 0] ^= nodes[node, PROBABILITY]
        _descend(nodes, depth, patches, alive[:count], reached[tree])
        for i in range(count):
            patch = np.uint32(alive[i])
            belief[patch] += nodes[reached[tree, patch], PROBABILITY]
            alive[kept] = patch
            kept += belief[patch] >= forest.gates[tree]
        count = kept
    return alive[:count], reached


@kernel
def cast_votes(forest: Forest, grid: Grid, patches: Array, alive: Array, reached: Array) -> Array:
    """Votes in the optical frame. Weights count surface area, so a head's mass does not fall with range."""
    trees = len(forest.nodes)
    votes, count = np.empty((len(alive) * trees, VOTE_SIZE), np.float32), 0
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
    for k in range(VOTE_SIZE):
        mean[k] = 0.0
    for i in range(len(votes)):
        if (votes[i, 0] - x) ** 2 + (votes[i, 1] - y) ** 2 + (votes[i, 2] - z) ** 2 < radius**2:
            mean[WEIGHT] += votes[i, WEIGHT]
            for k in range(WEIGHT):
                mean[k] += votes[i, WEIGHT] * votes[i, k]
    for k in range(WEIGHT):
        mean[k] /= mean[WEIGHT] + 1e-12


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
    poses, masses, mean, found = np.empty((count, 3, 4)), np.empty(count), np.empty(VOTE_SIZE), 0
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
