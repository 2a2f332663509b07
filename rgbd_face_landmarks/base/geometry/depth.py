"""Depth's units and validity, settled in one place: kernels see uint16 millimetres, with 0 for no depth."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, View
from ..kernels import inline, kernel
from ..vectors import WIDTH, Vector, counting, load, load_words, prefetch, spread, store, where, whole
from .lens import CX, CY, FX, FY, NEAREST, to_pixel
from .linear import bilinear

WINDOW_RADIUS = 0.21  # metres around a head's sellion
ROWS_AHEAD = 4
FINEST_PIXEL = 0.0015  # metres; a window skips pixels that are finer than this
DEPTH_KINDS = tuple(map(np.dtype, (np.uint16, np.float32, np.float64)))  # kernels read these where they lie


class Window(NamedTuple):
    """The depth around one head, as a small camera of its own."""

    depth: Array
    lens: Array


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
                values = _in_millimetres(
                    depth, top + y * stride, left + min(counting(first), width - 1) * stride
                )
            store(part, (y, first), values)
    return part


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


@inline
def millimetres_where(inside: Vector, depth: Array, rows: Vector, columns: Vector) -> Vector:
    """Of a window's depth; 0 in the lanes that are not `inside` it, whose places may be anything."""
    if depth.size == 0:
        return spread(0)
    at = where(inside, rows * depth.shape[1] + columns, 0)
    return where(inside, load(depth, min(at, depth.size - 1)), 0)


@inline
def depth_at(depth: Array, u: Vector, v: Vector) -> Vector:
    """Metres at pixels of a window, interpolated unless that would cross an edge or a hole; 0 for none."""
    height, width = depth.shape
    if height < 2 or width < 2:
        return spread(0.0)
    inside = (u >= 0) & (u < width - 1) & (v >= 0) & (v < height - 1)
    x, y = whole(where(inside, u, 0.0)), whole(where(inside, v, 0.0))
    upper, lower = load_words(depth, y * width + x), load_words(depth, y * width + x + width)
    a, b, c, d = upper & 0xFFFF, upper >> 16 & 0xFFFF, lower & 0xFFFF, lower >> 16 & 0xFFFF
    across, down = u - x, v - y
    nearest = where(down < 0.5, where(across < 0.5, a, b), where(across < 0.5, c, d))
    on_edge = max(max(a, b), max(c, d)) - min(min(a, b), min(c, d)) > 40
    return where(inside, where(on_edge, nearest, bilinear((a, b, c, d), across, down)), 0.0) * 0.001


def sampled_metres(depth: Array) -> Array:
    """The valid ones of several hundred evenly spread pixels."""
    sample = depth[:: max(1, depth.shape[0] // 24), :: max(1, depth.shape[1] // 32)]
    return sample[np.isfinite(sample) & (sample > 0)] * (1.0 if depth.dtype.kind == "f" else 0.001)


def check_unit(depth: Array) -> None:
    """Float millimetres would otherwise pass for an empty room."""
    if depth.dtype.kind == "f" and len(valid := sampled_metres(depth)) > 20 and valid.min() > 100:
        raise ValueError("float depth must be in metres, but all of it is over 100: is it in millimetres?")


@kernel
def _window_bounds(lens: Array, pose: Array, height: int, width: int) -> tuple[tuple[int, ...], Array]:
    u, v = to_pixel(lens, pose[0, 3], pose[1, 3], pose[2, 3])
    per_metre = max(lens[FX], lens[FY]) / max(pose[2, 3], NEAREST)
    if not abs(u) + abs(v) < 1e7:
        u, v, per_metre = -1.0, -1.0, 0.0
    reach, stride = WINDOW_RADIUS * per_metre, max(int(FINEST_PIXEL * per_metre + 0.3), 1)
    left, top = min(max(int(u - reach), 0), width), min(max(int(v - reach), 0), height)
    right, bottom = min(max(int(u + reach), left), width), min(max(int(v + reach), top), height)
    local = lens.copy()
    local[FX], local[FY] = lens[FX] / stride, lens[FY] / stride
    local[CX], local[CY] = (lens[CX] - left) / stride, (lens[CY] - top) / stride
    return (left, top, right, bottom, stride), local


@kernel
def window_around(depth: View, lens: Array, pose: Array) -> Window:
    bounds, local = _window_bounds(lens, pose, *depth.shape)
    return Window(cut_out(depth, *bounds), local)
