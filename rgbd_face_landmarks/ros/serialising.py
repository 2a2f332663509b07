"""The messages that go out with every frame, written straight to CDR, the format in which DDS sends them.

Through rclpy, each of a face's 136 points would be a Python object to fill and to convert. The field order
here is that of the .msg files, and the tests read every message back through rclpy.
"""

import math
from collections.abc import Sequence
from struct import Struct
from typing import Any, NamedTuple

from ..base.arrays import Array
from ..base.geometry.rotations import angles
from ..face import Face

Pose = Sequence[float]  # x, y, z, qx, qy, qz, qw

LITTLE_ENDIAN = b"\0\1\0\0"
_COUNT, _STAMP, _POSE = Struct("<I"), Struct("<iI"), Struct("<7d")
_FACE_START, _ANGLES = Struct("<I5f"), Struct("<3d")
_STATE_START = Struct("<I?")
# From the velocity on, which is aligned to 8 bytes, so that the padding is always the same.
_STATE = Struct("<3d f ?3x2f ?3xf ?7x3d ?3x4f ?3x3d")


class Link(NamedTuple):
    parent: str
    child: str
    pose: Pose


class _Writer(bytearray):
    """Each value is aligned to its size, counted from the end of the four bytes that name the byte order."""

    def add(self, alignment: int, data: bytes) -> None:
        self += bytes((4 - len(self)) % alignment) + data

    def add_text(self, text: str) -> None:
        data = text.encode() + b"\0"
        self.add(4, _COUNT.pack(len(data)) + data)

    def add_header(self, stamp: Any, frame_id: str) -> None:
        self.add(4, _STAMP.pack(stamp.sec, stamp.nanosec))
        self.add_text(frame_id)

    def add_sequence(self, values: Array, element: str) -> None:
        self.add(4, _COUNT.pack(len(values)))
        values = values.astype(element, copy=False)
        self.add(values.itemsize, values.tobytes())

    def finish(self) -> bytes:
        self.add(4, b"")
        return bytes(self)


def pose_of(face: Face) -> Pose:
    return (*face.position.tolist(), *face.quaternion.tolist())


def face_array(stamp: Any, frame_id: str, faces: Sequence[Face], poses: Sequence[Pose]) -> bytes:
    out = _Writer(LITTLE_ENDIAN)
    out.add_header(stamp, frame_id)
    out.add(4, _COUNT.pack(len(faces)))
    for face, pose in zip(faces, poses, strict=True):
        out.add(4, _FACE_START.pack(face.id, face.confidence, *face.box))
        covariance = face.covariance.astype("<f8", copy=False).tobytes()
        out.add(8, _POSE.pack(*pose) + covariance + _ANGLES.pack(*angles(face.rotation)))
        out.add_sequence(face.landmarks, "<f4")
        out.add_sequence(face.points, "<f8")
        out.add_sequence(face.visible, "?")
    return out.finish()


def state_array(stamp: Any, frame_id: str, velocity_frame: str, faces: Sequence[Face]) -> bytes:
    out = _Writer(LITTLE_ENDIAN)
    out.add_header(stamp, frame_id)
    out.add_text(velocity_frame)
    out.add(4, _COUNT.pack(len(faces)))
    for face in faces:
        out.add(4, _STATE_START.pack(face.id, face.has_depth))
        opening = face.mouth_opening
        state = _STATE.pack(
            *face.velocity.tolist(),
            face.angle_to_camera,
            *_flagged(face.eye_openness, 2),
            *((False, math.nan) if opening is None else (True, opening)),
            *_flagged(face.mouth_centre, 3),
            *_flagged(face.pupils, 4),
            *_flagged(face.gaze, 3),
        )
        out.add(8, state)
    return out.finish()


def pose_stamped(stamp: Any, frame_id: str, pose: Pose) -> bytes:
    out = _Writer(LITTLE_ENDIAN)
    out.add_header(stamp, frame_id)
    out.add(8, _POSE.pack(*pose))
    return out.finish()


def tf_message(stamp: Any, links: Sequence[Link]) -> bytes:
    out = _Writer(LITTLE_ENDIAN + _COUNT.pack(len(links)))
    for parent, child, pose in links:
        out.add_header(stamp, parent)
        out.add_text(child)
        out.add(8, _POSE.pack(*pose))
    return out.finish()


def _flagged(values: Array | None, count: int) -> list[Any]:
    return [False, *[math.nan] * count] if values is None else [True, *values.ravel().tolist()]
