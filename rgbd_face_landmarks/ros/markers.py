"""rviz markers: each face's outline, landmarks, axes, facing direction, id, pupils and gaze."""

from itertools import pairwise
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ..base.arrays import Array
from ..base.geometry.camera import Camera, Rig
from ..drawing import AXIS_COLORS, AXIS_LENGTH, ID_COLORS, STROKES, Color
from ..face import Face
from .parameters import Settings
from .publishing import advertise, header_message

EYES = (slice(36, 42), slice(42, 48))
_FACING_LENGTH, _GAZE_LENGTH = 0.2, 0.4
_LABEL_HEIGHT = 0.16
_GAZE_COLOR = ColorRGBA(r=1.0, g=0.9, b=0.1, a=1.0)
_SEGMENT_ENDS = [index for stroke in STROKES for segment in pairwise(stroke) for index in segment]


class MarkerOutput:
    """Publishes `~/markers`, and deletes each marker as soon as its face or its value is gone."""

    def __init__(self, node: Node) -> None:
        self.publisher = advertise(node, MarkerArray, "~/markers")
        self._header = Header()
        self._shown: set[tuple[str, int]] = set()

    def publish(
        self, faces: list[Face], camera: Camera | Rig, stamp: Any, frame_id: str, settings: Settings
    ) -> None:
        if not (self._shown or (faces and self.publisher.get_subscription_count())):
            return
        lifetime, rate = settings.marker_lifetime, settings.max_rate
        if lifetime and rate:
            lifetime = min(lifetime + 1 / rate, 3600)
        self._header = header_message(stamp, frame_id)
        shown = faces if self.publisher.get_subscription_count() else []
        self._show([each for face in shown for each in face_markers(face, camera, self._header, lifetime)])

    def clear(self) -> None:
        self._show([])

    def _show(self, markers: list[Marker]) -> None:
        before, self._shown = self._shown, {(marker.ns, marker.id) for marker in markers}
        deletions = [
            Marker(header=self._header, ns=namespace, id=number, action=Marker.DELETE)
            for namespace, number in before - self._shown
        ]
        if deletions or markers:
            self.publisher.publish(MarkerArray(markers=deletions + markers))


def face_markers(face: Face, camera: Camera | Rig, header: Header, lifetime: float) -> list[Marker]:
    color = _rgba(ID_COLORS[face.id % len(ID_COLORS)])
    duration = Duration(sec=int(lifetime), nanosec=int(lifetime % 1 * 1e9))

    def marker(namespace: str, kind: int, size: tuple[float, float, float], **fields: object) -> Marker:
        scale = Vector3(x=size[0], y=size[1], z=size[2])
        common = {"header": header, "id": int(face.id), "color": color, "lifetime": duration}
        return Marker(ns=namespace, type=kind, scale=scale, **common | fields)

    x, y, z, w = face.quaternion.tolist()
    where = Pose(position=points(face.position[None])[0], orientation=Quaternion(x=x, y=y, z=z, w=w))
    landmarks = points(face.points)
    outline = [landmarks[index] for index in _SEGMENT_ENDS]
    seen = [point for point, visible in zip(landmarks, face.visible, strict=True) if visible]
    axes = points(np.array([end for tip in AXIS_LENGTH * np.eye(3) for end in (np.zeros(3), tip)]))
    axis_colors = [_rgba(axis) for axis in AXIS_COLORS for _ in range(2)]
    arrow = points(np.array([[AXIS_LENGTH, 0, 0], [_FACING_LENGTH, 0, 0]]))
    above = Pose(position=points(face.position[None] + _LABEL_HEIGHT * face.rotation[:, 2])[0])
    markers = [
        marker("outline", Marker.LINE_LIST, (0.002, 0.0, 0.0), points=outline),
        # rviz reports an empty list as an error.
        marker("landmarks", Marker.SPHERE_LIST, (0.004, 0.004, 0.004), points=seen or [where.position]),
        marker("axes", Marker.LINE_LIST, (0.004, 0.0, 0.0), pose=where, points=axes, colors=axis_colors),
        marker("facing", Marker.ARROW, (0.004, 0.015, 0.03), pose=where, points=arrow),
        marker("id", Marker.TEXT_VIEW_FACING, (0.0, 0.0, 0.05), pose=above, text=str(face.id)),
    ]
    eyes = _eyes(face, camera)
    if face.pupils is not None:
        markers.append(
            marker(
                "pupils", Marker.SPHERE_LIST, (0.008, 0.008, 0.008), points=points(eyes), color=_GAZE_COLOR
            )
        )
    if face.gaze is not None:
        rays = points(np.array([end for eye in eyes for end in (eye, eye + _GAZE_LENGTH * face.gaze)]))
        markers.append(marker("gaze", Marker.LINE_LIST, (0.003, 0.0, 0.0), points=rays, color=_GAZE_COLOR))
    return markers


def _eyes(face: Face, camera: Camera | Rig) -> Array:
    """(2, 3) the pupils, as far away as their eyes; or else the eyes' centres."""
    centres = np.array([face.points[eye].mean(0) for eye in EYES])
    if face.pupils is None:
        return centres
    rays = (camera.image_camera if isinstance(camera, Rig) else camera).rays(face.pupils)
    return rays * centres[:, 2:] / rays[:, 2:]


def points(values: Array) -> list[Point]:
    return [Point(x=x, y=y, z=z) for x, y, z in values.tolist()]


def _rgba(color: Color) -> ColorRGBA:
    blue, green, red = (value / 255 for value in color)
    return ColorRGBA(r=red, g=green, b=blue, a=1.0)
