"""Errors of landmarks in the image."""

import math
from collections.abc import Sequence

import numpy as np

from ..base.arrays import Array
from ..base.geometry.rotations import angles
from ..datasets.sample import Box, Sample, extent
from .running import aligned, faces_in, labelled_face
from .scores import Score, Tracker, labelled, mean, per_landmark, progress, summarise

Pair = tuple[int, int]

# The two points whose distance is the unit of error, by the number of landmarks: LIDF's and 300-W's.
EYES: dict[int, Pair] = {15: (1, 5), 68: (36, 45)}
# The jaw is left out: people label it along the outline, while ours is fixed on the head.
INNER = range(17, 68)
# LIDF's 15 points, each as the middle of two of our 68.
LIDF_FIRST = [36, 37, 39, 40, 42, 43, 45, 46, 30, 31, 35, 48, 51, 54, 57]
LIDF_SECOND = [36, 38, 39, 41, 42, 44, 45, 47, 30, 31, 35, 48, 51, 54, 57]
THRESHOLDS = (0.02, 0.03, 0.04, 0.05, 0.08, 0.10)
BOX_JITTER = 0.05
FAILURE = 0.08
GOOD_FIT = 0.05
YAW_RANGES = ((0, 30), (30, 60), (60, 75))
FACE_SIZE = "square root of the labels' area"


def score_alignment(
    tracker: Tracker, samples: Sequence[Sample], use_depth: bool = True, eyes: Pair | None = None
) -> Score:
    """Cao and Lu's protocol: `align` from the given box, every point, no offset removed.

    The unit is the distance between the points `eyes`, or the face's size for a scheme that is not known.
    """
    samples, rows = labelled(samples, "landmarks")
    truth = _landmarks(samples)
    count = truth.shape[1]
    eyes = eyes or EYES.get(count)
    if eyes and not (eyes[0] != eyes[1] and min(eyes) >= 0 and max(eyes) < count):
        raise ValueError(f"the eyes must be two different points of 0 to {count - 1}, not {eyes}")
    boxes = [sample.box or extent(points) for sample, points in zip(samples, truth, strict=True)]
    found = _align(tracker, samples, boxes, count, use_depth)
    scale = abs(_eye_axis(samples, truth, eyes)) if eyes else _face_size(samples, truth)
    unit = _between(eyes) if eyes else FACE_SIZE
    return _score(rows, found, abs(_complex(found - truth)) / scale, range(count), unit)


def score_lidf_unseen(tracker: Tracker, train: Sequence[Sample], test: Sequence[Sample]) -> Score:
    """A 68-point model's `detect` on LIDF, less each point's median offset on the training people."""
    (train, _), (test, rows) = labelled(train, "landmarks"), labelled(test, "landmarks")
    offsets = _detect_lidf(tracker, train)[1]
    offsets = offsets[np.isfinite(offsets[:, 0])]
    found, misses = _detect_lidf(tracker, test)
    distances = abs(misses - _median(offsets)) if len(offsets) else abs(misses)
    score = _score(rows, found, distances, range(15), _between(EYES[15]))
    return score | {"error_with_offsets": _mean_found(abs(misses)), "train_found": len(offsets) / len(train)}


def score_300w(tracker: Tracker, samples: Sequence[Sample], seed: int = 0) -> Score:
    """`align` on the image from a disturbed box: points 17-67, less each point's median offset."""
    samples, rows = labelled(samples, "landmarks")
    truth = _landmarks(samples, 68)
    found = _align(tracker, samples, _disturbed_boxes(truth, seed), 68, use_depth=False)
    misses = (_complex(found - truth) / _eye_axis(samples, truth, EYES[68]))[:, INNER]
    score = _score(rows, found, abs(misses - _median(misses)), INNER, _between(EYES[68]))
    return score | {
        "error_with_offsets": _mean_found(abs(misses)),
        "failures": sum(row["error"] is None or row["error"] > FAILURE for row in rows),
        "eye_opening": _eye_agreement(found, truth),
    }


def score_wide_angles(tracker: Tracker, samples: Sequence[Sample], seed: int = 0) -> Score:
    """The share of good fits in each range of yaw. Aligns as `score_300w` does, but removes no offset."""
    samples, rows = labelled(samples, "landmarks", "rotation")
    truth = _landmarks(samples, 68)
    found = _align(tracker, samples, _disturbed_boxes(truth, seed), 68, use_depth=False)
    distances = (abs(_complex(found - truth)) / _face_size(samples, truth))[:, INNER]
    good = distances.mean(axis=1) < GOOD_FIT
    yaw = np.array([abs(math.degrees(angles(s.rotation)[0])) for s in samples if s.rotation is not None])
    ranges = {f"{low}-{high}": (low <= yaw) & (yaw < high) for low, high in YAW_RANGES}
    return _score(rows, found, distances, INNER, FACE_SIZE) | {
        "good": {name: mean(good[chosen]) for name, chosen in ranges.items()},
        "faces": {name: int(chosen.sum()) for name, chosen in ranges.items()},
    }


