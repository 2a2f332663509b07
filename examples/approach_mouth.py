#!/usr/bin/env python3
"""Moves a wrist camera's tool towards an open mouth, and stops whenever the mouth is not plainly seen.

It publishes a velocity in the camera's optical frame, such as MoveIt Servo takes. It is no safety system.
"""

import contextlib
import math
import time

import numpy as np
import rclpy
from geometry_msgs.msg import TwistStamped
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rgbd_face_landmarks.msg import FaceStateArray

OPEN = 0.015  # metres between the lips
STANDOFF = 0.03  # metres short of the mouth: the person comes the rest of the way
REACH = 0.8  # metres from the camera; anyone farther is a bystander
GAIN, TOP_SPEED = 1.0, 0.05  # per second; metres a second
STALE = 0.2  # seconds without a message


class ApproachMouth(Node):
    def __init__(self):
        super().__init__("approach_mouth")
        self.tip = np.array(self.declare_parameter("tip", [0.0, 0.05, 0.15]).value)  # in the optical frame
        self.command, self.heard = TwistStamped(), -math.inf
        self.commands = self.create_publisher(TwistStamped, "arm/twist", 1)
        self.create_subscription(FaceStateArray, "face_tracker/states", self.on_states, 1)
        self.create_timer(STALE / 4, self.stop_if_stale)

    def on_states(self, message):
        self.command.header.frame_id, self.heard = message.header.frame_id, time.monotonic()
        self.send(self.velocity(message.faces[0]) if message.faces else np.zeros(3))

    def velocity(self, face):
        seen = face.has_depth and face.has_mouth_opening and face.has_mouth_centre
        mouth = np.array([face.mouth_centre.x, face.mouth_centre.y, face.mouth_centre.z])
        if not seen or face.mouth_opening < OPEN or np.linalg.norm(mouth) > REACH:
            return np.zeros(3)
        distance = np.linalg.norm(mouth - self.tip)
        speed = min(GAIN * (distance - STANDOFF), TOP_SPEED)
        return speed * (mouth - self.tip) / distance if speed > 0 else np.zeros(3)

    def stop_if_stale(self):
        if self.command.header.frame_id and time.monotonic() - self.heard > STALE:
            self.send(np.zeros(3))

    def send(self, velocity):
        linear = self.command.twist.linear
        linear.x, linear.y, linear.z = velocity.tolist()
        self.command.header.stamp = self.get_clock().now().to_msg()
        self.commands.publish(self.command)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(ApproachMouth())
