"""Compiling in other processes: several at once, and the compiler's memory ends with them."""

import gc
import logging
import os
import pickle
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import llvmlite.binding

from ..limits import cores
from . import cache

MOST_WORKERS = 4
GARBAGE = 300_000  # objects between a worker's collections; Python's own pace slows compiling

log = logging.getLogger(__name__)

Job = Callable[..., object]

# The worker finds the package where we did. numba would import scipy for linear algebra, which kernels avoid.
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; sys.modules['scipy'] = None; "
    f"from {__name__} import serve; serve(sys.argv[1])"
)


def run_compiled(jobs: Sequence[Job], *arguments: object) -> None:
    """Call each job with `arguments`. Workers first compile the kernels that are not in the cache.

    Jobs are module-level functions that do not depend on one another; put the slowest to compile first.
    Whatever the workers fail to do is done here, where its error shows.
    """
    with suppress(cache.NotCompiled), cache.set_up(may_compile=False):
        return _run(jobs, arguments)
    log.info("Compiling for this processor; later starts will be quick")
    with ExitStack() as stack:
        with suppress(OSError):
            scratch = Path(stack.enter_context(TemporaryDirectory(prefix="rgbd_faces_kernels_")))
            stack.enter_context(cache.set_up(scratch=scratch))
            _in_workers(jobs, arguments, scratch)
        _run(jobs, arguments)


def _run(jobs: Sequence[Job], arguments: Sequence[object]) -> None:
    for job in jobs:
        job(*arguments)


def _in_workers(jobs: Sequence[Job], arguments: Sequence[object], scratch: Path) -> None:
    command = [sys.executable, "-c", _START, str(scratch), *map(str, sys.path)]
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with ExitStack() as stack:
        workers = [
            stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, **quiet))
            for _ in range(min(cores(), len(jobs), MOST_WORKERS))
        ]
        for worker in workers:
            assert worker.stdin
            pickle.dump((jobs, arguments), worker.stdin, pickle.HIGHEST_PROTOCOL)
            worker.stdin.flush()
        for worker in workers:
            worker.wait()


def serve(folder: str) -> None:
    """A worker: does the jobs that no other has taken."""
    scratch = Path(folder)
    jobs, arguments = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, args=[scratch], daemon=True).start()
    _stop_leak()
    gc.set_threshold(GARBAGE)
    with cache.set_up(scratch=scratch, takes_turns=True):
        for index, job in enumerate(jobs):
            try:
                (scratch / f"job-{index}").touch(exist_ok=False)
            except FileExistsError:
                continue
            job(*arguments)
    os._exit(0)  # taking the compiler apart would only keep the parent waiting


def _stop_leak() -> None:
    """In llvmlite 0.50 a base class hides the pass managers' destructor, which costs each worker 60 MB."""
    if llvmlite.__version__.startswith("0.50."):
        managers: Any = llvmlite.binding.newpassmanagers
        dispose = managers.NewPassManager._dispose
        managers.ModulePassManager._dispose = managers.FunctionPassManager._dispose = dispose


def _end_with_parent(scratch: Path) -> None:
    """The pipe closes when the parent is interrupted or killed."""
    os.read(0, 1)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)
