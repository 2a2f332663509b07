"""Starts workers and hands them jobs."""

import json
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import numpy as np

from ...sources.frame import Frame

Ask = Callable[..., dict[str, Any]]

_SCRIPT = Path(__file__).with_name("worker.py")
_PACKAGE_PARENT = Path(__file__).parents[3]


@contextmanager
def one_core(core: int | None = None) -> Iterator[int]:
    """Pin this process, and so the workers that it starts."""
    allowed = os.sched_getaffinity(0)
    core = max(allowed) if core is None else core
    if core not in allowed:
        raise ValueError(f"core {core} is not one of {sorted(allowed)}")
    os.sched_setaffinity(0, {core})
    try:
        yield core
    finally:
        os.sched_setaffinity(0, allowed)


@contextmanager
def worker(
    name: str, python: Path | None = None, variables: Mapping[str, str] | None = None
) -> Iterator[Ask]:
    """`ask(job, **settings)` runs one of the worker's methods."""
    environment = {**os.environ, **(variables or {})}
    paths = [path for path in environment.pop("PYTHONPATH", "").split(os.pathsep) if path]
    if name == "ours":
        environment["PYTHONPATH"] = os.pathsep.join([str(_PACKAGE_PARENT), *paths])
    with TemporaryFile() as errors:
        command = [str(python or sys.executable), str(_SCRIPT), name]
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=errors, text=True, env=environment
        )

        def ask(job: str, **settings: Any) -> dict[str, Any]:
            assert process.stdin and process.stdout
            with suppress(BrokenPipeError):
                print(json.dumps({"do": job, **settings}), file=process.stdin, flush=True)
            if answer := process.stdout.readline():
                return dict(json.loads(answer))
            errors.seek(0)
            last_words = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise ValueError(f"{name} stopped under {command[0]}: {last_words}")

        try:
            yield ask
        finally:
            process.kill()
            process.communicate()


@contextmanager
def stored(frames: Sequence[Frame]) -> Iterator[dict[str, Any]]:
    """The settings with which any worker loads these frames. A frame that repeats is stored once."""
    distinct = list(dict.fromkeys(frames))
    with TemporaryDirectory() as folder:
        for index, frame in enumerate(distinct):
            for name, pixels in (("image", frame.image), ("depth", frame.depth)):
                if pixels is not None:
                    np.save(Path(folder, f"{name}_{index}.npy"), pixels)
        Path(folder, "cameras.pickle").write_bytes(pickle.dumps([frame.camera for frame in distinct]))
        yield {
            "frames": folder,
            "length": len(distinct),
            "order": [distinct.index(frame) for frame in frames],
        }
