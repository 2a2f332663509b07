"""Small linear algebra for kernels, written as loops: numba's own needs scipy and compiles slowly.

A pose is a (3, 4) array, rotation then translation. The helpers take numbers, or vectors of them.
"""

import math

import numpy as np

from ..arrays import Array
from ..kernels import inline, kernel

Point = tuple[float, float, float]


def origin(pose: Array) -> Point:
    """For Python. Slicing would run much more of numpy's code, which leaves the caches between frames."""
    return pose.item(3), pose.item(7), pose.item(11)


@inline
def rotate(pose: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        pose[0, 0] * x + pose[0, 1] * y + pose[0, 2] * z,
        pose[1, 0] * x + pose[1, 1] * y + pose[1, 2] * z,
        pose[2, 0] * x + pose[2, 1] * y + pose[2, 2] * z,
    )


@inline
def unrotate(pose: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        pose[0, 0] * x + pose[1, 0] * y + pose[2, 0] * z,
        pose[0, 1] * x + pose[1, 1] * y + pose[2, 1] * z,
        pose[0, 2] * x + pose[1, 2] * y + pose[2, 2] * z,
    )


@inline
def transform(pose: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    x, y, z = rotate(pose, x, y, z)
    return x + pose[0, 3], y + pose[1, 3], z + pose[2, 3]


@inline
def bilinear(corners: tuple[float, float, float, float], across: float, down: float) -> float:
    """Between the upper left, upper right, lower left and lower right."""
    a, b, c, d = corners
    upper, lower = a + across * (b - a), c + across * (d - c)
    return upper + down * (lower - upper)


@kernel
def compose(outer: Array, inner: Array) -> Array:
    pose = np.empty((3, 4))
    for column in range(4):
        x, y, z = rotate(outer, inner[0, column], inner[1, column], inner[2, column])
        pose[0, column], pose[1, column], pose[2, column] = x, y, z
    for row in range(3):
        pose[row, 3] += outer[row, 3]
    return pose


@kernel
def undo(outer: Array, pose: Array) -> Array:
    """The pose that `compose(outer, ...)` takes to `pose`."""
    inner = np.empty((3, 4))
    for column in range(4):
        x, y, z = pose[0, column], pose[1, column], pose[2, column]
        if column == 3:
            x, y, z = x - outer[0, 3], y - outer[1, 3], z - outer[2, 3]
        inner[0, column], inner[1, column], inner[2, column] = unrotate(outer, x, y, z)
    return inner


@kernel
def pose_of_axes(forward: tuple[float, float, float], up: tuple[float, float, float]) -> Array:
    """The pose at the origin whose x is along `forward`, and whose z is as near as can be to `up`."""
    fx, fy, fz, ux, uy, uz = forward[0], forward[1], forward[2] - 1e-6, up[0], up[1] - 1e-6, up[2]
    length = math.sqrt(fx * fx + fy * fy + fz * fz)
    fx, fy, fz = fx / length, fy / length, fz / length
    lx, ly, lz = uy * fz - uz * fy, uz * fx - ux * fz, ux * fy - uy * fx
    length = math.sqrt(lx * lx + ly * ly + lz * lz) + 1e-18
    lx, ly, lz = lx / length, ly / length, lz / length
    pose = np.empty((3, 4))
    pose[0, 0], pose[0, 1], pose[0, 2], pose[0, 3] = fx, lx, fy * lz - fz * ly, 0.0
    pose[1, 0], pose[1, 1], pose[1, 2], pose[1, 3] = fy, ly, fz * lx - fx * lz, 0.0
    pose[2, 0], pose[2, 1], pose[2, 2], pose[2, 3] = fz, lz, fx * ly - fy * lx, 0.0
    return pose


@kernel
def squared_up(pose: Array) -> Array:
    """With its axes at right angles again. Products of poses that feed themselves multiply their errors."""
    square = pose_of_axes((pose[0, 0], pose[1, 0], pose[2, 0]), (pose[0, 2], pose[1, 2], pose[2, 2]))
    square[0, 3], square[1, 3], square[2, 3] = pose[0, 3], pose[1, 3], pose[2, 3]
    return square


@kernel
def nudge(pose: Array, step: Array) -> None:
    """Move a pose in place by `step[:3]` and turn it by the rotation vector `step[3:6]`, in its own frame."""
    x, y, z = step[3], step[4], step[5]
    angle = math.sqrt(x * x + y * y + z * z) + 1e-12
    x, y, z, cos, sin = x / angle, y / angle, z / angle, math.cos(angle), math.sin(angle)
    for row in range(3):
        a, b, c = pose[row, 0], pose[row, 1], pose[row, 2]
        along = (a * x + b * y + c * z) * (1 - cos)
        pose[row, 3] += a * step[0] + b * step[1] + c * step[2]
        pose[row, 0] = a * cos + (b * z - c * y) * sin + x * along
        pose[row, 1] = b * cos + (c * x - a * z) * sin + y * along
        pose[row, 2] = c * cos + (a * y - b * x) * sin + z * along


@kernel
def step_between(start: Array, end: Array) -> Array:
    """The step with which `nudge` takes `start` to `end`."""
    step = np.empty(6)
    step[0], step[1], step[2] = unrotate(
        start, end[0, 3] - start[0, 3], end[1, 3] - start[1, 3], end[2, 3] - start[2, 3]
    )
    xx, yx, zx = unrotate(start, end[0, 0], end[1, 0], end[2, 0])
    xy, yy, zy = unrotate(start, end[0, 1], end[1, 1], end[2, 1])
    xz, yz, zz = unrotate(start, end[0, 2], end[1, 2], end[2, 2])
    x, y, z = zy - yz, xz - zx, yx - xy
    length = math.sqrt(x * x + y * y + z * z) + 1e-12
    gain = math.atan2(length, xx + yy + zz - 1) / length
    step[3], step[4], step[5] = x * gain, y * gain, z * gain
    return step


@kernel
def along_ray(x: float, y: float, z: float) -> Array:
    """The pose at a point, turned from the optical axis onto the ray through it: appearance follows this."""
    length = math.sqrt(x * x + y * y + z * z) + 1e-12
    a, b, c = x / length, y / length, z / length
    k = 1 / (1 + max(c, -0.99))
    pose = np.empty((3, 4))
    pose[0, 0], pose[0, 1], pose[0, 2], pose[0, 3] = 1 - a * a * k, -a * b * k, a, x
    pose[1, 0], pose[1, 1], pose[1, 2], pose[1, 3] = -a * b * k, 1 - b * b * k, b, y
    pose[2, 0], pose[2, 1], pose[2, 2], pose[2, 3] = -a, -b, c, z
    return pose


@kernel
def factor(matrix: Array, size: int) -> None:
    """Cholesky in place on the lower triangle of the leading `size` rows."""
    for i in range(size):
        for j in range(i + 1):
            value = matrix[i, j]
            for k in range(j):
                value -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = value / matrix[j, j] if j < i else math.sqrt(value if value > 1e-9 else 1e-9)


@kernel
def solve(factored: Array, size: int, vector: Array) -> None:
    """Solve in place with a matrix that `factor` has been through."""
    for i in range(size):
        value = vector[i]
        for k in range(i):
            value -= factored[i, k] * vector[k]
        vector[i] = value / factored[i, i]
    for i in range(size - 1, -1, -1):
        vector[i] /= factored[i, i]
        for k in range(i):
            vector[k] -= factored[i, k] * vector[i]
