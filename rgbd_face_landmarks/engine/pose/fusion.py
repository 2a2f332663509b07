"""Step 3: the pose from which a fit starts, of what depth and the image each say (Zhang's equation 12)."""

import math

from ...base.arrays import Array
from ...base.geometry.linear import (
    compose,
    nudge,
    rotate,
    squared_up,
    step_between,
    transform,
    undo,
    unrotate,
)
from ...base.geometry.window import Window
from ...base.kernels import inline, kernel
from ...model.sight import FACE_CENTRE
from ...model.stages import HeadModel
from .head import LEAST_COVERAGE
from .head_fit import SHIFT, TURN
from .relief import compare_depth

FUSION_SCALE = 900 * math.radians(1) ** 2  # Zhang's s, from squared degrees
USUAL_DISAGREEMENT, IMAGE_JITTER = 0.2, 0.04  # radians: between image and depth; between two images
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


@inline
def _centred(pose: Array, depth_to_image: Array, x: float, y: float, z: float, size: float) -> Array:
    """`pose`, moved so that a face of this size has its centre at a point of the image camera's frame."""
    moved, (a, b, c) = pose.copy(), rotate(pose, *FACE_CENTRE)
    x, y, z = x - depth_to_image[0, 3], y - depth_to_image[1, 3], z - depth_to_image[2, 3]
    x, y, z = unrotate(depth_to_image, x, y, z)
    moved[0, 3], moved[1, 3], moved[2, 3] = x - size * a, y - size * b, z - size * c
    return moved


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
) -> tuple[Array, Array, Array, float]:
    """The pose and state to start from, the image's pose at depth's range, and the face's size.

    `from_image` is in the image camera's frame, and all else in the depth camera's. `from_depth` has the
    `variance`; where the two rotations differ by more than that explains, it is the less sure. The face is
    put on the image's ray, less the shift in `state`; or `by_depth`, where depth has it, and `state` then
    takes the shift between the two.
    """
    own = squared_up(undo(depth_to_image, from_image))
    pose, turn = own.copy(), step_between(own, from_depth)
    surprise = max(turn[3] ** 2 + turn[4] ** 2 + turn[5] ** 2 - USUAL_DISAGREEMENT**2, 0.0)
    fuse(pose, from_depth, depth_weight(variance + 4 * surprise * (not by_depth)))
    (x, y, z), known = transform(from_image, *FACE_CENTRE), transform(from_depth, *FACE_CENTRE)
    known_x, known_y, distance = transform(depth_to_image, known[0], known[1], known[2])
    size, state = distance / z, state.copy()
    if by_depth:
        state[SHIFT], state[SHIFT + 1] = size * x - known_x, size * y - known_y
    pose = _centred(
        pose, depth_to_image, size * x - state[SHIFT], size * y - state[SHIFT + 1], distance, size
    )
    present, behind, _ = compare_depth(head, window, pose, size)
    if present > LEAST_COVERAGE and abs(behind) < DEPTH_REACH * distance:
        size += behind / z
        pose = _centred(
            pose, depth_to_image, size * x - state[SHIFT], size * y - state[SHIFT + 1], size * z, size
        )
    return pose, state, _centred(own, depth_to_image, size * x, size * y, size * z, size), size


@kernel
def carried_on(last_fit: Array, last_own: Array, own: Array) -> Array:
    """The last frame's fitted pose, moved as the image's own pose has moved since.

    The image's pose is a little out, in a way that is the person's own. A fit that started from it in every
    frame would slide that way, as it does not settle within one.
    """
    pose = squared_up(compose(own, undo(last_own, last_fit)))
    turn = step_between(pose, last_fit)
    fuse(pose, last_fit, math.exp(-(turn[3] ** 2 + turn[4] ** 2 + turn[5] ** 2) / IMAGE_JITTER**2))
    return pose
