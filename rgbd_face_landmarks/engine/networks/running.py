"""Run a network."""

import numpy as np

from ...base.arrays import Array
from ...base.kernels import kernel
from ...model.network import BLOCK, CHANNELS, COLUMNS, ROWS, STRIDE, Network
from .tiles import TILE, convolve_pair, convolve_pixel, convolve_tile


@kernel
def run(network: Network, pixels: Array) -> Array:
    """The outputs (rows, columns, channels) for float32 `pixels` (H, W, C), enough for one output."""
    layers, weights, offset = network.layers, network.weights, 0
    for index in range(len(layers)):
        rows, columns, stride = layers[index, ROWS], layers[index, COLUMNS], layers[index, STRIDE]
        height, width, depth = pixels.shape
        down, across = (height - rows) // stride + 1, (width - columns) // stride + 1
        count, channels = down * across, layers[index, CHANNELS]
        result, starts = np.empty((down, across, channels), np.float32), np.empty(count, np.int64)
        for y in range(down):
            for x in range(across):
                starts[y * across + x] = (y * width + x) * stride * depth
        shape = (rows, columns * depth, width * depth)
        for channel in range(0, channels, BLOCK):
            first = 0
            while first < count:
                place = (first, offset, channel, channels)
                if first + TILE <= count:
                    convolve_tile(pixels, starts, shape, weights, result, place)
                    first += TILE
                elif first + 2 <= count:
                    convolve_pair(pixels, starts, shape, weights, result, place)
                    first += 2
                else:
                    convolve_pixel(pixels, starts, shape, weights, result, place)
                    first += 1
            offset += BLOCK * (1 + rows * columns * depth)
        if index < len(layers) - 1:
            flat = result.ravel()
            for i in range(len(flat)):
                flat[i] = flat[i] if flat[i] > 0 else np.float32(0)
        pixels = result
    return pixels
