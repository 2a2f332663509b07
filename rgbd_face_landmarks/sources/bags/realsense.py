"""What the RealSense Viewer and SDK record: a .bag or a .db3 with topics and conventions of their own."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.files import located
from ..calibration.camera_info import CameraInfo, pinhole_matrix
from ..calibration.number_files import as_rotation, parse_numbers
from ..messages.pairing import HALF_A_FRAME
from ..messages.transforms import pose_matrix
from .salvage import Record
from .storage import BagStorage

_IMAGE_TOPIC = re.compile(r"((/device_[0-9]+/sensor_[0-9]+)/([A-Za-z]+)_([0-9]+))/image/data(/\w+)?")
_UNIT = struct.Struct("<f")


def is_realsense_image(topic: str) -> bool:
    return bool(_IMAGE_TOPIC.fullmatch(topic))


class RealSenseStream:
    """One stream's images, calibration and unit."""

    def __init__(self, storage: BagStorage, topic: str) -> None:
        name = _IMAGE_TOPIC.fullmatch(topic)
        assert name
        self._storage, self._stream, self._sensor = storage, name[1], name[2]
        # Depth is computed in the view of the first infrared camera.
        self.frame_id = "Depth" if name[3] == "Infrared" and int(name[4]) <= 1 else name[3]
        self._unit = self._stated_unit()

    def image(self, record: Record) -> Any:
        """The message as a ROS driver would have sent it, with its `depth_unit`."""
        unit = 0.0
        try:
            message = self._storage.deserialize(record)
        except ValueError:
            # Since 2021 a .bag has the unit after the pixels, which sensor_msgs knows nothing of.
            message = self._storage.deserialize(record._replace(data=record.data[: -_UNIT.size]))
            (unit,) = _UNIT.unpack(record.data[-_UNIT.size :])
        message.header.frame_id = self.frame_id  # the SDK keeps a version number there
        message.depth_unit = unit if 0 < unit < 1 else self._unit
        return message

    def info(self) -> CameraInfo | None:
        for message in self._messages(f"{self._stream}/(info/)?camera_info"):
            if not hasattr(message, "data"):
                return CameraInfo.from_message(message)
            with located(f"{self._stream}/camera_info"):
                fields = _fields(message.data)
                width, height, *lens = parse_numbers(
                    fields.get(name) for name in ("width", "height", "fx", "fy", "ppx", "ppy")
                ).tolist()
                distortion = tuple(parse_numbers(fields.get("coeffs", "0").split(",")).tolist())
            size, model = (int(width), int(height)), fields.get("model", "")
            return CameraInfo("", size, pinhole_matrix(*lens), distortion=distortion, model=model)
        return None

    def rate(self) -> float:
        """Frames a second, or 0."""
        for topic in self._storage.counts:
            if topic.name == f"{self._stream}/info" and topic.message_type.endswith("StreamInfo"):
                for record in self._storage.first_records(topic, 1):
                    return int.from_bytes(record.data[:4], "little")  # the first field of the SDK's own type
        for message in self._messages(f"{self._stream}/info"):
            with suppress(ValueError):
                return int(_fields(message.data).get("fps", ""))
        return 0

    def pose_of(self, other: "RealSenseStream") -> Array | None:
        """The 4x4 pose of another stream's camera in this one's frame."""
        own, others = self._from_reference(), other._from_reference()
        return None if own is None or others is None else own @ np.linalg.inv(others)

    def _from_reference(self) -> Array | None:
        for message in self._messages(rf"{self._stream}/tf/\w+"):
            with located(f"{self._stream}/tf"):
                if not hasattr(message, "data"):
                    shift, turn = message.translation, message.rotation
                    return pose_matrix((shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w))
                fields = _fields(message.data)
                return extrinsics(
                    *(parse_numbers(fields.get(key, "").split(",")) for key in ("rotation", "translation"))
                )
        return None

    def _stated_unit(self) -> float:
        for message in self._messages(f"{self._sensor}/option/Depth[ _]Units/value"):
            with suppress(ValueError):
                return unit if 0 < (unit := float(message.data)) < 1 else 0.0
        return 0.0

    def _messages(self, pattern: str) -> Iterator[Any]:
        for topic in self._storage.counts:
            if re.fullmatch(pattern, topic.name):
                yield from self._storage.first(topic, 1)


def stamp_gap(rates: list[float], snapshot: bool = False) -> float:
    """A RealSense's sensors run freely, up to half a frame apart, which at 6 Hz is past the usual limit.

    A snapshot has only one image, which may lie a whole frame from its depth.
    """
    return (1 if snapshot else HALF_A_FRAME) / max(rates) if min(rates) > 0 else 0.0


def extrinsics(rotation: Any, translation: Any) -> Array:
    """The 4x4 matrix of the SDK's extrinsics, whose rotation goes column by column."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = as_rotation(np.array(rotation)).T, translation
    return matrix


def _fields(text: str) -> dict[str, str]:
    return {name: value for name, _, value in (field.partition("=") for field in text.split(";"))}
