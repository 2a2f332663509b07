"""A One-Euro filter: it smooths hard at rest and hardly at all in motion."""

import math

import numpy as np

from ...base.arrays import Array
from ...base.geometry.linear import compose, nudge, squared_up, step_between
from ...base.kernels import inline
from ...model.scheme import COUNT

# Cut-off frequencies in hertz: at rest, and added for each metre or radian a second.
POSE_CUTOFF, PER_METRE, PER_RADIAN = 0.22, 36.0, 3.6
POINT_CUTOFF, POINT_PER_METRE = 0.8, 120.0
SPEED_CUTOFF = 1.5
# How far the result may lag behind what the frame shows, for each metre of range: a jerk or a blink is no
# noise.
LAG_METRES, LAG_RADIANS, POINT_LAG = 0.004, math.radians(1.3), 0.0015
# A filter's memory holds the pose (3, 4), the points (68, 3), and the rates of the pose (6) and of the
# points.
POINTS, RATES, POINT_RATES, MEMORY = 12, 12 + 3 * COUNT, 18 + 3 * COUNT, 18 + 6 * COUNT


@inline
def _share(cutoff: float, interval: float) -> float:
    return 1 - math.exp(-2 * math.pi * cutoff * interval)


@inline
def _length(vector: Array, at: int) -> float:
    return math.sqrt(vector[at] ** 2 + vector[at + 1] ** 2 + vector[at + 2] ** 2) + 1e-12


@inline
def smooth(memory: Array, interval: float, pose: Array, points: Array) -> tuple[Array, Array]:
    """The next pose, and points in the face frame; at an `interval` of 0, the first.

    In the face frame, expressions and head motion do not slow each other.
    """
    kept_pose, kept_points = memory[:POINTS].reshape(3, 4), memory[POINTS:RATES].reshape(COUNT, 3)
    if interval == 0:
        for i in range(RATES):
            memory[i] = pose.ravel()[i] if i < POINTS else points.ravel()[i - POINTS]
        return kept_pose, kept_points
    step, settle, reach = step_between(kept_pose, pose), _share(SPEED_CUTOFF, interval), max(pose[2, 3], 0.7)
    for k in range(6):
        memory[RATES + k] += settle * (step[k] / interval - memory[RATES + k])
    speeds = PER_METRE * _length(memory, RATES) + PER_RADIAN * _length(memory, RATES + 3)
    share = _share(POSE_CUTOFF + speeds, interval)
    moving = max(share, 1 - LAG_METRES * reach / _length(step, 0))
    turning = max(share, 1 - LAG_RADIANS * reach / _length(step, 3))
    for k in range(6):
        step[k] *= moving if k < 3 else turning
    nudge(kept_pose, step)
    for i in range(COUNT):
        at = POINT_RATES + 3 * i
        for k in range(3):
            step[k] = points[i, k] - kept_points[i, k]
            memory[at + k] += settle * (step[k] / interval - memory[at + k])
        share = _share(POINT_CUTOFF + POINT_PER_METRE * _length(memory, at), interval)
        share = max(share, 1 - POINT_LAG * reach / _length(step, 0))
        for k in range(3):
            kept_points[i, k] += share * step[k]
    return kept_pose, kept_points


class OneEuro:
    """Its pose is in the depth camera's frame, which every frame of a stream has."""

    __slots__ = ("interval", "memory")

    def __init__(self) -> None:
        self.memory, self.interval = np.zeros(MEMORY), 0.0

    def advance(self, motion: Array | None, interval: float) -> None:
        """On to the next frame. `motion` (3, 4) takes the last frame's coordinates to its."""
        self.interval = interval if self.memory.item(POINTS - 1) else 0.0
        if motion is not None and self.interval:
            self.memory[:POINTS] = squared_up(compose(motion, self.memory[:POINTS].reshape(3, 4))).ravel()
