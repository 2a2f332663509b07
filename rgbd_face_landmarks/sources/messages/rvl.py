"""RVL, the lossless depth coding of compressedDepth (Wilson 2017, Fast Lossless Depth Image Compression)."""

import numpy as np

from ...base.arrays import Array
from ...base.kernels import inline, kernel

_MAX_BITS = 30


@inline
def _read_number(data: Array, cursor: int) -> tuple[int, int]:
    """The number that starts at nibble `cursor`, or -1, and the nibble after it."""
    value = 0
    for shift in range(0, _MAX_BITS, 3):
        # Words are little-endian, and read from their top nibble down.
        index = (cursor >> 1) ^ 3
        if index >= len(data):
            break
        nibble = np.int64(data[index]) >> (0 if cursor & 1 else 4)
        cursor += 1
        value |= int(nibble & 7) << shift
        if not nibble & 8:
            return value, cursor
    return -1, cursor


@kernel
def _expand(data: Array, pixels: Array) -> bool:
    cursor = filled = previous = 0
    while filled < len(pixels):
        empty, cursor = _read_number(data, cursor)
        full, cursor = _read_number(data, cursor)
        if empty < 0 or full < 0 or filled + empty + full > len(pixels):
            return False
        filled += empty
        for _ in range(full):
            zigzag, cursor = _read_number(data, cursor)
            if zigzag < 0:
                return False
            previous = (previous + ((zigzag >> 1) ^ -(zigzag & 1))) & 0xFFFF
            pixels[filled] = previous
            filled += 1
    return True


def decode_rvl(data: bytes, width: int, height: int) -> Array:
    """The uint16 image that `data` codes."""
    pixels = np.zeros(width * height, np.uint16)
    if not _expand(np.frombuffer(data, np.uint8), pixels):
        raise ValueError(f"the RVL data is cut short or is not a {width}x{height} image")
    return pixels.reshape(height, width)
