"""sensor_msgs Image and CompressedImage as arrays. Raw images become views, not copies."""

import io
import struct
from typing import Any

import cv2
import numpy as np
import PIL.Image

from ...base.arrays import Array
from ...base.limits import MAX_IMAGE_PIXELS, MAX_IMAGE_SIDE
from .rvl import decode_rvl

# encoding: element type, channels, and the channels that make grey or BGR
IMAGE_ENCODINGS: dict[str, tuple[str, int, int | slice]] = {
    "bgr8": ("u1", 3, slice(3)),
    "8UC3": ("u1", 3, slice(3)),
    "bgra8": ("u1", 4, slice(3)),
    "8UC4": ("u1", 4, slice(3)),
    "rgb8": ("u1", 3, slice(2, None, -1)),
    "rgba8": ("u1", 4, slice(2, None, -1)),
    "mono8": ("u1", 1, 0),
    "8UC1": ("u1", 1, 0),
    "mono16": ("u2", 1, 0),
    "16UC1": ("u2", 1, 0),
}
DEPTH_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}

_DEPTH_HEADER = struct.Struct("<iff")  # unused, then A and B of z = A / (q - B)
_RVL_HEADER = struct.Struct("<II")  # columns, rows


def decode_image(message: Any) -> Array:
    """A colour or infrared message as BGR or grey."""
    if hasattr(message, "format"):
        image = decode_file(bytes(message.data))
        return image[..., :3] if image.ndim == 3 else image
    if message.encoding not in IMAGE_ENCODINGS:
        raise ValueError(f"image encoding '{message.encoding}' is not one of {', '.join(IMAGE_ENCODINGS)}")
    element, channels, wanted = IMAGE_ENCODINGS[message.encoding]
    return _view(message, element, channels)[..., wanted]


def decode_depth(message: Any) -> Array:
    """A depth message as uint16 or float32, in the message's own unit."""
    if hasattr(message, "format"):
        return _decode_compressed_depth(message.format, bytes(message.data))
    if message.encoding not in DEPTH_ENCODINGS:
        raise ValueError(
            f"depth encoding '{message.encoding}' is not one of {', '.join(DEPTH_ENCODINGS)}; "
            "is this the depth topic?"
        )
    return _view(message, DEPTH_ENCODINGS[message.encoding], 1)[..., 0]


def decode_file(data: bytes) -> Array:
    """The pixels of an image file as stored. Its size is checked before anything is unpacked."""
    try:
        with PIL.Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "TIFF", "PPM", "BMP")) as header:
            size = header.size
    except PIL.Image.DecompressionBombError as error:
        raise ValueError(f"the image is past the limit of {MAX_IMAGE_PIXELS:,} pixels") from error
    except (OSError, ValueError) as error:
        raise ValueError("the data is not a PNG, JPEG, TIFF, PNM or BMP image") from error
    check_size(*size)
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("the compressed image is damaged or cut short")
    return pixels


def check_size(width: int, height: int) -> None:
    """Refuse an empty image, or one past the limits."""
    if width <= 0 or height <= 0:
        raise ValueError(f"the image is empty ({width}x{height})")
    if max(width, height) > MAX_IMAGE_SIDE or width * height > MAX_IMAGE_PIXELS:
        raise ValueError(
            f"a {width}x{height} image is past the limit of {MAX_IMAGE_SIDE} pixels a side "
            f"and {MAX_IMAGE_PIXELS:,} in all"
        )


def _view(message: Any, element: str, channels: int) -> Array:
    width, height, step = int(message.width), int(message.height), int(message.step)
    check_size(width, height)
    dtype = np.dtype((">" if message.is_bigendian else "<") + element)
    pixel = channels * dtype.itemsize
    if step < width * pixel or len(message.data) < (height - 1) * step + width * pixel:
        raise ValueError(
            f"{len(message.data)} bytes with a step of {step} do not hold "
            f"a {width}x{height} {message.encoding} image"
        )
    strides = (step, pixel, dtype.itemsize)
    pixels: Array = np.ndarray((height, width, channels), dtype, message.data, strides=strides)
    return pixels.astype(element, copy=False)


def _decode_compressed_depth(format_name: str, data: bytes) -> Array:
    encoding, _, method = (part.strip() for part in format_name.partition(";"))
    if not method.startswith("compressedDepth"):
        return _depth_file(data, format_name)
    if len(data) < _DEPTH_HEADER.size + _RVL_HEADER.size:
        raise ValueError(f"the compressedDepth message is cut short ({len(data)} bytes)")
    body = data[_DEPTH_HEADER.size :]
    if method.endswith("rvl"):
        width, height = _RVL_HEADER.unpack_from(body)
        check_size(width, height)
        stored = decode_rvl(body[_RVL_HEADER.size :], width, height)
    else:
        stored = _depth_file(body, format_name)
    if encoding != "32FC1":
        return stored
    _, scale, offset = _DEPTH_HEADER.unpack_from(data)
    if not (0 < scale < np.inf and np.isfinite(offset)):
        raise ValueError(f"the compressedDepth header is damaged (A={scale}, B={offset})")
    with np.errstate(divide="ignore", over="ignore"):
        metres = np.float32(scale) / (stored.astype(np.float32) - np.float32(offset))
    metres[stored == 0] = np.nan
    return metres


def _depth_file(data: bytes, format_name: str) -> Array:
    depth = decode_file(data)
    if depth.ndim != 2 or depth.dtype not in (np.uint16, np.float32):
        raise ValueError(
            f"depth compressed as '{format_name}' has lost its 16 bits; use the compressedDepth topic"
        )
    return depth
