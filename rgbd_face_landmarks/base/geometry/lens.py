"""Projection with lens distortion. A lens is `fx fy cx cy k1 k2 p1 p2 k3 k4 k5 k6 kind`."""

import math

import numpy as np

from ..arrays import Array
from ..kernels import inline, kernel

PINHOLE, RATIONAL, FISHEYE = 0.0, 1.0, 2.0
NEAREST = 0.05  # metres; nearer points project as if they were this far


@inline
def _distort(lens: Array, x: float, y: float) -> tuple[float, float]:
    r2 = x * x + y * y
    if lens[12] == FISHEYE:
        radius = math.sqrt(r2) + 1e-12
        angle = math.atan(radius)
        a2 = angle * angle
        gain = angle / radius * (1 + a2 * (lens[4] + a2 * (lens[5] + a2 * (lens[6] + a2 * lens[7]))))
        return x * gain, y * gain
    gain = 1 + r2 * (lens[4] + r2 * (lens[5] + r2 * lens[8]))
    gain /= 1 + r2 * (lens[9] + r2 * (lens[10] + r2 * lens[11]))
    return (
        x * gain + 2 * lens[6] * x * y + lens[7] * (r2 + 2 * x * x),
        y * gain + 2 * lens[7] * x * y + lens[6] * (r2 + 2 * y * y),
    )


@inline
def to_pixel(lens: Array, x: float, y: float, z: float) -> tuple[float, float]:
    inverse = 1.0 / (z if z > NEAREST else NEAREST)
    x, y = x * inverse, y * inverse
    if lens[12] != PINHOLE:
        x, y = _distort(lens, x, y)
    return lens[0] * x + lens[2], lens[1] * y + lens[3]


@inline
def to_ray(lens: Array, u: float, v: float) -> tuple[float, float]:
    """The point at z = 1 that projects to a pixel."""
    seen_x, seen_y = (u - lens[2]) / lens[0], (v - lens[3]) / lens[1]
    x, y = seen_x, seen_y
    if lens[12] != PINHOLE:
        for _ in range(40):
            at_x, at_y = _distort(lens, x, y)
            miss = abs(seen_x - at_x) + abs(seen_y - at_y)
            if not 1e-6 < miss < 10.0:
                break
            x, y = x + seen_x - at_x, y + seen_y - at_y
    return x, y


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
