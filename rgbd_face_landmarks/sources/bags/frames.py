"""A bag's frames, paired and decoded by the code that the live node uses."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from ..calibration.files import read_camera_files
from ..frame import Frame
from ..messages.assembler import FrameAssembler, StreamSettings
from ..messages.losses import losses
from ..messages.pairing import Pair
from ..messages.stamps import SECOND, seconds
from ..messages.topics import info_topics
from ..options import SourceOptions, with_files
from .realsense import RealSenseStream, is_realsense_image, stamp_gap
from .salvage import Record
from .storage import TF_MESSAGE, BagStorage, Topic
from .topics import ImageTopic, choose, describe

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO_TYPE = "sensor_msgs/msg/CameraInfo"
# Each publisher sends /tf_static once, but one driver repeats it without end.
_STATIC_READ_AHEAD = 100
_EXTRINSICS_READ_AHEAD = 10_000
_TRIES_FOR_A_FIRST_MESSAGE = 5
# A frame waits for the transforms after it, so that they are interpolated.
_WAIT_FOR_TF, _MOST_WAITING_FOR_TF = 1.0, 60  # seconds of the recording; frames
_OTHER_CLOCK = 1.0  # seconds


class BagFrames:
    """`warn` hears remarks on the bag as a whole."""

    def __init__(self, storage: BagStorage, options: SourceOptions, warn: Callable[[str], None]) -> None:
        self._storage, self._warn = storage, warn
        topics = {topic.name: topic for topic in storage.counts if topic.message_type in IMAGE_TYPES}
        self._realsense = {
            name: RealSenseStream(storage, name) for name in topics if is_realsense_image(name)
        }
        self._listeners: dict[Topic, list[Callable[[Any], None]]] = {}
        self._leads: dict[str, float] = {}  # of each topic's first stamp over its time of recording
        described = [each for _, topic in sorted(topics.items()) if (each := self._describe(topic))]
        image, depth = choose(described, options, storage.names)
        self.image_topic, self.depth_topic = (topic.name if topic else None for topic in (image, depth))
        self._streams = [topics[topic.name] for topic in (image, depth) if topic]
        self.count = min(storage.counts[topic] for topic in self._streams)
        self.description = " and ".join(topic.name for topic in self._streams) + " alone" * (
            len(self._streams) == 1
        )

        files = read_camera_files(options.camera_file, options.depth_camera_file)
        settings = self._with_realsense(with_files(options.streams, files))
        self._assembler = FrameAssembler(
            self.image_topic, self.depth_topic, settings, warn, patience=math.inf
        )
        calibration = self._assembler.calibration
        calibration.allow_guess()
        calibration.overrule(*files.infos)
        own = (self._realsense.get(topic or "") for topic in (self.image_topic, self.depth_topic))
        calibration.state(*(stream.info() if stream else None for stream in own))
        for stream, listener in ((image, calibration.add_image_info), (depth, calibration.add_depth_info)):
            if stream and stream.name not in self._realsense and (info := self._info_topic(stream.name)):
                self._listen(info, listener, 1)
        self._listen_to_tf(image, depth, settings)

    def frames(self, skipped: Callable[[str], None]) -> Iterator[Frame]:
        """`skipped` hears the cause of each message or pair that cannot be used."""
        assembler, count, unplaced = self._assembler, 0, 0
        for pair in self._pairs(skipped):
            try:
                frame = assembler.decode(pair)
            except ValueError as error:
                skipped(str(error))
                continue
            if assembler.pose_problem and not unplaced:
                self._warn(f"at {frame.stamp:.3f} s, {assembler.pose_problem}")
            count, unplaced = count + 1, unplaced + bool(assembler.pose_problem)
            yield frame
        if unplaced:
            self._warn(f"{unplaced} of {count} frames have no pose in '{assembler.tracking_frame}'")
        if lost := losses(assembler.pairer, self.image_topic, self.depth_topic):
            self._warn(lost)

    def _pairs(self, skipped: Callable[[str], None]) -> Iterator[Pair]:
        assembler, waiting = self._assembler, deque[Pair]()
        for record in self._storage.records({*self._streams, *self._listeners}):
            now = record.nanoseconds / SECOND
            try:
                message = self._message(record)
                if record.message_type in IMAGE_TYPES:
                    add = assembler.add_depth if record.topic == self.depth_topic else assembler.add_image
                    waiting.extend(filter(None, [add(message, now)]))
                for listener in self._listeners.get(Topic(record.topic, record.message_type), ()):
                    listener(message)
            except ValueError as error:
                (skipped if record.message_type in IMAGE_TYPES else self._warn)(str(error))
            while waiting and (
                len(waiting) > _MOST_WAITING_FOR_TF
                or now - waiting[0].arrival > _WAIT_FOR_TF
                or not assembler.awaits_transform(waiting[0])
            ):
                yield waiting.popleft()
        yield from waiting

    def _message(self, record: Record) -> Any:
        stream = self._realsense.get(record.topic)
        return stream.image(record) if stream else self._storage.deserialize(record)

    def _describe(self, topic: Topic) -> ImageTopic | None:
        calibrated = topic.name in self._realsense or self._info_topic(topic.name) is not None
        for record in self._storage.first_records(topic, _TRIES_FOR_A_FIRST_MESSAGE):
            try:
                message = self._message(record)
                self._leads[topic.name] = seconds(message.header.stamp) - record.nanoseconds / SECOND
                return describe(topic.name, message, self._storage.counts[topic], calibrated)
            except ValueError as error:
                self._warn(str(error))
        return None

    def _info_topic(self, image_topic: str) -> Topic | None:
        candidates = (Topic(name, INFO_TYPE) for name in info_topics(image_topic))
        return next((topic for topic in candidates if topic in self._storage.counts), None)

    def _with_realsense(self, settings: StreamSettings) -> StreamSettings:
        image, depth = self.image_topic or "", self.depth_topic or ""
        if not (image in self._realsense and depth in self._realsense):
            return settings
        if settings.depth_to_image is None:
            settings = replace(
                settings, depth_to_image=self._realsense[image].pose_of(self._realsense[depth])
            )
        # Without the kernel's metadata, the SDK stamps one sensor by the device and the other by the host.
        apart = abs(self._leads[image] - self._leads[depth]) > _OTHER_CLOCK
        gap = stamp_gap([self._realsense[name].rate() for name in (image, depth)], self.count == 1)
        return replace(
            settings,
            pair_by_arrival=settings.pair_by_arrival or apart,
            max_stamp_gap=settings.max_stamp_gap or gap,
        )

    def _listen_to_tf(
        self, image: ImageTopic | None, depth: ImageTopic | None, settings: StreamSettings
    ) -> None:
        transforms = self._assembler.transforms
        for topic in self._tf_topics("tf_static"):
            self._listen(topic, transforms.add_static, _STATIC_READ_AHEAD)
        for topic in self._tf_topics("tf"):
            if image and depth and image.frame_id != depth.frame_id and settings.depth_to_image is None:
                # A camera's extrinsics do not change, so /tf is read only until it has given them.
                messages = self._storage.first(topic, _EXTRINSICS_READ_AHEAD)
                while not transforms.children_between(image.frame_id, depth.frame_id) and (
                    message := next(messages, None)
                ):
                    transforms.add(message)
            if settings.tracking_frame:
                self._listen(topic, transforms.add, 0)

    def _tf_topics(self, name: str) -> list[Topic]:
        """Those of the camera's own namespace, where a bag has several robots' with the same frames."""
        found = [
            t
            for t in self._storage.counts
            if t.message_type == TF_MESSAGE and t.name.rpartition("/")[2] == name
        ]
        return [
            topic for topic in found if self._streams[0].name.startswith(topic.name[: -len(name)])
        ] or found

    def _listen(self, topic: Topic, listener: Callable[[Any], None], ahead: int) -> None:
        """Calibration is read ahead, since a recorder may well get the first images before it."""
        self._listeners.setdefault(topic, []).append(listener)
        for message in self._storage.first(topic, ahead):
            listener(message)
