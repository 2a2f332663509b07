"""ROS4HRI (REP-155) output. Importing this needs hri_msgs."""

import random
import string
from typing import Any

import cv2
import numpy as np
from geometry_msgs.msg import Quaternion, Transform, TransformStamped
from hri_msgs.msg import FacialLandmarks, IdsList, NormalizedPointOfInterest2D, NormalizedRegionOfInterest2D
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from ..base.arrays import Array
from ..drawing import to_picture
from ..face import Face
from ..sources.frame import Frame
from .publishing import advertise, image_message

CROP_SIDE = 128
_FOREHEAD = 0.25  # of the landmarks' height, which ends at the brows
_EYES = (slice(36, 42), slice(42, 48))
_FACE_TO_GAZE = Transform(rotation=Quaternion(x=-0.5, y=0.5, z=-0.5, w=0.5))  # optical axes
_TOPICS = {"roi": NormalizedRegionOfInterest2D, "cropped": Image, "landmarks": FacialLandmarks}


class HumansOutput:
    def __init__(self, node: Node) -> None:
        self._node = node
        # Ids must start with a letter, and be unique across cameras and restarts.
        self._run = "".join(random.choices(string.ascii_lowercase, k=5))
        self._tracked = advertise(node, IdsList, "/humans/faces/tracked")
        self._publishers: dict[str, dict[str, Any]] = {}

    @property
    def watched(self) -> bool:
        return bool(self._tracked.get_subscription_count() or self._publishers)

    def publish(self, faces: list[Face], frame: Frame, header: Header) -> None:
        self.announce([self._name(face) for face in faces], header)
        height, width = (frame.depth if frame.image is None else frame.image).shape[:2]
        size = np.array([width, height])
        for face in faces:
            publishers = self._publishers[self._name(face)]
            if publishers["roi"].get_subscription_count():
                (xmin, ymin), (xmax, ymax) = (_region(face, size) / size).tolist()
                region = NormalizedRegionOfInterest2D(xmin=xmin, ymin=ymin, xmax=xmax, ymax=ymax)
                region.header, region.c = header, float(face.confidence)
                publishers["roi"].publish(region)
            if publishers["cropped"].get_subscription_count():
                publishers["cropped"].publish(image_message(_crop(frame, _region(face, size)), header))
            if publishers["landmarks"].get_subscription_count():
                landmarks = _landmarks(face, size)
                publishers["landmarks"].publish(
                    FacialLandmarks(header=header, landmarks=landmarks, width=width, height=height)
                )

    def transforms(self, face: Face, where: Transform, header: Header) -> list[TransformStamped]:
        name = self._name(face)
        on_face = Header(stamp=header.stamp, frame_id=f"face_{name}")
        return [
            TransformStamped(header=header, child_frame_id=f"face_{name}", transform=where),
            TransformStamped(header=on_face, child_frame_id=f"gaze_{name}", transform=_FACE_TO_GAZE),
        ]

    def announce(self, names: list[str], header: Header) -> None:
        """Publish who is tracked; topics come and go with their faces."""
        for name in self._publishers.keys() - names:
            for publisher in self._publishers.pop(name).values():
                self._node.destroy_publisher(publisher)
        for name in names - self._publishers.keys():
            self._publishers[name] = {
                topic: advertise(self._node, kind, f"/humans/faces/{name}/{topic}", depth=1)
                for topic, kind in _TOPICS.items()
            }
        self._tracked.publish(IdsList(header=header, ids=names))

    def destroy(self, header: Header) -> None:
        self.announce([], header)
        self._node.destroy_publisher(self._tracked)

    def _name(self, face: Face) -> str:
        return f"{self._run}{face.id}"


def _region(face: Face, size: Array) -> Array:
    """Two corners in whole pixels, inside the image and at least a pixel apart."""
    left, top, right, bottom = face.box
    first = np.clip(np.floor([left, top - _FOREHEAD * (bottom - top)]), 0, size - 1)
    return np.array([first, np.clip(np.ceil([right, bottom]) + 1, first + 1, size)], dtype=int)


def _crop(frame: Frame, region: Array) -> Array:
    (left, top), (right, bottom) = region
    window = np.s_[top:bottom, left:right]
    picture = (
        to_picture(None, frame.depth[window]) if frame.image is None else to_picture(frame.image[window])
    )
    extent = region[1] - region[0]
    width, height = np.maximum(1, extent * CROP_SIDE // extent.max()).tolist()
    crop = np.zeros((CROP_SIDE, CROP_SIDE, 3), np.uint8)
    x, y = (CROP_SIDE - width) // 2, (CROP_SIDE - height) // 2
    crop[y : y + height, x : x + width] = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    return crop


def _landmarks(face: Face, size: Array) -> list[NormalizedPointOfInterest2D]:
    """The 68 points, then the eyes' centres, which stand in for the pupils."""
    pixels = np.vstack([face.landmarks, *(face.landmarks[eye].mean(0) for eye in _EYES)])
    visible = np.append(face.visible, [face.visible[eye].all() for eye in _EYES])
    normalised = np.clip((pixels + 0.5) / size, 0, 1).tolist()
    return [
        NormalizedPointOfInterest2D(x=x, y=y, c=float(face.confidence * seen))
        for (x, y), seen in zip(normalised, visible, strict=True)
    ]
