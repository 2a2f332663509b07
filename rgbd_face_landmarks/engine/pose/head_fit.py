"""Step 7: fit a compact head model to depth and landmarks, by robust Gauss-Newton.

The unknowns are a step of the pose (6), a shift between image and depth (2), and the shape's coefficients.
"""

import math
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.geometry.lens import to_pixel, to_ray
from ...base.geometry.linear import compose, factor, nudge, rotate, solve, step_between, transform, unrotate
from ...base.geometry.window import Window, depth_at
from ...base.kernels import inline, kernel
from ...base.vectors import WIDTH, Vector, counting, load, spread, store, total, where
from ...model.scheme import COUNT
from ...model.stages import HeadModel

# The unknowns, or state: a step of the position and of the rotation (always zero between fits), the metres by
# which the image shows the face to the right of and below where depth has it, and the shape's coefficients.
TURN, SHIFT, SHAPE = 3, 6, 8  # where these start
SHIFT_SPREAD = 0.005  # metres at the face: how far well calibrated cameras are out of register
SHIFT_DRIFT = 0.001  # from frame to frame
# A row of a schedule: the metres at which a depth point counts half, and the number of modes set free.
TOLERANCE, FREE_MODES = range(2)
# Rows (5, V) hold for each point: its residual's gradient in the face frame, the residual, and their weight.
RESIDUAL, WEIGHT = 3, 4
F32 = np.float32


class Observed(NamedTuple):
    """What the image says of a head."""

    landmarks: Array  # (68, 2) pixels; no rows when it says nothing
    shown: Array  # (68,) bool: False for a point that something covers
    error: float  # metres at the face: how far the landmarks may be out
    rotation: Array  # (3, 4) a pose in the depth camera's frame, whose rotation is the image's
    turn_error: float  # radians about each axis: how far that may be out
    lens: Array
    depth_to_image: Array  # (3, 4)


@inline
def depth_noise(distance: float) -> float:
    """What one depth point is worth, in metres.

    A sensor's noise grows with the square of the range. Its matching window covers more of the face too, so
    ever more points share one error.
    """
    return (0.002 + 0.0011 * distance**2) * max(distance / 1.1, 1.0)


@inline
def points_at(points: Array, first: int) -> tuple[Vector, Vector, Vector]:
    """The x, y and z of some columns of a (3, V) array."""
    return load(points, (0, first)), load(points, (1, first)), load(points, (2, first))


@kernel
def _reshape(head: HeadModel, changes: Array, count: int, shape: Array) -> None:
    """Move the points (3, V) of a head, as `changes` to the first `count` of its unknowns do."""
    for k in range(count - SHAPE):
        mode, change = head.modes[k], changes[SHAPE + k]
        for first in range(0, shape.size, WIDTH):
            store(shape, first, load(shape, first) + change * load(mode, first))


@kernel
def _depth_rows(
    head: HeadModel, shape: Array, window: Window, pose: Array, tolerance: float, rows: Array
) -> float:
    """Point-to-plane rows, matched along the rays.

    Returns the share of facing points with depth near them.
    """
    eye_x, eye_y, eye_z = unrotate(pose, pose[0, 3], pose[1, 3], pose[2, 3])
    distance = math.sqrt(eye_x**2 + eye_y**2 + eye_z**2) + 1e-9
    noise = depth_noise(distance)
    tolerance *= 0.6 + 0.4 * distance
    facing, seen = spread(0), spread(0)
    for first in range(COUNT, shape.shape[1], WIDTH):
        (px, py, pz), (nx, ny, nz) = points_at(shape, first), points_at(head.normals, first)
        along = nx * (px + eye_x) + ny * (py + eye_y) + nz * (pz + eye_z)
        x, y, z = transform(pose, px, py, pz)
        measured, faces = depth_at(window.depth, *to_pixel(window.lens, x, y, z)), along < -0.15 * distance
        behind, matched = measured - z, faces & (measured > 0) & (z > 0)
        facing, seen = facing + faces, seen + (matched & (abs(behind) < 0.02 + 3 * tolerance))
        gap = along * behind / z
        miss = gap * gap + 0.1 * behind * behind
        trust = load(head.trust, first) * min(-2.5 * along / distance, 1.0)
        weight = trust / (noise * (1 + miss / tolerance**2))
        for k, value in enumerate((nx, ny, nz, gap)):
            store(rows, (k, first), where(matched, weight * value, 0.0))
    return total(seen) / (total(facing) + 1e-9)


@kernel
def _landmark_rows(
    head: HeadModel, shape: Array, observed: Observed, pose: Array, state: Array, axis: int, rows: Array
) -> None:
    """For one image axis, the distance from each landmark to the plane of rays through its pixel."""
    seen = compose(observed.depth_to_image, pose)
    noise = 0.001 + 1.2 * observed.error
    eye_x, eye_y, eye_z = unrotate(seen, seen[0, 3], seen[1, 3], seen[2, 3])
    distance = math.sqrt(eye_x**2 + eye_y**2 + eye_z**2) + 1e-9
    for i in range(COUNT):
        point = transform(seen, float(shape[0, i]), float(shape[1, i]), float(shape[2, i]))
        ray = to_ray(observed.lens, observed.landmarks[i, 0], observed.landmarks[i, 1])[axis]
        gap = ray * point[2] - point[axis] - state[SHIFT + axis]
        facing = (
            -(head.normals[0, i] * eye_x + head.normals[1, i] * eye_y + head.normals[2, i] * eye_z) / distance
        )
        weight = head.trust[i] * min(max(0.7 + facing, 0.3), 1.0) * observed.shown[i]
        weight /= math.sqrt(noise**2 + 0.15 * gap * gap)
        for k in range(3):
            rows[k, i] = weight * (seen[axis, k] - ray * seen[2, k])
        rows[RESIDUAL, i], rows[WEIGHT, i] = weight * gap, weight


