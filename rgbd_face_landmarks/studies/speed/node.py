"""The live node's CPU, latency and memory, beside a node that only receives the images and a MediaPipe node.

A clip plays forwards and backwards into each in turn. Faces, pose and TF are subscribed.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.serialization import deserialize_message
from tf2_msgs.msg import TFMessage

from ...msg import FaceArray, FaceStateArray
from ...ros.demo import CLIP
from ...ros.local_dds import executable, keep_dds_local
from ...ros.names import MMAP_THRESHOLD, PROFILE_VARIABLE, TRIM_THRESHOLD
from ...ros.playback import START_SECONDS, Player, spin_until
from ...ros.process import keep_freed_memory, settle_memory
from ...sources.calibration.camera_info import resized
from ...sources.folders.plain import read_folder
from ...sources.messages.stamps import nanoseconds

TURN_SECONDS, SETTLING_SECONDS, IDLE_SECONDS = 5.0, 1.0, 3.0
# Our node tunes malloc for itself. The others get the same, which saves them two thirds of the receiving.
_MALLOC = {"MALLOC_MMAP_THRESHOLD_": str(MMAP_THRESHOLD), "MALLOC_TRIM_THRESHOLD_": str(TRIM_THRESHOLD)}


def load(folder: Path, width: int) -> list[Any]:
    prepared = []
    for frame in read_folder(folder):
        assert frame.image is not None
        height, given = frame.image.shape[:2]
        size = width, round(width * height / given)
        depth = cv2.resize(frame.depth, size, interpolation=cv2.INTER_NEAREST)
        camera: Any = frame.camera
        prepared.append(
            Player.prepare(cv2.resize(frame.image, size), depth, resized(camera, (given, height), size))
        )
    return prepared + prepared[-2:0:-1]


class Contender(ExitStack):
    """A node's process, with a camera and listeners in a namespace of its own."""

    def __init__(
        self, name: str, command: list[Any], variables: dict[str, str], frames: list[Any], options: Any
    ) -> None:
        super().__init__()
        self.name, self._frames, self._rate = name, cycle(frames), options.rate
        self._node = rclpy.create_node("benchmark", namespace=name)
        self._player = Player(self._node)
        self._poses: list[tuple[int, bytes]] = []
        self._cpu = self._seconds = self._sent = 0.0
        self._latencies: list[float] = []
        # Raw, so that this process takes little from the node. The time is taken before unpacking.
        listen = partial(self._node.create_subscription, qos_profile=100, raw=True)
        listen(PoseStamped, "face_tracker/head_pose", lambda data: self._poses.append((time.time_ns(), data)))
        listen(FaceArray, "face_tracker/faces", lambda _: None)
        if name == "ours":
            listen(TFMessage, "/tf", lambda _: None)
        if options.states:
            listen(FaceStateArray, "face_tracker/states", lambda _: None)

        arguments = ["--ros-args", "--log-level", "error", "-r", f"__ns:=/{name}"]
        arguments += [word for each in options.parameter for word in ("-p", each)]
        # As in the launch files, only the camera has the transport profile.
        environment = {key: value for key, value in os.environ.items() if key != PROFILE_VARIABLE} | variables
        started = time.monotonic()
        self._process = self.enter_context(subprocess.Popen([*command, *arguments], env=environment))
        self.callback(self._process.terminate)
        listening = partial(self._node.count_subscribers, f"/{name}/color/image")
        self._play(START_SECONDS, lambda: listening() or self._process.poll() is not None)
        if not listening():
            self.close()
            raise SystemExit(f"the {name} node did not start; its messages above say why")
        self._start_seconds = time.monotonic() - started

    def take_turn(self) -> None:
        self._play(SETTLING_SECONDS)
        cpu, started, first = self._cpu_seconds(), time.monotonic(), time.time_ns()
        self._sent += self._play(TURN_SECONDS)
        self._cpu += self._cpu_seconds() - cpu
        self._seconds += time.monotonic() - started
        spin_until(self._node, lambda: False, 0.2)
        for arrival, data in self._poses:
            if (stamp := nanoseconds(deserialize_message(data, PoseStamped).header.stamp)) >= first:
                self._latencies.append((arrival - stamp) / 1e6)
        self._poses.clear()

    def figures(self) -> dict[str, float]:
        """Of the turns since the last call."""
        latencies = self._latencies or [np.nan]
        figures = {
            "cpu_percent": 100 * self._cpu / self._seconds,
            "with_a_face_percent": 100 * len(self._latencies) / self._sent,
            "latency_median_ms": float(np.median(latencies)),
            "latency_p99_ms": float(np.percentile(latencies, 99)),
            "resident_mb": self._megabytes("VmRSS"),
            "peak_mb": self._megabytes("VmHWM"),
            "shared_with_camera_mb": self._megabytes("RssShmem"),
            "start_s": self._start_seconds,
        }
        self._cpu = self._seconds = self._sent = 0.0
        self._latencies = []
        return figures

    def idle_percent(self) -> float:
        cpu = self._cpu_seconds()
        time.sleep(IDLE_SECONDS)
        return 100 * (self._cpu_seconds() - cpu) / IDLE_SECONDS

    def _play(self, seconds: float, done: Callable[[], object] = lambda: False) -> int:
        start, sent = time.monotonic(), 0
        while sent < seconds * self._rate and not done():
            self._player.publish(next(self._frames))
            sent += 1
            spin_until(self._node, done, start + sent / self._rate - time.monotonic())
        return sent

    def _cpu_seconds(self) -> float:
        """Of all threads, DDS's included."""
        threads = Path(f"/proc/{self._process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def _megabytes(self, kind: str) -> float:
        lines = Path(f"/proc/{self._process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(kind)) * 1024 / 1e6


def commands(options: argparse.Namespace) -> Iterator[tuple[str, list[Any], dict[str, str]]]:
    yield "ours", [executable("face_tracker")], {}
    if options.alone:
        return
    script = [sys.executable, Path(__file__).with_name("peer_nodes.py")]
    yield "receiving", [*script, "receiving"], _MALLOC
    if options.peers:
        ask = [options.peers, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"]
        paths = [subprocess.check_output(ask, text=True).strip(), os.environ.get("PYTHONPATH", "")]
        yield "mediapipe", [*script, "mediapipe"], _MALLOC | {"PYTHONPATH": os.pathsep.join(paths)}


def show(columns: dict[str, dict[str, float]]) -> None:
    print(" " * 24 + "".join(f"{name:>11}" for name in columns))
    for row in columns["ours"]:
        print(f"{row:24}" + "".join(f"{figures[row]:11.2f}" for figures in columns.values()))
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, default=CLIP, help="a folder of registered frames")
    parser.add_argument(
        "--peers", metavar="PYTHON", help="one of this Python's version, with mediapipe==0.10.21"
    )
    parser.add_argument("--alone", action="store_true", help="leave the other nodes out")
    parser.add_argument("--turns", type=int, default=6, help=f"of {TURN_SECONDS:g} s for each node and table")
    parser.add_argument("--minutes", type=float, default=0, help="go on printing tables for this long")
    parser.add_argument("--width", type=int, default=640)
    parser.add_argument("--rate", type=float, default=30)
    parser.add_argument("--states", action="store_true", help="subscribe to ~/states too")
    parser.add_argument("--parameter", action="append", default=[], metavar="NAME:=VALUE")
    options = parser.parse_args()

    keep_dds_local()
    keep_freed_memory()
    rclpy.init(args=[])
    frames = load(options.source, options.width)
    settle_memory()
    with ExitStack() as stack:
        contenders = [stack.enter_context(Contender(*each, frames, options)) for each in commands(options)]
        end = time.monotonic() + 60 * options.minutes
        while True:
            for contender in contenders * options.turns:
                contender.take_turn()
            columns = {
                each.name: each.figures() | {"idle_cpu_percent": each.idle_percent()} for each in contenders
            }
            for figures in columns.values() if "receiving" in columns else ():
                figures["points_over_receiving"] = (
                    figures["cpu_percent"] - columns["receiving"]["cpu_percent"]
                )
            show(columns)
            if time.monotonic() >= end:
                break
    rclpy.shutdown()


if __name__ == "__main__":
    main()
