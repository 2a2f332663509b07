"""Learn the decision, from what the pipeline itself makes of rooms that its stages have not seen."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...base.arrays import Array
from ...base.geometry.camera import Camera
from ...base.geometry.lens import CY
from ...engine.detection.search import find_heads
from ...engine.pipeline import settle
from ...engine.pose.evidence import USUAL_MASS
from ...engine.shot import checked_shot
from ...engine.starts import at_proposal
from ...model import decision as terms
from ...model.decision import IN_THE_DARK, QUESTIONS, SHOWN, SOLID, TERMS, WITHOUT_DEPTH, Decision
from ...model.sight import FACE_CENTRE
from ...model.stages import WholeModel
from ..synthesis.painting import Painter
from ..workshop import Arrays, Random, concatenate, in_processes, select, stack
from .heads_in_scenes import facing_away, findable

FACE, PRINT, NOTHING = range(3)
# The terms that each question weighs. Which way each counts is learned.
_BASE = (terms.ONE, terms.FAR)
_IMAGE = (terms.JUDGED, terms.READ, terms.DOUBT)
_RELIEF = (terms.RELIEF, terms.RELIEF_FAR, terms.COVERAGE)
WEIGHED = {
    SHOWN: (*_BASE, *_IMAGE, terms.DOUBT_FAR, terms.MASS),
    SOLID: (*_BASE, *_RELIEF),
    IN_THE_DARK: (*_BASE, terms.MASS, terms.MASS_FAR, terms.VERIFIED, terms.VERIFIED_FAR, *_RELIEF),
    WITHOUT_DEPTH: (terms.ONE, *_IMAGE),
}


@dataclass
class DecisionSettings:
    scenes: int = 2000
    portraits: int = 4000
    missed: float = 0.004  # the share of faces that may fail each of the bars before the decision
    missed_by_scans: float = 0.03  # which pay for a low bar at every place in the image
    # How many times as much a false face weighs as a missed one. Real rooms hold fewer faces than rendered
    # ones.
    caution: float = 6.0
    caution_in_the_dark: float = 7.0
    caution_nearby: float = 5.0  # times that within 1 m, where a doubtful head is mostly the back of one


def _eager() -> Decision:
    """Examines nearly everything, and stops at the first start that looks good."""
    weights = np.zeros((QUESTIONS, TERMS))
    weights[[SHOWN, WITHOUT_DEPTH], terms.READ], weights[SOLID, terms.ONE] = 0.5, 2.0
    weights[SOLID, terms.RELIEF], weights[IN_THE_DARK, (terms.ONE, terms.VERIFIED)] = 10.0, (-4.0, 8.0)
    return Decision(weights, -7.0, -3.0, 0.0)


EAGER = _eager()


def _truth(pose: Array, scene: Arrays, printed: Array | None) -> int | None:
    """None where either answer will do."""
    for index, (head, exposure) in enumerate(zip(scene["pose"], scene["exposure"], strict=True)):
        apart = np.linalg.norm((head - pose) @ (*FACE_CENTRE, 1))
        if apart < 0.17 and not facing_away(head):
            if printed is not None and printed[index]:
                return PRINT
            return FACE if apart < 0.06 and findable(head, exposure) else None
    return NOTHING


def _examined(model: WholeModel, scene: Arrays, painter: Painter, rng: Random) -> Iterator[Arrays]:
    image, depth, printed = painter.paint(scene, rng)
    camera = Camera(*scene["lens"][: CY + 1])
    for shot in (checked_shot(image, depth, camera), checked_shot(None, scene["depth"], camera)):
        poses, masses = find_heads(model.detector.forest, shot.depth, camera.lens, 4.0)
        for pose, mass in zip(poses, masses.tolist(), strict=True):
            head = settle(model, shot, at_proposal(model, shot, pose, mass, 0.0))
            if head and head.lit == (shot.picture is not None):
                truth = _truth(head.pose, scene, printed if head.lit else None)
                if truth is not None and head.question != WITHOUT_DEPTH:
                    yield {"terms": head.terms, "lit": np.array(head.lit), "truth": np.array(truth)}


def gather(model: WholeModel, scenes: Arrays, painter: Painter, rng: Random) -> Arrays:
    """The `terms` of each head that was examined, whether it was `lit`, and the `truth`. Use EAGER."""
    seed, count = int(rng.integers(2**31)), len(scenes["lens"])

    def examine(rows: range) -> list[Arrays]:
        own = np.random.default_rng([seed, rows.start])
        return [row for index in rows for row in _examined(model, select(scenes, index), painter, own)]

    parts = in_processes(examine, [range(i, min(i + 250, count)) for i in range(0, count, 250)], "decision")
    if not any(parts):
        raise ValueError("the forest found no head in the rendered scenes; train on more of them")
    return concatenate([stack(part) for part in parts if part])


def _logistic(values: Array, is_face: Array, caution: Array) -> Array:
    """Newton's method, with a slight ridge."""
    weights, counts = np.zeros(values.shape[1]), np.where(is_face, 1.0, caution)
    for _ in range(25):
        chance = 1 / (1 + np.exp(-np.clip(values @ weights, -30, 30)))
        curvature = (values.T * counts * chance * (1 - chance)) @ values + 0.05 * np.eye(len(weights))
        weights += np.linalg.solve(curvature, values.T @ (counts * (is_face - chance)) - 0.05 * weights)
    return weights


def learn_decision(heads: Arrays, settings: DecisionSettings) -> Decision:
    """`heads` is what `gather` gives."""
    values, lit, truth = heads["terms"], heads["lit"], heads["truth"]
    weights, shown = np.zeros((QUESTIONS, TERMS)), lit & (truth != PRINT)
    nearby = 1 + (settings.caution_nearby - 1) * np.maximum(1 - 2 * values[:, terms.FAR], 0)
    for question, rows, caution in (
        (SHOWN, shown, settings.caution),
        (SOLID, lit & (truth != NOTHING), 1.0),
        (IN_THE_DARK, ~lit, settings.caution_in_the_dark * nearby),
        # A scan looks in far more places than the forest proposes.
        (WITHOUT_DEPTH, shown, 2 * settings.caution),
    ):
        columns = list(WEIGHED[question])
        weights[question, columns] = _logistic(
            values[rows][:, columns], truth[rows] == FACE, np.broadcast_to(caution, len(lit))[rows]
        )

    def least(question: int, rows: Array, scores: Array, missed: float = settings.missed) -> float:
        passing = scores[rows & (truth == FACE) & (values @ weights[question] > 0)]
        return float(np.quantile(passing, missed)) if len(passing) else 0.0

    log_mass = values[:, terms.MASS] + np.log(USUAL_MASS)
    return Decision(
        weights,
        least(SHOWN, lit, values[:, terms.JUDGED] + log_mass),
        least(WITHOUT_DEPTH, lit, values[:, terms.JUDGED], settings.missed_by_scans),
        float(np.exp(least(IN_THE_DARK, ~lit, log_mass))),
    )
