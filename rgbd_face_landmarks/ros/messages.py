"""Faces as messages, and back."""

import numpy as np
from geometry_msgs.msg import (
    Point,
    Pose,
    PoseWithCovariance,
    Quaternion,
    Transform,
    TransformStamped,
    Vector3,
)
from std_msgs.msg import Header

from .. import msg
from ..face import Face
from ..kernels import Array
from ..sources.transforms import pose_matrix


def points(values: Array) -> list[Point]:
    return [Point(x=x, y=y, z=z) for x, y, z in values.tolist()]


def pose(face: Face) -> Pose:
    x, y, z, w = face.quaternion.tolist()
    return Pose(position=points(face.position[None])[0], orientation=Quaternion(x=x, y=y, z=z, w=w))


def transform(header: Header, child: str, where: Pose) -> TransformStamped:
    shift = Vector3(x=where.position.x, y=where.position.y, z=where.position.z)
    return TransformStamped(
        header=header,
        child_frame_id=child,
        transform=Transform(translation=shift, rotation=where.orientation),
    )


def face_to_message(face: Face, where: Pose) -> msg.Face:
    covariance = np.asarray(face.covariance, np.float64).ravel()
    return msg.Face(
        id=int(face.id),
        confidence=float(face.confidence),
        box=np.array(face.box, np.float32),
        head_pose=msg.HeadPose(
            pose=PoseWithCovariance(pose=where, covariance=covariance),
            yaw=float(face.yaw),
            pitch=float(face.pitch),
            roll=float(face.roll),
        ),
        landmarks=msg.FaceLandmarks(
            pixels=[msg.Pixel(x=x, y=y) for x, y in face.landmarks.tolist()],
            points=points(face.points),
            visible=face.visible.tolist(),
        ),
    )


def face_from_message(message: msg.Face) -> Face:
    """The library's `Face`, with numpy arrays, for programs that subscribe to `~/faces`."""
    head, landmarks = message.head_pose.pose, message.landmarks
    at, turn = head.pose.position, head.pose.orientation
    matrix = pose_matrix([at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w])
    return Face(
        id=message.id,
        confidence=message.confidence,
        position=matrix[:3, 3],
        rotation=matrix[:3, :3],
        covariance=np.reshape(head.covariance, (6, 6)),
        landmarks=np.array([(pixel.x, pixel.y) for pixel in landmarks.pixels]),
        points=np.array([(point.x, point.y, point.z) for point in landmarks.points]),
        visible=np.array(landmarks.visible, dtype=bool),
    )
