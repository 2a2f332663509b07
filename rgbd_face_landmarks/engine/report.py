"""From a fitted head to the `Face` that users get."""

import numpy as np

from ..base.arrays import Array
from ..base.geometry.linear import compose, rotate, undo
from ..base.geometry.window import Window
from ..base.kernels import kernel
from ..face import Face
from ..model.stages import HeadModel, WholeModel
from .features.signals import read_signals
from .pose.evidence import published_covariance
from .pose.head import Head
from .pose.head_fit import Observed
from .pose.points import face_points, place_points, seen_pose
from .shot import Shot
from .tracking.smoothing import OneEuro, smooth

AT_REST = np.eye(3, 4), np.zeros(3)


@kernel
def _values(
    head: HeadModel,
    fit: tuple[Array, Array, Array, Array, float],
    observed: Observed,
    window: Window,
    camera: tuple[Array, Array, int, int],
    smoother: tuple[Array, float],
    moving: tuple[Array, Array],
) -> tuple[Array, ...]:
    (pose, state, shape, fitted, coverage), (lens, depth_to_image, height, width) = fit, camera
    measured, local = seen_pose(pose, state, depth_to_image), face_points(head, shape, state, pose, observed)
    steady, local = smooth(smoother[0], smoother[1], undo(depth_to_image, measured), local)
    seen = compose(depth_to_image, steady)
    pixels, points, visible = place_points(
        head, local, pose, seen, lens, height, width, window, observed.shown
    )
    covariance = published_covariance(fitted, depth_to_image, seen, max(1 - 3 * coverage, 0.0))
    position, rotation, velocity, (axes, speed) = np.empty(3), np.empty((3, 3)), np.empty(3), moving
    velocity[0], velocity[1], velocity[2] = rotate(axes, speed[0], speed[1], speed[2])
    for i in range(3):
        position[i], rotation[i, 0], rotation[i, 1], rotation[i, 2] = (
            seen[i, 3],
            seen[i, 0],
            seen[i, 1],
            seen[i, 2],
        )
    return measured, velocity, position, rotation, covariance, pixels, points, visible


def describe(
    model: WholeModel,
    shot: Shot,
    head: Head,
    identity: int,
    smoother: OneEuro | None = None,
    moving: tuple[Array, Array] = AT_REST,
) -> Face:
    """`moving` is a pose into the axes of the velocity, and the velocity in the depth camera's."""
    smoother, (height, width) = smoother or OneEuro(), shot.image_size
    measured, velocity, position, rotation, covariance, pixels, points, visible = _values(
        model.detector.head,
        (head.pose, head.state, head.shape, head.covariance, head.coverage),
        head.observed,
        head.window,
        (shot.image_lens, shot.depth_to_image, height, width),
        (smoother.memory, smoother.interval),
        moving,
    )
    face = Face(
        identity,
        head.confidence,
        position,
        rotation,
        covariance,
        pixels,
        points,
        visible,
        head.has_depth,
        velocity,
    )
    if head.parts:
        # They are not smoothed, so that no blink and no syllable is lost.
        signals = read_signals(model.features, head.parts, measured, points, shot.image_lens)
        face.eye_openness, face.mouth_opening, face.mouth_centre, face.pupils, face.gaze = signals
    return face
