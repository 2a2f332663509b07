"""Errors of the head pose, and whether the published covariance describes them."""

from collections.abc import Sequence

import numpy as np

from ..base.arrays import Array
from ..base.geometry.rotations import angles, to_vector
from ..datasets.sample import Sample
from ..face import Face
from .running import faces_in, labelled_face
from .scores import Score, Tracker, labelled, mean, rms, summarise

THRESHOLDS_DEG = (1, 2, 3, 5, 10)
AXES = ("yaw", "pitch", "roll")


def score_pose(
    tracker: Tracker, samples: Sequence[Sample], tracked: bool = False, use_image: bool = False
) -> Score:
    """Mean absolute yaw, pitch and roll errors with no offset removed; `error` is the mean of the three."""
    samples, rows = labelled(samples, "rotation")
    pairs: list[tuple[Face, Sample]] = []
    signed, other_faces = [], 0
    for row, (sample, faces) in zip(rows, faces_in(tracker, samples, tracked, use_image), strict=True):
        assert sample.rotation is not None
        face = labelled_face(faces, sample)
        other_faces += len(faces) - (face is not None)
        truth = np.degrees(angles(sample.rotation))
        row["true_deg"] = truth.tolist()
        if face:
            pairs.append((face, sample))
            signed.append((np.degrees(angles(face.rotation)) - truth + 180) % 360 - 180)
            row |= {
                "error": float(abs(signed[-1]).mean()),
                "miss_deg": signed[-1].tolist(),
                "id": face.id,
                "landmarks": face.landmarks.round(2).tolist(),
            }
    misses = np.reshape(signed, (-1, 3))
    placed = [(face, sample) for face, sample in pairs if sample.position is not None]
    shifts = np.reshape([face.position - sample.position for face, sample in placed], (-1, 3))
    score = summarise(rows, "degrees", THRESHOLDS_DEG)
    score |= {f"{axis}_deg": mean(abs(misses[:, index])) for index, axis in enumerate(AXES)}
    score |= {
        "bias_deg": {axis: mean(misses[:, index]) for index, axis in enumerate(AXES)},
        "position_mm": mean(1000 * np.linalg.norm(shifts, axis=1)),
        "other_faces": other_faces,
        "covariance": _covariance_ratios(pairs, placed, shifts),
        "use_image": use_image,
    }
    if tracked:
        score["ids"] = len({(sample.sequence, face.id) for face, sample in pairs})
    return score


def _covariance_ratios(
    pairs: list[tuple[Face, Sample]], placed: list[tuple[Face, Sample]], shifts: Array
) -> Score:
    """Root mean square error over the one that the covariance predicts: 1 is right, 2 is overconfident."""
    turns = [to_vector(face.rotation @ np.asarray(sample.rotation).T) for face, sample in pairs]
    turn_variances = [np.trace(face.covariance[3:, 3:]) for face, _ in pairs]
    shift_variances = [np.trace(face.covariance[:3, :3]) for face, _ in placed]
    # BIWI marks a point inside the head, so its sellion is off by a constant for each person.
    on_head = np.reshape(
        [shift @ sample.rotation for shift, (_, sample) in zip(shifts, placed, strict=True)], (-1, 3)
    )
    people = np.array([sample.person for _, sample in placed])
    for person in set(people):
        on_head[people == person] -= on_head[people == person].mean(axis=0)
    return {
        "rotation_ratio": _ratio(rms(turns), turn_variances),
        "position_ratio": _ratio(rms(shifts), shift_variances),
        "position_ratio_without_offset": _ratio(rms(on_head), shift_variances),
    }


def _ratio(error: float | None, variances: list[float]) -> float | None:
    variance = mean(variances)
    return error / variance**0.5 if error is not None and variance else None
