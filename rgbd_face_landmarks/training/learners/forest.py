"""Grow the Hough forest, as a boosted cascade: each tree learns from what the trees before it get wrong."""

import heapq
from dataclasses import dataclass, replace

import numpy as np
from tqdm import trange

from ...base.arrays import Array
from ...base.geometry.lens import rays
from ...base.geometry.linear import along_ray
from ...base.kernels import kernel
from ...base.vectors import WIDTH, counting, load_words, store
from ...engine.detection.forest import HEAD_CENTRE, walk
from ...engine.detection.patches import (
    COLUMN,
    NO_DEPTH,
    PATCH_DEPTH,
    PATCH_RADIUS,
    ROW,
    SCALE,
    choose_patches,
    coarse_grid,
    halves,
    relief_at,
)
from ...model.stages import CERTAIN, CHILD, VOTE_SIZE, WEIGHT, Forest
from ..checkpoints import Checkpoints
from ..workshop import Arrays, Random, concatenate
from .heads_in_scenes import facing_away, findable

SIDE = 2 * PATCH_RADIUS + 1
SPOTS = np.indices((SIDE, SIDE), np.int16).T.reshape(-1, 2) - np.int16(PATCH_RADIUS)
CLASSES = {"positive": 1, "negative": -1}
POSITION_UNIT, ROTATION_UNIT = 0.05, 1.0  # spreads that count alike in the regression entropy


@dataclass
class ForestSettings:
    trees: int = 12
    patches: int = 300_000  # of each class, for each tree
    max_depth: int = 18
    max_nodes: int = 8000
    first_nodes: int = 1500  # each later tree has four times as many, up to `max_nodes`
    min_patches: int = 25
    candidates: int = 400  # tests tried at each node
    hopeless: float = 0.04  # nodes with a smaller share of head patches stay leaves, so walks are short
    steepness: float = 20.0  # Zhang's omega: how soon regression outweighs classification
    emphasis: float = 1.5  # on the patches that earlier trees get wrong; 0 is a plain random forest
    first_recall: float = 0.9  # the share of head patches that passes the first gate
    recall: float = 0.96  # and each later one
    min_mass: float = 0.12  # of votes, for a proposal; judging each costs a fifth of a search


@kernel
def _cut_patches(depth: Array, patches: Array) -> Array:
    relief = np.empty((len(patches), len(SPOTS)), np.int8)
    for first in range(0, len(SPOTS), WIDTH):
        spots = halves(load_words(SPOTS, (min(counting(first), len(SPOTS) - 1), 0)))
        for i in range(len(patches)):
            patch = patches[i, COLUMN], patches[i, ROW], patches[i, PATCH_DEPTH], patches[i, SCALE]
            store(relief, (i, first), relief_at(depth, patch, *spots))
    return relief


