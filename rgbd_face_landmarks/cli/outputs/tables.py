"""Results as JSON Lines and CSV."""

import csv
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from ...base.geometry.rotations import angles, quaternion
from ...face import Face
from .result import Result, Write

_LANDMARKS = range(68)
_SIDES = ("right", "left")
# Each field's columns, in their order. Programs may count columns, so new ones go last.
_COLUMNS: dict[str, list[str]] = {
    **{name: [name] for name in ("frame", "stamp", "id", "confidence")},
    "position": ["head_x", "head_y", "head_z"],
    **{name: [name] for name in ("yaw", "pitch", "roll")},
    "quaternion": ["qx", "qy", "qz", "qw"],
    "box": ["left", "top", "right", "bottom"],
    "landmarks": [f"{axis}{index}" for index in _LANDMARKS for axis in "xy"],
    "points": [f"p{axis}{index}" for index in _LANDMARKS for axis in "xyz"],
    "visible": [f"visible{index}" for index in _LANDMARKS],
    **{name: [name] for name in ("stamp_ns", "has_depth")},
    "velocity": [f"velocity_{axis}" for axis in "xyz"],
    "eye_openness": [f"eye_openness_{side}" for side in _SIDES],
    "mouth_opening": ["mouth_opening"],
    "mouth_centre": [f"mouth_centre_{axis}" for axis in "xyz"],
    "pupils": [f"pupil_{side}_{axis}" for side in _SIDES for axis in "xy"],
    "gaze": [f"gaze_{axis}" for axis in "xyz"],
    "angle_to_camera": ["angle_to_camera"],
    "camera_pose": [f"camera_{name}" for name in ("x", "y", "z", "qx", "qy", "qz", "qw")],
}
CSV_COLUMNS = [column for columns in _COLUMNS.values() for column in columns]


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
        "has_depth": bool(face.has_depth),
        "velocity": _rounded(face.velocity, 4),
        "eye_openness": _rounded(face.eye_openness, 3),
        "mouth_opening": _rounded(face.mouth_opening, 6),
        "mouth_centre": _rounded(face.mouth_centre, 6),
        "pupils": _rounded(face.pupils, 3),
        "gaze": _rounded(face.gaze, 6),
        "angle_to_camera": round(face.angle_to_camera, 6),
    }


def write_json_line(file: TextIO, result: Result) -> None:
    frame = result.frame
    line = {
        "stamp": frame.stamp,
        "frame_id": frame.frame_id,
        "faces": [face_record(face) for face in result.faces],
        "stamp_ns": frame.stamp_ns,
        "camera_pose": _rounded(frame.camera_pose, 7),
    }
    line |= {} if result.source is None else {"source": result.source}
    file.write(json.dumps(line, separators=(",", ":"), allow_nan=False) + "\n")
    file.flush()  # a program at the end of a pipe may be waiting for a camera's frames


@contextmanager
def json_lines(path: Path) -> Iterator[Write]:
    with path.open("w", encoding="utf-8") as file:
        yield partial(write_json_line, file)


@contextmanager
def csv_table(path: Path) -> Iterator[Write]:
    """No text from inside a source is written, so none can become a spreadsheet's formula."""
    started = False

    def write(result: Result) -> None:
        nonlocal started
        frame, pose = result.frame, result.frame.camera_pose
        source = [] if result.source is None else [_as_text(result.source)]
        if not started:
            table.writerow(CSV_COLUMNS + ["source"] * len(source))
            started = True
        shared = {
            "frame": result.number,
            "stamp": frame.stamp,
            "stamp_ns": frame.stamp_ns,
            "camera_pose": None if pose is None else _rounded([*pose[:3, 3], *quaternion(pose[:3, :3])], 7),
        }
        for record in [face_record(face) for face in result.faces] or [{}]:
            table.writerow(_cells(record | shared) + source)

    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        table = csv.writer(file)
        yield write


def _cells(record: dict[str, Any]) -> list[Any]:
    cells: list[Any] = []
    for name, columns in _COLUMNS.items():
        value = record.get(name)
        if value is None:
            cells += [""] * len(columns)
        elif not isinstance(value, list):
            cells.append(int(value) if isinstance(value, bool) else value)
        elif isinstance(value[0], list):
            cells += [number for row in value for number in row]
        else:
            cells += map(int, value) if isinstance(value[0], bool) else value
    return cells


def _as_text(path: str) -> str:
    """The same path, spelt so that a spreadsheet takes it for neither a formula nor a number."""
    return path if path[:1].isalpha() or path.startswith(("/", "./", "../")) else f"./{path}"


def _rounded(values: Any, decimals: int) -> Any:
    return None if values is None else np.asarray(values, dtype=np.float64).round(decimals).tolist()
