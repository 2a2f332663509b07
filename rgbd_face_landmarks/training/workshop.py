"""Resumable work: cached results, and jobs spread over the cores with a progress bar."""

import math
import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from ..base.arrays import Array
from ..base.files import replacing
from ..base.limits import cores

Arrays = dict[str, Array]
Random = np.random.Generator
Result = TypeVar("Result")

WORKERS = cores()
LARGEST_IN_MEMORY = 100_000_000  # bytes of one array of cached rows
_job: Callable[[Any], Any]


def cached(path: Path, build: Callable[[], Arrays]) -> Arrays:
    """The arrays saved at `path`, built first if they are not there."""
    if not path.exists():
        # The work is already spread over the cores, and BLAS's own threads would only spin beside it.
        with threadpool_limits(1):
            arrays: dict[str, Any] = build()
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary, open(temporary, "wb") as file:
            np.savez(file, **arrays)
    with np.load(path) as saved:
        return dict(saved)


def _run_job(item: Any) -> Any:
    return _job(item)


def in_processes(job: Callable[[Any], Result], items: Sequence[Any], title: str) -> list[Result]:
    """`job` on every item. Workers are forked, so `job` may be a closure over large arrays."""
    global _job
    _job = job
    pool = ProcessPoolExecutor(WORKERS, multiprocessing.get_context("fork"))
    try:
        with threadpool_limits(1):
            return list(tqdm(pool.map(_run_job, items), title, len(items)))
    finally:
        pool.shutdown(cancel_futures=True)
        del _job  # it may hold gigabytes


def in_slices(job: Callable[[slice], Result], count: int) -> list[Result]:
    """`job` on both halves of `count` rows at once, for kernels. Two always, so that sums repeat exactly."""
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(job, [slice(0, count // 2), slice(count // 2, count)]))


def stack(rows: Sequence[dict[str, Any]]) -> Arrays:
    return {key: np.stack([row[key] for row in rows]) for key in rows[0]}


def concatenate(parts: Sequence[Arrays]) -> Arrays:
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def select(arrays: Arrays, rows: Any) -> Arrays:
    return {key: values[rows] for key, values in arrays.items()}


def cached_rows(folder: Path, count: int, chunk: int, build: Callable[[range], Arrays]) -> Arrays:
    """`count` rows, built and saved `chunk` at a time, so that a larger or interrupted job reuses them."""
    chunks = {
        folder / f"{i}-{min(i + chunk, count)}.npz": range(i, min(i + chunk, count))
        for i in range(0, count, chunk)
    }

    def save(path: Path) -> None:
        cached(path, lambda: build(chunks[path]))

    missing = [path for path in chunks if not path.exists()]
    if missing:
        in_processes(save, missing, folder.name)
    rows: Arrays = {}
    for path, span in chunks.items():
        with np.load(path) as saved:
            for key, values in saved.items():
                if key not in rows:
                    rows[key] = _room_for((count, *values.shape[1:]), values.dtype, folder)
                rows[key][span.start : span.stop] = values
    return rows


def _room_for(shape: tuple[int, ...], dtype: Any, folder: Path) -> Array:
    """A large array lies in a nameless file, whose pages the system can drop when memory is short."""
    if (size := math.prod(shape) * dtype.itemsize) <= LARGEST_IN_MEMORY:
        return np.empty(shape, dtype)
    with TemporaryFile(dir=folder) as file:
        os.posix_fallocate(file.fileno(), 0, size)  # a full disk is an error now, and no crash later
        return np.asarray(np.memmap(file, dtype, "r+", shape=shape))
