"""Run a network."""

import numpy as np

from ...base.arrays import Array
from ...base.kernels import kernel
from ...base.vectors import WIDTH, largest, load, spread, store, where, whole
from ...model.network import BLOCK, CHANNELS, COLUMNS, PEAK, ROWS, STRIDE, Network
from .tiles import TILE, convolve_pixel, convolve_tile

LEAST_AHEAD = 1024  # weights between those in use and those being fetched


@kernel
def _as_whole_numbers(pixels: Array, rectify: bool) -> tuple[Array, float]:
    """Flat int16 up to PEAK, with a zero at the end for an odd filter's last pair; and their unit."""
    most = spread(0.0)
    for first in range(0, pixels.size, WIDTH):
        values = load(pixels, first)
        most = max(most, where(rectify, values, abs(values)))
    unit, numbers = largest(most) / PEAK + 1e-20, np.empty(pixels.size + WIDTH, np.int16)
    least = 0 if rectify else -PEAK
    for first in range(0, pixels.size, WIDTH):
        store(numbers, first, whole(max(least, load(pixels, first) * (1 / unit)) + (PEAK + 0.5)) - PEAK)
    numbers[pixels.size] = 0
    return numbers, unit


@kernel
def run(network: Network, pixels: Array) -> Array:
    """The outputs (rows, columns, channels) for float32 `pixels` (H, W, C), enough for one output."""
    layers, weights, offset, block = network.layers, network.weights, 0, 0
    scales, ahead = np.empty((2, BLOCK), np.float32), 0
    for index in range(len(layers)):
        rows, columns, stride = layers[index, ROWS], layers[index, COLUMNS], layers[index, STRIDE]
        height, width, depth = pixels.shape
        down, across = (height - rows) // stride + 1, (width - columns) // stride + 1
        count, channels, pairs = down * across, layers[index, CHANNELS], (columns * depth + 1) // 2
        source, unit = _as_whole_numbers(pixels, index > 0)
        pixels, starts = np.empty((down, across, channels), np.float32), np.empty(count, np.int64)
        for y in range(down):
            for x in range(across):
                starts[y * across + x] = (y * width + x) * stride * depth
        for channel in range(0, channels, BLOCK):
            store(scales, 0, load(network.scales, (block, 0, 0)) * unit)
            store(scales, BLOCK, load(network.scales, (block, 1, 0)))
            first, length = 0, 2 * BLOCK * rows * pairs
            while first < count:
                # While one filter is in use again and again, the later ones come into the cache.
                ahead = max(min(ahead + length, len(weights) - length), offset + LEAST_AHEAD)
                tiled = count >= TILE and count - first > TILE // 3
                first = min(first, count - TILE) if tiled else first  # the last tile may overlap
                sizes = (rows, pairs, width * depth, first, offset, channel, channels, ahead)
                if tiled:
                    convolve_tile(source, starts, weights, scales, pixels, sizes)
                else:
                    convolve_pixel(source, starts, weights, scales, pixels, sizes)
                first += TILE if tiled else 1
            offset, block = offset + length, block + 1
    return pixels
