"""Whether the depth under a face is there, and shaped like one."""

import math

import numpy as np

from ...base.arrays import Array
from ...base.geometry.lens import to_pixel
from ...base.geometry.linear import factor, rotate, solve, transform
from ...base.geometry.window import Window, depth_at
from ...base.kernels import kernel
from ...base.vectors import WIDTH, counting, load, spread, store, total
from ...model.scheme import COUNT
from ...model.stages import HeadModel
from .head_fit import points_at

ACROSS, DOWN, DEEP, GAP = range(
    4
)  # of a point: from the face's origin as the camera sees it; and to its depth
MEASURED = 4  # the regression's terms are 1 and the first three of those; its target comes last


@kernel
def compare_depth(head: HeadModel, window: Window, pose: Array, size: float) -> tuple[float, float, float]:
    """How the depth under a mean face compares with it.

    Returns the share of the face that has any depth; the median metres by which that lies behind the face;
    and its relief: 1 if it departs from a plane as the face does, and 0 if it is flat.
    """
    count = (head.mean.shape[1] - COUNT + 2) // 3
    points, usable, facing = np.empty((4, count + WIDTH), np.float32), np.empty(count, np.int32), 1e-9
    for first in range(0, count, WIDTH):
        at = COUNT + 3 * min(counting(first), count - 1)
        x, y, z = points_at(head.mean, at)
        x, y, z = transform(pose, size * x, size * y, size * z)
        nx, ny, nz = rotate(pose, *points_at(head.normals, at))
        faces = (nx * x + ny * y + nz * z < -0.3 * z) & (counting(first) < count)
        measured, scale = depth_at(window.depth, *to_pixel(window.lens, x, y, z)), z / pose[2, 3]
        across, down = x - pose[0, 3] * scale, y - pose[1, 3] * scale
        for k, value in enumerate((across, down, z - pose[2, 3], measured - z)):
            store(points, (k, first), value)
        store(usable, first, faces & (measured > 0))
        facing += total(faces)
    kept = 0
    for i in range(count):
        for k in range(4):
            points[k, kept] = points[k, i]
        kept += usable[i]
    store(points, (GAP, kept), math.inf)  # so that the lanes past the last point are nearer than none
    behind, rank = 0.0, kept
    for i in range(0, kept, 2):
        lanes = spread(0)
        for first in range(0, kept, WIDTH):
            lanes += load(points, (GAP, first)) < points[GAP, i]
        nearer = total(lanes)
        if abs(2 * nearer - kept) <= rank:
            behind, rank = points[GAP, i], abs(2 * nearer - kept)
    # Least squares of the measured depth on a plane and the face's own depth, in centimetres.
    normal, terms = np.zeros((5, 5)), np.ones(5)
    for i in range(kept):
        terms[1], terms[2], terms[3] = 100 * points[ACROSS, i], 100 * points[DOWN, i], 100 * points[DEEP, i]
        terms[MEASURED] = 100 * (points[GAP, i] - behind + points[DEEP, i])
        if abs(points[GAP, i] - behind) < 0.045:
            for j in range(5):
                for k in range(j + 1):
                    normal[j, k] += terms[j] * terms[k]
    for k in range(MEASURED):
        normal[k, k] += 0.5
    factor(normal, MEASURED)
    solve(normal, MEASURED, normal[MEASURED])
    return kept / facing, behind, normal[MEASURED, 1 + DEEP]