@kernel
def _fill_jacobian(
    head: HeadModel, shape: Array, rows: Array, first: int, last: int, jacobian: Array, at: int
) -> None:
    """Columns `at` onward, for points `first` to `last`, and up to a vector more.

    The last row takes the residuals.
    """
    for point in range(first, last, WIDTH):
        column, wanted, (px, py, pz) = at + point - first, counting(point) < last, points_at(shape, point)
        nx, ny, nz = points_at(rows, point)
        nx, ny, nz = where(wanted, nx, 0.0), where(wanted, ny, 0.0), where(wanted, nz, 0.0)
        for k, value in enumerate((nx, ny, nz, py * nz - pz * ny, pz * nx - px * nz, px * ny - py * nx)):
            store(jacobian, (k, column), value)
        store(jacobian, (len(jacobian) - 1, column), where(wanted, load(rows, (RESIDUAL, point)), 0.0))
        for k in range(SHAPE, len(jacobian) - 1):
            mx, my, mz = points_at(head.modes[k - SHAPE], point)
            store(jacobian, (k, column), nx * mx + ny * my + nz * mz)


@kernel
def _normal_equations(jacobian: Array, normal: Array) -> None:
    """The lower triangle of J Jᵀ, two rows by two at a time so that each load serves more than one."""
    last = len(jacobian) - 1
    for i in range(0, last + 1, 2):
        for j in range(0, i + 1, 2):
            i1, j1 = min(i + 1, last), min(j + 1, last)
            a = b = c = d = spread(0.0)
            for k in range(0, jacobian.shape[1] - WIDTH + 1, WIDTH):
                upper, lower = load(jacobian, (i, k)), load(jacobian, (i1, k))
                left, right = load(jacobian, (j, k)), load(jacobian, (j1, k))
                a, b, c, d = a + upper * left, b + upper * right, c + lower * left, d + lower * right
            normal[i, j], normal[i, j1] = total(a), total(b)
            normal[i1, j], normal[i1, j1] = total(c), total(d)


@kernel
def _covariance(factored: Array, size: int, pose: Array) -> Array:
    """The pose's block of the inverse, about the camera's axes."""
    covariance, column = np.empty((6, 6)), np.empty(size)
    for i in range(6):
        for k in range(size):
            column[k] = pose[i % 3, k % 3] if k < 6 and k // 3 == i // 3 else 0.0
        solve(factored, size, column)
        for k in (0, 3):
            covariance[i, k], covariance[i, k + 1], covariance[i, k + 2] = rotate(
                pose, column[k], column[k + 1], column[k + 2]
            )
    return covariance


@kernel
def fit_head(
    head: HeadModel,
    window: Window,
    observed: Observed,
    before: tuple[Array, Array, Array],
    memory: float,
    schedule: Array,
) -> tuple[Array, Array, Array, float, Array]:
    """A better pose, state (the unknowns) and shape than `before`; depth's coverage; the pose's covariance.

    Each row of `schedule` is one iteration. `memory` is the precision with which identity holds still.
    """
    pose, state, shape = before[0].copy(), before[1].copy(), before[2].copy()
    points = head.mean.shape[1]
    skin, start = points - COUNT, before[1]
    rows, normal = np.empty((5, points), F32), np.empty((len(state) + 1, len(state) + 1))
    coverage, size, columns = 0.0, 0, -(-(skin + 2 * len(observed.landmarks)) // WIDTH) * WIDTH
    for iteration in range(len(schedule)):
        size = SHAPE + min(int(schedule[iteration, FREE_MODES]), len(head.modes))
        jacobian = np.zeros((size + 1, columns), F32)
        coverage = _depth_rows(head, shape, window, pose, schedule[iteration, TOLERANCE], rows)
        _fill_jacobian(head, shape, rows, COUNT, points, jacobian, 0)
        for axis in range(2 if len(observed.landmarks) else 0):
            _landmark_rows(head, shape, observed, pose, state, axis, rows)
            _fill_jacobian(head, shape, rows, 0, COUNT, jacobian, skin + axis * COUNT)
            for i in range(COUNT):
                jacobian[SHIFT + axis, skin + axis * COUNT + i] = rows[WEIGHT, i]
        _normal_equations(jacobian, normal)
        step = normal[size]
        if len(observed.landmarks):
            to_image = step_between(pose, observed.rotation)
            apart = to_image[TURN] ** 2 + to_image[TURN + 1] ** 2 + to_image[TURN + 2] ** 2
            precision = 1 / (observed.turn_error**2 + 0.2 * apart)  # the image is sometimes far out
            for k in range(TURN, SHIFT):
                normal[k, k] += precision
                step[k] += precision * to_image[k]
        for k in range(size):
            if k < SHIFT:
                normal[k, k] += 1e3 if k < TURN else 10.0  # keeps an unconstrained pose where it is
                continue
            if k < SHAPE:
                # A large shift is a wrong calibration, and is then hardly held back. While the head
                # only moves, the shift stays: it would take up what the start is out by, frame after frame.
                unit = 1 / (SHIFT_SPREAD**2 + state[k] ** 2)
                held = (SHIFT_DRIFT if size > SHAPE else 1e-5) ** -2 * (memory > 0)
            else:
                unit, held = 1.0, memory if k < SHAPE + head.identity_modes else 0.0
            normal[k, k] += unit + held
            step[k] -= unit * state[k] + held * (state[k] - start[k])
        factor(normal, size)
        solve(normal, size, step)
        nudge(pose, step)
        for k in range(SHIFT, size):
            state[k] += step[k]
        _reshape(head, step, size, shape)
    return pose, state, shape, coverage, _covariance(normal, size, pose)
