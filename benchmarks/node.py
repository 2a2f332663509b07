"""The live node's CPU, latency, drops, memory, start-up and shutdown: `make benchmark`, or `make soak`.

A clip plays forwards and backwards into the installed node, with faces, pose and TF subscribed.
"""

import argparse
import json
import os
import signal
import time
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.serialization import deserialize_message
from rclpy.time import Time
from rgbd_face_landmarks.msg import FaceArray
from tf2_msgs.msg import TFMessage

from rgbd_face_landmarks.ros.demo import CLIP
from rgbd_face_landmarks.ros.local_dds import keep_dds_local
from rgbd_face_landmarks.ros.names import PROFILE_VARIABLE
from rgbd_face_landmarks.ros.playback import Player, running_tracker, spin_until
from rgbd_face_landmarks.ros.process import keep_freed_memory, settle_memory
from rgbd_face_landmarks.sources.calibration.camera_info import resized
from rgbd_face_landmarks.sources.folders.plain import read_folder

WARM_UP_SECONDS = 2


def cpu_seconds(pid):
    """Of all threads, DDS's included."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def megabytes(pid, kind):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(kind)) * 1024 / 1e6


def load(folder, width):
    prepared = []
    for frame in read_folder(folder):
        size = frame.image.shape[1::-1]
        wanted = (width, round(width * size[1] / size[0]))
        depth = cv2.resize(frame.depth, wanted, interpolation=cv2.INTER_NEAREST)
        prepared.append(
            Player.prepare(cv2.resize(frame.image, wanted), depth, resized(frame.camera, size, wanted))
        )
    return cycle(prepared + prepared[-2:0:-1])


class Bench:
    def __init__(self, frames, rate):
        self.node = rclpy.create_node("benchmark")
        self.player = Player(self.node)
        self.frames, self.rate = frames, rate
        self.answers = []
        # Raw, so that this process takes little from the node. The time is taken before unpacking.
        self.node.create_subscription(FaceArray, "face_tracker/faces", self._answer, 100, raw=True)
        self.node.create_subscription(PoseStamped, "face_tracker/head_pose", lambda _: None, 100, raw=True)
        self.node.create_subscription(TFMessage, "/tf", lambda _: None, 100, raw=True)

    def _answer(self, data):
        self.answers.append((time.time_ns(), data))

    def play(self, seconds, done=lambda: False):
        start, sent = time.monotonic(), 0
        while sent < seconds * self.rate and not done():
            self.player.publish(next(self.frames))
            sent += 1
            spin_until(self.node, done, start + sent / self.rate - time.monotonic())
        return sent

    def measure(self, pid, seconds):
        spin_until(self.node, lambda: False, 0.1)
        self.answers.clear()
        cpu, start = cpu_seconds(pid), time.monotonic()
        sent = self.play(seconds)
        cpu = (cpu_seconds(pid) - cpu) / (time.monotonic() - start)
        spin_until(self.node, lambda: len(self.answers) >= sent, 0.3)
        latencies, with_faces = [], 0
        for arrival, data in self.answers:
            answer = deserialize_message(data, FaceArray)
            latencies.append((arrival - Time.from_msg(answer.header.stamp).nanoseconds) / 1e6)
            with_faces += bool(answer.faces)
        return {
            "sent": sent,
            "dropped": sent - len(latencies),
            "with_faces": with_faces,
            "cpu_percent": 100 * cpu,
            "latency_median_ms": np.median(latencies),
            "latency_p99_ms": np.percentile(latencies, 99),
            "resident_mb": megabytes(pid, "VmRSS"),
            "of_which_shared_with_camera_mb": megabytes(pid, "RssShmem"),
        }


def show(**figures):
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, default=CLIP, help="a folder of registered frames")
    parser.add_argument("--minutes", type=int, default=1, help="each gets a line")
    parser.add_argument("--width", type=int, default=640)
    parser.add_argument("--rate", type=float, default=30)
    parser.add_argument("--parameter", action="append", default=[], metavar="NAME:=VALUE")
    options = parser.parse_args()

    keep_dds_local()
    keep_freed_memory()
    rclpy.init(args=[])
    bench = Bench(load(options.source, options.width), options.rate)
    settle_memory()
    del os.environ[PROFILE_VARIABLE]  # as in the launch files, only the camera has the profile
    arguments = [
        "--ros-args",
        "--log-level",
        "warn",
        *(w for each in options.parameter for w in ("-p", each)),
    ]
    started = time.monotonic()
    with running_tracker(bench.node, bench.player, arguments) as process:
        bench.play(30, done=lambda: bench.answers)
        show(first_result_s=time.monotonic() - started)
        bench.play(WARM_UP_SECONDS)
        for minute in range(1, options.minutes + 1):
            show(minute=minute, **bench.measure(process.pid, 60))
        cpu = cpu_seconds(process.pid)
        time.sleep(5)
        show(idle_cpu_percent=100 * (cpu_seconds(process.pid) - cpu) / 5)
        started = time.monotonic()
        process.send_signal(signal.SIGINT)
        show(exit_status=process.wait(), shutdown_s=time.monotonic() - started)
    rclpy.shutdown()


if __name__ == "__main__":
    main()
