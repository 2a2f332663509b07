"""How far away heads are still found."""

from collections.abc import Sequence

import numpy as np

from ..datasets.sample import Sample
from .running import SAME_HEAD
from .scenes import AZIMUTHS, distant_heads
from .scores import Score, Tracker, labelled, mean, progress

DISTANCES = (1.2, 1.8, 2.5)
FOUND_WITHIN = 0.05


def score_range(tracker: Tracker, samples: Sequence[Sample], distances: Sequence[float] = DISTANCES) -> Score:
    """The share of real heads that `detect` finds within 5 cm, from depth alone, at each distance."""
    samples, _ = labelled(samples, "position")
    return {f"{distance:g}": _score_distance(tracker, samples, distance) for distance in distances}


def _score_distance(tracker: Tracker, samples: Sequence[Sample], distance: float) -> Score:
    frames = -(-len(samples) // len(AZIMUTHS))
    misses, false_faces = [], 0
    for index in progress(range(frames), f"heads at {distance:g} m"):
        # Heads from distant parts of the recording, so that their poses differ.
        depth, camera, sellions = distant_heads(samples[index::frames], distance)
        found = np.reshape([face.position for face in tracker.detect(None, depth, camera)], (-1, 1, 3))
        gaps = np.linalg.norm(found - sellions, axis=2)
        nearest = gaps.min(axis=0, initial=np.inf)
        misses += nearest.tolist()
        false_faces += len(found) - int((nearest <= SAME_HEAD).sum())
    hits = [miss for miss in misses if miss <= FOUND_WITHIN]
    return {
        "count": len(misses),
        "found": len(hits) / len(misses),
        "position_mm": mean(1000 * np.array(hits)),
        "false_faces": false_faces,
    }