def _eye_agreement(found: Array, truth: Array) -> Score:
    """Between the lids over the eye's width, for each eye: ours against the labels'."""

    def opening(landmarks: Array) -> Array:
        eyes = _complex(landmarks[:, 36:48]).reshape(-1, 6)
        gaps = abs(eyes[:, 1] - eyes[:, 5]) + abs(eyes[:, 2] - eyes[:, 4])
        return gaps / 2 / np.maximum(abs(eyes[:, 3] - eyes[:, 0]), 1e-6)

    (ours, both), (_, theirs) = np.cov(opening(found), opening(truth)).tolist()
    if not (ours > 0 and theirs > 0):
        return {"correlation": None, "slope": None}
    return {"correlation": both / math.sqrt(ours * theirs), "slope": both / theirs}


def _landmarks(samples: Sequence[Sample], count: int | None = None) -> Array:
    truth = np.array([sample.landmarks for sample in samples], dtype=np.float64)
    if count not in (None, truth.shape[1]):
        raise ValueError(f"this score needs {count} landmarks a face, but the labels have {truth.shape[1]}")
    return truth


def _align(
    tracker: Tracker, samples: Sequence[Sample], boxes: Sequence[Box], count: int, use_depth: bool
) -> Array:
    found = []
    for sample, box in zip(progress(samples, "aligning"), boxes, strict=True):
        found.append(aligned(tracker, sample, box, use_depth))
        if len(found[-1]) != count:
            raise ValueError(f"the model gives {len(found[-1])} landmarks, but the labels have {count}")
    return np.array(found)


def _detect_lidf(tracker: Tracker, samples: Sequence[Sample]) -> tuple[Array, Array]:
    """The 15 points of each face, NaN where none was found, and their misses in the axes of the eyes."""
    truth = _landmarks(samples, 15)
    found = np.full(truth.shape, np.nan)
    for index, (sample, faces) in enumerate(faces_in(tracker, samples, tracked=False, use_image=True)):
        if face := labelled_face(faces, sample):
            found[index] = (face.landmarks[LIDF_FIRST] + face.landmarks[LIDF_SECOND]) / 2
    with np.errstate(invalid="ignore"):
        return found, _complex(found - truth) / _eye_axis(samples, truth, EYES[15])


def _disturbed_boxes(truth: Array, seed: int) -> list[Box]:
    low, high = truth.min(axis=1), truth.max(axis=1)
    moves = np.random.default_rng(seed).uniform(-BOX_JITTER, BOX_JITTER, (len(truth), 4))
    return [tuple(box) for box in (np.hstack([low, high]) + moves * np.tile(high - low, 2)).tolist()]


def _complex(pixels: Array) -> Array:
    """Dividing by a complex number turns and scales at once."""
    return pixels[..., 0] + 1j * pixels[..., 1]


def _eye_axis(samples: Sequence[Sample], truth: Array, eyes: Pair) -> Array:
    return _not_zero(samples, _complex(truth[:, eyes[1]] - truth[:, eyes[0]]), _between(eyes))


def _face_size(samples: Sequence[Sample], truth: Array) -> Array:
    return _not_zero(samples, np.sqrt(np.ptp(truth, axis=1).prod(axis=1)), FACE_SIZE)


def _not_zero(samples: Sequence[Sample], scale: Array, unit: str) -> Array:
    if not scale.all():
        raise ValueError(f"{samples[int(abs(scale).argmin())].name}: the {unit} is zero")
    return scale[:, None]


def _between(eyes: Pair) -> str:
    return f"distance between points {eyes[0]} and {eyes[1]}"


def _median(misses: Array) -> Array:
    return np.median(misses.real, axis=0) + 1j * np.median(misses.imag, axis=0)


def _mean_found(distances: Array) -> float | None:
    return mean(distances[np.isfinite(distances).all(axis=1)])


def _score(rows: list[Score], found: Array, distances: Array, numbers: range, unit: str) -> Score:
    seen = np.flatnonzero(np.isfinite(distances).all(axis=1))
    for index in seen:
        rows[index] |= {"error": float(distances[index].mean()), "landmarks": found[index].round(2).tolist()}
    return summarise(rows, unit, THRESHOLDS) | {"per_landmark": per_landmark(list(distances[seen]), numbers)}
