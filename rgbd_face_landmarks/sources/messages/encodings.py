"""The pixels of a sensor_msgs Image, by its encoding. What needs no conversion is a view, not a copy."""

from typing import Any

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.limits import check_size

_BGR, _RGB = slice(3), slice(2, None, -1)
# encoding: element type, channels, and the channels that make grey or BGR
_PLAIN: dict[str, tuple[str, int, int | slice]] = {
    "bgr8": ("u1", 3, _BGR),
    "8UC3": ("u1", 3, _BGR),
    "bgra8": ("u1", 4, _BGR),
    "8UC4": ("u1", 4, _BGR),
    "rgb8": ("u1", 3, _RGB),
    "rgba8": ("u1", 4, _RGB),
    "bgr16": ("u2", 3, _BGR),
    "rgb16": ("u2", 3, _RGB),
    "mono8": ("u1", 1, 0),
    "8UC1": ("u1", 1, 0),
    "mono16": ("u2", 1, 0),
    "16UC1": ("u2", 1, 0),
}
# OpenCV names a mosaic by its second row, from the second column.
_MOSAICS = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
BAYER = {f"bayer_{order}{bits}": code for order, code in _MOSAICS.items() for bits in (8, 16)}
_PACKED_YUV = {
    **dict.fromkeys(("yuv422", "uyvy"), cv2.COLOR_YUV2BGR_UYVY),
    **dict.fromkeys(("yuv422_yuy2", "yuyv", "YUYV"), cv2.COLOR_YUV2BGR_YUY2),
}
_PLANAR_YUV = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}

IMAGE_ENCODINGS = (*_PLAIN, *BAYER, *_PACKED_YUV, *_PLANAR_YUV)
DEPTH_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}


def image_pixels(message: Any) -> Array:
    """BGR or grey."""
    encoding, height = message.encoding, int(message.height)
    if encoding in _PLAIN:
        element, channels, wanted = _PLAIN[encoding]
        return _view(message, element, channels, height)[..., wanted]
    if encoding in BAYER:
        return converted(_view(message, "u1" if encoding[-1] == "8" else "u2", 1, height), BAYER[encoding])
    if encoding in _PACKED_YUV:
        return converted(_view(message, "u1", 2, height), _PACKED_YUV[encoding])
    if encoding in _PLANAR_YUV:
        # Drivers differ on whether the height counts the rows of colour below the picture.
        rows = height * 3 // 2 if len(message.data) > height * message.step else height
        return converted(_view(message, "u1", 1, rows), _PLANAR_YUV[encoding])
    raise ValueError(f"image encoding '{encoding}' is not one of {', '.join(IMAGE_ENCODINGS)}")


def depth_pixels(message: Any) -> Array:
    """uint16 or float32, in the message's own unit."""
    if message.encoding not in DEPTH_ENCODINGS:
        raise ValueError(
            f"depth encoding '{message.encoding}' is not one of {', '.join(DEPTH_ENCODINGS)}; "
            "is this the depth topic?"
        )
    return _view(message, DEPTH_ENCODINGS[message.encoding], 1, int(message.height))[..., 0]


def converted(pixels: Array, code: int) -> Array:
    try:
        return cv2.cvtColor(np.ascontiguousarray(pixels), code)
    except cv2.error:
        raise ValueError(f"its encoding allows no {pixels.shape[1]}x{pixels.shape[0]} image") from None


def _view(message: Any, element: str, channels: int, rows: int) -> Array:
    width, step = int(message.width), int(message.step)
    check_size("image", width, rows)
    dtype = np.dtype((">" if message.is_bigendian else "<") + element)
    pixel = channels * dtype.itemsize
    if step < width * pixel or len(message.data) < (rows - 1) * step + width * pixel:
        raise ValueError(
            f"{len(message.data)} bytes with a step of {step} do not hold "
            f"a {width}x{message.height} {message.encoding} image"
        )
    strides = (step, pixel, dtype.itemsize)
    pixels: Array = np.ndarray((rows, width, channels), dtype, message.data, strides=strides)
    return pixels.astype(element, copy=False)
