"""The training photographs, each with its teacher's label and head fit, cached."""

import os
import shutil
import subprocess
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...base.geometry.rotations import angles
from ..meshes.heads import Heads
from ..workshop import Arrays, cached_rows, select, stack
from . import fitting

SETS = ("london", "congress", "fairface", "people")
YUNET = "teachers/face_detection_yunet_2023mar.onnx"
TEACHER = "mediapipe==0.10.21"  # the last that holds its models
TEACHER_PYTHONS = ("python3.12", "python3.11", "python3.10")
MAX_DISAGREEMENT = 0.028  # between the labels of a photograph's views, in face heights
HELD_OUT_ONE_IN = 12


@dataclass
class Photos:
    paths: list[Path]
    fits: Arrays  # as `fit_photo` gives them, with `yaw`, `disagreement` and `irises` (2, 5, 2) in pixels

    def where(self, keep: np.ndarray) -> "Photos":
        return Photos([self.paths[i] for i in np.flatnonzero(keep)], select(self.fits, keep))

    def trusted(self) -> "Photos":
        """Without the turned faces that the teacher is unsure of: it takes most profiles for 50 degrees."""
        yaw = np.degrees(np.abs(self.fits["yaw"]))
        return self.where(
            self.fits["disagreement"] < np.interp(yaw, (25, 40, 46, 49), (0.028, 0.016, 0.012, 0))
        )

    def split(self) -> tuple["Photos", "Photos"]:
        """Those to train on, and those of the held-out people."""
        held_out = np.array([is_held_out(path) for path in self.paths])
        return self.where(~held_out), self.where(held_out)


def is_held_out(path: Path) -> bool:
    person = path.stem.split("_")[0]
    return zlib.crc32(person.encode()) % HELD_OUT_ONE_IN == 0


def install_teacher(cache: Path) -> Path:
    """The teacher needs numpy below 2 and an older Python, so it gets an environment of its own."""
    environment = cache / "teacher"
    python = environment / "bin" / "python"
    if not (environment / "installed").exists():
        # Not every one that is found can make an environment: a version manager's stand-ins fail.
        found = (shutil.which(name, path=folder) for name in TEACHER_PYTHONS for folder in os.get_exec_path())
        commands = ([each, "-I", "-m", "venv", "--clear", str(environment)] for each in found if each)
        if all(subprocess.run(command, capture_output=True, check=False).returncode for command in commands):
            raise ValueError(
                f"the teacher needs one of {', '.join(TEACHER_PYTHONS)} on the PATH, with its venv"
            )
        subprocess.run([python, "-I", "-m", "pip", "install", "--quiet", TEACHER], check=True)
        (environment / "installed").touch()
    return python


def _label(paths: list[Path], python: Path, yunet: list[Path]) -> Arrays:
    with tempfile.TemporaryDirectory() as folder:
        listing, out = Path(folder, "photos.txt"), Path(folder, "labels.npz")
        listing.write_text("\n".join(map(str, paths)), encoding="utf-8")
        script = Path(__file__).with_name("teacher.py")
        done = subprocess.run(
            [python, "-I", script, listing, out, *yunet], capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise ValueError(f"the teacher failed: {done.stderr[-2000:]}")
        with np.load(out) as labels:
            return dict(labels)


def label_photos(data: Path, cache: Path) -> tuple[list[Path], Arrays]:
    """Every photograph of people under `data`, with the `meshes` and `boxes` that `teacher.py` gives it."""
    paths = [path for name in SETS for path in sorted((data / name).glob("**/*.jpg"))]
    if not paths:
        raise ValueError(f"{data} has no photographs in {', '.join(SETS)}; docs/assets.md gives the layout")
    yunet, python = list(data.glob(YUNET)), install_teacher(cache)
    listing = zlib.crc32("".join(str(path.relative_to(data)) for path in paths + yunet).encode())
    return paths, cached_rows(
        cache / f"labels-{listing:08x}",
        len(paths),
        500,
        lambda rows: _label(paths[rows.start : rows.stop], python, yunet),
    )


def load_photos(data: Path, heads: Heads, cache: Path) -> Photos:
    """Every photograph under `data` that the teacher labels consistently."""
    paths, labels = label_photos(data, cache)
    mesh, disagreement = fitting.average_views(labels["meshes"])
    listing = zlib.crc32(mesh.tobytes())
    kept = np.flatnonzero(disagreement < MAX_DISAGREEMENT)
    mesh = mesh[kept]
    sideways = np.abs(mesh[:, 33, 2] - mesh[:, 263, 2]) / np.abs(mesh[:, 33, 0] - mesh[:, 263, 0])
    frontal = mesh[sideways < 0.15, : fitting.IRISES.min()]
    pairing, nearest = fitting.pair_with_teacher(heads, frontal[:: max(len(frontal) // 300, 1)])
    fits = cached_rows(
        cache / f"fits-{listing:08x}",
        len(kept),
        500,
        lambda rows: stack([fitting.fit_photo(heads, pairing, nearest, mesh[i]) for i in rows]),
    )
    fits["yaw"] = np.array([angles(rotation)[0] for rotation in fits["rotation"]])
    fits["disagreement"], fits["irises"] = disagreement[kept], mesh[:, fitting.IRISES, :2]
    return Photos([paths[i] for i in kept], fits)
