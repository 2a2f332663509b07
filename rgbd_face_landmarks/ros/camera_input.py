"""The tracker's subscriptions: from a camera's topics to frames."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node, SubscriptionEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo
from tf2_msgs.msg import TFMessage

from ..base.geometry.camera import Rig
from ..sources.frame import Frame
from ..sources.messages.assembler import FrameAssembler
from ..sources.messages.pairing import Pair
from ..sources.messages.registration import NotCalibrated
from .health import Health
from .parameters import Settings
from .subscription import (
    Gate,
    MatchedSubscription,
    choose_info_topic,
    choose_topic,
    image_type,
    published_image_topics,
)

_MOST_TOPICS_LISTED = 24


def choose_topics(node: Node, settings: Settings) -> tuple[str | None, str]:
    """The image and depth topics to use, given what is being published now."""

    def choose(topics: list[str], transport: str, compressed: list[str]) -> str:
        return choose_topic(node, topics, ["raw", *compressed] if transport == "auto" else [transport])

    depth_topics = ["depth/image", *settings.depth_fallbacks]
    depth = choose(depth_topics, settings.depth_transport, ["compressedDepth", "compressed"])
    if not settings.use_image:
        return None, depth
    return choose(["color/image", *settings.image_fallbacks], settings.image_transport, ["compressed"]), depth


class CameraInput:
    """Calls `on_frame` with each usable frame and its header stamp, which is None if the driver sent none.

    Drivers repeat camera_info with every frame, and one repeats /tf_static at 100 Hz. Waking Python for each
    would cost as much as the tracking, so they wait behind gates that open at every `poll`, and at once when
    a frame differs from the last or cannot be used.
    """

    def __init__(
        self, node: Node, settings: Settings, health: Health, on_frame: Callable[[Frame, Any], None]
    ) -> None:
        self.topics = image_topic, depth_topic = choose_topics(node, settings)
        self.max_rate = settings.max_rate
        self._node, self._health, self._on_frame = node, health, on_frame
        self._assembler = FrameAssembler(image_topic, depth_topic, settings.streams(), health.warn)
        self._next_due = -math.inf
        self._held: Pair | None = None  # the newest pair, while it waits for its calibration
        self._refusal: ValueError | None = None
        self._layout: list[Any] = []
        self._images: list[MatchedSubscription] = []
        self._infos: list[MatchedSubscription] = []

        calibration = self._assembler.calibration
        for name, topic, add, add_info in (
            ("color", image_topic, self._assembler.add_image, calibration.add_image_info),
            ("depth", depth_topic, self._assembler.add_depth, calibration.add_depth_info),
        ):
            if topic:
                subscribe = partial(MatchedSubscription, node, reliability=settings.reliability)
                info = choose_info_topic(node, f"{name}/camera_info", topic)
                self._infos.append(
                    subscribe(CameraInfo, info, partial(self._on_info, len(self._infos), add_info))
                )
                self._images.append(subscribe(image_type(topic), topic, partial(self._on_image, add)))
        self._transforms_gate = Gate()
        self._transforms = node.create_subscription(
            TFMessage,
            "/tf_static",
            self._on_transforms,
            QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL),
            callback_group=self._transforms_gate,
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )

    @property
    def unit_doubt(self) -> str | None:
        return self._assembler.unit_doubt

    def counts(self) -> dict[str, int]:
        return {subscription.topic: subscription.received for subscription in self._images}

    def poll(self) -> None:
        for subscription in (*self._infos, *self._images):
            subscription.match()
        self._open_info_gates()

    def explain_silence(self) -> str:
        """Why no frames are coming."""
        causes = [complaint for subscription in self._images if (complaint := subscription.complaint())]
        if any(not self._node.count_publishers(subscription.topic) for subscription in self._images):
            existing = published_image_topics(self._node)[:_MOST_TOPICS_LISTED]
            causes.append(f"image topics that exist: {', '.join(existing) or 'none'}")
        if causes:
            return "; ".join(causes)
        if isinstance(self._refusal, NotCalibrated):
            causes = [c for info in self._infos if not info.received and (c := info.complaint())]
        elif self._refusal and self.unit_doubt:
            causes = [self.unit_doubt]
        if self._refusal:
            return "; ".join([str(self._refusal), *causes])
        pairer = self._assembler.pairer
        counts = ", ".join(f"{count} on {topic}" for topic, count in self.counts().items())
        if pairer.smallest_miss == math.inf:
            return f"waiting for an image and a depth image that belong together (received {counts})"
        return (
            f"stamps too far apart: the nearest image and depth differ by {pairer.smallest_miss:.3f} s, "
            f"and {pairer.tolerance:.3f} s is allowed (received {counts}); "
            "raise max_stamp_gap, or set pair_by_arrival if they use different clocks"
        )

    def destroy(self) -> None:
        for subscription in (*self._infos, *self._images):
            subscription.destroy()
        self._node.destroy_subscription(self._transforms)

    def _open_info_gates(self) -> None:
        for subscription in self._infos:
            subscription.gate.open = True

    def _on_info(self, index: int, add: Callable[[Any], None], message: CameraInfo) -> None:
        add(message)
        self._infos[index].gate.open = False
        self._retry()

    def _on_transforms(self, message: TFMessage) -> None:
        self._assembler.calibration.add_static_transforms(message)
        self._retry()

    def _retry(self) -> None:
        if self._held:
            self._deliver(self._held)

    def _on_image(self, add: Callable[[Any, float], Pair | None], message: Any) -> None:
        now = time.monotonic()
        pair = add(message, now)
        if pair is None:
            return
        self._health.count_pair(pair)
        if self.max_rate:
            if now < self._next_due:
                self._health.count("over the rate limit")
                return
            self._next_due = max(self._next_due + 1 / self.max_rate, now + 0.5 / self.max_rate)
        self._deliver(pair)

    def _deliver(self, pair: Pair) -> None:
        self._held = None
        try:
            frame = self._assembler.decode(pair)
            self._transforms_gate.open = isinstance(frame.camera, Rig)
            if self._changes_layout(frame):
                raise NotCalibrated("the camera's mode has changed")
            self._on_frame(frame, pair.stamp)
            self._refusal = None
        except ValueError as error:
            self._refusal = error.with_traceback(None)
            self._transforms_gate.open = True
            self._open_info_gates()
            if isinstance(error, NotCalibrated):
                self._held = pair
            else:
                self._health.count("unusable")
                self._health.warn(f"skipping a frame: {error}")

    def _changes_layout(self, frame: Frame) -> bool:
        before = self._layout
        self._layout = [
            frame.frame_id,
            frame.depth.shape,
            None if frame.image is None else frame.image.shape[:2],
        ]
        return bool(before) and before != self._layout
