"""rviz markers: each face's outline, landmarks, axes, facing direction and id."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Pose, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from ..drawing import AXIS_COLORS, AXIS_LENGTH, ID_COLORS, STROKES, Color
from ..face import Face
from .messages import points

NAMESPACES = ("outline", "landmarks", "axes", "facing", "id")
_FACING_LENGTH = 0.3
_LABEL_HEIGHT = 0.16
_SEGMENT_ENDS = [index for stroke in STROKES for segment in pairwise(stroke) for index in segment]


def face_markers(face: Face, where: Pose, header: Header, lifetime: float) -> list[Marker]:
    color = _rgba(ID_COLORS[face.id % len(ID_COLORS)])
    duration = Duration(sec=int(lifetime), nanosec=int(lifetime % 1 * 1e9))

    def marker(namespace: str, kind: int, size: tuple[float, float, float], **fields: object) -> Marker:
        scale = Vector3(x=size[0], y=size[1], z=size[2])
        common = {"header": header, "id": int(face.id), "color": color, "lifetime": duration}
        return Marker(ns=namespace, type=kind, scale=scale, **common, **fields)

    landmarks = points(face.points)
    outline = [landmarks[index] for index in _SEGMENT_ENDS]
    seen = [point for point, visible in zip(landmarks, face.visible, strict=True) if visible]
    axes = points(np.array([end for tip in AXIS_LENGTH * np.eye(3) for end in (np.zeros(3), tip)]))
    axis_colors = [_rgba(axis) for axis in AXIS_COLORS for _ in range(2)]
    arrow = points(np.array([[AXIS_LENGTH, 0, 0], [_FACING_LENGTH, 0, 0]]))
    above = Pose(position=points(face.position[None] + _LABEL_HEIGHT * face.rotation[:, 2])[0])
    return [
        marker("outline", Marker.LINE_LIST, (0.002, 0.0, 0.0), points=outline),
        # rviz reports an empty list as an error.
        marker("landmarks", Marker.SPHERE_LIST, (0.004, 0.004, 0.004), points=seen or [where.position]),
        marker("axes", Marker.LINE_LIST, (0.004, 0.0, 0.0), pose=where, points=axes, colors=axis_colors),
        marker("facing", Marker.ARROW, (0.004, 0.015, 0.03), pose=where, points=arrow),
        marker("id", Marker.TEXT_VIEW_FACING, (0.0, 0.0, 0.05), pose=above, text=str(face.id)),
    ]


def deletions(ids: Iterable[int], header: Header) -> list[Marker]:
    return [
        Marker(header=header, ns=namespace, id=int(face_id), action=Marker.DELETE)
        for face_id in ids
        for namespace in NAMESPACES
    ]


def _rgba(color: Color) -> ColorRGBA:
    blue, green, red = (value / 255 for value in color)
    return ColorRGBA(r=red, g=green, b=blue, a=1.0)
