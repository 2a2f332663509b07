"""Runs `ros2 bag play` for bag.launch.py, so that the tracker gets every frame.

The player starts paused, goes on when the tracker is ready, and waits again while the tracker is far behind.
This ends when the tracker has finished with the last frame.
"""

import argparse
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from tempfile import NamedTemporaryFile
from typing import Any

import rclpy
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import remove_ros_args
from rosbag2_interfaces.srv import Pause, PlayNext, Resume
from std_msgs.msg import Bool
from tf2_msgs.msg import TFMessage

from ..msg import FaceArray
from .launching.replay import QUEUE_SIZE, Backlog, Outputs, player_command, qos_overrides
from .process import logging_arguments
from .subscription import image_type

_MOST_FRAMES_BEHIND = QUEUE_SIZE // 3  # the rest of the queue is for what is sent before the pause holds
_IDLE_REPORTS = 3  # a tracker that reports so often with no result between has nothing left to answer
_SECONDS_TO_ASK_AGAIN = 3.0  # a request is lost if it is sent before its server has found the client
_SECONDS_TO_GET_READY = 30.0  # then it plays all the same, and the tracker says what it lacks


class BagPlayer(Node):
    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__("play_bag")
        self._options = options
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self)
        self._backlog = Backlog()
        self._reports_since_answer = 0
        self._tracker_is_ready = self._tracker_has_the_clock = False
        self._player: subprocess.Popen[bytes] | None = None

        self._parameters = self.create_client(GetParameters, "face_tracker/get_parameters")
        self._pause = self.create_client(Pause, "rosbag2_player/pause")
        self._resume = self.create_client(Resume, "rosbag2_player/resume")
        self._play_next = self.create_client(PlayNext, "rosbag2_player/play_next")
        stream = options.streams[0]
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(image_type(stream), stream, self._backlog.add_frame, QUEUE_SIZE, raw=True)
        self.create_subscription(FaceArray, "face_tracker/faces", self._on_answer, QUEUE_SIZE, raw=True)
        self.create_subscription(Bool, "face_tracker/ready", self._on_ready, latched)

    def run(self) -> int:
        """Returns the exit status."""
        options, backlog = self._options, self._backlog
        request = GetParameters.Request(names=["frame_prefix", "ros4hri", "max_rate"])
        prefix, ros4hri, max_rate = self._call(self._parameters, request).values
        outputs = Outputs(self.get_namespace().rstrip("/"), prefix.string_value, ros4hri.bool_value)
        self.create_subscription(DiagnosticArray, "/diagnostics", partial(self._on_diagnostics, outputs), 10)
        self._relay(
            outputs, "/tf", TFMessage, "transforms", lambda each: outputs.has_frame(each.child_frame_id)
        )
        self._relay(
            outputs, "/diagnostics", DiagnosticArray, "status", lambda each: outputs.has_status(each.name)
        )
        with NamedTemporaryFile("w", suffix=".yaml") as qos:
            yaml.safe_dump(qos_overrides(options.streams, options.topics), qos)
            qos.flush()
            self._player = player = subprocess.Popen(
                player_command(options.bag, options.rate, options.loop, options.topics, outputs, qos.name)
            )
            self._wait_until_all_listen()
            # This returns once the player has read ahead. Its clock would run meanwhile, and end in a burst.
            self._command(self._play_next)
            self._command(self._resume)
            while not self._has_ended():
                self._executor.spin_once(0.1)
                if len(backlog.waiting) > _MOST_FRAMES_BEHIND and not max_rate.double_value:
                    self._command(self._pause)
                    self._wait_for_tracker(_MOST_FRAMES_BEHIND // 4)
                    self._command(self._resume)
        if player.returncode:
            self.get_logger().error("`ros2 bag play` failed")
            return 1
        self._wait_for_tracker(0)
        if not backlog.answers:
            self.get_logger().error(
                f"none of the {backlog.frames} frames gave a result; `rgbd-faces run` on this bag says why"
            )
            return 1
        self.get_logger().info(f"the bag has ended: {backlog.answers} results for {backlog.frames} frames")
        return 0

    def stop(self) -> None:
        if self._player and self._player.poll() is None:
            self._player.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                self._player.wait(4)  # launch gives us 5 s
            self._player.kill()

    def _relay(
        self, outputs: Outputs, topic: str, kind: type, part: str, is_ours: Callable[[Any], bool]
    ) -> None:
        """Pass a recorded topic on, without what an earlier run of the tracker put there."""
        if topic not in self._options.topics:
            return
        publisher = self.create_publisher(kind, topic, QUEUE_SIZE)

        def pass_on(data: bytes) -> None:
            if b"face" not in data and b"gaze" not in data:  # most need no unpacking
                publisher.publish(data)
                return
            message = deserialize_message(data, kind)
            if others := [each for each in getattr(message, part) if not is_ours(each)]:
                setattr(message, part, others)
                publisher.publish(message)

        self.create_subscription(kind, outputs.aside(topic), pass_on, 10 * QUEUE_SIZE, raw=True)

    def _wait_until_all_listen(self) -> None:
        self._spin_until(lambda: self._resume.service_is_ready() or self._has_ended())
        if not self._spin_until(lambda: not self._awaited() or self._has_ended(), _SECONDS_TO_GET_READY):
            self.get_logger().warning(f"playing, though {self._awaited()} is not ready")

    def _awaited(self) -> str | None:
        if not (self._tracker_is_ready and self._tracker_has_the_clock):
            return "face_tracker"
        overlay_is_watched = self.count_subscribers("face_overlay/image")
        if self._options.rviz and not (
            overlay_is_watched and self.count_subscribers("face_tracker/scene/cloud")
        ):
            return "rviz"
        if (self._options.overlay or self._options.rviz) and overlay_is_watched:
            readers = self.get_subscriptions_info_by_topic(self.resolve_topic_name("face_tracker/faces"))
            if not any(reader.node_name == "face_overlay" for reader in readers):
                return "face_overlay"
        return None

    def _wait_for_tracker(self, frames_left: int) -> None:
        waiting, self._reports_since_answer = self._backlog.waiting, 0
        self._spin_until(lambda: len(waiting) <= frames_left or self._reports_since_answer >= _IDLE_REPORTS)
        if len(waiting) > frames_left:
            waiting.clear()

    def _command(self, client: Any) -> None:
        self._call(client, client.srv_type.Request(), self._has_ended)

    def _call(self, client: Any, request: Any, give_up: Callable[[], bool] = lambda: False) -> Any:
        def settled(done: Callable[[], bool]) -> bool:
            return done() or give_up()

        self._spin_until(partial(settled, client.service_is_ready))
        while not give_up():
            future = client.call_async(request)
            if self._spin_until(partial(settled, future.done), _SECONDS_TO_ASK_AGAIN) and future.done():
                return future.result()
        return None

    def _spin_until(self, done: Callable[[], bool], seconds: float = float("inf")) -> bool:
        deadline = time.monotonic() + seconds
        while not done():
            if time.monotonic() > deadline:
                return False
            self._executor.spin_once(0.05)
        return True

    def _has_ended(self) -> bool:
        return self._player is not None and self._player.poll() is not None

    def _on_answer(self, message: bytes) -> None:
        self._backlog.add_answer(message)
        self._reports_since_answer = 0

    def _on_diagnostics(self, outputs: Outputs, message: DiagnosticArray) -> None:
        if any(outputs.has_status(each.name) for each in message.status):
            self._reports_since_answer += 1
            # `ready` says that the tracker has found the player. Its clock says that the player has found it.
            self._tracker_has_the_clock |= bool(message.header.stamp.sec or message.header.stamp.nanosec)

    def _on_ready(self, message: Bool) -> None:
        self._tracker_is_ready = message.data


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bag")
    parser.add_argument("--streams", nargs="+", required=True, help="the tracker's inputs, the image first")
    parser.add_argument("--topics", nargs="+", required=True, help="all that the bag has")
    parser.add_argument("--rate", type=float, default=1.0)
    parser.add_argument("--loop", action="store_true")
    for viewer in ("overlay", "rviz"):
        parser.add_argument(f"--{viewer}", action="store_true", help="wait for it too")
    options = parser.parse_args(remove_ros_args()[1:])

    def interrupt(*_: object) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)  # a second one must not leave the player behind
        raise KeyboardInterrupt

    rclpy.init(args=[*sys.argv, *logging_arguments()], signal_handler_options=SignalHandlerOptions.NO)
    node = BagPlayer(options)
    try:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, interrupt)
        return node.run()
    except KeyboardInterrupt:
        return 0
    finally:
        node.stop()
        node.destroy_node()
        rclpy.shutdown()
