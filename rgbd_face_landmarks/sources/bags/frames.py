"""A bag's frames, paired and decoded by the code that the live node uses."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..calibration.files import read_camera_file
from ..frame import Frame
from ..messages.assembler import FrameAssembler, StreamSettings
from ..messages.topics import info_topic
from .storage import TF_MESSAGE, BagStorage, Topic
from .topics import choose, describe

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO_TYPE = "sensor_msgs/msg/CameraInfo"
# Each publisher sends /tf_static once, but one driver repeats it without end.
_TRANSFORMS_READ_AHEAD = 100
_TRIES_FOR_A_FIRST_MESSAGE = 5


@dataclass(frozen=True)
class BagOptions:
    """What the bag leaves open, or gets wrong."""

    image_topic: str | None = None
    depth_topic: str | None = None
    depth_only: bool = False
    camera_file: Path | None = None  # in place of the image's camera_info
    depth_camera_file: Path | None = None
    streams: StreamSettings = field(default_factory=StreamSettings)


class BagFrames:
    """`warn` hears remarks on the bag as a whole."""

    def __init__(self, storage: BagStorage, options: BagOptions, warn: Callable[[str], None]) -> None:
        self._storage, self._warn = storage, warn
        images = {topic.name: topic for topic in storage.counts if topic.message_type in IMAGE_TYPES}
        described = [
            describe(
                name, message, storage.counts[topic], Topic(info_topic(name), INFO_TYPE) in storage.counts
            )
            for name, topic in sorted(images.items())
            for message in islice(self._first(topic, _TRIES_FOR_A_FIRST_MESSAGE), 1)
        ]
        image, depth = choose(described, options.image_topic, options.depth_topic, options.depth_only)
        self.image_topic, self.depth_topic = image.name if image else None, depth.name
        self._streams = [images[topic.name] for topic in (image, depth) if topic]
        self.count = min(storage.counts[topic] for topic in self._streams)
        self._assembler = FrameAssembler(self.image_topic, self.depth_topic, options.streams, warn)

        calibration = self._assembler.calibration
        self._listeners: dict[Topic, list[Callable[[Any], None]]] = {}
        if image is None:
            self._calibrate(
                depth.name, options.depth_camera_file or options.camera_file, calibration.add_depth_info
            )
            return
        self._calibrate(image.name, options.camera_file, calibration.add_image_info)
        self._calibrate(depth.name, options.depth_camera_file, calibration.add_depth_info)
        for topic in storage.counts:
            if topic.message_type == TF_MESSAGE and topic.name.endswith("tf_static"):
                self._listen(topic, calibration.add_static_transforms, _TRANSFORMS_READ_AHEAD)

    def frames(self, skipped: Callable[[str], None]) -> Iterator[Frame]:
        """`skipped` hears the cause of each message or pair that cannot be used."""
        assembler, pairs = self._assembler, 0
        for record in self._storage.records([*self._streams, *self._listeners]):
            try:
                message = self._storage.deserialize(record)
                if record.message_type not in IMAGE_TYPES:
                    for listener in self._listeners[Topic(record.topic, record.message_type)]:
                        listener(message)
                    continue
                add = assembler.add_depth if record.topic == self.depth_topic else assembler.add_image
                if (pair := add(message, record.nanoseconds / 1e9)) is None:
                    continue
                pairs += 1
                frame = assembler.decode(pair)
            except ValueError as error:
                skipped(str(error))
            else:
                yield frame
        miss = assembler.pairer.smallest_miss
        if self.image_topic and pairs < 0.9 * self.count - 1:
            gap = (
                f", the nearest stamps being {1000 * miss:.1f} ms apart"
                if not pairs and miss < math.inf
                else ""
            )
            self._warn(
                f"only {pairs} of {self.count} frames had an image and depth to pair{gap}; "
                "try --max-stamp-gap or --pair-by-arrival"
            )

    def _calibrate(self, image_topic: str, file: Path | None, listener: Callable[[Any], None]) -> None:
        if file is not None:
            listener(_info_message(file))
        elif (topic := Topic(info_topic(image_topic), INFO_TYPE)) in self._storage.counts:
            self._listen(topic, listener, 1)

    def _listen(self, topic: Topic, listener: Callable[[Any], None], ahead: int) -> None:
        """Calibration is read ahead, since a recorder may well get the first images before it."""
        self._listeners.setdefault(topic, []).append(listener)
        for message in self._first(topic, ahead):
            listener(message)

    def _first(self, topic: Topic, count: int) -> Iterator[Any]:
        for record in islice(self._storage.records([topic]), max(0, min(count, self._storage.counts[topic]))):
            with suppress(ValueError):  # reported when the frames are read
                yield self._storage.deserialize(record)


def _info_message(file: Path) -> Any:
    """A calibration file as the camera_info that a driver would make of it."""
    camera, size, projection = read_camera_file(file)
    width, height = size or (0, 0)
    return SimpleNamespace(
        header=SimpleNamespace(frame_id=""),
        width=width,
        height=height,
        k=np.array([camera.fx, 0, camera.cx, 0, camera.fy, camera.cy, 0, 0, 1]),
        p=projection,
        d=np.array(camera.distortion),
        distortion_model="equidistant" if camera.fisheye else "plumb_bob",
        roi=SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0),
    )
