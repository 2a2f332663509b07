"""Projection with lens distortion. A lens is 13 floats, which `Camera.lens` packs."""

import math

import numpy as np

from ..arrays import Array
from ..kernels import inline, kernel
from ..vectors import where

# Where a lens keeps what. A fisheye's four coefficients start at K1.
FX, FY, CX, CY, K1, K2, P1, P2, K3, K4, K5, K6, KIND = range(13)
PINHOLE, RATIONAL, FISHEYE = 0.0, 1.0, 2.0  # the kinds
NEAREST = 0.05  # metres; nearer points project as if they were this far
WIDEST_ANGLE = math.radians(89)  # a ray at z = 1 cannot reach a right angle


@inline
def _bent(lens: Array, angle: float) -> tuple[float, float]:
    """A fisheye's radius for a ray at `angle` to the axis, and its slope."""
    k1, k2, k3, k4, a2 = lens[K1], lens[K1 + 1], lens[K1 + 2], lens[K1 + 3], angle * angle
    return (
        angle * (1 + a2 * (k1 + a2 * (k2 + a2 * (k3 + a2 * k4)))),
        1 + a2 * (3 * k1 + a2 * (5 * k2 + a2 * (7 * k3 + a2 * 9 * k4))),
    )


@kernel
def _distort(lens: Array, x: float, y: float) -> tuple[float, float]:
    r2 = x * x + y * y
    if lens[KIND] == FISHEYE:
        radius = math.sqrt(r2) + 1e-12
        gain = _bent(lens, math.atan(radius))[0] / radius
        return x * gain, y * gain
    gain = 1 + r2 * (lens[K1] + r2 * (lens[K2] + r2 * lens[K3]))
    gain /= 1 + r2 * (lens[K4] + r2 * (lens[K5] + r2 * lens[K6]))
    return (
        x * gain + 2 * lens[P1] * x * y + lens[P2] * (r2 + 2 * x * x),
        y * gain + 2 * lens[P2] * x * y + lens[P1] * (r2 + 2 * y * y),
    )


@inline
def to_pixel(lens: Array, x: float, y: float, z: float) -> tuple[float, float]:
    """Of one point, or of vectors of points."""
    inverse = 1.0 / where(z > NEAREST, z, NEAREST)
    x, y = x * inverse, y * inverse
    if lens[KIND] != PINHOLE:
        x, y = _distort(lens, x, y)
    return lens[FX] * x + lens[CX], lens[FY] * y + lens[CY]


@kernel
def _undistort(lens: Array, seen_x: float, seen_y: float) -> tuple[float, float]:
    x, y = seen_x, seen_y
    if lens[KIND] == FISHEYE:
        # Newton's method on the angle. In x and y, steps shrink to nothing towards the rim.
        angle = radius = math.sqrt(x * x + y * y) + 1e-12
        for _ in range(10):
            reached, slope = _bent(lens, angle)
            if not (abs(radius - reached) > 1e-9 and slope > 0.01):
                break
            angle += (radius - reached) / slope
        gain = math.tan(angle if 0 < angle < WIDEST_ANGLE else WIDEST_ANGLE) / radius
        x, y = x * gain, y * gain
    else:
        for _ in range(40):
            at_x, at_y = _distort(lens, x, y)
            miss = abs(seen_x - at_x) + abs(seen_y - at_y)
            if not 1e-6 < miss < 10.0:
                break
            x, y = x + seen_x - at_x, y + seen_y - at_y
    return x, y


@inline
def to_ray(lens: Array, u: float, v: float) -> tuple[float, float]:
    """The point at z = 1 that projects to a pixel."""
    x, y = (u - lens[CX]) / lens[FX], (v - lens[CY]) / lens[FY]
    return (x, y) if lens[KIND] == PINHOLE else _undistort(lens, x, y)


@kernel
def project(lens: Array, points: Array) -> Array:
    pixels = np.empty((len(points), 2))
    for i in range(len(points)):
        pixels[i, 0], pixels[i, 1] = to_pixel(lens, points[i, 0], points[i, 1], points[i, 2])
    return pixels


@kernel
def rays(lens: Array, pixels: Array) -> Array:
    points = np.empty((len(pixels), 3))
    for i in range(len(pixels)):
        points[i, 0], points[i, 1] = to_ray(lens, pixels[i, 0], pixels[i, 1])
        points[i, 2] = 1.0
    return points
