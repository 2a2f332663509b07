"""ROS messages without ROS, coded as drivers and image_transport code them."""

import struct

import cv2
import numpy as np
from rosbags.typesys import Stores, get_typestore

STORE = get_typestore(Stores.ROS2_HUMBLE)
TYPES = {name.rpartition("/")[2]: kind for name, kind in STORE.types.items() if not name.startswith("test_")}


def header(stamp=1.0, frame="camera"):
    return TYPES["Header"](TYPES["Time"](*divmod(round(stamp * 1e9), 10**9)), frame)


def image(pixels, encoding, stamp=1.0, frame="camera", padding=0, big_endian=False):
    height, width = pixels.shape[:2]
    stored = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">" if big_endian else "<"))
    rows = np.pad(stored.view(np.uint8).reshape(height, -1), ((0, 0), (0, padding)), constant_values=0xAB)
    return TYPES["Image"](
        header(stamp, frame), height, width, encoding, big_endian, rows.shape[1], rows.ravel()
    )


def encoded(bgr, encoding):
    """A BGR picture in another encoding."""
    if encoding in ("mono16", "16UC1"):
        return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY).astype(np.uint16) * 16
    codes = {"rgb8": "RGB", "rgba8": "RGBA", "bgra8": "BGRA", "mono8": "GRAY", "8UC1": "GRAY"}
    return cv2.cvtColor(bgr, getattr(cv2, f"COLOR_BGR2{codes[encoding]}")) if encoding in codes else bgr


def compressed(data, format_name, stamp=1.0, frame="camera"):
    return TYPES["CompressedImage"](header(stamp, frame), format_name, np.frombuffer(data, np.uint8))


def zstd(raw, pack):
    start = struct.pack("<IIBII", raw.height, raw.width, raw.is_bigendian, raw.step, len(raw.encoding))
    data = start + raw.encoding.encode() + pack(raw.data.tobytes())
    return TYPES["CompressedImage"](raw.header, "zstd", np.frombuffer(data, np.uint8))


def file_bytes(pixels, suffix):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def rvl(pixels):
    numbers, previous = [], 0
    flat = pixels.ravel().astype(np.int64)
    edges = np.flatnonzero(np.diff(np.r_[False, flat != 0, False]))
    done = 0
    for start, end in edges.reshape(-1, 2).tolist():
        deltas = np.diff(flat[start:end], prepend=previous)
        numbers += [start - done, end - start, *np.where(deltas < 0, -2 * deltas - 1, 2 * deltas).tolist()]
        previous, done = flat[end - 1], end
    if done < len(flat):
        numbers += [len(flat) - done, 0]
    digits = []
    for number in numbers:
        while number > 7:
            digits.append(8 | number & 7)
            number >>= 3
        digits.append(number)
    nibbles = np.array(digits + [0] * (-len(digits) % 8), np.uint32).reshape(-1, 8)
    return (nibbles << np.arange(28, -1, -4, dtype=np.uint32)).sum(1).astype("<u4").tobytes()


def compressed_depth(depth, method="png", stamp=1.0, frame="camera"):
    """`method` is png, rvl, or empty for the older format string that means PNG."""
    encoding, scale, offset = "16UC1", float("nan"), 1e30  # left uninitialised upstream
    if depth.dtype == np.float32:
        encoding, scale = "32FC1", 100.0 * 101.0
        offset = 1 - scale / 10
        valid = (depth > 0) & (depth < 10)
        depth = np.where(valid, scale / np.where(valid, depth, 1) + offset, 0).astype(np.uint16)
    body = (
        struct.pack("<II", *depth.shape[::-1]) + rvl(depth) if method == "rvl" else file_bytes(depth, ".png")
    )
    format_name = f"{encoding}; compressedDepth {method}".strip()
    return compressed(struct.pack("<iff", 0, scale, offset) + body, format_name, stamp, frame)


def info(camera, size, stamp=1.0, frame="camera", model="plumb_bob"):
    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]], float)
    return TYPES["CameraInfo"](
        header(stamp, frame),
        size[1],
        size[0],
        model,
        np.array(camera.distortion, float),
        matrix.ravel(),
        np.eye(3).ravel(),
        np.column_stack([matrix, np.zeros(3)]).ravel(),
        0,
        0,
        TYPES["RegionOfInterest"](0, 0, 0, 0, False),
    )


def transforms(*links, stamp=0):
    """A TFMessage of (parent, child, (x, y, z, qx, qy, qz, qw)) links."""
    return TYPES["TFMessage"](
        [
            TYPES["TransformStamped"](
                header(stamp, parent),
                child,
                TYPES["Transform"](TYPES["Vector3"](*pose[:3]), TYPES["Quaternion"](*pose[3:])),
            )
            for parent, child, pose in links
        ]
    )


def serialized(message):
    return bytes(STORE.serialize_cdr(message, message.__msgtype__))
