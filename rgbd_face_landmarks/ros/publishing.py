"""Helpers for whatever publishes."""

import array
from typing import Any

import numpy as np
from rclpy.node import Node, PublisherEventCallbacks
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from ..base.arrays import Array

_ENCODINGS = {("uint8", 3): "bgr8", ("uint8", 2): "mono8", ("uint16", 2): "16UC1", ("float32", 2): "32FC1"}


def advertise(node: Node, message_type: type, topic: str, depth: int = 10) -> Any:
    """A reliable publisher. It has no event handlers: the executor would poll each at every wake-up."""
    events = PublisherEventCallbacks(use_default_callbacks=False)
    return node.create_publisher(message_type, topic, depth, event_callbacks=events)


def image_message(pixels: Array, header: Header) -> Image:
    """A BGR, grey or depth array as a message."""
    height, width = pixels.shape[:2]
    data = array.array("B")  # anything else is checked byte by byte
    data.frombytes(np.ascontiguousarray(pixels).data.cast("B"))
    encoding = _ENCODINGS[pixels.dtype.name, pixels.ndim]
    return Image(
        header=header, height=height, width=width, encoding=encoding, step=len(data) // height, data=data
    )
