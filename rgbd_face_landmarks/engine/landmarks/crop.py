"""The crop that every fern reads: a face at a fixed size, as grey levels and relative depth."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array, ReadOnly
from ...base.geometry.window import millimetres_where
from ...base.kernels import kernel
from ...base.vectors import WIDTH, load, store, where
from ...model.stages import FACE_SIZE, GREY, SIZE
from ..networks.sampling import sample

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


@kernel
def _sample_grey(picture: ReadOnly, origin: Array, step: float, grey: Array) -> None:
    warp, view = np.zeros((2, 3)), np.empty((SIZE, SIZE, 1), np.float32)
    warp[0, 0], warp[1, 1], warp[0, 2], warp[1, 2] = step, step, origin[0], origin[1]
    sample(picture, warp, view)
    for first in range(0, SIZE * SIZE, WIDTH):
        store(grey, first, load(view, first) + 0.5)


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
        for first in range(0, SIZE, WIDTH):
            across = load(columns, first)
            value = millimetres_where(min(across, rows[y]) >= 0, depth, rows[y], across)
            store(relief, (y, first), where(value > 0, min(max(value - nearest, 1), 255), 255))


def crop_around(picture: Array | None, points: Array) -> Crop:
    """The grey crop around image `points`; `sample_depth` adds its depth."""
    origin, step = frame_points(points)
    pixels = np.zeros((2, SIZE, SIZE), np.uint8)
    if picture is not None:
        _sample_grey(picture, origin, step, pixels[GREY])
    return Crop(pixels, origin, step)
