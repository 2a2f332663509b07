"""Step 3: the pose from which a fit starts, of what depth and the image each say (Zhang's equation 12)."""

import math

import numpy as np

from ...base.arrays import Array
from ...base.geometry.depth import Window
from ...base.geometry.linear import nudge, step_between, transform, undo
from ...base.kernels import kernel
from ...model.sight import FACE_CENTRE
from ...model.stages import HeadModel
from .head import LEAST_COVERAGE
from .head_fit import SHIFT, TURN, compare_depth

FUSION_SCALE = 900 * math.radians(1) ** 2  # Zhang's s, from squared degrees
DEPTH_REACH = 0.25  # of the range: depth that is further than this from where a face should be is not its own


@kernel
def depth_weight(variance: float) -> float:
    """`variance` is the trace of the covariance of depth's rotation."""
    return math.exp(-variance / FUSION_SCALE)


@kernel
def fuse(pose: Array, other: Array, weight: float) -> None:
    """Turn `pose` in place, by `weight` of the way to the rotation of `other`."""
    step = step_between(pose, other)
    for k in range(6):
        step[k] *= weight * (k >= TURN)
    nudge(pose, step)


@kernel
def _centre_at(pose: Array, x: float, y: float, z: float, size: float) -> None:
    centre = transform(pose, size * FACE_CENTRE[0], size * FACE_CENTRE[1], size * FACE_CENTRE[2])
    pose[0, 3], pose[1, 3], pose[2, 3] = (
        pose[0, 3] + x - centre[0],
        pose[1, 3] + y - centre[1],
        pose[2, 3] + z - centre[2],
    )


@kernel
def fused_start(
    head: HeadModel,
    window: Window,
    depth_to_image: Array,
    from_image: Array,
    from_depth: Array,
    variance: float,
    state: Array,
    by_depth: bool,
) -> tuple[Array, Array, float]:
    """The pose to start from, the image's own pose, both in the depth camera's frame, and the face's size.

    `from_image` is in the image camera's frame. `from_depth` has the `variance`; where the two rotations
    differ by more than that explains, it is the less sure. The face is put on the image's ray, less the shift
    in `state`; or `by_depth`, where depth has it, and `state` then takes the shift between the two.
    """
    own, pose = undo(depth_to_image, from_image), undo(depth_to_image, from_image)
    turn = step_between(pose, from_depth)
    fuse(
        pose,
        from_depth,
        depth_weight(variance + 4 * max(turn[3] ** 2 + turn[4] ** 2 + turn[5] ** 2 - 0.04, 0.0)),
    )
    x, y, z = transform(from_image, *FACE_CENTRE)
    known = transform(from_depth, *FACE_CENTRE)
    known_x, known_y, distance = transform(depth_to_image, known[0], known[1], known[2])
    if by_depth:
        state[SHIFT], state[SHIFT + 1] = x * distance / z - known_x, y * distance / z - known_y
    size, point = distance / z, np.zeros((3, 4))
    for attempt in range(2):
        point[0, 3], point[1, 3], point[2, 3] = size * x - state[SHIFT], size * y - state[SHIFT + 1], size * z
        centre = undo(depth_to_image, point)
        _centre_at(pose, centre[0, 3], centre[1, 3], centre[2, 3], size)
        if attempt == 0:
            present, behind, _ = compare_depth(head, window, pose, size)
            if present > LEAST_COVERAGE and abs(behind) < DEPTH_REACH * distance:
                size += behind / z
    return pose, own, size
