"""From a fitted head to what users get: metric points, their pixels, and which of them can be seen."""

import math

import numpy as np

from ...base.arrays import Array
from ...base.geometry.lens import FX, NEAREST, to_pixel, to_ray
from ...base.geometry.linear import along_ray, compose, transform, unrotate
from ...base.geometry.window import Window, depth_at
from ...base.kernels import kernel
from ...base.vectors import WIDTH, counting, load, store, where
from ...model.scheme import COUNT, SELLION
from ...model.stages import HeadModel
from .head_fit import SHIFT, Observed, points_at

OCCLUDER_GAP = 0.03  # metres; a surface this far in front of a point hides it


@kernel
def seen_pose(pose: Array, state: Array, depth_to_image: Array) -> Array:
    """A pose in the image camera's frame, where the image shows it."""
    seen = compose(depth_to_image, pose)
    seen[0, 3] += state[SHIFT]
    seen[1, 3] += state[SHIFT + 1]
    return seen


@kernel
def _facing(head: HeadModel, seen: Array) -> Array:
    """For each landmark, the cosine between its normal and the line of sight."""
    x, y, z = unrotate(seen, seen[0, 3], seen[1, 3], seen[2, 3])
    facing, distance = np.empty(COUNT, np.float32), math.sqrt(x * x + y * y + z * z) + 1e-9
    for first in range(0, COUNT, WIDTH):
        nx, ny, nz = points_at(head.normals, first)
        store(facing, first, (nx * x + ny * y + nz * z) * (-1 / distance))
    return facing


@kernel
def expected_view(
    shape: Array, state: Array, pose: Array, depth_to_image: Array, lens: Array, depth_lens: Array
) -> tuple[Array, Array, float, float, float]:
    """How the image should show a head: its landmarks, and its rotation relative to the viewing ray.

    Also x, y and scale such that `depth pixel = (x, y) + scale * image pixel` on the face.
    """
    seen = seen_pose(pose, state, depth_to_image)
    pixels, rotation = np.empty((COUNT, 2)), np.empty((3, 3))
    for i in range(COUNT):
        x, y, z = transform(seen, float(shape[0, i]), float(shape[1, i]), float(shape[2, i]))
        pixels[i, 0], pixels[i, 1] = to_pixel(lens, x, y, z)
    ray = along_ray(seen[0, 3], seen[1, 3], seen[2, 3])
    for k in range(3):
        rotation[0, k], rotation[1, k], rotation[2, k] = unrotate(ray, seen[0, k], seen[1, k], seen[2, k])
    u, v = to_pixel(depth_lens, pose[0, 3], pose[1, 3], pose[2, 3])
    scale = depth_lens[FX] * max(seen[2, 3], NEAREST) / (lens[FX] * max(pose[2, 3], NEAREST))
    return pixels, rotation, u - scale * pixels[SELLION, 0], v - scale * pixels[SELLION, 1], scale


@kernel
def face_points(head: HeadModel, shape: Array, state: Array, pose: Array, observed: Observed) -> Array:
    """Landmarks (68, 3) in the face frame: on their pixels' rays, or on the model where hidden."""
    seen = seen_pose(pose, state, observed.depth_to_image)
    points, facing = np.empty((COUNT, 3)), _facing(head, seen)
    for i in range(COUNT):
        px, py, pz = float(shape[0, i]), float(shape[1, i]), float(shape[2, i])
        if len(observed.landmarks) and observed.shown[i]:
            x, y, z = transform(seen, px, py, pz)
            ray_x, ray_y = to_ray(observed.lens, observed.landmarks[i, 0], observed.landmarks[i, 1])
            share = min(max(1 + 2 * facing[i], 0.0), 1.0)
            dx, dy, dz = unrotate(seen, share * (ray_x * z - x), share * (ray_y * z - y), 0.0)
            px, py, pz = px + dx, py + dy, pz + dz
        points[i, 0], points[i, 1], points[i, 2] = px, py, pz
    return points


@kernel
def place_points(
    head: HeadModel,
    local: Array,
    pose: Array,
    seen: Array,
    lens: Array,
    height: int,
    width: int,
    window: Window,
    shown: Array,
) -> tuple[Array, Array, Array]:
    """Pixels, camera points and visibility of points in the face frame."""
    pixels, points, visible = np.empty((COUNT, 2)), np.empty((COUNT, 3)), np.empty(COUNT, np.bool_)
    facing, clear = _facing(head, seen), np.empty(COUNT, np.int32)
    for first in range(0, COUNT, WIDTH):
        rows = min(counting(first), COUNT - 1)
        x, y, z = transform(pose, load(local, (rows, 0)), load(local, (rows, 1)), load(local, (rows, 2)))
        measured = depth_at(window.depth, *to_pixel(window.lens, x, y, z))
        # The outline's own skin lies in front of it, so it needs a wider gap.
        gap = OCCLUDER_GAP * where(load(facing, first) < 0.4, 2, 1) + 0.004 * z * z
        store(clear, first, (measured <= 0) | (measured >= z - gap))
    for i in range(COUNT):
        x, y, z = transform(seen, local[i, 0], local[i, 1], local[i, 2])
        u, v = to_pixel(lens, x, y, z)
        pixels[i, 0], pixels[i, 1], points[i, 0], points[i, 1], points[i, 2] = u, v, x, y, z
        in_frame = -0.5 <= u < width - 0.5 and -0.5 <= v < height - 0.5
        visible[i] = in_frame and shown[i] and facing[i] > -0.2 and clear[i] > 0
    return pixels, points, visible
