"""How far to trust a head: one confidence from both verifiers, and the covariance of its pose."""

import math

import numpy as np

from ...base.arrays import Array
from ...base.kernels import kernel

DEPTH_BAR, IMAGE_BAR = 0.75, 0.5  # the scores that count neither for nor against a face
LEAST_DEPTH_SCORE = 0.4  # no image makes a new face of less: a printed portrait scores lower
FLAT_DEPTH_SCORE = 0.25
SURE_DEPTH_SCORE, SURE_IMAGE_SCORE = 0.85, 0.8  # above these, nothing else is tried
USUAL_MASS = 3.0  # the vote mass that counts neither for nor against a face
TRACK_ODDS = 3.0  # the log-odds that a face gains by having been there a frame ago

# What the fit cannot see: no head is exactly of the model's shapes, and no sensor is free of bias.
POSITION_FLOOR, ROTATION_FLOOR = 0.0015, math.radians(1.0)


def vote_score(mass: float, distance: float) -> float:
    """What the forest's votes add to a new face's depth score.

    The back of a head gathers votes too, so they count in favour only far away, where relief is faint.
    """
    return 0.25 * math.log(min(mass / USUAL_MASS, max(0.3 + distance / 2, 1.0), 1.6))


def confidence(depth_score: float, image_score: float | None, coverage: float, tracked: bool) -> float:
    """`image_score` is None in the dark. On a tracked face, the image takes over as depth drops out."""
    reliance = min(max((coverage - 0.4) / 0.5, 0.0), 1.0) if tracked and image_score is not None else 1.0
    odds = reliance * 8 * (min(depth_score, 1.3) - DEPTH_BAR) + (TRACK_ODDS * reliance if tracked else 0.0)
    if image_score is not None:
        support = (8 - 3 * reliance) * (min(max(image_score, 0.0), 1.0) - IMAGE_BAR)
        # A photograph looks as good as the face, so the image may not vouch for plainly flat depth.
        odds += support if depth_score > FLAT_DEPTH_SCORE or reliance < 1 else min(support, 0.0)
    return 1 / (1 + math.exp(min(-odds, 50.0)))


@kernel
def published_covariance(fitted: Array, depth_to_image: Array) -> Array:
    """The fit's covariance about the image camera's axes, with the errors that it cannot see."""
    covariance = np.zeros((6, 6))
    for i in range(6):
        for j in range(i + 1):
            for k in range(9):
                turn = depth_to_image[i % 3, k // 3] * depth_to_image[j % 3, k % 3]
                covariance[i, j] += turn * fitted[i // 3 * 3 + k // 3, j // 3 * 3 + k % 3]
            covariance[j, i] = covariance[i, j]
        covariance[i, i] += (POSITION_FLOOR if i < 3 else ROTATION_FLOOR) ** 2
    return covariance
