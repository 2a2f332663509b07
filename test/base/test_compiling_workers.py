"""In real processes, with kernels that are small enough to compile in a moment."""

import os
import signal
import subprocess
import sys
import time

import pytest

JOBS = """
import os, time
from pathlib import Path
from rgbd_face_landmarks.base.kernels import kernel
@kernel
def double(x):
    return 2 * x
@kernel
def quadruple(x):
    return double(double(x))
def first(x):
    assert double(x) == 6
def second(x):
    assert quadruple(x) == 12
def endless(x):
    double(x)
    Path("started").write_text(str(os.getpid()))
    time.sleep(600)
"""
START = """
import sys, pathlib, jobs
from rgbd_face_landmarks.base.compiling import cache, linking, workers
linking.Source.assemble = None  # this process must only load
cache.BUNDLED = pathlib.Path("bundled")
with cache.bundling():
    workers.run_compiled([getattr(jobs, name) for name in sys.argv[1:]], 3)
print(jobs.double(1), jobs.quadruple(1))
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "jobs.py").write_text(JOBS)
    (tmp_path / "tmp").mkdir()

    def popen(cache, *jobs):
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / cache), "TMPDIR": str(tmp_path / "tmp")}
        command = [sys.executable, "-c", START, *jobs]
        return subprocess.Popen(command, cwd=tmp_path, env=variables, stdout=subprocess.PIPE, text=True)

    return popen


def test_workers_compile_even_with_no_cache_to_write_to_and_a_bundle_needs_none(start, tmp_path):
    assert start("jobs.py/no_folder", "first", "second").communicate()[0].split() == ["2", "4"]
    assert not list((tmp_path / "tmp").iterdir())
    assert start("unused", "first", "second").communicate()[0].split() == ["2", "4"]
    assert not (tmp_path / "unused").exists()


def test_a_killed_parent_leaves_no_worker_and_no_files(start, tmp_path):
    def wait_for(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def has_ended(pid):
        try:
            with open(f"/proc/{pid}/stat") as status:
                return status.read().rpartition(")")[2].split()[0] == "Z"
        except OSError:
            return True

    started = tmp_path / "started"
    with start("cache", "endless") as parent:
        try:
            wait_for(lambda: parent.poll() is not None or (started.exists() and started.read_text()))
        finally:
            parent.send_signal(signal.SIGKILL)
    worker = int(started.read_text())
    assert worker != parent.pid
    wait_for(lambda: has_ended(worker))
    assert not list((tmp_path / "tmp").iterdir())
