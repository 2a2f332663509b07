"""Run a network."""

import numpy as np

from ...base.arrays import Array
from ...base.kernels import kernel
from ...base.vectors import WIDTH, largest, load, spread, store, whole
from ...model.network import BLOCK, CHANNELS, COLUMNS, PEAK, ROWS, STRIDE, Network
from .tiles import BIAS, GAIN, MOST, TILE, convolve_pixel, convolve_tile

LEAST_AHEAD = 1024  # weights between those in use and those being fetched


@kernel
def _as_whole_numbers(pixels: Array, unit: float, least: float) -> Array:
    """Flat int16, with a zero at the end for an odd filter's last pair."""
    numbers = np.empty(pixels.size + WIDTH, np.int16)
    for first in range(0, pixels.size, WIDTH):
        store(numbers, first, whole(max(least, load(pixels, first) * (1 / unit)) + (PEAK + 0.5)) - PEAK)
    numbers[pixels.size] = 0
    return numbers


@kernel
def run(network: Network, pixels: Array) -> Array:
    """The outputs (rows, columns, channels) for float32 `pixels` (H, W, C), enough for one output."""
    layers, weights, offset, block, fetched = network.layers, network.weights, 0, 0, 0
    scales, most = np.empty((3, BLOCK), np.float32), spread(0.0)
    for first in range(0, pixels.size, WIDTH):
        most = max(most, abs(load(pixels, first)))
    for index in range(len(layers)):
        rows, columns, stride = layers[index, ROWS], layers[index, COLUMNS], layers[index, STRIDE]
        height, width, depth = pixels.shape
        down, across = (height - rows) // stride + 1, (width - columns) // stride + 1
        count, channels, pairs = down * across, layers[index, CHANNELS], (columns * depth + 1) // 2
        unit, length = largest(most) / PEAK + 1e-20, 2 * BLOCK * rows * pairs
        source = _as_whole_numbers(pixels, unit, 0.0 if index else -PEAK)  # from 0 up is the ReLU
        pixels, starts = np.empty((down, across, channels), np.float32), np.empty(count, np.int64)
        for y in range(down):
            for x in range(across):
                starts[y * across + x] = (y * width + x) * stride * depth
        store(scales, (MOST, 0), 0.0)
        for channel in range(0, channels, BLOCK):
            store(scales, (GAIN, 0), load(network.scales, (block, GAIN, 0)) * unit)
            store(scales, (BIAS, 0), load(network.scales, (block, BIAS, 0)))
            first = 0
            while first < count:
                # While one filter is in use again and again, the later ones come into the cache.
                fetched = max(min(fetched + length, len(weights) - length), offset + LEAST_AHEAD)
                sizes = (rows, pairs, width * depth, channels, fetched - offset)
                tiled = count >= TILE and count - first > TILE // 2
                first = min(first, count - TILE) if tiled else first  # the last tile may overlap
                at = (first, offset, first * channels + channel)
                if tiled:
                    convolve_tile(source, starts, weights, scales, pixels, at, sizes)
                else:
                    convolve_pixel(source, starts, weights, scales, pixels, at, sizes)
                first += TILE if tiled else 1
            offset, block = offset + length, block + 1
        most = load(scales, (MOST, 0))
    return pixels
