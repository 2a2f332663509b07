"""Refine the eyes' and the mouth's landmarks at the image's full resolution, and see what is covered."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array, ReadOnly
from ...base.kernels import inline, is_finite, kernel
from ...model.features import (
    EYE_ORDER,
    EYE_VIEW,
    LID_POINTS,
    LIP_POINTS,
    MOUTH_PART,
    MOUTH_VIEW,
    ODDS_UNIT,
    Features,
)
from ...model.scheme import MIRROR
from ..networks.running import run
from ..networks.sampling import sample, standardise

EYES_APART, EYES_TO_MOUTH = 0.061, 0.067  # metres, on a face of usual size
LEAST_CONTRAST = 1.0  # grey levels
SURE = 2.0  # log-odds from which a part's points wholly replace the given ones
# Turned and scaled views, as complex factors, each also read in a mirror. Their errors partly cancel.
THOROUGH_VIEWS = (1.0 + 0.08j, 1.0 - 0.08j, 0.93 + 0j, 1.07 + 0j)


class Parts(NamedTuple):
    landmarks: Array  # (68, 2); a part that is not seen keeps the points that it was given
    pupils: Array  # (2, 2) the right eye's, then the left's; meaningless where an eye is shut or not seen
    seen: Array  # (3,) bool: right eye, left eye, mouth


@inline
def _middle(landmarks: Array, first: int, count: int) -> complex:
    total = 0j
    for i in range(first, first + count):
        total += complex(landmarks[i, 0], landmarks[i, 1])
    return total * (1 / count)


@kernel
def face_axis(landmarks: Array, hand: float) -> complex:
    """Pixels for a metre towards the face's left, as x + iy. `hand` is -1 for points in mirrored order."""
    right, left = _middle(landmarks, 36, 6), _middle(landmarks, 42, 6)
    lips = (_middle(landmarks, 48, 1) + _middle(landmarks, 51, 1) + _middle(landmarks, 54, 1)) * (1 / 3)
    across, down = (left - right) * (1 / EYES_APART), (lips - (left + right) * 0.5) * (1 / EYES_TO_MOUTH)
    # Yaw shortens one of the two, and pitch the other.
    direction = across - 1j * hand * down
    return direction * (max(abs(across), abs(down)) / (abs(direction) + 1e-9))


@kernel
def part_frames(landmarks: Array, factor: complex, hand: float) -> Array:
    """(3, 2, 3): for each part, `image pixel = frame @ (x, y, 1)` for a point in its network's units."""
    axis, frames = face_axis(landmarks, hand) * factor, np.empty((3, 2, 3))
    for part in range(3):
        if part == MOUTH_PART:
            centre, half = _middle(landmarks, 48, 12), MOUTH_VIEW / 2
        else:
            centre, half = _middle(landmarks, 36 + LID_POINTS * part, LID_POINTS), EYE_VIEW / 2
        across, down = axis * (-half if part == 1 else half), axis * (1j * hand * half)
        frames[part, 0, 0], frames[part, 0, 1], frames[part, 0, 2] = across.real, down.real, centre.real
        frames[part, 1, 0], frames[part, 1, 1], frames[part, 1, 2] = across.imag, down.imag, centre.imag
    return frames


@kernel
def _read(image: ReadOnly, features: Features, landmarks: Array, factor: complex, hand: float) -> Parts:
    frames, warp = part_frames(landmarks, factor, hand), np.empty((2, 3))
    refined, pupils, seen = landmarks.copy(), np.empty((2, 2)), np.empty(3, np.bool_)
    for part in range(3):
        network = features.mouth if part == MOUTH_PART else features.eye
        rows, columns, frame = network.window[0], network.window[1], frames[part]
        for k in range(2):
            warp[k, 0], warp[k, 1] = frame[k, 0] * 2 / columns, frame[k, 1] * 2 / columns
            warp[k, 2] = frame[k, 2] - (warp[k, 0] * (columns - 1) + warp[k, 1] * (rows - 1)) / 2
        view = np.empty((rows, columns, 1), np.float32)
        sample(image, warp, view)
        lit = standardise(view) > LEAST_CONTRAST
        outputs = run(network, view)[0, 0]
        inside = 0 <= frame[0, 2] <= image.shape[1] - 1 and 0 <= frame[1, 2] <= image.shape[0] - 1
        seen[part] = lit and inside and outputs[0] > 0 and is_finite(outputs[0])
        share = min(outputs[0] * ODDS_UNIT / SURE, 1.0)
        for i in range(LIP_POINTS if part == MOUTH_PART else LID_POINTS + 1):
            for k in range(2):
                found = frame[k, 0] * outputs[1 + 2 * i] + frame[k, 1] * outputs[2 + 2 * i] + frame[k, 2]
                if part != MOUTH_PART and i == LID_POINTS:
                    pupils[part, k] = found
                elif seen[part]:
                    point = 48 + i if part == MOUTH_PART else EYE_ORDER[part, i]
                    refined[point, k] += share * (found - landmarks[point, k])
    return Parts(refined, pupils, seen)


def read_parts(features: Features, image: ReadOnly, landmarks: Array, thorough: bool = False) -> Parts:
    """Read eyes and mouth near `landmarks` (68, 2) float64, at any roll, in `image` (H, W, C) uint8.

    `thorough` centres on the first result and averages eight more.
    """
    parts = _read(image, features, landmarks, 1 + 0j, 1.0)
    if not thorough:
        return parts
    readings = []
    for factor in THOROUGH_VIEWS:
        readings.append(_read(image, features, parts.landmarks, factor, 1.0))
        points, pupils, seen = _read(image, features, parts.landmarks[MIRROR], factor, -1.0)
        readings.append(Parts(points[MIRROR], pupils[::-1], seen[[1, 0, MOUTH_PART]]))
    points, pupils, seen = (np.mean(values, axis=0) for values in zip(*readings, strict=True))
    return Parts(points, pupils, seen > 0.5)
