"""Raw images that were packed whole into a CompressedImage."""

import re
import struct
import zlib
from typing import Any, NamedTuple

from ...base.limits import check_size

# image_transport's: height, width, byte order, step, and the length of the encoding that follows.
_HEADER = struct.Struct("<IIBII")
# The RealSense SDK's says as much in the message's format.
_REALSENSE = re.compile(r"(\w+); zstd; ([0-9]{1,9})x([0-9]{1,9}) step=([0-9]{1,9})")
_MOST_BYTES_A_PIXEL = 8


class RawImage(NamedTuple):
    encoding: str
    width: int
    height: int
    step: int
    is_bigendian: int
    data: Any


def packed(message: Any) -> RawImage:
    """The image with its data still packed."""
    data = memoryview(message.data)
    if stated := _REALSENSE.fullmatch(message.format):
        return RawImage(stated[1], int(stated[2]), int(stated[3]), int(stated[4]), 0, data)
    if len(data) < _HEADER.size:
        raise ValueError(f"the zstd message is cut short ({len(data)} bytes)")
    height, width, big_endian, step, length = _HEADER.unpack_from(data)
    end = _HEADER.size + min(length, 40)
    encoding = bytes(data[_HEADER.size : end]).decode("ascii", "replace")
    return RawImage(encoding, width, height, step, big_endian, data[end:])


def unpacked(message: Any) -> RawImage:
    image = packed(message)
    check_size("image", image.width, image.height)
    most = 2 * image.height * min(max(image.step, 1), _MOST_BYTES_A_PIXEL * image.width)
    if image.data[:1] == b"\x28":  # a zstd frame
        from ..compression import decompress  # the node does not otherwise need its libraries

        return image._replace(data=decompress("zstd", image.data, most))
    try:
        # Despite its name, the transport was released with gzip inside.
        return image._replace(data=zlib.decompressobj(32 + zlib.MAX_WBITS).decompress(image.data, most))
    except zlib.error as error:
        raise ValueError(f"the zstd message is damaged ({error})") from None