@kernel
def _to_ray_frames(points: Array, vectors: Array) -> Array:
    turned = np.zeros((len(points), 9), np.float32)
    for i in range(len(points)):
        ray = along_ray(points[i, 0], points[i, 1], points[i, 2])
        for k in range(9):
            for j in range(3):
                turned[i, k] += ray[j, k % 3] * vectors[i, k // 3 * 3 + j]
    return turned


def label_scene(scene: Arrays) -> Arrays:
    """A scene's grid, its patches on faces with their votes, and those that are clear of any face."""
    grid = coarse_grid(scene["depth"], scene["lens"])
    patches = choose_patches(grid, 4500.0)
    points = rays(grid.lens, patches[:, :2].astype(np.float64)) * patches[:, 2:3] / 1000
    on_face, clear = np.zeros(len(patches), bool), np.ones(len(patches), bool)
    votes = np.zeros((len(patches), 9))
    for pose, exposure in zip(scene["pose"], scene["exposure"], strict=True):
        if np.isnan(pose[0, 0]) or facing_away(pose):
            continue
        offsets = pose @ (*HEAD_CENTRE, 1) - points
        clear &= np.linalg.norm(offsets, axis=1) > 0.16
        if findable(pose, exposure):
            near = np.linalg.norm(offsets + 0.015 * pose[:, 0], axis=1) < 0.095
            votes[near] = np.column_stack(
                [offsets[near], np.tile([*pose[:, 0], *pose[:, 2]], (near.sum(), 1))]
            )
            on_face |= near
    if "mask" in scene:
        cells = coarse_grid(scene["depth"] * scene["mask"], scene["lens"]).depth
        masked = cells[patches[:, 1], patches[:, 0]] < NO_DEPTH
        on_face, clear = on_face & masked, clear & ~masked
    votes = _to_ray_frames(points[on_face], votes[on_face])
    return {"depth": grid.depth, "positive": patches[on_face], "votes": votes, "negative": patches[clear]}


def _impurity(sums: Array, regression_weight: float) -> Array:
    """Zhang's equations 8-10, times the patch count, from sums of the columns that `_grow_tree` lays out."""
    count, heads = sums[:, 0] + 1e-6, sums[:, 1] + 1e-6
    share = np.clip(heads / count, 1e-6, 1 - 1e-6)
    entropy = -count * (share * np.log(share) + (1 - share) * np.log(1 - share))
    # A few patches always seem to agree; the added spread keeps them from looking best.
    spread = sums[:, 2] - (sums[:, 3:] ** 2).sum(1) / heads
    return entropy + regression_weight * heads * np.log((np.maximum(spread, 0) + 8) / (heads + 1))


def _best_split(
    cut: Array, columns: Array, depth: int, settings: ForestSettings, rng: Random
) -> tuple[int, int, int]:
    spots = np.rint(
        rng.normal(0, 1, (2, 2, settings.candidates)) * rng.choice([2.0, 4.0, 7.0], settings.candidates)
    )
    spots = np.clip(spots, -PATCH_RADIUS, PATCH_RADIUS).astype(int) + PATCH_RADIUS
    spots[1, :, : settings.candidates // 6] = PATCH_RADIUS
    first, second = spots[:, 1] * SIDE + spots[:, 0]
    cells = np.ascontiguousarray(cut.T)
    differences = cells[first].astype(np.int16) - cells[second]
    thresholds = differences[np.arange(settings.candidates), rng.integers(len(cut), size=settings.candidates)]
    right = (differences > thresholds[:, None]).astype(np.float32) @ columns
    weight = 1 - np.exp(-depth / settings.steepness)
    best = np.argmin(_impurity(right, weight) + _impurity(columns.sum(0) - right, weight))
    return first[best], second[best], thresholds[best]


def _grow_tree(
    cut: Array, votes: Array, most_nodes: int, settings: ForestSettings, rng: Random
) -> tuple[Array, Array]:
    """Nodes and votes of one tree. The first `len(votes)` patches are on heads. Large nodes split first."""
    scaled = votes / np.repeat(np.array([POSITION_UNIT, ROTATION_UNIT], np.float32), (3, 6))
    columns = np.zeros((len(cut), 12), np.float32)
    columns[:, 0] = 1
    columns[: len(votes), 1:] = np.column_stack([np.ones(len(votes)), (scaled**2).sum(1), scaled])
    nodes, leaves = (
        np.zeros((settings.max_nodes, 6), np.int16),
        np.zeros((settings.max_nodes // 2 + 2, VOTE_SIZE)),
    )
    node_count, leaf_count = 1, 1
    queue = [(0, 0, 0, rng.permutation(len(cut)))]
    while queue:
        _, node, depth, rows = heapq.heappop(queue)
        heads = rows[rows < len(votes)]
        share = (len(heads) + 0.2) / (len(rows) + 1)
        worth_it = (
            share > settings.hopeless and len(rows) >= 2 * settings.min_patches and depth < settings.max_depth
        )
        if node == 0 or (worth_it and node_count + 2 <= most_nodes):
            sample = rows[: 6000 if depth < 6 else 1200]
            first, second, threshold = _best_split(cut[sample], columns[sample], depth, settings, rng)
            right = cut[rows, first].astype(np.int16) - cut[rows, second] > threshold
            if node == 0 or 0 < right.sum() < len(rows):
                nodes[node] = (*SPOTS[first], *SPOTS[second], threshold, node_count)
                for side in (rows[~right], rows[right]):
                    heapq.heappush(queue, (-len(side), node_count, depth + 1, side))
                    node_count += 1
                continue
        nodes[node, 0], nodes[node, CHILD] = share * CERTAIN, -1
        if share > 0.4 and len(heads) >= 5:
            spread = scaled[heads].var(0, ddof=1).sum()
            leaves[leaf_count, :WEIGHT], leaves[leaf_count, WEIGHT] = (
                votes[heads].mean(0),
                share**2 / (0.5 + spread),
            )
            nodes[node, CHILD] = -1 - leaf_count
            leaf_count += 1
    nodes[node_count:, CHILD] = -1
    return nodes, leaves.astype(np.float32)


def _draw_patches(labelled: list[Arrays], count: int, rng: Random) -> tuple[Array, Array]:
    """About `count` patches of each class, by their weights."""
    gains = {
        kind: count / (sum(scene[f"{kind}_weight"].sum() for scene in labelled) + 1e-9) for kind in CLASSES
    }
    parts = []
    for scene in labelled:
        drawn = {
            kind: rng.random(len(scene[kind])) < gains[kind] * scene[f"{kind}_weight"] for kind in CLASSES
        }
        cuts = {kind: _cut_patches(scene["depth"], scene[kind][rows]) for kind, rows in drawn.items()}
        parts.append(cuts | {"votes": scene["votes"][drawn["positive"]]})
    whole = concatenate(parts)
    if not len(whole["votes"]):
        raise ValueError("no labelled head has depth within 4.5 m; check the units of depth and of the poses")
    return np.concatenate([whole["positive"], whole["negative"]]), whole["votes"]


def _beliefs(forest: Forest, scene: Arrays, kind: str) -> tuple[Array, Array]:
    """The patches of a class that pass the gates, and their summed head probabilities."""
    alive, reached = walk(forest, scene["depth"], scene[kind])
    return alive, forest.nodes[np.arange(len(reached))[:, None], reached[:, alive], 0].sum(0)


def _reweighted(forest: Forest, scene: Arrays, emphasis: float) -> Arrays:
    """Boosting: the next tree learns most from the patches that the forest so far judges worst."""
    weights = {}
    for kind, sign in CLASSES.items():
        alive, beliefs = _beliefs(forest, scene, kind)
        lead = (beliefs - forest.gates[-1]) / CERTAIN
        weights[f"{kind}_weight"] = np.full(len(scene[kind]), 1.0 if sign > 0 else 0.002)
        weights[f"{kind}_weight"][alive] = np.exp(-sign * emphasis * lead)
    return scene | weights


def learn_forest(labelled: list[Arrays], settings: ForestSettings, checkpoints: Checkpoints) -> Forest:
    """`labelled` is what `label_scene` gives for each scene."""
    labelled = [
        scene | {f"{kind}_weight": np.ones(len(scene[kind])) for kind in CLASSES} for scene in labelled
    ]
    checkpoints = checkpoints.given(replace(settings, min_mass=0))
    trees: list[tuple[Array, ...]] = []
    gates: list[float] = []

    def forest() -> Forest:
        nodes, votes = map(np.stack, zip(*trees, strict=True))
        return Forest(nodes, votes, np.array(gates), float(settings.min_mass))

    def grow(rng: Random) -> tuple[Array, ...]:
        # Every patch walks the first trees, so those are kept small.
        nodes = min(settings.first_nodes * 4 ** len(trees), settings.max_nodes)
        return _grow_tree(*_draw_patches(labelled, settings.patches, rng), nodes, settings, rng)

    for tree in trange(settings.trees, desc="forest"):
        trees.append(checkpoints.stage(f"tree-{tree}", tuple[Array, ...], grow))
        gates.append(0.0)
        ungated = forest()
        beliefs = np.concatenate([_beliefs(ungated, scene, "positive")[1] for scene in labelled])
        gates[-1] = np.quantile(beliefs, 1 - (settings.recall if tree else settings.first_recall))
        gated = forest()
        labelled = [_reweighted(gated, scene, settings.emphasis) for scene in labelled]
    return forest()
