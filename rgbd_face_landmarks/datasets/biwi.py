"""The BIWI Kinect Head Pose Database: one sequence, or all of them."""

from functools import partial
from pathlib import Path

import numpy as np

from ..base.files import listing, located
from ..base.geometry.rotations import FACING_CAMERA
from ..sources.calibration.files import StoredCalibration
from ..sources.calibration.number_files import MAX_CALIBRATION_BYTES, as_rotation, read_numbers
from ..sources.folders.biwi import biwi_files, is_biwi_sequence
from ..sources.folders.image_files import read_mask
from .sample import Sample, checked, collect, load_files

# BIWI's origin is inside the head.
SELLION = np.array([0.0, -0.036, -0.038])
# Four people were recorded twice; a split by person must keep their sequences together.
FIRST_RECORDING = {"15": "03", "18": "05", "21": "02", "22": "07"}
# Where the archives put the sequences.
DATABASE_FOLDERS = ("", "hpdb", "kinect_head_pose_db/hpdb", "faces_0")


def sequences(path: Path) -> list[Path]:
    if is_biwi_sequence(path):
        return [path]
    for folder in (path / name for name in DATABASE_FOLDERS):
        if folder.is_dir() and (found := [sub for sub in listing(folder).values() if is_biwi_sequence(sub)]):
            return found
    return []


def read(path: Path) -> list[Sample]:
    entries = []
    for folder in sequences(path):
        calibration, frames = biwi_files(folder)
        beside = _masks(folder) | listing(folder)
        entries += [(*files, calibration, beside) for files in frames]
    return collect(entries, lambda entry: _sample(*entry))


def _masks(sequence: Path) -> dict[str, Path]:
    """The masks come in an archive of their own, which is unpacked near the sequences."""
    sequence = sequence.absolute()
    folders = (parent / "head_pose_masks" / sequence.name for parent in sequence.parents[:3])
    return next((listing(folder) for folder in folders if folder.is_dir()), {})


def _sample(
    stamp: float, image: Path | None, depth: Path, calibration: StoredCalibration, beside: dict[str, Path]
) -> Sample:
    frame = depth.name.casefold().removesuffix("_depth.bin")
    pose_file = beside.get(f"{frame}_pose.txt", depth.with_name(f"{frame}_pose.txt"))
    mask = beside.get(f"{frame}_depth_mask.png")
    sequence = depth.absolute().parent.name
    numbers = read_numbers(pose_file, MAX_CALIBRATION_BYTES)
    with located(pose_file):
        if len(numbers) != 12:
            raise ValueError(f"expected 12 numbers (a rotation, then millimetres), found {len(numbers)}")
        rotation = as_rotation(numbers[:9])
        sample = Sample(
            name=f"{sequence}/{frame}",
            person=FIRST_RECORDING.get(sequence, sequence),
            load=partial(load_files, image, depth),
            camera=calibration.camera,
            position=rotation @ SELLION + numbers[9:] / 1000,
            rotation=rotation @ FACING_CAMERA,
            load_mask=partial(read_mask, mask) if mask else None,
            sequence=sequence,
            stamp=stamp,
        )
        return checked(sample, calibration)
