"""A One-Euro filter: it smooths hard at rest and hardly at all in motion."""

import math

import numpy as np

from ...base.arrays import Array
from ...base.geometry.linear import compose, nudge, step_between, undo
from ...base.kernels import inline, kernel

# Cut-off frequencies in hertz: at rest, and added for each metre or radian a second.
POSE_CUTOFF, PER_METRE, PER_RADIAN = 0.5, 60.0, 7.0
POINT_CUTOFF, POINT_PER_METRE = 1.5, 200.0
SPEED_CUTOFF = 1.5
# How far the result may lag behind what the frame shows, for each metre of range: a jerk or a blink is no
# noise.
LAG_METRES, LAG_RADIANS, POINT_LAG = 0.004, math.radians(1.3), 0.0015
POSE_RATES = 6  # the rates of the pose come first, then those of each point


@inline
def _share(cutoff: float, interval: float) -> float:
    return 1 - math.exp(-2 * math.pi * cutoff * interval)


@inline
def _length(vector: Array, at: int) -> float:
    return math.sqrt(vector[at] ** 2 + vector[at + 1] ** 2 + vector[at + 2] ** 2) + 1e-12


@kernel
def _filter(
    pose: Array,
    points: Array,
    rates: Array,
    seen: Array,
    new_points: Array,
    depth_to_image: Array,
    interval: float,
) -> Array:
    step, settle = step_between(pose, undo(depth_to_image, seen)), _share(SPEED_CUTOFF, interval)
    reach = max(seen[2, 3], 0.7)
    for k in range(POSE_RATES):
        rates[k] += settle * (step[k] / interval - rates[k])
    share = _share(POSE_CUTOFF + PER_METRE * _length(rates, 0) + PER_RADIAN * _length(rates, 3), interval)
    moving = max(share, 1 - LAG_METRES * reach / _length(step, 0))
    turning = max(share, 1 - LAG_RADIANS * reach / _length(step, 3))
    for k in range(POSE_RATES):
        step[k] *= moving if k < 3 else turning
    nudge(pose, step)
    for i in range(len(points)):
        at = POSE_RATES + 3 * i
        for k in range(3):
            step[k] = new_points[i, k] - points[i, k]
            rates[at + k] += settle * (step[k] / interval - rates[at + k])
        share = _share(POINT_CUTOFF + POINT_PER_METRE * _length(rates, at), interval)
        share = max(share, 1 - POINT_LAG * reach / _length(step, 0))
        for k in range(3):
            points[i, k] += share * step[k]
    return compose(depth_to_image, pose)


class OneEuro:
    """Points are smoothed in the face frame, so that expressions and head motion do not slow each other."""

    def __init__(self) -> None:
        self._pose: Array | None = None  # in the depth camera's frame, which every frame of a stream has
        self._interval = 0.0

    def advance(self, motion: Array | None, interval: float) -> None:
        """On to the next frame. `motion` (3, 4) takes the last frame's coordinates to its."""
        self._interval = interval
        if motion is not None and self._pose is not None:
            self._pose = compose(motion, self._pose)

    def update(self, seen: Array, points: Array, depth_to_image: Array) -> tuple[Array, Array]:
        """Smooth a pose in the image camera's frame, and the points (68, 3) of the face."""
        if self._pose is None:
            self._pose, self._points = undo(depth_to_image, seen), points
            self._rates = np.zeros(POSE_RATES + points.size)
            return seen, points
        state = self._pose, self._points, self._rates
        return _filter(*state, seen, points, depth_to_image, self._interval), self._points
