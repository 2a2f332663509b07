"""sensor_msgs/Image read straight from its CDR bytes, which spares rclpy's clearing and copying of them."""

from struct import Struct
from typing import Any, NamedTuple

from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image

from .serialising import LITTLE_ENDIAN

_START, _SIZE, _LAYOUT = Struct("<4xiII"), Struct("<III"), Struct("<II")


class Stamp(NamedTuple):
    sec: int
    nanosec: int


class Header(NamedTuple):
    stamp: Stamp
    frame_id: str


class RawImage(NamedTuple):
    header: Header
    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: memoryview


def read_image(data: bytes) -> Any:
    """Something with the fields of the message, whose pixels are a view of `data`."""
    if data[:2] != LITTLE_ENDIAN[:2]:
        return deserialize_message(data, Image)
    sec, nanosec, length = _START.unpack_from(data)
    frame_id, at = _text(data, _START.size, length)
    height, width, length = _SIZE.unpack_from(data, at := _aligned(at))
    encoding, at = _text(data, at + _SIZE.size, length)
    big_endian = data[at]
    step, length = _LAYOUT.unpack_from(data, at := _aligned(at + 1))
    pixels = memoryview(data)[at + _LAYOUT.size : at + _LAYOUT.size + length]
    return RawImage(Header(Stamp(sec, nanosec), frame_id), height, width, encoding, big_endian, step, pixels)


def _text(data: bytes, at: int, length: int) -> tuple[str, int]:
    """`length` counts a closing zero."""
    return data[at : at + length - 1].decode(errors="replace"), at + length


def _aligned(at: int) -> int:
    return at + -at % 4
