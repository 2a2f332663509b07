"""The depth around one head, and how kernels read it."""

from typing import NamedTuple

from ..arrays import Array, View
from ..kernels import inline, kernel
from ..vectors import Vector, load, spread, where, whole
from .depth import cut_out, neighbours_at
from .lens import CX, CY, FX, FY, NEAREST, to_pixel
from .linear import bilinear

WINDOW_RADIUS = 0.21  # metres around a head's sellion
FINEST_PIXEL = 0.0015  # metres; a window skips pixels that are finer than this


class Window(NamedTuple):
    """A small camera of its own."""

    depth: Array
    lens: Array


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
    (a, b), (c, d) = neighbours_at(depth, y * width + x), neighbours_at(depth, (y + 1) * width + x)
    across, down = u - x, v - y
    nearest = where(down < 0.5, where(across < 0.5, a, b), where(across < 0.5, c, d))
    on_edge = max(max(a, b), max(c, d)) - min(min(a, b), min(c, d)) > 40
    return where(inside, where(on_edge, nearest, bilinear((a, b, c, d), across, down)), 0.0) * 0.001
