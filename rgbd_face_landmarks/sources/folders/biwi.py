"""A sequence of the BIWI Kinect Head Pose Database."""

import logging
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ...base.files import PathLike, listing
from ...base.geometry.camera import Camera, Rig
from ..calibration.camera_info import CameraInfo, Size, pinhole_matrix
from ..calibration.files import (
    CameraFiles,
    StoredCalibration,
    depth_camera,
    read_biwi_calibration,
    read_camera_files,
)
from ..calibration.keys import CameraFile
from ..frame_maker import FrameMaker
from ..options import SourceOptions
from .frame_files import KINECT_RATE, Files, FrameFiles

DEPTH_NAME = re.compile(r"(frame_([0-9]+))_depth\.bin")

log = logging.getLogger(__name__)


def is_biwi_sequence(path: Path) -> bool:
    return path.is_dir() and any(DEPTH_NAME.fullmatch(name) for name in listing(path))


def biwi_files(
    folder: Path, color: bool = True, rate: float = KINECT_RATE
) -> tuple[StoredCalibration, list[Files]]:
    """The files, stamped by their numbers. With colour, which is not registered, their camera is a `Rig`."""
    entries = listing(folder)
    names = [match for name in entries if (match := DEPTH_NAME.fullmatch(name))]
    if not names:
        raise ValueError(f"{folder}: holds no frame_N_depth.bin")

    def entry(name: str) -> Path:
        return entries.get(name, folder / name)

    color = color and any(name.endswith("_rgb.png") for name in entries)
    return read_biwi_calibration(entry("depth.cal"), entry("rgb.cal") if color else None), [
        (int(name[2]) / rate, entry(f"{name[1]}_rgb.png") if color else None, entry(name[0]))
        for name in names
    ]


def read_biwi(
    path: PathLike, options: SourceOptions | None = None, warn: Callable[[str], None] = log.warning
) -> FrameFiles:
    options = options or SourceOptions()
    stored, files = biwi_files(Path(path), not options.depth_only, options.rate or KINECT_RATE)
    given, rig = read_camera_files(options.camera_file, options.depth_camera_file), stored.camera
    depth = _as_file(depth_camera(rig), stored.depth_size)
    if not isinstance(rig, Rig):
        if options.image_only:
            raise ValueError(f"{path}: holds no frame_N_rgb.png")
        cameras = CameraFiles(None, given.depth or given.image or depth)
    else:
        between = (
            np.vstack([rig.depth_to_image, (0, 0, 0, 1)])
            if given.depth_to_image is None
            else given.depth_to_image
        )
        cameras = CameraFiles(
            given.image or _as_file(rig.image_camera, stored.image_size), given.depth or depth, between
        )
    if options.image_only:
        files = [(stamp, None, image) for stamp, image, _ in files if image]
    return FrameFiles(FrameMaker(cameras, options.streams, warn), files, options.image_only)


def _as_file(camera: Camera, size: Size | None) -> CameraFile:
    matrix = pinhole_matrix(camera.fx, camera.fy, camera.cx, camera.cy)
    return CameraFile(
        camera, size, CameraInfo("", size or (0, 0), matrix, distortion=tuple(camera.distortion))
    )
