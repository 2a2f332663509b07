"""What a calibration's keys mean, under the names that the usual tools give them."""

import logging
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.files import located
from ...base.geometry.camera import Camera
from .camera_info import CameraInfo, Size, pinhole_matrix
from .layouts import Entries
from .number_files import as_rotation, parse_numbers

# Our name for each key, and its others: in lower case, without punctuation.
_NAMES = {
    "camera_matrix": "cameramatrix k camk mtx intrinsicmatrix intrinsics intrinsic",
    "distortion_coefficients": "distortioncoefficients distortioncoeffs distortion distcoeffs "
    "distcoeff dist coeffs d",
    "distortion_model": "distortionmodel distorsion model",
    "camera_model": "cameramodel",
    "projection_matrix": "projectionmatrix projection p",
    "image_width": "imagewidth width resolutionx w",
    "image_height": "imageheight height resolutiony h",
    "resolution": "resolution imagesize size",
    "cx": "cx ppx",
    "cy": "cy ppy",
    "depth_scale": "depthscale depthunits depthmapfactor",
    "binning_x": "binningx",
    "binning_y": "binningy",
    "pose_in_rig": "poseinrig",
    "T_cn_cnm1": "tcncnm1",
    **{name: name for name in ("fx", "fy", "k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")},
    **{name: name for name in ("roi", "rotation", "translation")},
}
_KEYS = {other: name for name, others in _NAMES.items() for other in others.split()}
# Keys that these tools write, and that say nothing of where a pixel looks.
_OF_NO_USE = re.compile(
    "r|rectification.*|.*name|header|frame.*|fps|.*format|serial.*|stream.*|version.*|time.*|type|.*error|"
    "bytesperpixel|camoverlaps|rostopic|tcamimu|extrinsic"
)
_FISHEYE = {
    **dict.fromkeys(("equidistant", "equi", "fisheye", "kannalabrandt4", "kannalabrandt8"), True),
    **dict.fromkeys(
        ("plumbbob", "rationalpolynomial", "radtan", "radialtangential", "pinhole", "none"), False
    ),
    # The RealSense SDK projects through all three as OpenCV does, but for a tiny tangential term.
    **dict.fromkeys(("brownconrady", "inversebrownconrady", "modifiedbrownconrady"), False),
}
_KINECT2_COLOR, _KINECT2_INFRARED = (1920, 1080), (512, 424)
_MOST_NESTED = 1000

log = logging.getLogger(__name__)


class CameraFile(NamedTuple):
    camera: Camera
    size: Size | None
    info: CameraInfo
    depth_scale: float = 0.0  # metres a unit, where it is stated
    to_image: Array | None = None  # 4x4, where a depth camera's file states it
    in_rig: Array | None = None  # 4x4 pose in a frame that the cameras of one file share


def cameras_in(entries: Entries) -> dict[str, Entries]:
    """Each camera's keys by its name, with those that it inherits from around it."""
    return {name: keys for name, keys in islice(_nested(entries, "", {}), _MOST_NESTED) if _is_camera(keys)}


