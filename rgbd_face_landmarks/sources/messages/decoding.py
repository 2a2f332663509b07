"""sensor_msgs Image and CompressedImage as arrays. Raw images become views, not copies."""

import io
import struct
from typing import Any

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.limits import MAX_IMAGE_PIXELS, check_size
from .encodings import BAYER, converted, depth_pixels, image_pixels
from .rvl import decode_rvl
from .zstd_transport import unpacked

_DEPTH_HEADER = struct.Struct("<iff")  # unused, then A and B of z = A / (q - B)
_RVL_HEADER = struct.Struct("<II")  # columns, rows


def decode_image(message: Any) -> Array:
    """A colour or infrared message as BGR or grey."""
    if not hasattr(message, "format"):
        return image_pixels(message)
    if "zstd" in message.format:
        return image_pixels(unpacked(message))
    image = decode_file(bytes(message.data))
    if image.ndim == 3:
        return image[..., :3]
    encoding, _, method = message.format.partition(";")
    # The transport keeps a mosaic as it is, unless it says that it made it grey.
    return converted(image, BAYER[encoding]) if encoding in BAYER and "mono" not in method else image


def decode_depth(message: Any) -> Array:
    """A depth message as uint16 or float32, in the message's own unit."""
    if not hasattr(message, "format"):
        return depth_pixels(message)
    if "zstd" in message.format:
        return depth_pixels(unpacked(message))
    return _decode_compressed_depth(message.format, bytes(message.data))


def rescaled(depth: Array, scale: float) -> Array:
    """Depth as the tracker takes it, given the metres of one unit. 0 goes by the array's type."""
    usual = 0.001 if depth.dtype == np.uint16 else 1.0
    return (
        depth if not scale or abs(scale / usual - 1) < 1e-5 else np.multiply(depth, scale, dtype=np.float32)
    )


def decode_file(data: bytes) -> Array:
    """The pixels of an image file as stored. Its size is checked before anything is unpacked."""
    import PIL.Image  # 3 MB that a node of raw images never needs

    try:
        with PIL.Image.open(
            io.BytesIO(data), formats=("PNG", "JPEG", "TIFF", "PPM", "BMP", "WEBP")
        ) as header:
            size = header.size
    except PIL.Image.DecompressionBombError as error:
        raise ValueError(f"the image is past the limit of {MAX_IMAGE_PIXELS:,} pixels") from error
    except (OSError, ValueError) as error:
        raise ValueError("the data is not a PNG, JPEG, TIFF, PNM, BMP or WebP image") from error
    check_size("image", *size)
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("the compressed image is damaged or cut short")
    return pixels


def _decode_compressed_depth(format_name: str, data: bytes) -> Array:
    encoding, _, method = (part.strip() for part in format_name.partition(";"))
    if not method.startswith("compressedDepth"):
        return _depth_file(data, format_name)
    if len(data) < _DEPTH_HEADER.size + _RVL_HEADER.size:
        raise ValueError(f"the compressedDepth message is cut short ({len(data)} bytes)")
    body = data[_DEPTH_HEADER.size :]
    if method.endswith("rvl"):
        width, height = _RVL_HEADER.unpack_from(body)
        check_size("depth", width, height)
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
