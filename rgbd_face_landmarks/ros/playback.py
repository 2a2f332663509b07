"""Plays frames into a real face_tracker process, for the demo and the benchmarks."""

import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import rclpy
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from ..base.arrays import Array
from ..base.geometry.camera import Camera
from .local_dds import executable
from .publishing import advertise, image_message

FRAME_ID = "camera_optical_frame"
START_SECONDS = 300.0


def info_message(camera: Camera, pixels: Array, header: Header) -> CameraInfo:
    fx, fy, cx, cy = map(float, (camera.fx, camera.fy, camera.cx, camera.cy))
    return CameraInfo(
        header=header,
        height=pixels.shape[0],
        width=pixels.shape[1],
        distortion_model="equidistant" if camera.fisheye else "plumb_bob",
        d=list(camera.distortion),
        k=[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0],
        r=[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        p=[fx, 0.0, cx, 0.0, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0],
    )


class Player:
    """Publishes registered frames on the tracker's own topic names."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publishers = [
            advertise(node, kind, f"{stream}/{name}", depth=2)
            for name, kind in (("camera_info", CameraInfo), ("image", Image))
            for stream in ("color", "depth")
        ]

    @property
    def connected(self) -> bool:
        return all(publisher.get_subscription_count() for publisher in self._publishers)

    @staticmethod
    def prepare(image: Array, depth: Array, camera: Camera) -> list[CameraInfo | Image]:
        header = Header(frame_id=FRAME_ID)
        info = info_message(camera, image, header)
        return [info, info, image_message(image, header), image_message(depth, header)]

    def publish(self, messages: list[CameraInfo | Image]) -> int:
        """Send what `prepare` made, stamped now. Returns the stamp in nanoseconds."""
        now = self._node.get_clock().now()
        messages[0].header.stamp = now.to_msg()  # they share one header
        for publisher, message in zip(self._publishers, messages, strict=True):
            publisher.publish(message)
        return now.nanoseconds


def spin_until(node: Node, done: Callable[[], object], timeout: float) -> bool:
    deadline = time.monotonic() + timeout
    while not done():
        remaining = deadline - time.monotonic()
        if remaining <= 0:
            return False
        rclpy.spin_once(node, timeout_sec=min(remaining, 0.05))
    return True


@contextmanager
def running_tracker(
    node: Node, player: Player, arguments: Sequence[str] = ()
) -> Iterator[subprocess.Popen[bytes]]:
    """Start the installed node, and wait until it listens to `player`."""
    with subprocess.Popen([executable("face_tracker"), *arguments]) as process:
        try:
            spin_until(node, lambda: player.connected or process.poll() is not None, START_SECONDS)
            if not player.connected:
                raise SystemExit("face_tracker did not start; its messages above say why")
            yield process
        finally:
            process.terminate()
