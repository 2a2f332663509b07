"""A One-Euro filter driven by stamps: it smooths hard at rest and hardly at all in motion."""

import math

import numpy as np

from ...base.arrays import Array
from ...base.geometry.linear import nudge, step_between
from ...base.kernels import inline, kernel

# Cut-off frequencies in hertz: at rest, and added for each metre or radian a second.
POSE_CUTOFF, PER_METRE, PER_RADIAN = 0.5, 60.0, 7.0
POINT_CUTOFF, POINT_PER_METRE = 1.5, 200.0
SPEED_CUTOFF = 1.5


@inline
def _share(cutoff: float, interval: float) -> float:
    return 1 - math.exp(-2 * math.pi * cutoff * interval)


@inline
def _length(vector: Array, at: int) -> float:
    return math.sqrt(vector[at] ** 2 + vector[at + 1] ** 2 + vector[at + 2] ** 2)


@kernel
def _filter(
    pose: Array, points: Array, rates: Array, new_pose: Array, new_points: Array, interval: float
) -> None:
    step, settle = step_between(pose, new_pose), _share(SPEED_CUTOFF, interval)
    for k in range(6):
        rates[k] += settle * (step[k] / interval - rates[k])
    share = _share(POSE_CUTOFF + PER_METRE * _length(rates, 0) + PER_RADIAN * _length(rates, 3), interval)
    for k in range(6):
        step[k] *= share
    nudge(pose, step)
    for i in range(len(points)):
        at = 6 + 3 * i
        for k in range(3):
            rates[at + k] += settle * ((new_points[i, k] - points[i, k]) / interval - rates[at + k])
        share = _share(POINT_CUTOFF + POINT_PER_METRE * _length(rates, at), interval)
        for k in range(3):
            points[i, k] += share * (new_points[i, k] - points[i, k])


class OneEuro:
    """Points are smoothed in the face frame, so that expressions and head motion do not slow each other."""

    USUAL_INTERVAL = 1 / 30  # stands in when stamps stall

    def __init__(self) -> None:
        self._stamp: float | None = None

    def update(self, pose: Array, points: Array, stamp: float) -> tuple[Array, Array]:
        if self._stamp is None:
            self._pose, self._points, self._rates = pose.copy(), points.copy(), np.zeros(6 + points.size)
        else:
            interval = stamp - self._stamp if stamp - self._stamp > 1e-6 else self.USUAL_INTERVAL
            _filter(self._pose, self._points, self._rates, pose, points, interval)
        self._stamp = stamp
        return self._pose, self._points
