#!/usr/bin/env python3
"""Publishes where to look, in `odom`: at the nearest person who is looking at the robot's camera."""

import contextlib
import math

import rclpy
from geometry_msgs.msg import PointStamped
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.time import Time
from rgbd_face_landmarks.msg import FaceStateArray
from tf2_ros import Buffer, TransformException, TransformListener

from rgbd_face_landmarks.ros.attention import Attention

# A wider angle to let go than to begin, so that someone near the limit does not come and go.
BEGINS, ENDS = math.radians(15), math.radians(25)


class LookAtOnlooker(Node):
    def __init__(self):
        super().__init__("look_at_onlooker")
        self.fixed_frame = self.declare_parameter("fixed_frame", "odom").value
        self.face_prefix = self.declare_parameter("face_prefix", "face_").value
        self.attention, self.onlookers = Attention(), []
        self.buffer = Buffer()
        self.listener = TransformListener(self.buffer, self)
        self.targets = self.create_publisher(PointStamped, "head/look_at", 1)
        self.create_subscription(FaceStateArray, "face_tracker/states", self.on_states, 1)

    def on_states(self, message):
        self.onlookers = [
            face.id
            for face in message.faces
            if face.angle_to_camera < (ENDS if face.id in self.onlookers else BEGINS)
        ]
        try:
            places = {each: self.locate(each, message.header.frame_id) for each in self.onlookers}
            chosen = self.attention.choose(places, Time.from_msg(message.header.stamp).nanoseconds / 1e9)
            if chosen is None:
                return  # the last target stays right while the robot moves, since it is in the fixed frame
            target = PointStamped()
            target.header.stamp, target.header.frame_id = message.header.stamp, self.fixed_frame
            target.point.x, target.point.y, target.point.z = self.locate(chosen, self.fixed_frame)
            self.targets.publish(target)
        except TransformException as error:
            self.get_logger().warning(str(error), throttle_duration_sec=5.0, skip_first=True)

    def locate(self, face_id, frame):
        # Time() is the newest moment at which the whole chain is known, so this never waits for odometry.
        at = self.buffer.lookup_transform(frame, f"{self.face_prefix}{face_id}", Time()).transform.translation
        return at.x, at.y, at.z


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(LookAtOnlooker())
