"""Start-up, a bag from end to end, and a very long stream: time and memory."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from ...base.geometry.camera import Camera
from ...evaluation.scores import Score
from ...sources.folders.frame_files import KINECT_RATE
from ...sources.frame import Frame
from .frames import WALL_MM, Scenes
from .workers import stored, worker

SOAK_WINDOWS = 20


def start_up(scenes: Scenes, model: str | None, cores: set[int]) -> Iterator[Score]:
    """From starting Python to the first result, with an empty kernel cache and then with that one filled."""
    with TemporaryDirectory() as cache, stored(scenes.one[:3]) as where:
        for kernels in ("compiled", "cached"):
            started = time.perf_counter()
            with worker("ours", variables={"NUMBA_CACHE_DIR": cache}) as ask:
                ask("use_cores", cores=sorted(cores))
                ask("prepare", **where, tracking=True, max_faces=4, model=model)
                seconds = time.perf_counter() - started
                running = ask("time", count=30, paced=False, warm_up=False)
                idle = ask("idle", seconds=1.0)
            yield {
                "kernels": kernels,
                "first_result_s": seconds,
                "resident_mb": running["resident_mb"],
                "peak_mb": idle["peak_mb"],
                "compiler_peak_mb": idle["child_peak_mb"],
                "idle_cpu_share": idle["cpu_share"],
            }


def offline(scenes: Scenes, count: int, model: str | None) -> Iterator[Score]:
    """`rgbd-faces run` on a raw bag of `count` frames and one ten times as long, start-up included."""
    for length in (count, 10 * count):
        with TemporaryDirectory() as folder:
            bag, out = Path(folder, "bag"), Path(folder, "faces.jsonl")
            write_raw_bag(bag, list(islice(cycle(scenes.one), length)))
            started = time.perf_counter()
            with worker("ours") as ask:
                arguments = ["run", str(bag), "--out", str(out), *(["--model", model] if model else [])]
                answer = ask("command", arguments=arguments)
            seconds = time.perf_counter() - started
            if answer["status"]:
                raise ValueError("rgbd-faces run failed on the benchmark's bag")
            with out.open() as lines:
                with_faces = sum('"faces":[]' not in line for line in lines)
        yield {
            "frames": length,
            "with_faces": with_faces,
            "seconds": seconds,
            "times_real_time": length / KINECT_RATE / seconds,
            "peak_mb": answer["peak_mb"],
        }


def soak(scenes: Scenes, count: int, model: str | None) -> Iterator[Score]:
    """One tracker on an endless loop in which people come and go; a row for each twentieth of it."""
    first = scenes.one[0]
    wall = replace(first, depth=np.full(first.depth.shape, WALL_MM, np.uint16))
    if first.image is not None:
        wall = replace(wall, image=np.zeros_like(first.image))
    acts = [(scenes.one, 100), (scenes.nobody or [wall], 25), (scenes.four, 100), ([wall], 25)]
    loop = [frame for frames, length in acts for frame in islice(cycle(frames), length)]
    window = -(-count // SOAK_WINDOWS)
    with worker("ours") as ask:
        with stored(loop) as where:
            ask("prepare", **where, tracking=True, max_faces=4, model=model)
        for done in range(window, count + window, window):
            answer = ask("time", count=window, paced=False, warm_up=False)
            yield {
                "frames": done,
                "mean_ms": float(np.mean(answer["ms"])),
                "p99_ms": float(np.percentile(answer["ms"], 99)),
                "resident_mb": answer["resident_mb"],
                "faces_a_frame": float(np.mean(answer["faces"])),
            }


def write_raw_bag(path: Path, frames: Sequence[Frame]) -> None:
    """Registered frames as an uncompressed MCAP bag at 30 Hz."""
    store = get_typestore(Stores.ROS2_HUMBLE)
    image_type, info_type, region_type = (
        store.types[f"sensor_msgs/msg/{name}"] for name in ("Image", "CameraInfo", "RegionOfInterest")
    )
    encodings = {("uint8", 3): "bgr8", ("uint8", 2): "mono8", ("uint16", 2): "16UC1", ("float32", 2): "32FC1"}
    connections = {}
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        for index, frame in enumerate(frames):
            camera, nanoseconds = frame.camera, round((1 + index / KINECT_RATE) * 1e9)
            assert isinstance(camera, Camera)
            stamp = store.types["builtin_interfaces/msg/Time"](*divmod(nanoseconds, 10**9))
            header = store.types["std_msgs/msg/Header"](stamp, "camera")
            matrix = np.array([camera.fx, 0, camera.cx, 0, camera.fy, camera.cy, 0, 0, 1])
            lens = "equidistant" if camera.fisheye else "plumb_bob", np.array(camera.distortion), matrix
            for stream, pixels in (("color", frame.image), ("depth", frame.depth)):
                if pixels is None:
                    continue
                size, data = pixels.shape[:2], np.frombuffer(pixels.tobytes(), np.uint8)
                region = region_type(0, 0, 0, 0, False)
                encoding = encodings[pixels.dtype.name, pixels.ndim]
                messages = {
                    "camera_info": info_type(
                        header, *size, *lens, np.eye(3).ravel(), np.zeros(12), 0, 0, region
                    ),
                    "image_raw": image_type(header, *size, encoding, 0, len(data) // size[0], data),
                }
                for name, message in messages.items():
                    topic, kind = f"/camera/{stream}/{name}", message.__msgtype__
                    if topic not in connections:
                        connections[topic] = writer.add_connection(topic, kind, typestore=store)
                    writer.write(connections[topic], nanoseconds, store.serialize_cdr(message, kind))
