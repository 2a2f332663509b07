#!/usr/bin/env python3
"""A pan-tilt head that looks at the nearest person, and stays with them until another is clearly nearer.

`base_frame` sits where the two axes cross, x forward and z up, and does not turn with the head.
"""

import contextlib
import math

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.time import Time
from rgbd_face_landmarks.msg import FaceArray
from sensor_msgs.msg import JointState
from tf2_ros import Buffer, TransformException, TransformListener

from rgbd_face_landmarks.ros.attention import Attention

PAN_LIMIT, TILT_LIMIT = 1.5, 0.7  # radians


class LookAtFace(Node):
    def __init__(self):
        super().__init__("look_at_face")
        self.base_frame = self.declare_parameter("base_frame", "head_base").value
        self.face_prefix = self.declare_parameter("face_prefix", "face_").value
        self.attention = Attention()
        self.buffer = Buffer()
        self.listener = TransformListener(self.buffer, self)
        self.commands = self.create_publisher(JointState, "head/command", 1)
        self.create_subscription(FaceArray, "face_tracker/faces", self.on_faces, 1)

    def on_faces(self, message):
        places = {face.id: face.head_pose.pose.pose.position for face in message.faces}
        stamp = Time.from_msg(message.header.stamp).nanoseconds / 1e9
        chosen = self.attention.choose({key: (at.x, at.y, at.z) for key, at in places.items()}, stamp)
        if chosen is None:
            return  # the head stays where it is
        frame = f"{self.face_prefix}{chosen}"
        try:
            # Time() is the newest moment at which the whole chain is known, a moving camera included.
            face = self.buffer.lookup_transform(self.base_frame, frame, Time()).transform.translation
        except TransformException as error:
            self.get_logger().warning(str(error), throttle_duration_sec=5.0, skip_first=True)
            return
        pan = math.atan2(face.y, face.x)
        tilt = math.atan2(-face.z, math.hypot(face.x, face.y))  # about y: positive looks down
        angles = [max(-PAN_LIMIT, min(pan, PAN_LIMIT)), max(-TILT_LIMIT, min(tilt, TILT_LIMIT))]
        command = JointState(name=["head_pan", "head_tilt"], position=angles)
        command.header.stamp = message.header.stamp
        self.commands.publish(command)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(LookAtFace())
