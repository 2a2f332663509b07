"""Run a network."""

import numpy as np

from ...base.arrays import Array
from ...base.kernels import kernel
from ...model.network import BLOCK, CHANNELS, COLUMNS, PEAK, ROWS, STRIDE, Network
from .tiles import TILE, convolve_pixel, convolve_tile


@kernel
def _as_whole_numbers(pixels: Array, rectify: bool) -> tuple[Array, float]:
    """Flat int16 up to PEAK, with a zero at the end for an odd filter's last pair; and their unit."""
    flat = pixels.ravel()
    # Floats of one sign are in the order of their bits, and whole numbers are compared on vectors.
    bits, largest, mask = flat.view(np.int32), np.zeros(1, np.int32), np.int32(-1 if rectify else 2**31 - 1)
    most = np.int32(0)
    for i in range(len(bits)):
        most = max(most, np.int32(bits[i] & mask))
    largest[0] = most
    unit = np.float32(largest.view(np.float32)[0] / PEAK + 1e-20)
    whole, gain, least = (
        np.empty(len(flat) + 1, np.int16),
        np.float32(1) / unit,
        np.float32(0 if rectify else -PEAK),
    )
    for i in range(len(flat)):
        value = flat[i] * gain
        whole[i] = np.int32((value if value > least else least) + np.float32(PEAK + 0.5)) - PEAK
    whole[-1] = 0
    return whole, unit  # type: ignore[return-value]


@kernel
def run(network: Network, pixels: Array) -> Array:
    """The outputs (rows, columns, channels) for float32 `pixels` (H, W, C), enough for one output."""
    layers, weights, offset, block = network.layers, network.weights, 0, 0
    scales = np.empty((2, BLOCK), np.float32)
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
            for k in range(BLOCK):
                scales[0, k], scales[1, k] = network.scales[block, 0, k] * unit, network.scales[block, 1, k]
            first = 0
            while first < count:
                sizes = (rows, pairs, width * depth, first, offset, channel, channels)
                if first + TILE <= count:
                    convolve_tile(source, starts, weights, scales, pixels, sizes)
                    first += TILE
                else:
                    convolve_pixel(source, starts, weights, scales, pixels, sizes)
                    first += 1
            offset, block = offset + 2 * BLOCK * rows * pairs, block + 1
    return pixels
