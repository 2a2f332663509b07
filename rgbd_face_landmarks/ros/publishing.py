"""Helpers for whatever publishes."""

import array
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.node import Node, PublisherEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image
from std_msgs.msg import Bool, Header

from ..base.arrays import Array

_ENCODINGS = {("uint8", 3): "bgr8", ("uint8", 2): "mono8", ("uint16", 2): "16UC1", ("float32", 2): "32FC1"}


def advertise(node: Node, message_type: type, topic: str, depth: int | QoSProfile = 10) -> Any:
    """A reliable publisher. It has no event handlers: the executor would poll each at every wake-up."""
    events = PublisherEventCallbacks(use_default_callbacks=False)
    return node.create_publisher(message_type, topic, depth, event_callbacks=events)


class LatchedFlag:
    """A std_msgs/Bool topic that late subscribers get too. It starts false."""

    def __init__(self, node: Node, topic: str) -> None:
        self.value = False
        self._publisher = advertise(
            node, Bool, topic, QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        )
        self._publisher.publish(Bool(data=False))

    def set(self, value: bool) -> None:
        if value != self.value:
            self.value = value
            self._publisher.publish(Bool(data=value))


def header_message(stamp: Any, frame_id: str) -> Header:
    """`stamp` is anything with `sec` and `nanosec`."""
    return Header(stamp=Time(sec=stamp.sec, nanosec=stamp.nanosec), frame_id=frame_id)


def image_message(pixels: Array, header: Header) -> Image:
    """A BGR, grey or depth array as a message."""
    height, width = pixels.shape[:2]
    data = array.array("B")  # anything else is checked byte by byte
    data.frombytes(np.ascontiguousarray(pixels).data.cast("B"))
    encoding = _ENCODINGS[pixels.dtype.name, pixels.ndim]
    return Image(
        header=header, height=height, width=width, encoding=encoding, step=len(data) // height, data=data
    )
