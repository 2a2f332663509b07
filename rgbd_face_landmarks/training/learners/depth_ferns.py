"""Learn the ferns that refine and verify the forest's candidates, from its own hits and mistakes."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from tqdm import trange

from ...detection.forest import Forest
from ...detection.refiner import DepthFerns, probe_depth, run_depth_ferns
from ...detection.search import find_heads
from ...geometry.depth import Window
from ...geometry.linear import nudge, step_between
from ...kernels import Array, kernel
from ...landmarks.scheme import COUNT
from ...pose.head import FIRST_FIT, new_head
from ...pose.head_fit import HeadModel
from ..synthesis.sensors import Random
from ..workshop import Arrays, concatenate, in_processes, in_slices, select
from .boosting import Boosting, join_stages, learn_ferns, random_pairs
from .heads_in_scenes import facing_away, findable

STEP_WEIGHTS = np.array([25.0, 25.0, 25.0, 2.5, 2.5, 2.5, 1.0])  # a metre, a radian and the score in one loss


def _boosting(ferns: int) -> Callable[[], Boosting]:
    return lambda: Boosting(ferns=ferns, tests=6, ridge=300.0, refit_iterations=16, selection_rows=40_000)


@dataclass
class DepthFernSettings:
    stages: int = 4
    probes: int = 300
    jitters: int = 6  # made-up rough poses for each head, besides the forest's own
    recall: float = 0.996  # the share of faces that passes each gate
    boosting: Boosting = field(default_factory=_boosting(200))
    verifier_probes: int = 500
    verifier: Boosting = field(default_factory=_boosting(500))


@kernel
def _probe_all(probes: Array, depth: Array, lens: Array, scene: Array, poses: Array, values: Array) -> None:
    for i in range(len(scene)):
        read = probe_depth(probes, Window(depth[scene[i]], lens[scene[i]]), poses[i])
        for k in range(len(read)):
            values[i, k] = read[k]


@kernel
def _run_all(model: DepthFerns, depth: Array, lens: Array, scene: Array, poses: Array) -> Array:
    scores = np.empty(len(scene))
    for i in range(len(scene)):
        scores[i] = run_depth_ferns(model, Window(depth[scene[i]], lens[scene[i]]), poses[i])
    return scores


def _run(model: DepthFerns, scenes: Arrays, tries: Arrays) -> Array:
    def run(part: slice) -> Array:
        return _run_all(model, scenes["depth"], scenes["lens"], tries["scene"][part], tries["pose"][part])

    return np.concatenate(in_slices(run, len(tries["scene"])))


def _jittered(pose: Array, metres: float, radians: float, rng: Random) -> Array:
    moved = pose.copy()
    nudge(moved, rng.normal(0, np.repeat([metres, radians], 3)))
    return moved


def _tries_in(scenes: Arrays, rows: range, forest: Forest, jitters: int, rng: Random) -> Arrays:
    """Rough poses, each with its scene and the `truth` that it should reach (NaN on what is no face)."""
    found = []
    for index in rows:
        heads = [
            (p, e)
            for p, e in zip(scenes["pose"][index], scenes["exposure"][index], strict=True)
            if p[2, 3] > 0
        ]
        poses = list(find_heads(forest, scenes["depth"][index], scenes["lens"][index], 4.5)[0])
        poses += [_jittered(pose, 0.015, 0.2, rng) for pose in poses]
        for truth, exposure in heads:
            if findable(truth, exposure):
                poses += [
                    _jittered(truth, *np.multiply((0.014, 0.2), rng.uniform(0.3, 1.6)), rng)
                    for _ in range(jitters)
                ]
        for pose in poses:
            gaps = [(np.linalg.norm(p[:, 3] - pose[:, 3]), p, e) for p, e in heads if not facing_away(p)]
            distance, truth, exposure = min(gaps, key=lambda near: near[0], default=(np.inf, pose, 0.0))
            if distance > 0.16:
                found.append((index, pose, np.full((3, 4), np.nan)))
            elif findable(truth, exposure) and distance < 0.12:
                found.append((index, pose, truth))
    scene, pose, truth = zip(*found, strict=True) if found else ((), (), ())
    return {
        "scene": np.array(scene, int),
        "pose": np.reshape(pose, (-1, 3, 4)),
        "truth": np.reshape(truth, (-1, 3, 4)),
    }


def _misses(tries: Arrays) -> Array:
    return np.array(
        [step_between(pose, truth) for pose, truth in zip(tries["pose"], tries["truth"], strict=True)]
    )


def _learn_stage(
    scenes: Arrays, tries: Arrays, targets: Array, probes: Array, boosting: Boosting, rng: Random
) -> DepthFerns:
    values = np.empty((len(targets), len(probes)), np.int16)
    in_slices(
        lambda part: _probe_all(
            probes, scenes["depth"], scenes["lens"], tries["scene"][part], tries["pose"][part], values[part]
        ),
        len(values),
    )
    pairs = random_pairs(probes, np.zeros(len(probes)), boosting.pool, 0.025, rng)
    pairs[::8, 0] = 0
    weights = STEP_WEIGHTS[-targets.shape[1] :]
    ferns = learn_ferns(values, targets, (np.diag(weights), np.diag(1 / weights)), pairs, boosting, rng)
    return DepthFerns(probes[None], np.array([-1e6]), ferns)


def _random_probes(head: HeadModel, count: int, scatter: float, rng: Random) -> Array:
    """Two thirds on the skin; the rest around the head, the neck and the shoulders."""
    skin = head.mean.T[rng.integers(COUNT, head.mean.shape[1], count)] + rng.normal(0, scatter, (count, 3))
    around = rng.normal(size=(count, 3))
    around *= rng.uniform(0.75, 1.5, (count, 1)) / np.linalg.norm(around, axis=1, keepdims=True)
    around = around * (0.1, 0.09, 0.135) + (-0.08, 0, -0.035)
    return np.where(rng.random((count, 1)) < 0.67, skin, around).astype(np.float32)


def _fitted(scenes: Arrays, tries: Arrays, head: HeadModel) -> Arrays:
    def fit(rows: Array) -> Arrays:
        part = select(tries, rows)
        for scene, pose in zip(part["scene"], part["pose"], strict=True):
            new_head(head, Window(scenes["depth"][scene], scenes["lens"][scene]), pose).fit(head, FIRST_FIT)
        return part

    fit(np.arange(1))  # compiled once, before the workers fork
    return concatenate(in_processes(fit, np.array_split(np.arange(len(tries["scene"])), 20), "fits"))


def learn_depth_ferns(
    scenes: Arrays, forest: Forest, head: HeadModel, settings: DepthFernSettings, rng: Random
) -> tuple[DepthFerns, DepthFerns]:
    """The refiner and the verifier."""
    eager, seed, count = (
        forest._replace(min_mass=forest.min_mass * 0.3),
        int(rng.integers(2**31)),
        len(scenes["lens"]),
    )
    tries = concatenate(
        in_processes(
            lambda rows: _tries_in(
                scenes, rows, eager, settings.jitters, np.random.default_rng([seed, rows.start])
            ),
            [range(first, min(first + 500, count)) for first in range(0, count, 500)],
            "candidates",
        )
    )
    stages = []
    for stage in trange(settings.stages, desc="refiner"):
        on_face = ~np.isnan(tries["truth"][:, 0, 0])
        limits = np.repeat([0.05, 0.6], 3)
        targets = np.column_stack([np.clip(np.nan_to_num(_misses(tries)), -limits, limits), on_face])
        probes = _random_probes(head, settings.probes, 0.01 / (1 + stage), rng)
        stages.append(_learn_stage(scenes, tries, targets, probes, settings.boosting, rng))
        scores = _run(stages[-1], scenes, tries)
        stages[-1].gates[0] = np.clip(np.quantile(scores[on_face], 1 - settings.recall) - 0.05, 0.0, 0.35)
    refiner = DepthFerns(
        np.concatenate([stage.probes for stage in stages]),
        np.concatenate([stage.gates for stage in stages]),
        join_stages([stage.ferns for stage in stages]),
    )

    # Tries on one head end in one place, so a few of them are enough.
    tries = _fitted(scenes, select(tries, ~on_face | (rng.random(len(on_face)) < 0.4)), head)
    misses = _misses(tries)
    metres, radians = np.linalg.norm(misses[:, :3], axis=1), np.linalg.norm(misses[:, 3:], axis=1)
    right, wrong = (metres < 0.025) & (radians < 0.35), ~((metres < 0.05) & (radians < 0.6))
    tries, right = select(tries, right | wrong), right[right | wrong]
    # Landmarks and tracking move a pose a little from where depth alone puts it.
    shaken = tries | {"pose": np.array([_jittered(pose, 0.002, 0.03, rng) for pose in tries["pose"]])}
    probes = _random_probes(head, settings.verifier_probes, 0.002, rng)
    labels = np.tile(right, 2)[:, None].astype(np.float32)
    return refiner, _learn_stage(scenes, concatenate([tries, shaken]), labels, probes, settings.verifier, rng)
