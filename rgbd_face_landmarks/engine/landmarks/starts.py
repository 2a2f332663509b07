"""Where a cascade begins: the k-means shapes, placed in a box or aligned to a guide (Cao 2.4)."""

import numpy as np

from ...base.arrays import Array
from ...base.geometry.rotations import FACING_CAMERA, nearest_rotation
from ...base.kernels import kernel
from ...model.stages import Landmarker
from .cascade import similarity


@kernel
def align_shapes(starts: Array, rotation: Array, guide: Array) -> Array:
    """`starts` (K, N, 3) seen at a rotation, each moved onto `guide` (N, 2) by Procrustes.

    Only the guide's place, size and roll are taken, so errors cannot pile up from frame to frame.
    """
    shapes = np.zeros((len(starts), len(guide), 2), np.float32)
    for k in range(len(starts)):
        shape = shapes[k]
        for i in range(len(guide)):
            for j in range(3):
                shape[i, 0] += rotation[0, j] * starts[k, i, j]
                shape[i, 1] += rotation[1, j] * starts[k, i, j]
        a, b, x, y = similarity(shape, guide)
        for i in range(len(guide)):
            shape[i, 0], shape[i, 1] = (
                a * shape[i, 0] - b * shape[i, 1] + x,
                b * shape[i, 0] + a * shape[i, 1] + y,
            )
    return shapes


def aligned_starts(landmarker: Landmarker, count: int, rotation: Array, guide: Array) -> Array:
    return align_shapes(landmarker.starts[:count], rotation if landmarker.posed else FACING_CAMERA, guide)


def rotation_of(face: Array, shape: Array) -> Array:
    """The rotation at which a 3-D `face` (N, 3) looks most like `shape` (N, 2), from afar."""
    rows = np.linalg.lstsq(face - face.mean(0), shape - shape.mean(0), rcond=None)[0].T
    return nearest_rotation(np.vstack([rows, np.zeros(3)]))


def boxed_starts(shapes: Array, corners: Array, stretch: bool) -> Array:
    """`shapes` (..., N, 2) scaled into boxes with `corners` (..., 2, 2); `stretch` fills both sides."""
    low, high = shapes.min(-2, keepdims=True), shapes.max(-2, keepdims=True)
    scale = (corners[..., 1:, :] - corners[..., :1, :]) / (high - low + 1e-9)
    if not stretch:
        scale = np.sqrt(scale.prod(-1, keepdims=True))
    return ((shapes - (low + high) / 2) * scale + corners.mean(-2, keepdims=True)).astype(
        np.float32, order="C"
    )
