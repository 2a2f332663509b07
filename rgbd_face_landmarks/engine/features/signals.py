"""Eye openness, mouth opening and gaze, from the refined points and the head's pose."""

import math
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.geometry.lens import to_ray
from ...base.geometry.linear import along_ray, rotate, transform, unrotate
from ...base.kernels import inline, is_finite, kernel
from ...model.features import EYE_ORDER, GAZE_TERMS, MOUTH_PART, Features
from .parts import EYES_APART, Parts, face_axis

# The fewest pixels between the eyes, if the face were frontal, at which each signal is given.
LEAST_FOR_MOUTH, LEAST_FOR_LIDS, LEAST_FOR_PUPILS = 12.0, 16.0, 20.0
LEAST_FACING = 0.2  # the cosine between an eye's or the mouth's outward direction and the line of sight
CLEAR_OF_NOSE = 0.6  # the same, from which the nose cannot be what hides an eye
EYES_OUTWARD = 0.25  # radians by which the skin around each eye faces its own side
LEAST_UPRIGHT = 0.5  # gaps that the view shortens to less than this are not measured
OPEN_FOR_PUPIL = 0.4
MAX_GAZE_SINE = 0.97
JAW_SWING = math.radians(22)  # a lower lip drops this far behind straight down


class Signals(NamedTuple):
    """As the fields of `Face`. The two that hold both eyes are None unless both eyes show them.

    One eye gives the gaze if the other is shut or turned away.
    """

    eye_openness: Array | None
    mouth_opening: float | None
    mouth_centre: Array | None
    pupils: Array | None
    gaze: Array | None


@kernel
def _in_view(view: Array, lens: Array, pixel: Array) -> complex:
    """Where a pixel's ray crosses the plane that faces the camera at `view`, as x + iy in metres."""
    x, y = to_ray(lens, pixel[0], pixel[1])
    x, y, z = unrotate(view, x, y, 1.0)
    return complex(x, y) * (math.sqrt(view[0, 3] ** 2 + view[1, 3] ** 2 + view[2, 3] ** 2) / z)


@inline
def _flat(view: Array, x: float, y: float, z: float) -> complex:
    x, y, _ = unrotate(view, x, y, z)
    return complex(x, y)


@inline
def _along(vector: complex, direction: complex) -> float:
    """How many of `direction` are in `vector`."""
    return (vector * direction.conjugate()).real / (abs(direction) ** 2 + 1e-12)


@inline
def _distance(points: Array, a: int, b: int) -> float:
    x, y, z = points[a, 0] - points[b, 0], points[a, 1] - points[b, 1], points[a, 2] - points[b, 2]
    return math.sqrt(x * x + y * y + z * z)


@inline
def _facing(pose: Array, outward: float) -> float:
    x, y, z = rotate(pose, math.cos(outward), math.sin(outward), 0.0)
    reach = math.sqrt(pose[0, 3] ** 2 + pose[1, 3] ** 2 + pose[2, 3] ** 2)
    return float(-(x * pose[0, 3] + y * pose[1, 3] + z * pose[2, 3]) / reach)


@kernel
def gaze_terms(
    landmarks: Array, pupils: Array, pose: Array, points: Array, lens: Array
) -> tuple[Array, Array, complex]:
    """Each eye's gap (2,), and what its gaze is a weighted sum of (2, 2, GAZE_TERMS): across, then down.

    The pupil circles the eyeball's centre, which lies behind the middle of the eye's corners. So the terms
    are the pupil's and the lids' places from that middle, the way the face points, and the way down it.
    Lengths are over the distance between the outer corners. Last comes the face's down in the plane of view.
    """
    view, unit = along_ray(pose[0, 3], pose[1, 3], pose[2, 3]), 1 / (_distance(points, 36, 45) + 1e-9)
    forward = _flat(view, pose[0, 0], pose[1, 0], pose[2, 0])
    shortened = -_flat(view, pose[0, 2], pose[1, 2], pose[2, 2])
    down = shortened * (1 / (abs(shortened) + 1e-9))
    gaps, terms = np.empty(2), np.empty((2, 2, GAZE_TERMS))
    for eye in range(2):
        corners = upper = lower = 0j
        for i in range(6):
            place = _in_view(view, lens, landmarks[EYE_ORDER[eye, i]]) * (unit / 2)
            if i % 3 == 0:
                corners += place
            elif i < 3:
                upper += place
            else:
                lower += place
        gaps[eye] = max(_along(lower - upper, shortened), 0.0)
        pupil = _in_view(view, lens, pupils[eye]) * unit - corners
        for k, term in enumerate((pupil, (upper + lower) * 0.5 - corners, forward, shortened)):
            terms[eye, 0, k], terms[eye, 1, k] = _along(term, -1j * down), _along(term, down)
        terms[eye, 0, GAZE_TERMS - 1] = 1 - 2 * eye  # across, a pupil rests a little to its own side
    return gaps, terms, shortened


