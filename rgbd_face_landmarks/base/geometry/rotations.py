"""Rotations of the face frame (x out of the face, y to the person's left, z up) in an optical frame."""

import math

import cv2
import numpy as np

from ..arrays import Array

# An upright face that looks back along the optical axis.
FACING_CAMERA = np.array([[0.0, 1.0, 0.0], [0.0, 0.0, -1.0], [-1.0, 0.0, 0.0]])


def from_angles(yaw: float, pitch: float, roll: float) -> Array:
    """Turn about the face's z (to the person's left), its y (down), then its x (to their right)."""
    cy, cp, cr = math.cos(yaw), math.cos(pitch), math.cos(roll)
    sy, sp, sr = math.sin(yaw), math.sin(pitch), math.sin(roll)
    return np.array(
        [
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [sp, -cp * sr, -cp * cr],
            [-cy * cp, sy * cr - cy * sp * sr, -cy * sp * cr - sy * sr],
        ]
    )


def angles(rotation: Array) -> tuple[float, float, float]:
    """Yaw, pitch and roll: the inverse of `from_angles`."""
    (right, _, _), (down, left_down, up_down), (forward, _, _) = rotation.tolist()
    return (
        math.atan2(right, -forward),
        math.atan2(down, math.hypot(right, forward)),
        math.atan2(-left_down, -up_down),
    )


def from_vector(vector: Array) -> Array:
    return cv2.Rodrigues(np.asarray(vector, dtype=np.float64))[0]


def to_vector(rotation: Array) -> Array:
    """Axis times angle."""
    return cv2.Rodrigues(np.asarray(rotation, dtype=np.float64))[0].ravel()


def nearest_rotation(matrix: Array) -> Array:
    _, left, right = cv2.SVDecomp(matrix.astype(np.float64))
    left[:, 2] *= math.copysign(1, cv2.determinant(left @ right))
    return left @ right


def blend(first: Array, second: Array, share: float) -> Array:
    """The rotation `share` of the way from `first` to `second`, along the shortest arc."""
    return from_vector(share * to_vector(second @ first.T)) @ first


def quaternion(rotation: Array) -> Array:
    """x, y, z, w, with w not negative."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation.tolist()
    # Every row is a multiple of the answer; the one with the largest diagonal is the best conditioned.
    rows = [
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    ]
    row = rows[max(range(4), key=lambda i: rows[i][i])]
    return np.array(row) / math.copysign(math.hypot(*row), row[3])
