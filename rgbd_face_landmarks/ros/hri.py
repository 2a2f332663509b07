"""ROS4HRI (REP-155) output, as hri_face_detect gives it. Importing this needs hri_msgs."""

import random
import string
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from hri_msgs.msg import FacialLandmarks, IdsList, NormalizedPointOfInterest2D, NormalizedRegionOfInterest2D
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from ..base.arrays import Array
from ..base.geometry.rotations import quaternion
from ..face import Face
from ..sources.frame import Frame
from . import face_crops
from .markers import EYES
from .parameters import Settings
from .publishing import advertise, header_message, image_message
from .serialising import Link, Pose

MISSED_FRAMES = 8  # through which a face stays listed and keeps its topics
_TOPICS = {
    "roi": NormalizedRegionOfInterest2D,
    "cropped": Image,
    "aligned": Image,
    "landmarks": FacialLandmarks,
}


@dataclass
class _Listed:
    name: str
    publishers: dict[str, Any]
    missed: int = 0


class HumansOutput:
    """For each frame, call `follow`, then `links` and `publish`."""

    def __init__(self, node: Node) -> None:
        self._node = node
        # Ids must start with a letter, and be unique across cameras and restarts.
        self._run = "".join(random.choices(string.ascii_lowercase, k=5))
        self._numbers = count()
        self._tracked = advertise(node, IdsList, "/humans/faces/tracked")
        self._listed: dict[int, _Listed] = {}
        self._header = Header()

    @property
    def watched(self) -> bool:
        return bool(self._tracked.get_subscription_count() or self._listed)

    def follow(self, faces: list[Face], stamp: Any, frame_id: str, settings: Settings) -> None:
        """Topics come and go with their faces."""
        self._header = header_message(stamp, frame_id)
        for listed in self._listed.values():
            listed.missed += 1
        for face in faces:
            if face.id not in self._listed:
                name = (
                    f"f{next(self._numbers):05d}" if settings.deterministic_ids else f"{self._run}{face.id}"
                )
                publishers = {
                    topic: advertise(self._node, kind, f"/humans/faces/{name}/{topic}", depth=1)
                    for topic, kind in _TOPICS.items()
                }
                self._listed[face.id] = _Listed(name, publishers)
            self._listed[face.id].missed = 0
        self._drop([key for key, listed in self._listed.items() if listed.missed > MISSED_FRAMES])

    def links(self, face: Face, pose: Pose) -> list[Link]:
        name = self._listed[face.id].name
        return [
            Link(self._header.frame_id, f"face_{name}", pose),
            Link(f"face_{name}", f"gaze_{name}", (0.0, 0.0, 0.0, *quaternion(gaze_axes(face)).tolist())),
        ]

    def publish(self, faces: list[Face], frame: Frame, settings: Settings) -> None:
        self._announce()
        size = face_crops.frame_size(frame)
        crop_size = settings.face_width, settings.face_height
        header = self._header
        for face in faces:
            for topic, publisher in self._listed[face.id].publishers.items():
                if not publisher.get_subscription_count():
                    continue
                if topic == "roi":
                    publisher.publish(_roi(face, size, header))
                elif topic == "landmarks":
                    publisher.publish(landmarks_message(face, size, header))
                else:
                    picture = face_crops.crop(frame, face, crop_size, level=topic == "aligned")
                    publisher.publish(image_message(picture, header))

    def clear(self) -> None:
        self._drop(list(self._listed))
        self._announce()

    def destroy(self) -> None:
        self.clear()
        self._node.destroy_publisher(self._tracked)

    def _announce(self) -> None:
        self._tracked.publish(IdsList(header=self._header, ids=[each.name for each in self._listed.values()]))

    def _drop(self, keys: list[int]) -> None:
        for key in keys:
            for publisher in self._listed.pop(key).publishers.values():
                self._node.destroy_publisher(publisher)


def gaze_axes(face: Face) -> Array:
    """In the face's frame: z along the gaze, or else out of the face; x to the right, and y down."""
    forward = np.array([1.0, 0.0, 0.0]) if face.gaze is None else face.gaze @ face.rotation
    right = np.cross(forward, (0.0, 0.0, 1.0))
    right /= np.linalg.norm(right)
    return np.column_stack([right, np.cross(forward, right), forward])


def _roi(face: Face, size: Array, header: Header) -> NormalizedRegionOfInterest2D:
    (xmin, ymin), (xmax, ymax) = (face_crops.region(face, size) / size).tolist()
    return NormalizedRegionOfInterest2D(
        header=header, xmin=xmin, ymin=ymin, xmax=xmax, ymax=ymax, c=float(face.confidence)
    )


def landmarks_message(face: Face, size: Array, header: Header) -> FacialLandmarks:
    """The 68 points and the pupils. Unknown pupils lie at the eyes' centres, with no confidence."""
    pupils = [face.landmarks[eye].mean(0) for eye in EYES] if face.pupils is None else face.pupils
    normalised = np.clip((np.vstack([face.landmarks, pupils]) + 0.5) / size, 0, 1).tolist()
    visible = [*face.visible, *[face.pupils is not None] * 2]
    points = [
        NormalizedPointOfInterest2D(x=x, y=y, c=float(face.confidence * seen))
        for (x, y), seen in zip(normalised, visible, strict=True)
    ]
    width, height = size.tolist()
    return FacialLandmarks(header=header, landmarks=points, width=width, height=height)
