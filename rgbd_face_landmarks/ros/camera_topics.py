"""Which of a camera's topics the tracker subscribes to, and why none of them delivers."""

from functools import partial
from typing import NamedTuple

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image

from .parameters import Settings
from .raw_images import read_image
from .subscription import (
    MatchedSubscription,
    choose_info_topic,
    choose_topic,
    image_type,
    published_image_topics,
)

_MOST_TOPICS_LISTED = 24


class Topics(NamedTuple):
    image: str
    info: str


def choose_topics(node: Node, settings: Settings) -> dict[str, Topics]:
    """For each stream in use, "color" and "depth", its topics, given what is being published now."""
    chosen = {}
    for name, used, fallbacks, transport, compressed in (
        ("color", settings.use_image, settings.image_fallbacks, settings.image_transport, ["compressed"]),
        (
            "depth",
            settings.use_depth,
            settings.depth_fallbacks,
            settings.depth_transport,
            ["compressedDepth", "compressed"],
        ),
    ):
        if used:
            transports = ["raw", *compressed, "zstd"] if transport == "auto" else [transport]
            image = choose_topic(node, [f"{name}/image", *fallbacks], transports)
            chosen[name] = Topics(image, choose_info_topic(node, f"{name}/camera_info", image))
    return chosen


class CameraTopics:
    """The subscriptions to the chosen topics, by stream."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._node, self._settings = node, settings
        self._chosen = choose_topics(node, settings)
        self.images: dict[str, MatchedSubscription] = {}
        self.infos: dict[str, MatchedSubscription] = {}
        subscribe = partial(MatchedSubscription, node, reliability=settings.reliability)
        for name, (image, info) in self._chosen.items():
            kind = image_type(image)
            parse = read_image if kind is Image else None
            self.infos[name] = subscribe(CameraInfo, info)
            self.images[name] = subscribe(kind, image, depth=settings.queue_size, parse=parse)
        self._publishers: list[int] = []
        self.connected = False

    @property
    def outdated(self) -> bool:
        """Whether other topics should now be used."""
        chosen = choose_topics(self._node, self._settings)
        return chosen != self._chosen and all(self._node.count_publishers(t.image) for t in chosen.values())

    def match(self) -> None:
        """Follow the publishers. `connected` waits for two calls that agree, so that they know of us too."""
        before = self._publishers
        self._publishers = [each.match() for each in (*self.images.values(), *self.infos.values())]
        self.connected = self._publishers == before and all(before[: len(self.images)])

    def counts(self) -> dict[str, int]:
        return {subscription.topic: subscription.received for subscription in self.images.values()}

    def image_complaints(self) -> list[str]:
        causes = [complaint for each in self.images.values() if (complaint := each.complaint())]
        missing = [name for name, each in self.images.items() if not self._node.count_publishers(each.topic)]
        if missing:
            existing = published_image_topics(self._node)[:_MOST_TOPICS_LISTED]
            causes.append(f"image topics that exist: {', '.join(existing) or 'none'}")
        if missing == ["depth"] and self._settings.use_image:
            causes.append("for a camera that has no depth, set use_depth to false")
        return causes

    def info_complaints(self) -> list[str]:
        return [cause for each in self.infos.values() if not each.received and (cause := each.complaint())]

    def destroy(self) -> None:
        for subscription in (*self.images.values(), *self.infos.values()):
            subscription.destroy()
