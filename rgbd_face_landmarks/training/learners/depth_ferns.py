"""Learn the ferns that refine and verify the forest's candidates, from its own hits and mistakes."""

from dataclasses import dataclass, field

import numpy as np
from tqdm import trange

from ...base.arrays import Array
from ...base.geometry.linear import nudge, step_between
from ...base.geometry.rotations import blend
from ...base.geometry.window import Window
from ...base.kernels import kernel
from ...engine.detection.forest import HEAD_CENTRE
from ...engine.detection.refiner import probe_depth, refine_pose, turned
from ...engine.detection.search import find_heads
from ...engine.pose.head import FIRST_FIT, new_head
from ...model.scheme import COUNT
from ...model.stages import DepthFerns, Forest, HeadModel
from ..workshop import Arrays, Random, concatenate, in_processes, in_slices, select
from .boosting import Boosting, join_stages, learn_ferns, random_pairs
from .heads_in_scenes import facing_away, findable

EAGER_MASS = 0.036  # far under the forest's own threshold, so that there are many mistakes to learn from
STEP_WEIGHTS = np.repeat([20.0, 2.5], 3)  # a metre and a radian in one loss


def _refining() -> Boosting:
    return Boosting(ferns=240, tests=6, ridge=1000.0, refit_iterations=16)


def _verifying() -> Boosting:
    """Strongly regularised: with less, it learns the renderer's noise and doubts real faces."""
    return Boosting(
        ferns=900, tests=6, tries=600, rate=0.2, ridge=4000.0, refit_iterations=16, margin_rounds=4
    )


@dataclass
class DepthFernSettings:
    stages: int = 6
    probes: int = 360
    jitters: int = 12  # made-up rough poses for each head, besides the forest's own
    boosting: Boosting = field(default_factory=_refining)
    verifier_probes: int = 700
    verifier: Boosting = field(default_factory=_verifying)


@kernel
def _probe_all(probes: Array, depth: Array, lens: Array, scene: Array, poses: Array, values: Array) -> None:
    for i in range(len(scene)):
        read = probe_depth(probes, Window(depth[scene[i]], lens[scene[i]]), poses[i])
        for k in range(len(read)):
            values[i, k] = read[k]


@kernel
def _refine_all(model: DepthFerns, depth: Array, lens: Array, scene: Array, poses: Array) -> None:
    for i in range(len(scene)):
        refine_pose(model, Window(depth[scene[i]], lens[scene[i]]), poses[i])


def _refine(model: DepthFerns, scenes: Arrays, tries: Arrays) -> None:
    def run(part: slice) -> None:
        _refine_all(model, scenes["depth"], scenes["lens"], tries["scene"][part], tries["pose"][part])

    in_slices(run, len(tries["scene"]))


def _jittered(pose: Array, metres: float, radians: float, rng: Random) -> Array:
    moved = pose.copy()
    nudge(moved, rng.normal(0, np.repeat([metres, radians], 3)))
    return moved


def _rough(truth: Array, rng: Random) -> Array:
    """A pose as the forest errs: about the right place, and drawn towards facing the camera."""
    pose = truth.copy()
    share = float(rng.choice([0, rng.random()], p=(0.4, 0.6)))
    pose[:, :3] = blend(truth[:, :3], turned(truth, 0, 0)[:, :3], share)
    pose[:, 3] += (truth[:, :3] - pose[:, :3]) @ HEAD_CENTRE
    severity = rng.uniform(0.3, 1.5)
    return _jittered(pose, 0.014 * severity, 0.2 * severity, rng)


def _tries_in(scenes: Arrays, rows: range, forest: Forest, jitters: int, rng: Random) -> Arrays:
    """Rough poses, each with its scene and the `truth` that it should reach (NaN on what is no face)."""
    found = []
    for index in rows:
        heads = [
            (p, e)
            for p, e in zip(scenes["pose"][index], scenes["exposure"][index], strict=True)
            if p[2, 3] > 0
        ]
        poses, masses = find_heads(forest, scenes["depth"][index], scenes["lens"][index], 4.5)
        for pose, mass in zip(poses, masses, strict=True):
            gaps = [
                (np.linalg.norm((p - pose) @ (*HEAD_CENTRE, 1)), p, e) for p, e in heads if not facing_away(p)
            ]
            distance, truth, exposure = min(gaps, key=lambda near: near[0], default=(np.inf, pose, 0.0))
            if distance > 0.17:
                # What is head-like, as the back of one is, gets several tries to pass for a face.
                others = [turned(pose, *rng.normal(0, (0.8, 0.4))) for _ in range(2 + min(int(8 * mass), 22))]
                found += [(index, start, np.full((3, 4), np.nan)) for start in (pose, *others)]
            elif findable(truth, exposure) and distance < 0.1:
                found += [(index, start, truth) for start in (pose, _jittered(pose, 0.008, 0.1, rng))]
        for truth, exposure in heads:
            if findable(truth, exposure):
                found += [(index, _rough(truth, rng), truth) for _ in range(jitters)]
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
    weights = STEP_WEIGHTS if targets.shape[1] > 1 else np.ones(1)
    ferns = learn_ferns(values, targets, (np.diag(weights), np.diag(1 / weights)), pairs, boosting, rng)
    return DepthFerns(probes[None], ferns)


