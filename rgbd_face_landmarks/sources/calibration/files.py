"""Calibration files: which camera of which file, and how two of them make a rig."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from ...base.arrays import Array
from ...base.files import PathLike, listing, located
from ...base.geometry.camera import Camera, Rig
from .camera_info import CameraInfo, Size
from .keys import CameraFile, cameras_in, parse_camera, rigid_transform, whole_size
from .layouts import read_entries
from .number_files import MAX_CALIBRATION_BYTES, as_rotation, read_numbers

# What a folder's calibrations may be called, best first: by us, then by the tools that write them.
_IMAGE_NAMES = (
    "camera",
    "camera_info",
    "ost",
    "calib_color",
    "intrinsic",
    "intrinsics",
    "camera_intrinsic",
    "*camchain*",
)
_DEPTH_NAMES = ("depth_camera", "calib_ir")
_SUFFIXES = (".yaml", ".yml", ".json", ".txt", ".ini")


@dataclass(frozen=True)
class StoredCalibration:
    """A camera or a rig, and the image sizes that it holds for, where its files state them."""

    camera: Camera | Rig
    image_size: Size | None = None
    depth_size: Size | None = None

    def check(self, image: Array | None, depth: Array | None) -> None:
        for name, array, size in (("image", image, self.image_size), ("depth", depth, self.depth_size)):
            if array is not None and size is not None and array.shape[1::-1] != size:
                raise ValueError(
                    f"the {name} is {array.shape[1]}x{array.shape[0]}, "
                    f"but its calibration is for {size[0]}x{size[1]}"
                )


@dataclass(frozen=True)
class CameraFiles:
    """What the user's files say of the image's camera and the depth's."""

    image: CameraFile | None = None
    depth: CameraFile | None = None
    depth_to_image: Array | None = None  # 4x4

    @property
    def infos(self) -> tuple[CameraInfo | None, CameraInfo | None]:
        return self.image.info if self.image else None, self.depth.info if self.depth else None

    @property
    def depth_scale(self) -> float:
        return next((file.depth_scale for file in (self.depth, self.image) if file and file.depth_scale), 0.0)


def depth_camera(camera: Camera | Rig) -> Camera:
    return camera.depth_camera if isinstance(camera, Rig) else camera


def split_name(path: PathLike) -> tuple[Path, str]:
    """The file and the camera of FILE:NAME. A file that has such a name itself comes first."""
    file, colon, name = str(path).rpartition(":")
    return (
        (Path(file), name) if colon and not Path(path).exists() and Path(file).is_file() else (Path(path), "")
    )


def read_camera_file(path: PathLike) -> CameraFile:
    """The only camera of a file, or the one that FILE:NAME names."""
    file, wanted = split_name(path)
    entries = read_entries(file)
    with located(path):
        cameras = cameras_in(entries)
        if not cameras:
            raise ValueError("camera_matrix is missing")
        names = [name for name in cameras if wanted.lower() in ("", name.lower())]
        if len(names) != 1:
            listed = "".join(f"\n  {name}{_remark(keys)}" for name, keys in cameras.items())
            problem = f"has no camera '{wanted}'" if wanted else "holds several cameras"
            raise ValueError(f"{problem}; choose one as in --camera {file}:{next(iter(cameras))}{listed}")
        camera = parse_camera(cameras, names[0], path)
    pose_file = file.with_name("calib_pose.yaml")
    if file.name == "calib_ir.yaml" and pose_file.exists():  # kinect2_bridge
        entries = read_entries(pose_file)
        with located(pose_file):
            return camera._replace(to_image=rigid_transform(entries))
    return camera


def read_camera_files(image_path: PathLike | None, depth_path: PathLike | None) -> CameraFiles:
    image, depth = (None if path is None else read_camera_file(path) for path in (image_path, depth_path))
    if depth is None or image_path is None or depth_path is None or depth.to_image is not None:
        return CameraFiles(image, depth, depth.to_image if depth else None)
    assert image
    if (
        image.in_rig is None
        or depth.in_rig is None
        or not split_name(image_path)[0].samefile(split_name(depth_path)[0])
    ):
        return CameraFiles(image, depth)
    with located(depth_path):
        between = np.linalg.inv(image.in_rig) @ depth.in_rig
        as_rotation(between[:3, :3])
    return CameraFiles(image, depth, between)


def find_camera_files(folder: Path) -> tuple[Path | None, Path | None]:
    """The calibrations in a folder: the image's, and the depth's."""
    files = {name: path for name, path in listing(folder).items() if name.endswith(_SUFFIXES)}

    def first(stems: tuple[str, ...]) -> Path | None:
        patterns = (stem + suffix for stem in stems for suffix in _SUFFIXES)
        return next(
            (files[name] for pattern in patterns for name in files if fnmatchcase(name, pattern)), None
        )

    return first(_IMAGE_NAMES), first(_DEPTH_NAMES)


def read_folder_calibration(folder: PathLike) -> StoredCalibration | None:
    """`camera.yaml`, with `depth_camera.yaml` where depth is not registered; None without either."""
    image_path, depth_path = find_camera_files(Path(folder))
    files = read_camera_files(image_path, depth_path)
    image, depth, between = files.image, files.depth, files.depth_to_image
    if image is None:
        return StoredCalibration(depth.camera, None, depth.size) if depth else None
    if depth is None:
        return StoredCalibration(image.camera, image.size, image.size)
    with located(depth_path):
        if between is None:
            raise ValueError("rotation is missing, and translation")
        rig = Rig(image.camera, depth.camera, between[:3, :3], between[:3, 3])
    return StoredCalibration(rig, image.size, depth.size)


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
        (fx, _, cx, _, fy, cy, *_), distortion, rotation, millimetres, size = np.split(
            numbers, [9, 13, 22, 25]
        )
        camera = Camera(float(fx), float(fy), float(cx), float(cy), distortion.tolist())
        return camera, as_rotation(rotation), millimetres / 1000, whole_size(size)


def _remark(keys: dict[str, object]) -> str:
    return f"  ({topic})" if isinstance(topic := keys.get("rostopic"), str) else ""