@inline
def _mouth(landmarks: Array, pose: Array, points: Array, lens: Array, centre: Array) -> tuple[float, bool]:
    """The opening, and whether this view can show it. Fills in the `centre`."""
    above, below = points[62], points[66]
    view = along_ray((above[0] + below[0]) / 2, (above[1] + below[1]) / 2, (above[2] + below[2]) / 2)
    upper, lower = _in_view(view, lens, landmarks[62]), _in_view(view, lens, landmarks[66])
    centre[0], centre[1], centre[2] = transform(view, (upper + lower).real / 2, (upper + lower).imag / 2, 0.0)
    x, y, z = rotate(pose, -math.sin(JAW_SWING), 0.0, -math.cos(JAW_SWING))
    way = _flat(view, x, y, z)
    return max(_along(lower - upper, way), 0.0), abs(way) > LEAST_UPRIGHT and _facing(
        pose, 0.0
    ) > LEAST_FACING


@kernel
def _signals(
    usual_gap: float, weights: Array, parts: Parts, pose: Array, points: Array, lens: Array
) -> tuple[Array, float, Array, Array, tuple[bool, bool, bool, bool]]:
    """Openness, opening, centre and gaze; and whether lids, mouth, pupils and gaze are known."""
    landmarks, pupils, seen = parts
    size = abs(face_axis(landmarks, 1.0)) * EYES_APART
    openness, terms, shortened = gaze_terms(landmarks, pupils, pose, points, lens)
    view, upright = along_ray(pose[0, 3], pose[1, 3], pose[2, 3]), abs(shortened) > LEAST_UPRIGHT

    with_lids = with_pupil = 0
    looking, covered = 0j, False
    for eye in range(2):
        openness[eye] /= usual_gap
        facing = _facing(pose, EYES_OUTWARD * (2 * eye - 1))
        # What covers one eye, as sunglasses do, is seldom clear of the other.
        covered = covered or (facing > CLEAR_OF_NOSE and not seen[eye])
        if seen[eye] and upright and facing > LEAST_FACING:
            with_lids += size >= LEAST_FOR_LIDS
            if size >= LEAST_FOR_PUPILS and openness[eye] > OPEN_FOR_PUPIL:
                with_pupil += 1
                for k in range(GAZE_TERMS):
                    looking += complex(weights[1, k] * terms[eye, 1, k], -weights[0, k] * terms[eye, 0, k])
    looking *= shortened * (1 / (abs(shortened) * max(with_pupil, 1) + 1e-9))
    looking *= MAX_GAZE_SINE / max(abs(looking), MAX_GAZE_SINE)
    gaze, centre = np.empty(3), np.empty(3)
    gaze[0], gaze[1], gaze[2] = rotate(view, looking.real, looking.imag, -math.sqrt(1 - abs(looking) ** 2))

    opening, measurable = _mouth(landmarks, pose, points, lens, centre)
    mouth = seen[MOUTH_PART] and size >= LEAST_FOR_MOUTH and measurable
    sound = is_finite(opening + centre[0] + gaze[0] + openness[0] + openness[1])
    known = (
        sound and with_lids == 2,
        sound and mouth,
        sound and with_pupil == 2,
        sound and with_pupil > 0 and not covered,
    )
    return openness, opening, centre, gaze, known


def read_signals(features: Features, parts: Parts, pose: Array, points: Array, lens: Array) -> Signals:
    """`pose` (3, 4) and `points` (68, 3) are the head's, in the frame of the camera that has `lens`."""
    openness, opening, centre, gaze, (lids, mouth, pupils, looking) = _signals(
        features.usual_gap, features.gaze, parts, pose, points, lens
    )
    return Signals(
        openness if lids else None,
        opening if mouth else None,
        centre if mouth else None,
        parts.pupils if pupils else None,
        gaze if looking else None,
    )
