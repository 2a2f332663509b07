"""Calibration files: the YAML of ROS's camera_calibration, and BIWI's .cal."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from ...base.arrays import Array
from ...base.files import PathLike, listing, located, read_text
from ...base.geometry.camera import Camera, Rig
from .camera_info import Size
from .number_files import MAX_CALIBRATION_BYTES, as_rotation, parse_numbers, read_numbers

DISTORTION_MODELS = {"plumb_bob": False, "rational_polynomial": False, "equidistant": True, "fisheye": True}


@dataclass(frozen=True)
class StoredCalibration:
    """A camera or a rig, and the image sizes that it holds for, where its files state them."""

    camera: Camera | Rig
    image_size: Size | None = None
    depth_size: Size | None = None

    def for_depth_alone(self) -> "StoredCalibration":
        return StoredCalibration(depth_camera(self.camera), None, self.depth_size)

    def check(self, image: Array | None, depth: Array | None) -> None:
        for name, array, size in (("image", image, self.image_size), ("depth", depth, self.depth_size)):
            if array is not None and size is not None and array.shape[1::-1] != size:
                raise ValueError(
                    f"the {name} is {array.shape[1]}x{array.shape[0]}, "
                    f"but its calibration is for {size[0]}x{size[1]}"
                )


def depth_camera(camera: Camera | Rig) -> Camera:
    return camera.depth_camera if isinstance(camera, Rig) else camera


class CameraFile(NamedTuple):
    camera: Camera
    size: Size | None
    projection: Array  # the rectified image's 12 values, or zeros


def read_camera_file(path: PathLike) -> CameraFile:
    """A ROS calibration file."""
    settings = _load_yaml(Path(path))
    with located(path):
        key = "projection_matrix"
        projection = _numbers(settings, key, 12) if key in settings else np.zeros(12)
        return CameraFile(_camera(settings), _size(settings), projection)


def read_folder_calibration(folder: PathLike) -> StoredCalibration | None:
    """`camera.yaml`, with `depth_camera.yaml` where depth is not registered; None without either."""
    entries = listing(Path(folder))
    image_file, depth_file = (
        entries.get(f"{name}.yaml") or entries.get(f"{name}.yml") for name in ("camera", "depth_camera")
    )
    first = image_file or depth_file
    if first is None:
        return None
    camera, size, _ = read_camera_file(first)
    if image_file is None:
        return StoredCalibration(camera, None, size)
    if depth_file is None:
        return StoredCalibration(camera, size, size)
    settings = _load_yaml(depth_file)
    with located(depth_file):
        rotation = as_rotation(_numbers(settings, "rotation", 9))
        rig = Rig(camera, _camera(settings), rotation, _numbers(settings, "translation", 3))
        return StoredCalibration(rig, size, _size(settings))


def read_biwi_calibration(depth_file: Path, image_file: Path | None = None) -> StoredCalibration:
    camera, _, _, depth_size = _read_cal(depth_file)
    if image_file is None:
        return StoredCalibration(camera, None, depth_size)
    image_camera, rotation, translation, image_size = _read_cal(image_file)
    with located(image_file):
        return StoredCalibration(Rig(image_camera, camera, rotation, translation), image_size, depth_size)


def _read_cal(path: Path) -> tuple[Camera, Array, Array, Size]:
    numbers = read_numbers(path, MAX_CALIBRATION_BYTES)
    with located(path):
        if len(numbers) != 27:
            raise ValueError(f"expected 27 numbers (K, 4 of distortion, R, T, size), found {len(numbers)}")
        matrix, distortion, rotation, millimetres, size = np.split(numbers, [9, 13, 22, 25])
        return _from_matrix(matrix, distortion), as_rotation(rotation), millimetres / 1000, _whole_size(size)


def _load_yaml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_CALIBRATION_BYTES)
    try:
        # The base loader builds only strings, lists and dicts, and so takes OpenCV's !!opencv-matrix too.
        settings = yaml.load(text.replace("%YAML:", "#YAML:"), Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ValueError(f"{path}:{line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise ValueError(f"{path}: not valid YAML: {error}") from None
    if not isinstance(settings, dict):
        raise ValueError(f"{path}: expected the keys of a ROS calibration file, such as camera_matrix")
    return {key.casefold(): value for key, value in settings.items()}


def _numbers(settings: dict[str, Any], key: str, count: int | None = None) -> Array:
    """A matrix as ROS writes it, or as a plain list of numbers or of rows."""
    if key not in settings:
        raise ValueError(f"{key} is missing")
    value = settings[key]
    if isinstance(value, dict):
        value = {name.casefold(): entry for name, entry in value.items()}.get("data")
    with located(key):
        if not isinstance(value, list) or len(value) > 16:
            raise ValueError("expected a short list of numbers, on its own or under 'data'")
        words = [word for row in value for word in (row if isinstance(row, list) else [row])]
        if not all(isinstance(word, str) for word in words):
            raise ValueError("expected numbers")
        if count is not None and len(words) != count:
            raise ValueError(f"expected {count} numbers, found {len(words)}")
        return parse_numbers(words)


def _camera(settings: dict[str, Any]) -> Camera:
    model = settings.get("distortion_model") or "plumb_bob"
    if not isinstance(model, str) or model.casefold() not in DISTORTION_MODELS:
        raise ValueError(f"distortion_model must be one of {', '.join(DISTORTION_MODELS)}")
    key = "distortion_coefficients"
    distortion = _numbers(settings, key) if any(name.startswith("dist") for name in settings) else np.empty(0)
    return _from_matrix(
        _numbers(settings, "camera_matrix", 9), distortion, DISTORTION_MODELS[model.casefold()]
    )


def _from_matrix(matrix: Array, distortion: Array, fisheye: bool = False) -> Camera:
    fx, _, cx, _, fy, cy, *last_row = matrix.tolist()
    camera = Camera(fx, fy, cx, cy, distortion.tolist(), fisheye)
    if last_row != [0, 0, 1]:
        raise ValueError(f"the camera matrix must be given row by row and end in 0 0 1, not {last_row}")
    return camera


def _size(settings: dict[str, Any]) -> Size | None:
    words = [settings.get("image_width"), settings.get("image_height")]
    if None in words:
        return None
    with located("image_width and image_height"):
        if not all(isinstance(word, str) for word in words):
            raise ValueError("expected numbers")
        return _whole_size(parse_numbers(words))


def _whole_size(numbers: Array) -> Size:
    if (numbers < 1).any() or (numbers % 1).any():
        raise ValueError(f"{numbers.tolist()} is not a size in pixels")
    return int(numbers[0]), int(numbers[1])
