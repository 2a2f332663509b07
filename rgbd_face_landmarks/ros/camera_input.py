"""From a camera's messages to frames."""

import math
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ..base.geometry.camera import Rig
from ..sources.frame import Frame
from ..sources.messages.assembler import FrameAssembler
from ..sources.messages.pairing import LIVE_PATIENCE, Pair, Pairer
from ..sources.messages.registration import NotCalibrated
from .camera_topics import CameraTopics
from .health import Health
from .parameters import Settings
from .receiver import Inbox, Receiver
from .subscription import MatchedSubscription
from .transform_input import TransformInput

_QUEUED_PATIENCE = 10.0  # seconds for a partner; Fast DDS can take three to send a lost message again


class RateLimit:
    def __init__(self, rate: float) -> None:
        self.rate = rate
        self._last = -math.inf

    def allows(self, now: float) -> bool:
        if not self.rate:
            return True
        due = self._last + 1 / self.rate
        if now >= due:
            # Counting from when it was due keeps the average rate, though frames come a little late.
            self._last = max(due, now - 0.5 / self.rate)
        return now >= due


class _Layout(NamedTuple):
    frame_id: str
    image: tuple[int, ...] | None
    depth: tuple[int, ...] | None

    @classmethod
    def of(cls, frame: Frame) -> "_Layout":
        return cls(frame.frame_id, getattr(frame.image, "shape", None), getattr(frame.depth, "shape", None))


class CameraInput:
    """Calls `on_frame` with each usable frame and its header stamp, which is None if the driver sent none.

    Drivers repeat camera_info with every frame, and waking Python for each would cost as much as tracking.
    So the calibration is read at every `poll`, and as it arrives only while it is in doubt.
    """

    def __init__(
        self,
        topics: CameraTopics,
        tf: TransformInput,
        receiver: Receiver,
        settings: Settings,
        health: Health,
        on_frame: Callable[[Frame, Any], None],
    ) -> None:
        self.topics, self.limit = topics, RateLimit(settings.max_rate)
        self._tf, self._receiver, self._health, self._on_frame = tf, receiver, health, on_frame
        names = {name: subscription.topic for name, subscription in topics.images.items()}
        patience = LIVE_PATIENCE if settings.queue_size == 1 else _QUEUED_PATIENCE
        self._assembler = FrameAssembler(
            names.get("color"),
            names.get("depth"),
            settings.streams(),
            health.warn,
            patience,
            transforms=tf.transforms,
        )
        self._waiting: deque[Pair] = deque(maxlen=settings.queue_size)  # for their calibration
        self._last: _Layout | None = None
        self._refusal: ValueError | None = None
        self._uses_transforms = True
        self._watch(calibration=True)

    @property
    def unpaired(self) -> int:
        return sum(self._assembler.pairer.unpaired)

    def poll(self) -> None:
        self._read_calibration(transforms=self._uses_transforms or self._refusal is not None)
        self._watch(calibration=self._refusal is not None or self._last is None)
        self._deliver()

    def explain_silence(self) -> str:
        """Why no frames are coming."""
        if causes := self.topics.image_complaints():
            return "; ".join(causes)
        if isinstance(self._refusal, NotCalibrated):
            return "; ".join([str(self._refusal), *self.topics.info_complaints()])
        if self._refusal:
            return "; ".join([str(self._refusal), *filter(None, [self._assembler.unit_doubt])])
        return _explain_pairing(self._assembler.pairer, self.topics.counts())

    def destroy(self) -> None:
        self._receiver.watch({})
        self.topics.destroy()

    def _watch(self, calibration: bool) -> None:
        adders = {"color": self._assembler.add_image, "depth": self._assembler.add_depth}
        callbacks: dict[Inbox, Callable[[], None]] = {}
        if calibration:
            inboxes = [*(info.inbox for info in self.topics.infos.values()), *self._tf.static]
            callbacks = dict.fromkeys(inboxes, self._on_calibration)
        for name, subscription in self.topics.images.items():
            callbacks[subscription.inbox] = partial(self._on_image, subscription, adders[name])
        self._receiver.watch(callbacks)

    def _read_calibration(self, transforms: bool = True) -> None:
        calibration = self._assembler.calibration
        for name, subscription in self.topics.infos.items():
            if message := subscription.take():
                (calibration.add_image_info if name == "color" else calibration.add_depth_info)(message)
        if transforms:
            self._tf.read_static()
            self._tf.listen_to_moving(self._assembler.needs_tf)
            self._tf.read_moving()

    def _on_calibration(self) -> None:
        self._read_calibration()
        self._deliver()

    def _on_image(self, subscription: MatchedSubscription, add: Callable[[Any, float], Pair | None]) -> None:
        message, now = subscription.take(), time.monotonic()
        pair = message and add(message, now)
        if not pair:
            return
        self._health.count_pair(pair)
        if not self.limit.allows(now):
            self._health.count("over the rate limit")
            return
        if len(self._waiting) == self._waiting.maxlen:
            self._health.count("unusable")
        self._waiting.append(pair)
        self._deliver()

    def _deliver(self) -> None:
        while self._waiting:
            pair = self._waiting[0]
            try:
                self._on_frame(self._decode(pair), pair.stamp)
                self._refusal = None
            except ValueError as error:
                self._refusal = error.with_traceback(None)
                self._watch(calibration=True)
                if isinstance(error, NotCalibrated):
                    return
                self._health.count("unusable")
                self._health.warn(f"skipping a frame: {error}")
            self._waiting.popleft()

    def _decode(self, pair: Pair) -> Frame:
        tracking_frame = self._assembler.tracking_frame
        if tracking_frame and self._last:
            self._tf.read_moving(between=(tracking_frame, self._last.frame_id))
        try:
            frame = self._assembler.decode(pair)
        except ValueError:
            frame = None
        if frame is None or _Layout.of(frame) != self._last:  # the calibration may be new too
            self._read_calibration()
            self._watch(calibration=True)
            frame = self._assembler.decode(pair)
            self._last = _Layout.of(frame)
        self._uses_transforms = bool(tracking_frame) or isinstance(frame.camera, Rig)
        if doubt := self._assembler.unit_doubt:
            self._health.note({"depth unit": doubt})
        if problem := self._assembler.pose_problem:
            self._health.note({"tracking_frame": f"tracking in the camera's frame for now: {problem}"})
        return frame


def _explain_pairing(pairer: Pairer, received: dict[str, int]) -> str:
    counts = ", ".join(f"{count} on {topic}" for topic, count in received.items())
    if pairer.smallest_miss == math.inf:
        return f"waiting for an image and a depth image that belong together (received {counts})"
    return (
        f"stamps too far apart: the nearest image and depth differ by {pairer.smallest_miss:.3f} s, "
        f"and {pairer.tolerance:.3f} s is allowed (received {counts}); "
        "raise max_stamp_gap, or set pair_by_arrival if they use different clocks"
    )
