"""Step 6: how far to trust a head. Its terms, the decision's answer to them, and its pose's covariance."""

import math

import numpy as np

from ...base.arrays import Array
from ...base.geometry.lens import NEAREST
from ...base.geometry.window import Window
from ...base.kernels import inline, is_finite, kernel
from ...model import decision
from ...model.decision import TERMS
from ...model.stages import HeadModel
from .relief import compare_depth

USUAL_MASS = 3.0  # of votes; it counts neither for nor against a face
USUAL_ERROR = 0.006  # metres, of the reader's landmarks
UNSEEN = (0.0, 0.0, USUAL_ERROR)  # what the image says in the dark
SURE = 3.0  # log-odds at which no further start is tried
HOPELESS = -3.0  # log-odds below which a start is not worth the steps that are left
MAX_ODDS = 8.0  # a network that is surer than this is no more often right
# What the fit cannot see: no head is exactly of the model's shapes, and no sensor is free of bias.
POSITION_FLOOR, ROTATION_FLOOR = 0.0015, math.radians(1.0)
SIZE_SPREAD = 0.07  # of faces, and so of a range that comes from a face's size


@inline
def _terms(
    distance: float,
    image: tuple[float, float, float],
    mass: float,
    verified: float,
    relief: float,
    coverage: float,
) -> Array:
    """The terms (TERMS,) that the decision weighs. Each is bounded, so that none outvotes the rest.

    `image` is the judge's log-odds, the reader's, and the metres by which the reader expects to be out.
    """
    judged, read, error = image
    terms, far = np.empty(TERMS), min(max((distance - 1) / 2, 0.0), 1.0)
    terms[decision.ONE], terms[decision.FAR] = 1.0, far
    terms[decision.READ] = min(max(read, -MAX_ODDS), MAX_ODDS)
    terms[decision.JUDGED] = min(max(judged, -MAX_ODDS), MAX_ODDS)
    terms[decision.MASS] = min(max(math.log(mass / USUAL_MASS), -3.0), 1.0)
    terms[decision.VERIFIED] = min(max(verified, -0.3), 1.3)
    terms[decision.RELIEF] = min(max(relief, 0.0), 0.6)
    terms[decision.DOUBT] = min(max(math.log(error / USUAL_ERROR), -0.5), 1.5)
    for term in (decision.DOUBT, decision.MASS, decision.VERIFIED, decision.RELIEF):
        terms[term + 1] = terms[term] * far
    terms[decision.COVERAGE] = min(coverage, 0.7)
    return terms


@inline
def _weighed(weights: Array, question: int, terms: Array) -> float:
    total = 0.0
    for k in range(TERMS):
        total += weights[question, k] * terms[k]
    return total


@inline
def _log_odds(weights: Array, terms: Array, question: int, prior: float) -> float:
    """That a head is a face, given the `prior` log-odds of what was known before this frame."""
    odds = _weighed(weights, question, terms) + prior
    if question != decision.SHOWN:
        return odds
    # Both must hold: however good a photograph looks, it cannot make up for flat depth.
    against, flat = math.exp(-odds), math.exp(-_weighed(weights, decision.SOLID, terms) - 0.4 * prior)
    return -math.log(against + flat + against * flat)


@kernel
def promise(
    weights: Array,
    question: int,
    distance: float,
    image: tuple[float, float, float],
    mass: float,
    verified: float,
) -> float:
    """The log-odds of a head that scores so, if its fit turns out as good as can be."""
    return _weighed(weights, question, _terms(distance, image, mass, verified, 1.0, 1.0))


@kernel
def weigh(
    weights: Array,
    question: int,
    shape: HeadModel,
    window: Window,
    fit: tuple[Array, Array, Array, float, float],
    scores: tuple[tuple[float, float, float], float, float],
    prior: float,
) -> tuple[Array, float, float, float]:
    """A fitted head's terms, its log-odds without the `prior` and with it, and where its depth lies.

    That is in metres behind the face, and NaN if most of the face has none.

    Absurd input can drive a fit out of the numbers, or behind the camera. It then has no odds.
    """
    (pose, state, covariance, coverage, size), (image, mass, verified) = fit, scores
    present, behind, relief = compare_depth(shape, window, pose, size)
    behind = behind if present > 0.5 else math.nan
    terms, total = _terms(pose[2, 3], image, mass, verified, relief, coverage), 0.0
    for array in (pose.ravel(), state, covariance.ravel(), terms):
        for value in array:
            total += value
    if not (is_finite(total) and pose[2, 3] > NEAREST):
        return terms, -math.inf, -math.inf, behind
    return (
        terms,
        _log_odds(weights, terms, question, 0.0),
        _log_odds(weights, terms, question, prior),
        behind,
    )


def depth_variance(distance: float, verified: float) -> float:
    """The trace of the covariance of the depth ferns' rotation, as far as their verifier trusts it."""
    return 3 * (math.radians(2.5 + 2 * distance**2) + 0.8 * max(0.85 - verified, 0.0)) ** 2


@inline
def published_covariance(fitted: Array, depth_to_image: Array, seen: Array, by_size: float) -> Array:
    """The fit's covariance about the image camera's axes, with the errors that it cannot see.

    `by_size` is how far the range of the pose `seen` rests on the face's size, from 0 to 1.
    """
    covariance = np.zeros((6, 6))
    for i in range(6):
        for j in range(i + 1):
            for k in range(9):
                turn = depth_to_image[i % 3, k // 3] * depth_to_image[j % 3, k % 3]
                covariance[i, j] += turn * fitted[i // 3 * 3 + k // 3, j // 3 * 3 + k % 3]
            if i < 3:
                covariance[i, j] += (by_size * SIZE_SPREAD) ** 2 * seen[i, 3] * seen[j, 3]
            covariance[j, i] = covariance[i, j]
        covariance[i, i] += (POSITION_FLOOR if i < 3 else ROTATION_FLOOR) ** 2
    return covariance
