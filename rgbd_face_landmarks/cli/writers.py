"""The output formats of `run`."""

import csv
import json
import statistics
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from itertools import count, pairwise
from pathlib import Path
from typing import Any, TextIO

import cv2
import numpy as np

from ..base.arrays import Array
from ..base.files import replacing
from ..base.geometry.rotations import angles
from ..drawing import annotated
from ..face import Face
from ..sources.folders.frame_files import KINECT_RATE
from ..sources.frame import Frame

Write = Callable[[Frame, list[Face]], None]

LANDMARKS = range(68)
CSV_COLUMNS = [
    *("frame", "stamp", "id", "confidence", "head_x", "head_y", "head_z", "yaw", "pitch", "roll"),
    *("qx", "qy", "qz", "qw", "left", "top", "right", "bottom"),
    *(f"{axis}{index}" for index in LANDMARKS for axis in "xy"),
    *(f"p{axis}{index}" for index in LANDMARKS for axis in "xyz"),
    *(f"visible{index}" for index in LANDMARKS),
]
_CSV_FIELDS = (
    "id",
    "confidence",
    "position",
    "yaw",
    "pitch",
    "roll",
    "quaternion",
    "box",
    "landmarks",
    "points",
)


def face_record(face: Face) -> dict[str, Any]:
    """Rounded to micrometres, microradians and thousandths of a pixel, which halves the file."""
    yaw, pitch, roll = _rounded(angles(face.rotation), 6)
    return {
        "id": int(face.id),
        "confidence": round(float(face.confidence), 4),
        "position": _rounded(face.position, 6),
        "yaw": yaw,
        "pitch": pitch,
        "roll": roll,
        "quaternion": _rounded(face.quaternion, 7),
        "rotation": _rounded(face.rotation, 7),
        "covariance": _rounded(face.covariance, 14),
        "box": _rounded(face.box, 3),
        "landmarks": _rounded(face.landmarks, 3),
        "points": _rounded(face.points, 6),
        "visible": face.visible.tolist(),
    }


def _rounded(values: Any, decimals: int) -> Any:
    return np.asarray(values, dtype=np.float64).round(decimals).tolist()


def _write_json_line(file: TextIO, frame: Frame, faces: list[Face]) -> None:
    line = {"stamp": frame.stamp, "frame_id": frame.frame_id, "faces": [face_record(face) for face in faces]}
    file.write(json.dumps(line, separators=(",", ":"), allow_nan=False) + "\n")


@contextmanager
def _json_lines(path: Path) -> Iterator[Write]:
    with path.open("w", encoding="utf-8") as file:
        yield partial(_write_json_line, file)


@contextmanager
def _csv(path: Path) -> Iterator[Write]:
    """Numbers only, so that nothing from a bag can become a formula in a spreadsheet."""
    numbers = count()

    def write(frame: Frame, faces: list[Face]) -> None:
        start = [next(numbers), frame.stamp]
        for record in map(face_record, faces):
            cells = [cell for name in _CSV_FIELDS for cell in np.ravel(record[name]).tolist()]
            table.writerow([*start, *cells, *map(int, record["visible"])])
        if not faces:
            table.writerow(start + [""] * (len(CSV_COLUMNS) - len(start)))

    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(CSV_COLUMNS)
        yield write


class _Video:
    """One picture a frame, at the size of the first and the rate of the first few."""

    FRAMES_FOR_RATE = 10

    def __init__(self, codec: str, path: Path) -> None:
        # An absolute path, since FFmpeg takes a name with a colon for a protocol.
        self._codec, self._path = codec, str(path.absolute())
        self._waiting: list[tuple[float, Array]] = []
        self._video: Any = None
        self._size = (0, 0)
        self._written = 0

    def __enter__(self) -> Write:
        return self._write

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None and self._waiting:
            self._flush()
        if self._video is not None:
            self._video.release()
            # OpenCV does not report a failed write, so the file has to prove itself.
            if failure is None and self._frames_in_file() != self._written:
                raise OSError("the video could not be written in full; is the disk full?")

    def _write(self, frame: Frame, faces: list[Face]) -> None:
        self._waiting.append((frame.stamp, annotated(frame.image, frame.depth, faces, frame.camera)))
        if self._video is not None or len(self._waiting) == self.FRAMES_FOR_RATE:
            self._flush()

    def _flush(self) -> None:
        if self._video is None:
            self._open()
        for _, picture in self._waiting:
            self._video.write(
                picture if picture.shape[1::-1] == self._size else cv2.resize(picture, self._size)
            )
        self._written += len(self._waiting)
        self._waiting.clear()

    def _open(self) -> None:
        steps = [later[0] - earlier[0] for earlier, later in pairwise(self._waiting) if later[0] > earlier[0]]
        rate = min(max(round(1 / statistics.median(steps), 1), 1), 240) if steps else KINECT_RATE
        height, width = self._waiting[0][1].shape[:2]
        self._size = (width + width % 2, height + height % 2)  # encoders want even sizes
        codec = cv2.VideoWriter_fourcc(*self._codec)
        self._video = cv2.VideoWriter(self._path, cv2.CAP_FFMPEG, codec, rate, self._size)
        if not self._video.isOpened():
            raise OSError(f"the video could not be started: the disk is full, or OpenCV lacks {self._codec}")

    def _frames_in_file(self) -> int:
        video = cv2.VideoCapture(self._path, cv2.CAP_FFMPEG)
        frames = sum(1 for _ in iter(video.grab, False))
        video.release()
        return frames


WRITERS: dict[str, Callable[[Path], AbstractContextManager[Write]]] = {
    ".jsonl": _json_lines,
    ".csv": _csv,
    ".mp4": partial(_Video, "mp4v"),
    ".avi": partial(_Video, "MJPG"),
}


@contextmanager
def writing(paths: Sequence[Path], to_stdout: bool) -> Iterator[Write]:
    """One function that writes to every output. No file is replaced until all of them are complete."""
    for path in paths:
        if path.suffix.lower() not in WRITERS:
            raise ValueError(
                f"{path}: an output must end in {', '.join(WRITERS)}, or be - for standard output"
            )
    with ExitStack() as stack:
        temporaries = [stack.enter_context(replacing(path)) for path in paths]
        writers = [stack.enter_context(WRITERS[path.suffix.lower()](path)) for path in temporaries]
        if to_stdout:
            writers.append(partial(_write_json_line, sys.stdout))

        def write(frame: Frame, faces: list[Face]) -> None:
            for writer in writers:
                writer(frame, faces)

        yield write
