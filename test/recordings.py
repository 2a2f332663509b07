"""Small recordings on disk, written without the package's own readers or writers."""

import struct

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

WIDTH, HEIGHT = 64, 48
CAMERA_YAML = """\
image_width: 64
image_height: 48
camera_name: test
camera_matrix:
  rows: 3
  cols: 3
  data: [52.5, 0.0, 31.5, 0.0, 53.5, 23.5, 0.0, 0.0, 1.0]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [0.1, -0.2, 0.001, 0.002, 0.05]
"""
BIWI_CAL = "{0} 0 32\n0 {0} 24\n0 0 1\n\n0 0 0 0\n\n1 0 0\n0 1 0\n0 0 1\n\n{1} 0 0\n\n64 48\n"
BAG_FORMATS = ("mcap", "mcap-zstd", "db3", "db3-message", "db3-file", "bag", "bag-lz4", "bag-bz2")


def color(number):
    return np.random.default_rng(number).integers(0, 256, (HEIGHT, WIDTH, 3), dtype=np.uint8)


def depth(number):
    rng = np.random.default_rng(1000 + number)
    return (rng.integers(500, 3000, (HEIGHT, WIDTH)) * (rng.random((HEIGHT, WIDTH)) < 0.8)).astype(np.uint16)


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, pixels)[1].tobytes())
    return path


def damaged(content, rng):
    """A few bytes changed, a piece cut out or repeated, or the end cut off."""
    data = bytearray(content)
    start, length = int(rng.integers(len(data))), int(rng.integers(1, 9))
    match rng.integers(5):
        case 0:
            for place in rng.integers(len(data), size=length):
                data[place] = rng.integers(256)
        case 1:
            data[start : start + length] = bytes([rng.choice([0, 0x7F, 0xFF])]) * length
        case 2:
            del data[start : start + length]
        case 3:
            data[start:start] = rng.choice(
                [b"nan", b"-", b"1e999", b"9e307", b"\n", b"[", b",", b'"', b"&a ", b": "]
            )
        case 4:
            del data[start:]
    return bytes(data)


def write_folder(folder, numbers=(0, 1, 2)):
    for number in numbers:
        save(folder / "color" / f"{number}.png", color(number))
        save(folder / "depth" / f"{number}.png", depth(number))
    (folder / "camera.yaml").write_text(CAMERA_YAML)
    return folder


def biwi_bytes(pixels):
    flat, content, at = pixels.ravel().tolist(), struct.pack("<ii", *pixels.shape[::-1]), 0
    while at < len(flat):
        start = at
        while at < len(flat) and not flat[at]:
            at += 1
        middle = at
        while at < len(flat) and flat[at]:
            at += 1
        content += struct.pack(f"<ii{at - middle}h", middle - start, at - middle, *flat[middle:at])
    return content


def write_biwi(folder, numbers=(3, 4), with_color=True):
    folder.mkdir(parents=True)
    (folder / "depth.cal").write_text(BIWI_CAL.format(57.5, 0))
    (folder / "rgb.cal").write_text(BIWI_CAL.format(51.7, -24))
    for number in numbers:
        (folder / f"frame_{number:05}_depth.bin").write_bytes(biwi_bytes(depth(number)))
        (folder / f"frame_{number:05}_pose.txt").write_text("1 0 0\n0 1 0\n0 0 1\n\n10 20 900\n")
        if with_color:
            save(folder / f"frame_{number:05}_rgb.png", color(number))
    return folder


