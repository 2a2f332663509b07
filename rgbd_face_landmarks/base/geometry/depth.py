"""Depth's units and validity, settled in one place: kernels see uint16 millimetres, with 0 for no depth."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..kernels import any_view, kernel, kernel_for
from .lens import CX, CY, FX, FY, NEAREST, to_pixel

WINDOW_RADIUS = 0.21  # metres around a head's sellion
FINEST_PIXEL = 0.0015  # metres; a window skips pixels that are finer than this
_METRES, _MILLIMETRES = np.dtype(np.float32), np.dtype(np.uint16)


class Window(NamedTuple):
    """The depth around one head, as a small camera of its own."""

    depth: Array
    lens: Array


@kernel
def _from_metres(metres: Array) -> Array:
    depth = np.empty(metres.shape, np.uint16)
    for y in range(metres.shape[0]):
        for x in range(metres.shape[1]):
            value = metres[y, x]
            depth[y, x] = np.int32(value * np.float32(1000) + np.float32(0.5) if 0 < value < 65 else 0)
    return depth


@kernel_for((any_view(np.uint16, 2),), (any_view(np.float32, 2),))
def _gathered(view: Array) -> Array:
    """A first pass touches each cache line, so that the misses overlap: twice as fast on a fresh frame."""
    copy, per_line = np.empty(view.shape, view.dtype), max(64 // max(abs(view.strides[1]), 1), 1)
    for y in range(view.shape[0]):
        for x in range(0, view.shape[1], per_line):
            copy[y, x] = view[y, x]
    for y in range(view.shape[0]):
        for x in range(view.shape[1]):
            copy[y, x] = view[y, x]
    return copy


def millimetres(depth: Array) -> Array:
    """A contiguous copy of part of a caller's depth image."""
    kind = _METRES if depth.dtype.kind == "f" else _MILLIMETRES
    skips = depth.strides[1] != depth.itemsize
    copy = _gathered(depth) if skips and depth.dtype == kind else depth.astype(kind, order="C")
    return _from_metres(copy) if kind is _METRES else copy


def sampled_metres(depth: Array) -> Array:
    """The valid ones of several hundred evenly spread pixels."""
    sample = depth[:: max(1, depth.shape[0] // 24), :: max(1, depth.shape[1] // 32)]
    return sample[np.isfinite(sample) & (sample > 0)] * (1.0 if depth.dtype.kind == "f" else 0.001)


def check_unit(depth: Array) -> None:
    """Float millimetres would otherwise pass for an empty room."""
    if depth.dtype.kind == "f" and len(valid := sampled_metres(depth)) > 20 and valid.min() > 100:
        raise ValueError("float depth must be in metres, but all of it is over 100: is it in millimetres?")


@kernel
def _window_bounds(
    lens: Array, pose: Array, height: int, width: int
) -> tuple[int, int, int, int, int, Array]:
    u, v = to_pixel(lens, pose[0, 3], pose[1, 3], pose[2, 3])
    per_metre = max(lens[FX], lens[FY]) / max(pose[2, 3], NEAREST)
    if not abs(u) + abs(v) < 1e7:
        u, v, per_metre = -1.0, -1.0, 0.0
    reach, stride = WINDOW_RADIUS * per_metre, max(int(FINEST_PIXEL * per_metre + 0.3), 1)
    left, top = min(max(int(u - reach), 0), width), min(max(int(v - reach), 0), height)
    right, bottom = max(int(u + reach), left), max(int(v + reach), top)
    local = lens.copy()
    local[FX], local[FY] = lens[FX] / stride, lens[FY] / stride
    local[CX], local[CY] = (lens[CX] - left) / stride, (lens[CY] - top) / stride
    return left, top, right, bottom, stride, local


def window_around(depth: Array, lens: Array, pose: Array) -> Window:
    left, top, right, bottom, stride, local = _window_bounds(lens, pose, *depth.shape)
    return Window(millimetres(depth[top:bottom:stride, left:right:stride]), local)
