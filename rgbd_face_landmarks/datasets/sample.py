"""One labelled face, and the checks that every layout's reader makes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from ..base.arrays import Array
from ..base.geometry.camera import Camera, Rig
from ..sources.calibration.files import StoredCalibration
from ..sources.folders.image_files import read_depth, read_image

Box = tuple[float, float, float, float]  # left, top, right, bottom
Images = tuple[Array | None, Array | None]
Entry = TypeVar("Entry")

MOST_PROBLEMS = 10


@dataclass(frozen=True, eq=False)
class Sample:
    """Pixels are the image's, from 0. 3-D labels are metres in the depth camera's optical frame."""

    name: str
    person: str
    load: Callable[[], Images]  # image and depth
    camera: Camera | Rig | None = None
    landmarks: Array | None = None  # (N, 2)
    box: Box | None = None
    points: Array | None = None  # (N, 3)
    position: Array | None = None  # (3,) the sellion
    rotation: Array | None = None  # (3, 3) as in Face
    load_mask: Callable[[], Array] | None = None  # the depth pixels on the head
    sequence: str = ""  # samples of one recording share this, and have stamps
    stamp: float | None = None


def load_files(image: Path | None, depth: Path | None) -> Images:
    return read_image(image) if image else None, read_depth(depth) if depth else None


def extent(landmarks: Array) -> Box:
    (left, top), (right, bottom) = landmarks.min(0).tolist(), landmarks.max(0).tolist()
    return left, top, right, bottom


def checked(sample: Sample, calibration: StoredCalibration | None = None) -> Sample:
    """Read a sample's files once, and see that they and its labels fit together."""
    image, depth = sample.load()
    if calibration is not None:
        calibration.check(image, depth)
    registered = not isinstance(sample.camera, Rig)
    if registered and image is not None and depth is not None and image.shape[:2] != depth.shape:
        raise ValueError(f"the image is {_size(image)} but the depth is {_size(depth)}")
    if (
        sample.load_mask is not None
        and depth is not None
        and (mask := sample.load_mask()).shape != depth.shape
    ):
        raise ValueError(f"the mask is {_size(mask)} but the depth is {_size(depth)}")
    picture = depth if image is None else image
    if sample.landmarks is not None and picture is not None:
        size = np.array(picture.shape[1::-1])
        inside = ((sample.landmarks > -1) & (sample.landmarks < size)).all(axis=1)
        if inside.mean() < 0.5 or (abs(sample.landmarks) > 3 * size).any():
            raise ValueError(f"the landmarks lie outside the {_size(picture)} image")
        if len(sample.landmarks) > 1 and np.ptp(sample.landmarks, axis=0).max() <= 1:
            raise ValueError(
                "the landmarks span one pixel at most; give them in pixels, not in shares of the image"
            )
    if sample.box is not None and not (sample.box[0] < sample.box[2] and sample.box[1] < sample.box[3]):
        raise ValueError(f"the box (left, top, right, bottom) {sample.box} is empty")
    for points in (sample.position, sample.points):
        if points is not None and not ((points[..., 2] > 0.05).all() and (abs(points) < 20).all()):
            raise ValueError(
                "3-D labels must be in metres (BIWI: millimetres), 0.05 to 20 m in front of the camera"
            )
    return sample


def collect(entries: Sequence[Entry], read: Callable[[Entry], Sample]) -> list[Sample]:
    """Read every entry, and report the first few problems together so that one pass can fix them."""
    samples: list[Sample] = []
    problems: list[str] = []
    for entry in tqdm(entries, desc="checking data", unit="face", delay=2, leave=False, disable=None):
        try:
            samples.append(read(entry))
        except ValueError as error:
            problems.append(str(error))
            if len(problems) == MOST_PROBLEMS:
                break
    if problems:
        raise ValueError("\n".join(problems))
    return samples


def _size(array: Array) -> str:
    return f"{array.shape[1]}x{array.shape[0]}"
