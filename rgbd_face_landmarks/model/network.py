"""A small convolutional network as plain arrays."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array

BLOCK = 16  # a layer's channels come in blocks of this many
ROWS, COLUMNS, STRIDE, CHANNELS = range(4)  # of a layer
PEAK = 8191  # what the largest input of each layer is scaled to
MAX_SIDE, MAX_CHANNELS = 256, 1024


class Network(NamedTuple):
    """Convolutions without padding, each but the last followed by a ReLU.

    A layer as large as its input is a dense one. Sums run on 16-bit whole numbers, which is twice as fast as
    floats. `weights` holds a filter (rows, pairs, BLOCK, 2) for each block of each layer in turn: a row's
    values, over its columns and input channels, come in pairs, with a zero to fill up the last.
    """

    window: Array  # (3,) int64: the rows, columns and channels of the input that it was trained on
    layers: Array  # (L, 4) int64
    weights: Array  # (n,) int16
    scales: (
        Array  # (blocks, 2, BLOCK) float32: each channel's gain, which makes its weights real, and its bias
    )


def pack_network(
    window: Sequence[int], strides: Sequence[int], filters: Iterable[tuple[Array, Array]]
) -> Network:
    """From each layer's real weights (rows, columns, input channels, channels) and biases."""
    layers, weights, scales = [], [], []
    for stride, (taps, bias) in zip(strides, filters, strict=True):
        rows, columns, depth, channels = taps.shape
        # As fine as can be, while no sum of products overflows 32 bits.
        sizes = np.abs(taps).reshape(-1, channels)
        gain = np.maximum(sizes.max(0) / 32_000, sizes.sum(0) * (PEAK / 2e9)) + 1e-20
        whole = np.pad(
            np.rint(taps / gain).reshape(rows, -1, channels), ((0, 0), (0, columns * depth % 2), (0, 0))
        )
        weights.append(whole.reshape(rows, -1, 2, channels // BLOCK, BLOCK).transpose(3, 0, 1, 4, 2).ravel())
        scales.append(np.stack([gain, bias]).reshape(2, -1, BLOCK).transpose(1, 0, 2))
        layers.append((rows, columns, stride, channels))
    return Network(
        np.array(window, np.int64),
        np.array(layers, np.int64),
        np.concatenate(weights).astype(np.int16),
        np.concatenate(scales).astype(np.float32, order="C"),
    )


def check_network(network: Network, channels: int, outputs: int) -> tuple[int, int]:
    """The rows and columns of its output. Raises ValueError unless it takes `channels` to `outputs`."""
    window, layers, weights, scales = network
    if not (
        (window.dtype, layers.dtype, weights.dtype, scales.dtype)
        == (np.int64, np.int64, np.int16, np.float32)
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
        count += produced * rows * (columns * channels + columns * channels % 2)
        height, width, channels = (height - rows) // stride + 1, (width - columns) // stride + 1, produced
    if (
        count != len(weights)
        or scales.shape != (layers[:, CHANNELS].sum() // BLOCK, 2, BLOCK)
        or channels < outputs
    ):
        raise ValueError("a network has the wrong number of weights or outputs")
    return height, width
