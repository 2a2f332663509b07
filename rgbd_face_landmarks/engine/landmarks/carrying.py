"""Between two readings of a near face, depth alone moves its landmarks, and only eyes and mouth are read."""

import math

import numpy as np

from ...base.arrays import Array
from ...base.geometry.lens import to_pixel
from ...base.geometry.linear import compose, step_between, transform, undo
from ...base.kernels import kernel
from ...model.scheme import COUNT
from ..features.parts import face_axis
from ..pose.head_fit import Observed
from ..pose.points import seen_pose

# How far depth may correct the expected pose, in metres and radians, and still be trusted to have caught up.
MOST_MOVE, MOST_TURN = 0.008, 0.08
MOST_SURPRISE = 0.0015  # metres
LOWER_LIP = 66


@kernel
def carried_landmarks(
    shape: Array, state: Array, last: Observed, poses: tuple[Array, Array, Array]
) -> tuple[Array, Array, bool]:
    """The `last` frame's landmarks and image pose, moved with the head; and whether it moved gently.

    `poses` are the head's in the last frame, as it was expected in this one, and as depth has it.
    """
    before, expected, pose = poses
    landmarks = np.empty((COUNT, 2))
    then, now = seen_pose(before, state, last.depth_to_image), seen_pose(pose, state, last.depth_to_image)
    for i in range(COUNT):
        point = float(shape[0, i]), float(shape[1, i]), float(shape[2, i])
        start, end = (
            to_pixel(last.lens, *transform(then, *point)),
            to_pixel(last.lens, *transform(now, *point)),
        )
        for k in range(2):
            landmarks[i, k] = last.landmarks[i, k] + end[k] - start[k]
    step = step_between(expected, pose)
    moved, turned = step[0] ** 2 + step[1] ** 2 + step[2] ** 2, step[3] ** 2 + step[4] ** 2 + step[5] ** 2
    return (
        landmarks,
        compose(pose, undo(before, last.rotation)),
        moved < MOST_MOVE**2 and turned < MOST_TURN**2,
    )


@kernel
def surprises(carried: Array, read: Array) -> tuple[float, float]:
    """The metres by which the eyes' corners, and the lower lip, were read beside where they were carried."""
    across = down = 0.0
    for i in (36, 39, 42, 45):
        across, down = across + read[i, 0] - carried[i, 0], down + read[i, 1] - carried[i, 1]
    per_metre = abs(face_axis(carried, 1.0)) + 1e-9
    lip = math.hypot(read[LOWER_LIP, 0] - carried[LOWER_LIP, 0], read[LOWER_LIP, 1] - carried[LOWER_LIP, 1])
    return math.hypot(across, down) / 4 / per_metre, lip / per_metre