def parse_camera(cameras: dict[str, Entries], name: str, place: object) -> CameraFile:
    keys, unknown = _named(cameras[name])
    matrix, distortion = _matrix(keys, cameras[name]), _distortion(keys, unknown)
    size = _size(keys) or _kinect2_size(keys, matrix)
    projection = (
        _numbers(keys, "projection_matrix", 12, 16)[:12] if "projection_matrix" in keys else np.zeros(12)
    )
    roi = _roi(keys)
    model = "equidistant" if _is_fisheye(keys) else "plumb_bob"
    info = CameraInfo("", size or (0, 0), matrix, tuple(projection.tolist()), distortion, model, roi)
    if size:
        width, height = roi[2:] if all(roi[2:]) else size
        across, down = (max(int(_number(keys, f"binning_{axis}")), 1) for axis in "xy")
        size = max(width // across, 1), max(height // down, 1)
    if unknown:
        log.warning("%s: these keys are not understood, and not used: %s", place, ", ".join(unknown[:12]))
    # kinect2_bridge gives each camera a rotation alone, which is its rectification.
    to_image = rigid_transform(keys) if "translation" in keys else None
    return CameraFile(
        info.camera(size or (0, 0)), size, info, _depth_scale(keys, place), to_image, _in_rig(cameras, name)
    )


def rigid_transform(entries: Entries) -> Array:
    """The 4x4 matrix of `rotation` and `translation`."""
    keys, matrix = _named(entries)[0], np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = (
        as_rotation(_numbers(keys, "rotation", 9)),
        _numbers(keys, "translation", 3),
    )
    return matrix


def whole_size(numbers: Array) -> Size:
    if (numbers < 1).any() or (numbers % 1).any():
        raise ValueError(f"{numbers.tolist()} is not a size in pixels")
    return int(numbers[0]), int(numbers[1])


def _plain(word: str) -> str:
    return re.sub("[^a-z0-9]", "", word.lower())


def _spelling(key: str) -> str:
    """ORB-SLAM writes Camera.fx, and calls the lens model Camera.type."""
    group, _, name = key.lower().rpartition(".")
    return (
        "cameramodel"
        if group == "camera" and name == "type"
        else _plain(name if group in ("camera", "camera1", "rgbd") else key)
    )


def _is_section(value: Any) -> bool:
    return isinstance(value, dict) and not any(key.lower() == "data" for key in value)


def _nested(entries: Entries, name: str, inherited: Entries, depth: int = 3) -> Iterator[tuple[str, Entries]]:
    sections = {key: value for key, value in entries.items() if _is_section(value)}
    own = {key: value for key, value in entries.items() if key not in sections or key.lower() == "roi"}
    yield name, inherited | own
    if depth and not _is_camera(own):
        shared = inherited | {key: value for key, value in own.items() if _spelling(key) in _KEYS}
        for key, section in sections.items():
            yield from _nested(section, f"{name}/{key}" if name else key, shared, depth - 1)


def _is_camera(entries: Entries) -> bool:
    return any(_KEYS.get(_spelling(key)) in ("camera_matrix", "fx") for key in entries)


def _named(entries: Entries) -> tuple[Entries, list[str]]:
    """The values by our names, and the keys that mean nothing here."""
    keys: Entries = {}
    spelt: dict[str, str] = {}
    unknown = []
    for key, value in entries.items():
        name = _KEYS.get(_spelling(key))
        if name is None:
            unknown += [] if _OF_NO_USE.fullmatch(_spelling(key)) else [key[:40]]
        elif name in keys and _flat(keys[name]) != _flat(value):
            raise ValueError(f"{spelt[name]} and {key} mean the same, but differ")
        else:
            keys[name], spelt[name] = value, key
    return keys, unknown


def _flat(value: Any) -> list[str] | None:
    """A matrix as ROS writes it, a list of numbers or of rows, or one number."""
    if isinstance(value, dict):
        value = {name.lower(): entry for name, entry in value.items()}.get("data")
    rows = value if isinstance(value, list) else [value]
    if len(rows) > 16 or any(isinstance(row, list) and len(row) > 16 for row in rows):
        return None
    words = [word for row in rows for word in (row if isinstance(row, list) else [row])]
    return words if all(isinstance(word, str) for word in words) else None


def _numbers(keys: Entries, key: str, *counts: int) -> Array:
    if key not in keys:
        raise ValueError(f"{key} is missing")
    with located(key):
        if (words := _flat(keys[key])) is None:
            raise ValueError("expected a short list of numbers, on its own or under 'data'")
        if counts and len(words) not in counts:
            raise ValueError(f"expected {counts[0]} numbers, found {len(words)}")
        return parse_numbers(words)


def _number(keys: Entries, key: str, needed: bool = False) -> float:
    return float(_numbers(keys, key, 1)[0]) if needed or key in keys else 0.0


def _matrix(keys: Entries, entries: Entries) -> tuple[float, ...]:
    _is_fisheye(keys)  # another lens model has other intrinsics, and is the better complaint
    if "camera_matrix" not in keys:
        return pinhole_matrix(*(_number(keys, key, needed=True) for key in ("fx", "fy", "cx", "cy")))
    numbers = _numbers(keys, "camera_matrix", 9, 4, 16)
    if len(numbers) == 4:
        return pinhole_matrix(*numbers.tolist())
    matrix = numbers.reshape(3, 3) if len(numbers) == 9 else numbers.reshape(4, 4)[:3, :3]
    if "intrinsic_matrix" in entries and not matrix[:2, 2].any():
        matrix = matrix.T  # Open3D goes column by column
    if matrix[0, 0] and matrix[2].tolist() != [0, 0, 1]:
        raise ValueError(
            f"the camera matrix must be given row by row and end in 0 0 1, not {matrix[2].tolist()}"
        )
    return tuple(matrix.ravel().tolist())


def _distortion(keys: Entries, unknown: list[str]) -> tuple[float, ...]:
    if "distortion_coefficients" in keys or any(key.lower().startswith("dist") for key in unknown):
        return tuple(_numbers(keys, "distortion_coefficients").tolist())
    order = (
        ("k1", "k2", "k3", "k4") if _is_fisheye(keys) else ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
    )
    return tuple(_number(keys, key) for key in order) if keys.keys() & order else ()


def _is_fisheye(keys: Entries) -> bool:
    fisheye = False
    for key in ("camera_model", "distortion_model"):
        value = keys.get(key) or "none"
        model = re.sub("^(rs2)?distortion", "", _plain(value)) if isinstance(value, str) else ""
        if model not in _FISHEYE:
            known = (
                "pinhole, fisheye"
                if key == "camera_model"
                else "plumb_bob, rational_polynomial, radtan, equidistant"
            )
            raise ValueError(f"{key} must be one of {known}, not '{model[:40]}'")
        fisheye |= _FISHEYE[model]
    return fisheye


def _size(keys: Entries) -> Size | None:
    if keys.keys() & {"image_width", "image_height"}:
        numbers = np.array([_number(keys, key, needed=True) for key in ("image_width", "image_height")])
    elif "resolution" in keys:
        numbers = _numbers(keys, "resolution", 2)
    else:
        return None
    with located("the image's size"):
        return whole_size(numbers)


def _kinect2_size(keys: Entries, matrix: tuple[float, ...]) -> Size | None:
    """kinect2_bridge states no size, since each of its two cameras has only one."""
    if "rotation" not in keys or len(_flat(keys.get("projection_matrix")) or ()) != 16:
        return None
    return _KINECT2_COLOR if matrix[2] > _KINECT2_INFRARED[0] else _KINECT2_INFRARED


def _roi(keys: Entries) -> tuple[int, int, int, int]:
    roi = keys.get("roi", {})
    with located("roi"):
        if not isinstance(roi, dict):
            raise ValueError("expected x_offset, y_offset, width and height")
        left, top, width, height = (
            int(_number(roi, key)) for key in ("x_offset", "y_offset", "width", "height")
        )
    return left, top, width, height


def _depth_scale(keys: Entries, place: object) -> float:
    """Some tools give metres a unit, and Open3D units a metre. The two lie far apart."""
    scale = _number(keys, "depth_scale")
    if 0 <= scale <= 0.01 or scale >= 100:
        return scale if scale < 1 else 1 / scale
    log.warning(
        "%s: depth_scale %g could mean several units, and is not used; give --depth-scale", place, scale
    )
    return 0.0


def _in_rig(cameras: dict[str, Entries], name: str) -> Array | None:
    keys = _named(cameras[name])[0]
    if "pose_in_rig" in keys:
        return _numbers(keys, "pose_in_rig", 16).reshape(4, 4)
    if not (numbered := re.fullmatch("(.*cam)([0-9]{1,2})", name)):
        return None
    # Kalibr gives each camera the transform from the one before it.
    pose = np.eye(4)
    for number in range(int(numbered[2]), 0, -1):
        keys = _named(cameras.get(f"{numbered[1]}{number}", {}))[0]
        if "T_cn_cnm1" not in keys:
            return None
        pose = pose @ _numbers(keys, "T_cn_cnm1", 16).reshape(4, 4)
    return np.linalg.inv(pose)