def _random_probes(head: HeadModel, count: int, scatter: float, on_skin: float, rng: Random) -> Array:
    """Near the skin, and around the head, the neck and the shoulders."""
    skin = head.mean.T[rng.integers(COUNT, head.mean.shape[1], count)] + rng.normal(0, scatter, (count, 3))
    around = rng.normal(size=(count, 3))
    around *= rng.uniform(0.75, 1.5, (count, 1)) / np.linalg.norm(around, axis=1, keepdims=True)
    around = around * (0.1, 0.09, 0.135) + (-0.08, 0, -0.035)
    return np.where(rng.random((count, 1)) < on_skin, skin, around).astype(np.float32)


def _fitted(scenes: Arrays, tries: Arrays, head: HeadModel) -> Arrays:
    def fit(rows: Array) -> Arrays:
        part = select(tries, rows)
        for scene, pose in zip(part["scene"], part["pose"], strict=True):
            fitted = new_head(head, Window(scenes["depth"][scene], scenes["lens"][scene]), pose)
            fitted.fit(head, FIRST_FIT)
            pose[:] = fitted.pose
        return part

    fit(np.arange(1))  # compiled once, before the workers fork
    return concatenate(in_processes(fit, np.array_split(np.arange(len(tries["scene"])), 20), "fits"))


def learn_depth_ferns(
    scenes: Arrays, forest: Forest, head: HeadModel, settings: DepthFernSettings, rng: Random
) -> tuple[DepthFerns, DepthFerns]:
    """The refiner and the verifier."""
    eager, seed, count = forest._replace(min_mass=EAGER_MASS), int(rng.integers(2**31)), len(scenes["lens"])
    tries = concatenate(
        in_processes(
            lambda rows: _tries_in(
                scenes, rows, eager, settings.jitters, np.random.default_rng([seed, rows.start])
            ),
            [range(first, min(first + 500, count)) for first in range(0, count, 500)],
            "candidates",
        )
    )
    on_face = ~np.isnan(tries["truth"][:, 0, 0])
    hits, stages = select(tries, on_face), []
    for stage in trange(settings.stages, desc="refiner"):
        steps = _misses(hits)
        sizes = np.linalg.norm(steps * STEP_WEIGHTS, axis=1, keepdims=True)
        steps *= np.minimum(3.5 * np.median(sizes) / sizes, 1)
        # The outline tells the rough rotation, and the face's relief the exact one.
        probes = _random_probes(head, settings.probes, 0.015 / (1 + stage), min(0.4 + 0.1 * stage, 0.8), rng)
        stages.append(_learn_stage(scenes, hits, steps, probes, settings.boosting, rng))
        _refine(stages[-1], scenes, hits)
    refiner = DepthFerns(np.concatenate([s.probes for s in stages]), join_stages([s.ferns for s in stages]))

    # Tries on one head end in one place, so a few of them are enough.
    tries = select(tries, ~on_face | (rng.random(len(on_face)) < 3.5 / (settings.jitters + 2)))
    _refine(refiner, scenes, tries)
    # The verifier judges poses both before and after the fit.
    tries = concatenate([tries, _fitted(scenes, tries, head)])
    misses = _misses(tries)
    metres, radians = np.linalg.norm(misses[:, :3], axis=1), np.linalg.norm(misses[:, 3:], axis=1)
    right, wrong = (metres < 0.025) & (radians < 0.35), ~((metres < 0.05) & (radians < 0.6))
    labels = right[right | wrong, None].astype(np.float32)
    probes = _random_probes(head, settings.verifier_probes, 0.002, 0.75, rng)
    return refiner, _learn_stage(scenes, select(tries, right | wrong), labels, probes, settings.verifier, rng)
