"""The crop that every fern reads: a face at a fixed size, as grey levels and relative depth."""

import math
from typing import NamedTuple

import numpy as np
from numba import float64, uint8

from ...base.arrays import Array
from ...base.kernels import any_view, kernel, kernel_for
from ...model.stages import FACE_SIZE, GREY, SIZE

_DEPTH_AT_CENTRE = 70  # the depth channel is in millimetres, with the face's median here; holes are 255


class Crop(NamedTuple):
    """`image pixel = origin + step * crop pixel`. A channel that the frame lacks is all zero."""

    pixels: Array  # (2, SIZE, SIZE) uint8
    origin: Array  # (2,)
    step: float

    def to_image(self, points: Array) -> Array:
        return _rescaled(points, self.step, *self.origin.tolist())

    def from_image(self, points: Array) -> Array:
        left, top = self.origin.tolist()
        return _rescaled(points, 1 / self.step, -left / self.step, -top / self.step)


@kernel
def _rescaled(points: Array, scale: float, x: float, y: float) -> Array:
    """A kernel, as is all arithmetic while tracking: at 30 Hz numpy's code has left the caches."""
    moved = np.empty(points.shape)
    for i in range(len(points)):
        moved[i, 0], moved[i, 1] = x + scale * points[i, 0], y + scale * points[i, 1]
    return moved


@kernel
def frame_points(points: Array) -> tuple[Array, float]:
    """The origin and step of the crop around some image points."""
    left = right = points[0, 0]
    top = bottom = points[0, 1]
    for i in range(len(points)):
        left, right = min(left, points[i, 0]), max(right, points[i, 0])
        top, bottom = min(top, points[i, 1]), max(bottom, points[i, 1])
    step = max(right - left, bottom - top, 1.0) / FACE_SIZE
    origin = np.empty(2)
    origin[0], origin[1] = (left + right - step * (SIZE - 1)) / 2, (top + bottom - step * (SIZE - 1)) / 2
    return origin, step


@kernel_for(*[(any_view(depth, 3), float64[::1], float64, uint8[:, ::1]) for depth in (np.uint8, np.uint16)])
def _sample_grey(image: Array, origin: Array, step: float, grey: Array) -> None:
    """Bilinear, with edges repeated. Red and blue weigh the same, so their order does not matter."""
    height, width, channels = image.shape
    green, last = (1, 2) if channels >= 3 else (0, 0)
    columns, shares = np.empty((2, SIZE), np.uint32), np.empty(SIZE, np.float32)
    for x in range(SIZE):
        u = origin[0] + step * x
        u = min(u, width - 1.0) if u > 0 else 0.0
        columns[0, x], columns[1, x], shares[x] = int(u), min(int(u) + 1, width - 1), u - int(u)
    # An image row is resampled once, however many crop rows use it.
    rows, held = np.empty((2, SIZE), np.float32), np.full(2, -1)
    levels = np.empty((SIZE, SIZE), np.float32)
    for y in range(SIZE):
        v = origin[1] + step * y
        v = min(v, height - 1.0) if v > 0 else 0.0
        upper, lower = int(v), min(int(v) + 1, height - 1)
        for row in range(upper, lower + 1):
            if held[row & 1] != row:
                held[row & 1] = row
                for x in range(SIZE):
                    a, b = columns[0, x], columns[1, x]
                    left = np.int32(image[row, a, 0] + 2 * image[row, a, green] + image[row, a, last])
                    right = np.int32(image[row, b, 0] + 2 * image[row, b, green] + image[row, b, last])
                    rows[row & 1, x] = np.float32(left) + shares[x] * np.float32(right - left)
        share = np.float32(v - upper)
        for x in range(SIZE):
            levels[y, x] = rows[upper & 1, x] + share * (rows[lower & 1, x] - rows[upper & 1, x])
    if image.itemsize == 1:
        for y in range(SIZE):
            for x in range(SIZE):
                grey[y, x] = np.int32(levels[y, x] * np.float32(0.25) + np.float32(0.5))
        return
    # 16-bit infrared is linear and of any gain: expose for the face, and give it a camera's gamma.
    total = 1.0
    for y in range(SIZE // 4, 3 * SIZE // 4):
        for x in range(SIZE // 4, 3 * SIZE // 4):
            total += levels[y, x]
    gain = np.float32(160.0**2 * (SIZE // 2) ** 2 / total)
    for y in range(SIZE):
        for x in range(SIZE):
            grey[y, x] = np.int32(min(math.sqrt(levels[y, x] * gain), 255.0))


@kernel
def sample_depth(depth: Array, left: float, top: float, step: float, relief: Array) -> None:
    """Fill a crop's depth channel from millimetres, unless most of the face has none."""
    height, width = depth.shape
    columns, rows = np.empty(SIZE, np.int32), np.empty(SIZE, np.int32)
    for i in range(SIZE):
        u, v = left + step * i + 0.5, top + step * i + 0.5
        columns[i], rows[i] = int(u) if 0 <= u < width else -1, int(v) if 0 <= v < height else -1
    ranked, count = np.empty(49, np.int32), 0
    for y in range(SIZE // 2 - 18, SIZE // 2 + 19, 6):
        for x in range(SIZE // 2 - 18, SIZE // 2 + 19, 6):
            if rows[y] >= 0 and columns[x] >= 0 and depth[rows[y], columns[x]] > 0:
                place = count
                while place > 0 and ranked[place - 1] > depth[rows[y], columns[x]]:
                    ranked[place] = ranked[place - 1]
                    place -= 1
                ranked[place] = depth[rows[y], columns[x]]
                count += 1
    if count < 25:
        return
    nearest = ranked[count // 2] - _DEPTH_AT_CENTRE
    for y in range(SIZE):
        row = rows[y]
        for x in range(SIZE):
            value = depth[np.uint32(row), np.uint32(columns[x])] if row >= 0 and columns[x] >= 0 else 0
            relief[y, x] = min(max(value - nearest, 1), 255) if value else 255


def crop_around(image: Array | None, points: Array) -> Crop:
    """The grey crop around image `points`; `sample_depth` adds its depth."""
    origin, step = frame_points(points)
    pixels = np.zeros((2, SIZE, SIZE), np.uint8)
    if image is not None:
        _sample_grey(image if image.ndim == 3 else image[..., None], origin, step, pixels[GREY])
    return Crop(pixels, origin, step)
