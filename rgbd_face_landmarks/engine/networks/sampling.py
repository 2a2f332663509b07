"""What networks read: a turned and scaled view of an image, in colours that do not depend on the light."""

import math
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.kernels import inline, kernel

# The channels of a view. Red and blue weigh the same in each, so BGR and RGB images give the same faces.
LIGHT, WARMTH, GREENNESS = range(3)
COLOUR_CHANNELS = 3
F32: Any = np.float32
I32: Any = np.int32
U32: Any = np.uint32


@inline
def _within(place: float, last: int) -> float:
    """NaN gives 0 too, so that no warp, however absurd, reads outside the image."""
    place = place if place > 0 else F32(0)
    return place if place < F32(last) else F32(last)


@inline
def _blended(taps: Array, shares: Array, x: int, shift: int, mask: int) -> float:
    a, b = F32(I32(taps[0, x] >> shift & mask)), F32(I32(taps[1, x] >> shift & mask))
    c, d = F32(I32(taps[2, x] >> shift & mask)), F32(I32(taps[3, x] >> shift & mask))
    upper, lower = a + shares[0, x] * (b - a), c + shares[0, x] * (d - c)
    return upper + shares[1, x] * (lower - upper)


@kernel
def sample(image: Array, warp: Array, view: Array) -> None:
    """Fill `view` (rows, columns, 3 or 1) float32, in grey levels, from `image` (H, W, C) uint8.

    `image pixel = warp (2, 3) @ (column, row, 1)`, and the image's edges are repeated. Bilinear; where the
    view is the coarser, its four pixels lie further apart and weigh alike, so that they average.
    """
    height, width, channels = image.shape
    green, last = (U32(1), U32(2)) if channels >= 3 else (U32(0), U32(0))
    rows, columns, _ = view.shape
    step = math.sqrt(abs(warp[0, 0] * warp[1, 1] - warp[0, 1] * warp[1, 0]))
    apart = I32(min(step / 2 + 0.5, 64.0) if step > 2 else 1.0)
    # Three loops for each row, because the first and the last then run on vectors.
    taps, shares = np.empty((4, columns), np.uint32), np.empty((2, columns), F32)
    across_x, across_y, lead = F32(warp[0, 0]), F32(warp[1, 0]), (apart - 1) / 2
    last_x, last_y, pitch, size = I32(width - 1), I32(height - 1), I32(width * channels), I32(channels)
    flat, out, planes = image.ravel(), view.ravel(), taps.ravel()
    for y in range(rows):
        start_x, start_y = F32(warp[0, 1] * y + warp[0, 2] - lead), F32(warp[1, 1] * y + warp[1, 2] - lead)
        for x in range(columns):
            u, v = (
                _within(start_x + across_x * F32(I32(x)), last_x),
                _within(start_y + across_y * F32(I32(x)), last_y),
            )
            left, top = I32(u), I32(v)
            right, bottom = min(I32(left + apart), last_x), min(I32(top + apart), last_y)
            taps[0, x], taps[1, x] = I32(top * pitch + left * size), I32(top * pitch + right * size)
            taps[2, x], taps[3, x] = I32(bottom * pitch + left * size), I32(bottom * pitch + right * size)
            shares[0, x], shares[1, x] = (u - F32(left), v - F32(top)) if apart == 1 else (F32(0.5), F32(0.5))
        if view.shape[2] == 1:
            for i in range(len(planes)):
                at = planes[i]
                planes[i] = flat[at] + U32(2) * flat[U32(at + green)] + flat[U32(at + last)]
            for x in range(columns):
                out[U32(y * columns + x)] = _blended(taps, shares, x, 0, 1023) * F32(0.25)
            continue
        for i in range(len(planes)):
            at = planes[i]
            planes[i] = flat[at] | flat[U32(at + green)] << U32(8) | flat[U32(at + last)] << U32(16)
        row = view[y].ravel()
        for x in range(columns):
            a, middle, b = (
                _blended(taps, shares, x, 0, 255),
                _blended(taps, shares, x, 8, 255),
                _blended(taps, shares, x, 16, 255),
            )
            row[3 * x + LIGHT] = (a + b + middle + middle) * F32(0.25)
            row[3 * x + WARMTH], row[3 * x + GREENNESS] = abs(a - b), middle - (a + b) * F32(0.5)


@kernel
def standardise(view: Array) -> float:
    """Put a view, in place, in units of the contrast of its middle. Returns that contrast, in grey levels."""
    rows, columns, channels = view.shape
    total = squares = count = 0.0
    for y in range(rows // 6, rows - rows // 6, 2):
        for x in range(columns // 6, columns - columns // 6, 2):
            total, squares, count = total + view[y, x, LIGHT], squares + view[y, x, LIGHT] ** 2, count + 1
    contrast = math.sqrt(abs(squares / count - (total / count) ** 2))
    gain, mean, flat = F32(1 / (contrast + 2)), F32(total / count), view.ravel()
    for i in range(0, len(flat), channels):
        flat[U32(i)] -= mean
    for i in range(len(flat)):
        value = flat[i] * gain
        # Softly bounded, so that a lamp at the edge of a dark face does not drown it.
        flat[i] = value / (F32(1) + F32(0.15) * abs(value))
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
