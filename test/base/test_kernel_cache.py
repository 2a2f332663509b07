"""Each `start` stands for a new process: it runs the source afresh, and finds only what is on disk."""

import errno
import importlib
import os
import pkgutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import rgbd_face_landmarks
from rgbd_face_landmarks.base.compiling import cache, recipes
from rgbd_face_landmarks.base.compiling.linking import Source
from rgbd_face_landmarks.base.kernels import is_finite, kernel

HELPER = """
from rgbd_face_landmarks.base.kernels import inline
GAIN = 2
@inline
def scaled(x):
    return GAIN * x
"""
CALLER = """
from rgbd_face_landmarks.base.kernels import kernel
from other_file import scaled
@kernel
def answer(x):
    return scaled(x) + 1
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    assembled, assemble = [], Source.assemble
    monkeypatch.setattr(cache, "FOLDER", tmp_path)
    monkeypatch.setattr(Source, "assemble", lambda *given: assembled.append(given) or assemble(*given))

    def run(helper=HELPER):
        """The answer to 10, and whether it had to be compiled."""
        for name, source in (("other_file", helper), ("one_file", CALLER)):
            monkeypatch.setitem(sys.modules, name, module := type(sys)(name))
            exec(source, vars(module))
        assembled.clear()
        return module.answer(10), bool(assembled)

    return run


def test_an_edit_compiles_the_kernels_that_reach_it_and_no_others(start):
    assert start() == (21, True)
    assert start() == (21, False)
    assert start("\n# moved\nUNUSED = 5\n" + HELPER) == (21, False)
    assert start(HELPER.replace("GAIN = 2", "GAIN = 3")) == (31, True)
    assert start(HELPER.replace("GAIN * x", "GAIN + x")) == (13, True)
    assert start() == (21, False)


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda data: data[:-100], lambda data: data[:500] + bytes(512) + data[1012:]]
)
def test_a_damaged_file_is_compiled_again(start, tmp_path, damage):
    start()
    for file in tmp_path.iterdir():
        file.write_bytes(damage(file.read_bytes()))
    assert start() == (21, True)
    assert start() == (21, False)


def test_a_full_disk_costs_only_the_compilation(start, tmp_path, monkeypatch):
    def fill(path, _):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill)
    assert start() == start() == (21, True)
    assert not list(tmp_path.iterdir())


def test_the_longest_unused_files_make_room(start, tmp_path, monkeypatch):
    for age, name in enumerate(("recent", "old", "oldest")):
        (tmp_path / name).write_bytes(bytes(100))
        os.utime(tmp_path / name, (1000 - age, 1000 - age))
    monkeypatch.setattr(cache, "MOST_BYTES", 150)
    cache._make_room.cache_clear()
    start()
    assert {file.name.split("_")[0] for file in tmp_path.iterdir()} == {"answer", "recent"}


def test_the_finite_check_survives_reordered_sums():
    @kernel
    def sound(first, second):
        return is_finite(first.sum() + second.sum())

    values = (1.0, np.nan, np.inf, -np.inf)
    assert [sound(np.ones(3), np.array([0, value])) for value in values] == [True, False, False, False]


def test_no_kernel_trusts_isfinite():
    package, kernels = rgbd_face_landmarks, []
    for _, name, _ in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if name.split(".")[1] in ("base", "engine", "sources"):
            kernels += [
                each for each in vars(importlib.import_module(name)).values() if hasattr(each, "py_func")
            ]
    assert len(kernels) > 30
    assert not [each for each in kernels if "isfinite" in recipes.names_in(each.py_func.__code__)]


def test_the_package_and_its_results_load_no_compiler():
    script = """
import importlib.util, sys
import rgbd_face_landmarks
from rgbd_face_landmarks import Face
if importlib.util.find_spec("rgbd_face_landmarks.msg"):
    from rgbd_face_landmarks.ros.messages import face_from_message
assert "numba" not in sys.modules and "llvmlite" not in sys.modules
assert "FaceTracker" in dir(rgbd_face_landmarks) and not hasattr(rgbd_face_landmarks, "Missing")
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=Path(__file__).parent
    )
    assert done.returncode == 0, done.stderr


def test_a_new_kernel_calls_one_that_was_loaded(start):
    start()
    assert start() == (21, False)
    loaded = sys.modules["one_file"].answer

    @kernel
    def twice(x):
        return 2 * loaded(x)

    assert twice(10) == 42
