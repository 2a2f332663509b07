"""What networks read: a turned and scaled view of an image, in colours that do not depend on the light."""

import math

import numpy as np

from ...base.arrays import Array
from ...base.kernels import kernel

# The channels of a view. Red and blue weigh the same in each, so BGR and RGB images give the same faces.
LIGHT, WARMTH, GREENNESS = range(3)
COLOUR_CHANNELS = 3
F32, U64 = np.float32, np.uint64
_STEPS = 64  # of a bilinear weight; a weighted sum of bytes then takes 20 bits, and three fit one integer


@kernel
def sample(image: Array, warp: Array, view: Array) -> None:
    """Fill `view` (rows, columns, 3 or 1) float32, in grey levels, from `image` (H, W, C) uint8.

    `image pixel = warp (2, 3) @ (column, row, 1)`, and the image's edges are repeated. Bilinear; where the
    view is the coarser, its four pixels lie further apart and weigh alike, so that they average.
    """
    height, width, channels = image.shape
    green, last = (1, 2) if channels >= 3 else (0, 0)
    rows, columns, _ = view.shape
    step = math.sqrt(abs(warp[0, 0] * warp[1, 1] - warp[0, 1] * warp[1, 0]))
    apart = np.int32(min(step / 2 + 0.5, 64.0) if step > 2 else 1.0)
    spots, sums = np.empty((6, columns), np.uint32), np.empty(columns, U64)
    across_x, across_y, lead = F32(warp[0, 0]), F32(warp[1, 0]), (apart - 1) / 2
    right, bottom = F32(width - 1), F32(height - 1)
    for y in range(rows):
        start_x, start_y = F32(warp[0, 1] * y + warp[0, 2] - lead), F32(warp[1, 1] * y + warp[1, 2] - lead)
        for x in range(columns):
            u, v = start_x + across_x * F32(x), start_y + across_y * F32(x)
            u, v = u if u > 0 else F32(0), v if v > 0 else F32(0)
            fine_u = np.int32((u if u < right else right) * F32(_STEPS) + F32(0.5))
            fine_v = np.int32((v if v < bottom else bottom) * F32(_STEPS) + F32(0.5))
            # Clamped again as integers, so that no warp, however absurd, reads outside the image.
            left, top = min(np.uint32(fine_u >> 6), width - 1), min(np.uint32(fine_v >> 6), height - 1)
            spots[0, x], spots[1, x] = left, min(left + apart, width - 1)
            spots[2, x], spots[3, x] = top, min(top + apart, height - 1)
            spots[4, x] = fine_u & (_STEPS - 1) if apart == 1 else _STEPS // 2
            spots[5, x] = fine_v & (_STEPS - 1) if apart == 1 else _STEPS // 2
        for x in range(columns):
            total = U64(0)
            for j in range(2):
                line, row = U64(0), spots[2 + j, x]
                for i in range(2):
                    column = spots[i, x]
                    packed = U64(image[row, column, 0]) | U64(image[row, column, U64(green)]) << U64(20)
                    packed |= U64(image[row, column, U64(last)]) << U64(40)
                    line += packed * U64(spots[4, x] if i else _STEPS - spots[4, x])
                total += line * U64(spots[5, x] if j else _STEPS - spots[5, x])
            sums[x] = total
        out, mask, unit = view[y].ravel(), U64(2**20 - 1), F32(1 / _STEPS**2)
        if len(out) == columns:
            for x in range(columns):
                light = (sums[x] & mask) + U64(2) * (sums[x] >> U64(20) & mask) + (sums[x] >> U64(40))
                out[x] = F32(np.int32(light)) * (unit * F32(0.25))
        else:
            for x in range(columns):
                a, b = F32(np.int32(sums[x] & mask)) * unit, F32(np.int32(sums[x] >> U64(40))) * unit
                middle = F32(np.int32(sums[x] >> U64(20) & mask)) * unit
                out[3 * x + LIGHT] = (a + b + middle + middle) * F32(0.25)
                out[3 * x + WARMTH], out[3 * x + GREENNESS] = abs(a - b), middle - (a + b) * F32(0.5)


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
        flat[U64(i)] -= mean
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