class Bag:
    """Collects messages, then writes them in one of `BAG_FORMATS`."""

    def __init__(self, form="mcap"):
        self.format, _, self.compression = form.partition("-")
        self.ros1 = self.format == "bag"
        self.store = get_typestore(Stores.ROS1_NOETIC if self.ros1 else Stores.ROS2_HUMBLE)
        if self.ros1:
            text = "geometry_msgs/TransformStamped[] transforms"
            self.store.register(get_types_from_msg(text, "tf2_msgs/msg/TFMessage"))
        self.messages = []

    def make(self, kind, *fields):
        return self.store.types[kind.replace("/", "/msg/")](*fields)

    def header(self, stamp, frame):
        time = self.make("builtin_interfaces/Time", *divmod(round(stamp * 1e9), 10**9))
        return self.make("std_msgs/Header", *[0] * self.ros1, time, frame)

    def image(self, topic, at, pixels, encoding, frame="optical", stamp=None):
        header = self.header(at if stamp is None else stamp, frame)
        if ";" in encoding:
            start = bytes(12) if "compressedDepth" in encoding else b""
            data = np.frombuffer(start + cv2.imencode(".png", pixels)[1].tobytes(), np.uint8)
            message = self.make("sensor_msgs/CompressedImage", header, encoding, data)
        else:
            data = np.frombuffer(pixels.tobytes(), np.uint8)
            step = len(data) // len(pixels)
            message = self.make("sensor_msgs/Image", header, *pixels.shape[:2], encoding, 0, step, data)
        self.messages.append((topic, at, message))

    def info(self, topic, at, focal=52.5, frame="optical"):
        matrix = np.array([focal, 0, 31.5, 0, focal, 23.5, 0, 0, 1])
        region = self.make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        lens = "plumb_bob", np.zeros(5), matrix, np.eye(3).ravel(), np.zeros(12), 0, 0, region
        message = self.make("sensor_msgs/CameraInfo", self.header(at, frame), HEIGHT, WIDTH, *lens)
        self.messages.append((topic, at, message))

    def transform(self, at, parent, child, x, topic="/tf_static", late=0):
        shift = self.make("geometry_msgs/Vector3", x, 0, 0)
        pose = self.make("geometry_msgs/Transform", shift, self.make("geometry_msgs/Quaternion", 0, 0, 0, 1))
        link = self.make("geometry_msgs/TransformStamped", self.header(at, parent), child, pose)
        self.messages.append((topic, at + late, self.make("tf2_msgs/TFMessage", [link])))

    def camera(self, numbers, prefix="/camera", depth_frame="optical", infos=True):
        for number in numbers:
            at = 100 + number / 30
            self.image(f"{prefix}/color/image_raw", at, color(number), "bgr8")
            self.image(f"{prefix}/depth/image_raw", at + 0.002, depth(number), "16UC1", depth_frame)
            if infos:
                self.info(f"{prefix}/color/camera_info", at + 0.003)
                self.info(
                    f"{prefix}/depth/camera_info",
                    at + 0.004,
                    52.5 if depth_frame == "optical" else 58.0,
                    depth_frame,
                )
        return self

    def write(self, folder):
        """The path to give to a reader: a ROS 1 file, or a ROS 2 folder."""
        folder.mkdir(parents=True, exist_ok=True)
        if self.ros1:
            writer = rosbag1.Writer(path := folder / "recording.bag")
            writer.chunk_threshold = 40_000
            if self.compression:
                writer.set_compression(writer.CompressionFormat[self.compression.upper()])
        else:
            plugin = rosbag2.StoragePlugin["MCAP" if self.format == "mcap" else "SQLITE3"]
            writer = rosbag2.Writer(path := folder / "recording", version=8, storage_plugin=plugin)
            if self.compression:
                mode = rosbag2.CompressionMode[self.compression.replace("zstd", "storage").upper()]
                writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
        serialize = self.store.serialize_ros1 if self.ros1 else self.store.serialize_cdr
        connections = {}
        with writer:
            for topic, at, message in self.messages:
                if topic not in connections:
                    connections[topic] = writer.add_connection(
                        topic, message.__msgtype__, typestore=self.store
                    )
                writer.write(connections[topic], round(at * 1e9), serialize(message, message.__msgtype__))
        return path


def storage_file(path):
    return path if path.is_file() else next(file for file in path.iterdir() if file.suffix != ".yaml")
