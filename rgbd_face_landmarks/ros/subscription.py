"""A subscription that follows its publisher's QoS, and can say why nothing arrives."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from ..sources.messages.topics import base_topic, info_topic, info_topics
from .receiver import Inbox

RELIABILITIES = ("auto", "reliable", "best_effort")
SILENT_SECONDS = 2.0


class MatchedSubscription:
    """Keeps only the newest `depth` messages. Call `match` now and then; it may replace `inbox`.

    `parse` reads a message's bytes in place of rclpy.
    """

    def __init__(
        self,
        node: Node,
        message_type: type,
        topic: str,
        reliability: str = "auto",
        depth: int = 1,
        parse: Callable[[bytes], Any] | None = None,
    ) -> None:
        self.topic = topic
        self.received = 0
        self._node, self._type, self._reliability, self._depth = node, message_type, reliability, depth
        self._parse = parse
        self._last_arrival = -math.inf
        self._qos = self._wanted_qos(self._offers())
        self.inbox = Inbox(node, message_type, topic, self._qos, raw=bool(parse))

    def take(self) -> Any:
        message = self.inbox.take()
        if message is None:
            return None
        self.received += 1
        self._last_arrival = time.monotonic()
        return self._parse(message) if self._parse else message

    def match(self) -> int:
        """Subscribe anew if the publishers now call for other policies. Returns how many there are."""
        offers = self._offers()
        if offers and (qos := self._wanted_qos(offers)) != self._qos:
            self.inbox.destroy()
            self._qos, self.inbox = qos, Inbox(self._node, self._type, self.topic, qos, raw=bool(self._parse))
        return len(offers)

    def complaint(self) -> str | None:
        """Why nothing has arrived lately, or None if something has."""
        if time.monotonic() - self._last_arrival < SILENT_SECONDS:
            return None
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        if not publishers:
            return f"{self.topic} has no publisher"
        if all(info.topic_type != _type_name(self._type) for info in publishers):
            return f"{self.topic} has type {publishers[0].topic_type}, not {_type_name(self._type)}"
        best_effort = all(_is_best_effort(info.qos_profile) for info in publishers)
        if best_effort and self._reliability == "reliable":
            return f"QoS mismatch: {self.topic} is best effort, but the reliability parameter is 'reliable'"
        lossy = best_effort or self._reliability == "best_effort"
        hint = " (best effort loses large images unless the publisher has config/fastdds.xml)"
        return f"{self.topic} has a publisher, but nothing arrives{hint if lossy else ''}"

    def destroy(self) -> None:
        self.inbox.destroy()

    def _offers(self) -> list[QoSProfile]:
        return [info.qos_profile for info in self._node.get_publishers_info_by_topic(self.topic)]

    def _wanted_qos(self, offers: list[QoSProfile]) -> QoSProfile:
        reliable = self._reliability == "reliable" or (
            self._reliability == "auto" and not any(map(_is_best_effort, offers))
        )
        # A camera_info that was sent once is still true; an old image is not.
        latched = self._type is CameraInfo and bool(offers) and all(map(_is_latched, offers))
        return QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )


def image_type(topic: str) -> type:
    return Image if topic == base_topic(topic) else CompressedImage


def choose_topic(node: Node, topics: Sequence[str], transports: Sequence[str]) -> str:
    """The first of the topics that has a publisher in one of the transports; else the very first."""
    resolved = [node.resolve_topic_name(topic) for topic in topics]
    candidates = [
        topic if transport == "raw" or topic != base_topic(topic) else f"{topic}/{transport}"
        for topic in resolved
        for transport in transports
    ]
    return next((topic for topic in candidates if node.count_publishers(topic)), candidates[0])


def choose_info_topic(node: Node, name: str, image_topic: str) -> str:
    """Where `name` is remapped to; if it is not, the camera_info below or beside the image."""
    remapped = node.resolve_topic_name(name)
    if remapped != node.resolve_topic_name(name, only_expand=True):
        return remapped
    return next(filter(node.count_publishers, info_topics(image_topic)), info_topic(image_topic))


def published_image_topics(node: Node) -> list[str]:
    wanted = {_type_name(Image), _type_name(CompressedImage)}
    topics = node.get_topic_names_and_types()
    return sorted(name for name, types in topics if wanted & set(types) and node.count_publishers(name))


def _type_name(message_type: type) -> str:
    return f"{message_type.__module__.partition('.')[0]}/msg/{message_type.__name__}"


def _is_best_effort(qos: QoSProfile) -> bool:
    return qos.reliability == ReliabilityPolicy.BEST_EFFORT


def _is_latched(qos: QoSProfile) -> bool:
    return qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
