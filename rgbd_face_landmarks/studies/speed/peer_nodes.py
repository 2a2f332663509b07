"""The nodes that ours is measured against, written the plain way: `peer_nodes.py receiving|mediapipe`.

This is a script, and does not import the package, because MediaPipe brings its own numpy and OpenCV.
"""

import sys
from typing import Any

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from sensor_msgs.msg import Image

NOSE_TIP = 1  # in MediaPipe's mesh


class Receiving(Node):
    """Takes both images, and does nothing."""

    def __init__(self) -> None:
        super().__init__("peer")
        self.newest: dict[str, Any] = {}
        for stream in ("color", "depth"):
            self.create_subscription(Image, f"{stream}/image", lambda m, s=stream: self.receive(s, m), 1)

    def receive(self, stream: str, message: Image) -> None:
        self.newest[stream] = message


class MediaPipe(Receiving):
    """Runs Face Mesh on each pair. It publishes only where the nose is, which is less than we publish."""

    def __init__(self) -> None:
        import cv2
        from mediapipe.python.solutions.face_mesh import FaceMesh

        super().__init__()
        cv2.setNumThreads(1)
        self.to_rgb = lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
        self.mesh = FaceMesh(max_num_faces=self.declare_parameter("max_faces", 4).value)
        self.poses = self.create_publisher(PoseStamped, "face_tracker/head_pose", 10)

    def receive(self, stream: str, message: Image) -> None:
        super().receive(stream, message)
        color, depth = self.newest.get("color"), self.newest.get("depth")
        if color is None or depth is None or color.header.stamp != depth.header.stamp:
            return
        size = color.height, color.width
        found = self.mesh.process(self.to_rgb(np.frombuffer(color.data, np.uint8).reshape(*size, 3)))
        if found.multi_face_landmarks:
            nose, pose = found.multi_face_landmarks[0].landmark[NOSE_TIP], PoseStamped(header=color.header)
            row, column = int(nose.y * size[0]) % size[0], int(nose.x * size[1]) % size[1]
            at = pose.pose.position
            at.x, at.y, at.z = (
                nose.x,
                nose.y,
                np.frombuffer(depth.data, np.uint16).item(row * size[1] + column) / 1000,
            )
            self.poses.publish(pose)


if __name__ == "__main__":
    rclpy.init()
    try:
        rclpy.spin({"receiving": Receiving, "mediapipe": MediaPipe}[sys.argv[1]]())
    except (KeyboardInterrupt, ExternalShutdownException, RuntimeError):
        if rclpy.ok():  # otherwise the signal has ended it, perhaps in the middle of a wait
            raise
