"""Whether the depth under a face is there, and shaped like one."""

import numpy as np

from ...base.arrays import Array
from ...base.geometry.depth import Window
from ...base.geometry.lens import to_pixel
from ...base.geometry.linear import factor, rotate, solve, transform
from ...base.kernels import I64, kernel
from ...model.scheme import COUNT
from ...model.stages import HeadModel
from .head_fit import depth_at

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
    points, kept, facing = np.empty((4, count)), 0, 1e-9
    for i in range(COUNT, head.mean.shape[1], 3):
        x, y, z = transform(pose, size * head.mean[0, i], size * head.mean[1, i], size * head.mean[2, i])
        nx, ny, nz = rotate(
            pose, float(head.normals[0, i]), float(head.normals[1, i]), float(head.normals[2, i])
        )
        if nx * x + ny * y + nz * z < -0.3 * z:
            u, v = to_pixel(window.lens, x, y, z)
            facing, measured = facing + 1, depth_at(window.depth, u, v)
            if measured > 0:
                points[ACROSS, kept], points[DOWN, kept] = (
                    x - pose[0, 3] * z / pose[2, 3],
                    y - pose[1, 3] * z / pose[2, 3],
                )
                points[DEEP, kept], points[GAP, kept] = z - pose[2, 3], measured - z
                kept += 1
    behind, rank = 0.0, kept
    for i in range(0, kept, 2):
        nearer = 0
        for j in range(kept):
            nearer += points[GAP, j] < points[GAP, i]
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
    factor(normal, I64(MEASURED))
    solve(normal, I64(MEASURED), normal[MEASURED])
    return kept / facing, behind, normal[MEASURED, 1 + DEEP]
