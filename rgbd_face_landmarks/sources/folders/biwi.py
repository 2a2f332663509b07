"""A sequence of the BIWI Kinect Head Pose Database."""

import re
from pathlib import Path

from ...base.files import PathLike, listing
from ..calibration.files import read_biwi_calibration
from .frame_files import KINECT_RATE, FrameFiles

DEPTH_NAME = re.compile(r"(frame_([0-9]+))_depth\.bin")


def is_biwi_sequence(path: Path) -> bool:
    return path.is_dir() and any(DEPTH_NAME.fullmatch(name) for name in listing(path))


def read_biwi(path: PathLike, color: bool = True) -> FrameFiles:
    """The frames, stamped by their numbers. With colour, which is not registered, their camera is a `Rig`."""
    folder = Path(path)
    entries = listing(folder)
    names = [match for name in entries if (match := DEPTH_NAME.fullmatch(name))]
    if not names:
        raise ValueError(f"{folder}: holds no frame_N_depth.bin")

    def entry(name: str) -> Path:
        return entries.get(name, folder / name)

    color = color and any(name.endswith("_rgb.png") for name in entries)
    calibration = read_biwi_calibration(entry("depth.cal"), entry("rgb.cal") if color else None)
    files = [
        (int(name[2]) / KINECT_RATE, entry(f"{name[1]}_rgb.png") if color else None, entry(name[0]))
        for name in names
    ]
    return FrameFiles(calibration, files)
