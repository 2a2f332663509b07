"""The photographs and video frames that the shipped model learned from, cut and sized as it saw them."""

import csv
import gzip
import os
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import cv2

from ...base.arrays import Array
from ...base.files import replacing
from ...sources.folders.image_files import read_image

LIST = Path(__file__).parent / "lists" / "pictures.csv.gz"
LONDON_CENTRE = 1120 / 1350  # of each side
JPEG_QUALITY = 92


class Picture(NamedTuple):
    file: str  # below the assets' folder
    download: str  # the folder that holds its original
    original: str  # how that file's path ends
    frame: str  # its number, if the original is a video
    side: str  # the longer one, in pixels
    credit: str  # its own, where the data set names one


def listed_pictures() -> list[Picture]:
    with gzip.open(LIST, "rt", encoding="utf-8", newline="") as file:
        return [Picture(**row) for row in csv.DictReader(file)]


class Download:
    """The files at any depth of one folder, since archives and mirrors nest them in their own ways."""

    def __init__(self, folder: Path) -> None:
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for parent, subfolders, names in os.walk(folder):
            subfolders[:] = sorted(name for name in subfolders if name not in (".git", "__MACOSX"))
            for name in names:
                self._by_name[name].append(Path(parent, name))

    def find(self, ending: str) -> Path | None:
        parts = PurePosixPath(ending).parts
        return next((path for path in self._by_name[parts[-1]] if path.parts[-len(parts) :] == parts), None)


def make_picture(picture: Picture, original: Path, out: Path) -> None:
    image = _video_frame(original, int(picture.frame)) if picture.frame else read_image(original)
    if picture.download == "london":
        top, left = (round(side * (1 - LONDON_CENTRE) / 2) for side in image.shape[:2])
        image = image[top : image.shape[0] - top, left : image.shape[1] - left]
    if (scale := int(picture.side) / max(image.shape[:2])) != 1:
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    with replacing(out) as temporary:
        temporary.write_bytes(
            cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
        )


def _video_frame(path: Path, number: int) -> Array:
    """By counting, since seeking lands only near a frame."""
    video = cv2.VideoCapture(str(path))
    try:
        if not all(video.grab() for _ in range(number + 1)):
            raise ValueError(f"{path}: not a video of at least {number + 1} frames")
        return video.retrieve()[1]
    finally:
        video.release()
