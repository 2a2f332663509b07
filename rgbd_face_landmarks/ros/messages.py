"""Faces as messages, and back."""

import numpy as np
from geometry_msgs.msg import Point, TransformStamped

from .. import msg
from ..base.arrays import Array
from ..base.geometry.rotations import angles
from ..face import Face
from ..sources.messages.transforms import pose_matrix


def points(values: Array) -> list[Point]:
    return [Point(x=x, y=y, z=z) for x, y, z in values.tolist()]


class FaceMessages:
    """One face's messages, refilled for every frame: rclpy's constructors are slow."""

    def __init__(self) -> None:
        self.face = msg.Face()
        self.pose = self.face.head_pose.pose.pose
        self.transform = TransformStamped()
        self.transform.transform.rotation = self.pose.orientation

    def place(self, face: Face) -> None:
        """Fill `pose`, and the geometry of `transform`."""
        at, shift, turn = self.pose.position, self.transform.transform.translation, self.pose.orientation
        at.x, at.y, at.z = shift.x, shift.y, shift.z = face.position.tolist()
        turn.x, turn.y, turn.z, turn.w = face.quaternion.tolist()

    def describe(self, face: Face) -> msg.Face:
        """Fill the rest of `face`."""
        message, head, landmarks = self.face, self.face.head_pose, self.face.landmarks
        message.id, message.confidence = int(face.id), float(face.confidence)
        message.box[:] = face.box
        head.pose.covariance[:] = face.covariance.ravel()
        head.yaw, head.pitch, head.roll = angles(face.rotation)
        if len(landmarks.points) != len(face.points):
            landmarks.pixels = [msg.Pixel() for _ in face.points]
            landmarks.points = [Point() for _ in face.points]
        for pixel, values in zip(landmarks.pixels, face.landmarks.tolist(), strict=True):
            pixel.x, pixel.y = values
        for point, values in zip(landmarks.points, face.points.tolist(), strict=True):
            point.x, point.y, point.z = values
        landmarks.visible = face.visible.tolist()
        return message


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
