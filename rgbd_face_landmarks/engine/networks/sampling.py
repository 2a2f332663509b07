"""What networks read: a turned and scaled view of an image, in colours that do not depend on the light."""

import math
from typing import Any

import numpy as np

from ...base.arrays import Array, ReadOnly
from ...base.geometry.linear import bilinear
from ...base.kernels import inline, kernel
from ...base.vectors import WIDTH, Vector, counting, load, load_words, prefetch, real, store, where, whole

# The channels of a view. Red and blue weigh the same in each, so BGR and RGB images give the same faces.
LIGHT, WARMTH, GREENNESS = range(3)
COLOUR_CHANNELS = 3
F32: Any = np.float32
ROWS_AHEAD = 4
LEAST_SIDE = 4  # pixels; a smaller image is taken to be black


@inline
def _channel(taps: tuple[Vector, ...], shift: int, later: int, across: Vector, down: Vector) -> Vector:
    """The lower two taps hold their pixels so many bits `later`."""
    a, b, c, d = taps[0] >> shift, taps[1] >> shift, taps[2] >> shift + later, taps[3] >> shift + later
    return bilinear((real(a & 255), real(b & 255), real(c & 255), real(d & 255)), across, down)


@kernel
def sample(image: ReadOnly, warp: Array, view: Array) -> None:
    """Fill `view` (rows, columns, 3 or 1) float32, in grey levels, from `image` (H, W, C) uint8.

    `image pixel = warp (2, 3) @ (column, row, 1)`, and the image's edges are repeated. Bilinear; where the
    view is the coarser, its four pixels lie further apart and weigh alike, so that they average.
    """
    (height, width, channels), (rows, columns, outputs) = image.shape, view.shape
    if min(height, width) < LEAST_SIDE:
        for first in range(0, view.size, WIDTH):
            store(view, first, 0.0)
        return
    step = math.sqrt(abs(warp[0, 0] * warp[1, 1] - warp[0, 1] * warp[1, 0]))
    apart = int(min(step / 2 + 0.5, 64.0, min(height, width) - 1.0)) if step > 2 else 1
    ux, uy, u0 = warp[0, 0], warp[0, 1], warp[0, 2] - (apart - 1) / 2
    vx, vy, v0 = warp[1, 0], warp[1, 1], warp[1, 2] - (apart - 1) / 2
    # A tap is four bytes. The lower ones end with their pixel's colours, so as to stay in the image.
    green, last, early = (8, 16, 1) if channels >= 3 else (0, 0, 3)
    pitch, flat = width * channels, image.ravel()
    right, below = flat[apart * channels :], flat[apart * pitch - early :]
    diagonal = below[apart * channels :]
    ahead, soon = int(ROWS_AHEAD * vy) * pitch + int(ROWS_AHEAD * uy) * channels, np.empty(WIDTH, np.int32)
    for first in range(0, rows * columns, WIDTH):
        y = real(whole((counting(first) + 0.5) * (1 / columns)))
        x = counting(first) - y * columns
        # NaN gives 0, so that no warp, however absurd, reads outside the image.
        u, v = min(width - 1, max(0, ux * x + uy * y + u0)), min(height - 1, max(0, vx * x + vy * y + v0))
        left, top = min(whole(u), width - 1 - apart), min(whole(v), height - 1 - apart)
        across, down = where(apart == 1, u - left, 0.5), where(apart == 1, v - top, 0.5)
        at = top * pitch + left * channels
        # A fresh image is in no cache, so what the view reads some rows on is fetched now.
        store(soon, 0, at + ahead)
        for k in range(0, WIDTH, 3):
            prefetch(flat, soon[k])
            prefetch(below, soon[k])
        taps = load_words(flat, at), load_words(right, at), load_words(below, at), load_words(diagonal, at)
        a, b = _channel(taps, 0, 8 * early, across, down), _channel(taps, last, 8 * early, across, down)
        middle = _channel(taps, green, 8 * early, across, down)
        light = (a + b + middle + middle) * 0.25
        if outputs == 1:
            store(view, first, light)
        else:
            store(view, COLOUR_CHANNELS * first, (light, abs(a - b), middle - (a + b) * 0.5))


@kernel
def standardise(view: Array) -> float:
    """Put a view, in place, in units of the contrast of its middle. Returns that contrast, in grey levels."""
    rows, columns, channels = view.shape
    total = squares = count = 0.0
    for y in range(rows // 6, rows - rows // 6, 2):
        for x in range(columns // 6, columns - columns // 6, 2):
            total, squares, count = total + view[y, x, LIGHT], squares + view[y, x, LIGHT] ** 2, count + 1
    contrast = math.sqrt(abs(squares / count - (total / count) ** 2))
    gain, mean = 1 / (contrast + 2), total / count
    for first in range(0, view.size, WIDTH):
        index = counting(first)
        is_light = whole((index + 0.5) * (1 / channels)) * channels == index
        value = (load(view, first) - where(is_light, mean, 0.0)) * gain
        # Softly bounded, so that a lamp at the edge of a dark face does not drown it.
        store(view, first, value / (1 + 0.15 * abs(value)))
    return contrast


@kernel
def compress(view: Array) -> None:
    """Put a colour view, in place, in units of each pixel's own light. A whole frame has no one contrast."""
    flat = view.ravel()
    for i in range(len(flat) // COLOUR_CHANNELS):
        root = math.sqrt(math.sqrt(flat[3 * i + LIGHT] + F32(3)))
        gain = F32(2) / (flat[3 * i + LIGHT] + F32(12))
        flat[3 * i + LIGHT] = F32(2) * root - F32(6)
        flat[3 * i + WARMTH] *= gain
        flat[3 * i + GREENNESS] *= F32(3) * gain
