"""Where a network looks.

A frame is a pose (3, 4) in the image camera's frame. It lies at FACE_CENTRE of the mean-sized face that
would look like the one that is meant; its z is the viewing ray, and its y runs down that face in the image.
So a view through it shows every face upright and at one size, through any lens.
"""

import math

import numpy as np

from ...base.arrays import Array
from ...base.geometry.lens import to_pixel
from ...base.geometry.linear import along_ray, transform, unrotate
from ...base.kernels import inline, kernel
from ...model.sight import FACE_CENTRE


@kernel
def frame_at(x: float, y: float, z: float, roll: float) -> Array:
    """`roll` is clockwise in the image."""
    frame, cos, sin = along_ray(x, y, z), math.cos(roll), math.sin(roll)
    for row in range(3):
        across, down = frame[row, 0], frame[row, 1]
        frame[row, 0], frame[row, 1] = cos * across + sin * down, cos * down - sin * across
    return frame


@inline
def _roll_of(ray: Array, x: float, y: float, z: float) -> float:
    """Of the direction that is up."""
    x, y, _ = unrotate(ray, x, y, z)
    return math.atan2(x, -y)


@kernel
def frame_of(pose: Array, size: float) -> Array:
    """The frame of a face that is `size` times the mean."""
    x, y, z = transform(pose, size * FACE_CENTRE[0], size * FACE_CENTRE[1], size * FACE_CENTRE[2])
    roll = _roll_of(along_ray(x, y, z), pose[0, 2], pose[1, 2], pose[2, 2])
    return frame_at(x / size, y / size, z / size, roll)


@kernel
def upright_frame(pose: Array, to_image: Array, roll: float) -> Array:
    """The frame at a head, as if it were of mean size and lay at `roll` in the image."""
    x, y, z = transform(to_image, *transform(pose, *FACE_CENTRE))
    return frame_at(x, y, z, roll)


@kernel
def moved_frame(frame: Array, across: float, down: float, size: float, roll: float) -> Array:
    """The frame of a face that a view shows so many metres from its middle, so large and so rolled."""
    x, y, z = transform(frame, across, down, 0.0)
    sin, cos = math.sin(roll), math.cos(roll)
    roll = _roll_of(
        along_ray(x, y, z),
        sin * frame[0, 0] - cos * frame[0, 1],
        sin * frame[1, 0] - cos * frame[1, 1],
        sin * frame[2, 0] - cos * frame[2, 1],
    )
    return frame_at(x / size, y / size, z / size, roll)


@kernel
def view_warp(lens: Array, frame: Array, pixel: float, side: int) -> Array:
    """The warp (2, 3) from a square view, of `pixel` metres a pixel, to the image."""
    warp, reach, middle = np.empty((2, 3)), 0.04, (side - 1) / 2
    for k in range(2):
        across, down = reach * (1 - k), reach * k
        x, y, z = transform(frame, across, down, 0.0)
        after = to_pixel(lens, x, y, z)
        x, y, z = transform(frame, -across, -down, 0.0)
        before = to_pixel(lens, x, y, z)
        for row in range(2):
            warp[row, k] = (after[row] - before[row]) * pixel / (2 * reach)
    centre = to_pixel(lens, frame[0, 3], frame[1, 3], frame[2, 3])
    for row in range(2):
        warp[row, 2] = centre[row] - middle * (warp[row, 0] + warp[row, 1])
    return warp
