"""Errors of the 3-D landmarks, in millimetres."""

from collections.abc import Sequence

import numpy as np

from ..datasets.sample import Sample
from .running import faces_in, labelled_face
from .scores import Score, Tracker, labelled, mean, per_landmark, summarise

# The eye corners, nose wings, mouth corners and lip middles of Table I in Zhang et al. 2014.
ZHANG_POINTS = [36, 39, 42, 45, 31, 35, 48, 51, 54, 57]
THRESHOLDS_MM = (2, 3, 5, 10, 20)


def score_points(tracker: Tracker, samples: Sequence[Sample], use_image: bool = True) -> Score:
    """`detect` against 68 true points. `error` is over all of them, `ten_points_mm` over Zhang's ten."""
    samples, rows = labelled(samples, "points")
    if any(np.asarray(sample.points).shape != (68, 3) for sample in samples):
        raise ValueError("the tracker gives 68 3-D points, and this score needs the same 68 as labels")
    distances = []
    for row, (sample, faces) in zip(rows, faces_in(tracker, samples, False, use_image), strict=True):
        if face := labelled_face(faces, sample):
            distances.append(1000 * np.linalg.norm(face.points - sample.points, axis=1))
            row |= {"error": float(distances[-1].mean()), "landmarks": face.landmarks.round(2).tolist()}
    return summarise(rows, "mm", THRESHOLDS_MM) | {
        "ten_points_mm": mean([row[ZHANG_POINTS] for row in distances]),
        "per_landmark": per_landmark(distances, range(68)),
        "use_image": use_image,
    }
