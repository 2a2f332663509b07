"""A small convolutional network as plain arrays."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Array

BLOCK = 16  # a layer's channels come in blocks of this many
ROWS, COLUMNS, STRIDE, CHANNELS = range(4)  # of a layer
MAX_SIDE, MAX_CHANNELS = 256, 1024


class Network(NamedTuple):
    """Convolutions without padding, each but the last followed by a ReLU.

    A layer as large as its input is a dense one. `weights` holds, for each block of each layer in turn,
    the biases (BLOCK,) and then the filter (rows, columns, input channels, BLOCK).
    """

    window: Array  # (3,) int64: the rows, columns and channels of the input that it was trained on
    layers: Array  # (L, 4) int64
    weights: Array  # (n,) float32


def check_network(network: Network, channels: int, outputs: int) -> tuple[int, int]:
    """The rows and columns of its output. Raises ValueError unless it takes `channels` to `outputs`."""
    window, layers, weights = network
    if not (
        (window.dtype, layers.dtype, weights.dtype) == (np.int64, np.int64, np.float32)
        and (window.shape, layers.shape[1:], weights.ndim) == ((3,), (4,), 1)
        and len(layers)
        and 0 < window.min() <= window.max() <= MAX_SIDE
        and 0 < layers.min() <= layers.max() <= MAX_CHANNELS
        and window[2] == channels
    ):
        raise ValueError("a network's arrays have the wrong types or sizes")
    (height, width, _), count = window.tolist(), 0
    for rows, columns, stride, produced in layers.tolist():
        if rows > height or columns > width or produced % BLOCK:
            raise ValueError("a network's layer does not fit its input")
        count += produced * (1 + rows * columns * channels)
        height, width, channels = (height - rows) // stride + 1, (width - columns) // stride + 1, produced
    if count != len(weights) or channels < outputs:
        raise ValueError("a network has the wrong number of weights or outputs")
    return height, width
