"""Depth's units and validity, settled in one place: kernels see uint16 millimetres, with 0 for no depth."""

import numpy as np

from ..arrays import Array, View
from ..kernels import inline, kernel
from ..vectors import WIDTH, Vector, counting, load, load_words, prefetch, store, where, whole

ROWS_AHEAD = 4
DEPTH_KINDS = tuple(map(np.dtype, (np.uint16, np.float32, np.float64)))  # kernels read these where they lie


@inline
def _in_millimetres(depth: Array, row: int, columns: Vector) -> Vector:
    values = load(depth, (row, columns))
    if depth.itemsize == 2:
        return whole(values)
    return whole(where((values > 0) & (values < 65), values * 1000.0 + 0.5, 0.0))


@kernel
def cut_out(depth: View, left: int, top: int, right: int, bottom: int, stride: int) -> Array:
    """A contiguous copy of every `stride`th pixel of a part of a caller's depth."""
    height, width = -((top - bottom) // stride), -((left - right) // stride)
    part, adjacent = np.empty((height, width), np.uint16), stride == 1 and depth.strides[1] == depth.itemsize
    for y in range(height):
        # A fresh frame is in no cache, and the processor does not foresee a jump to another row.
        for column in range(left, right, 64 // depth.itemsize):
            prefetch(depth, (top + (y + ROWS_AHEAD) * stride, column))
        for first in range(0, width, WIDTH):
            if adjacent:
                values = _in_millimetres(depth, top + y, left + first)
            else:
                columns = left + min(counting(first), width - 1) * stride
                values = _in_millimetres(depth, top + y * stride, columns)
            store(part, (y, first), values)
    return part


@inline
def neighbours_at(depth: Array, index: Vector) -> tuple[Vector, Vector]:
    """Pixels of contiguous millimetres and those to their right, in one read."""
    words = load_words(depth, index)
    return words & 0xFFFF, words >> 16 & 0xFFFF


def readable(depth: Array) -> Array:
    """As one of DEPTH_KINDS, which most depth is already."""
    if depth.dtype in DEPTH_KINDS:
        return depth
    return depth.astype(np.float32 if depth.dtype.kind == "f" else np.uint16)


def millimetres(depth: Array) -> Array:
    """A contiguous copy of a caller's depth image, or of part of it."""
    if depth.dtype.kind != "f":
        return depth.astype(np.uint16, order="C")
    return cut_out(readable(depth), 0, 0, depth.shape[1], depth.shape[0], 1)


def sampled_metres(depth: Array) -> Array:
    """The valid ones of several hundred evenly spread pixels."""
    sample = depth[:: max(1, depth.shape[0] // 24), :: max(1, depth.shape[1] // 32)]
    return sample[np.isfinite(sample) & (sample > 0)] * (1.0 if depth.dtype.kind == "f" else 0.001)


def check_unit(depth: Array) -> None:
    """Float millimetres would otherwise pass for an empty room."""
    if depth.dtype.kind == "f" and len(valid := sampled_metres(depth)) > 20 and valid.min() > 100:
        raise ValueError("float depth must be in metres, but all of it is over 100: is it in millimetres?")
