"""Images and depth maps in files."""

import io
import struct
from pathlib import Path
from tokenize import TokenError

import numpy as np
import PIL.Image

from ...base.arrays import Array
from ...base.files import located, read_bytes
from ...base.limits import MAX_IMAGE_PIXELS, check_size
from ..messages.decoding import decode_file

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".webp")
DEPTH_SUFFIXES = (*IMAGE_SUFFIXES, ".npy")
MAX_FILE_BYTES = 10 * MAX_IMAGE_PIXELS


def read_image(path: Path) -> Array:
    """8-bit BGR, or 8- or 16-bit grey."""
    image = _decode(path)
    if image.dtype not in (np.uint8, np.uint16):
        raise ValueError(f"{path}: an image must have 8 or 16 bits a channel, not {image.dtype}")
    if image.ndim == 2:
        return image
    return image[..., :3] if image.dtype == np.uint8 else (image[..., :3] >> 8).astype(np.uint8)


def read_depth(path: Path) -> Array:
    """uint16 millimetres or float32 metres."""
    if path.suffix.casefold() == ".bin":
        content = read_bytes(path, MAX_FILE_BYTES)
        with located(path):
            return decode_biwi_depth(content)
    depth = _read_array(path) if path.suffix.casefold() == ".npy" else _decode(path)
    if depth.ndim != 2 or depth.dtype not in (np.uint16, np.float32):
        raise ValueError(
            f"{path}: depth must be one channel of 16-bit millimetres or float metres, not {depth.dtype} "
            f"{depth.shape}; was it saved as a picture for viewing?"
        )
    return depth


def read_mask(path: Path) -> Array:
    return np.asarray(np.atleast_3d(read_image(path)).any(axis=2))


def decode_biwi_depth(content: bytes) -> Array:
    """Width and height, then runs: a count of empty pixels, a count of full ones, and their millimetres."""
    try:
        width, height = struct.unpack_from("<II", content)
        check_size("depth", width, height)
        depth = np.zeros(width * height, np.uint16)
        words = np.frombuffer(content, "<u2", len(content) // 2)
        pixel, word = 0, 4
        while pixel < depth.size:
            empty, full = struct.unpack_from("<II", content, 2 * word)
            pixel, word = pixel + empty, word + 4
            if pixel + full > depth.size or word + full > words.size or empty + full == 0:
                raise ValueError(f"damaged or cut short at byte {2 * word - 8}")
            depth[pixel : pixel + full] = words[word : word + full]
            pixel, word = pixel + full, word + full
    except struct.error:
        raise ValueError(f"cut short at byte {len(content)}") from None
    return depth.reshape(height, width)


def _read_array(path: Path) -> Array:
    """What numpy.save wrote: whole numbers as uint16, and others as float32."""
    try:
        stored = np.lib.format.open_memmap(path, mode="r")  # which reads only the header, and never a pickle
    except (ValueError, EOFError, OverflowError, SyntaxError, TokenError) as error:
        raise ValueError(f"{path}: not a whole .npy array of numbers ({error})") from None
    array = stored.squeeze() if stored.ndim == 3 else stored
    if array.ndim != 2 or array.dtype.kind not in "iuf" or array.itemsize == 1:
        return array
    with located(path):
        check_size("depth", array.shape[1], array.shape[0])
    if array.dtype.kind == "f":
        return np.array(array, np.float32)
    return np.where((array > 0) & (array < np.uint32(2**16)), array, 0).astype(np.uint16)


def _decode(path: Path) -> Array:
    content = read_bytes(path, MAX_FILE_BYTES)
    with located(path):
        pixels = decode_file(content)
        # OpenCV 4.5 pads a JPEG that lacks its end. Pillow tells that from one with data after its end.
        if content.startswith(b"\xff\xd8") and not content.endswith(b"\xff\xd9"):
            try:
                PIL.Image.open(io.BytesIO(content)).load()
            except OSError:
                raise ValueError("the image is cut short") from None
        return pixels
