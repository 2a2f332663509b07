"""Compiled kernels on disk. A file that is missing, damaged or cannot be written costs only a compilation."""

import fcntl
import hashlib
import os
import pickle
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar, cast

import numba
from numba.core import serialize

from ..files import CACHE

FOLDER = Path(numba.config.CACHE_DIR, CACHE.name) if numba.config.CACHE_DIR else CACHE / "kernels"
BUNDLED = Path(__file__).parents[2] / "compiled"  # filled at build time
MOST_BYTES = 64_000_000  # of about twenty versions of every kernel; the longest unused go first
_CHECKSUM_BYTES = 32
_LONGEST_TURN = 60.0  # seconds to wait for another process to compile a kernel

Content = TypeVar("Content")


class NotCompiled(Exception):
    """A kernel is not in the cache, and this process is not to compile it."""


class _Setup(NamedTuple):
    may_compile: bool = True
    scratch: Path | None = None  # shared with other processes; takes what FOLDER cannot
    takes_turns: bool = False  # with those processes, so that each kernel is compiled by one
    used: dict[str, bytes] | None = None  # collects the files that are loaded or saved


_setup = ContextVar("kernel cache", default=_Setup())  # noqa: B039


@contextmanager
def set_up(**changes: Any) -> Iterator[None]:
    """Change these fields of `_Setup`, for this thread."""
    token = _setup.set(_setup.get()._replace(**changes))
    try:
        yield
    finally:
        _setup.reset(token)


@contextmanager
def bundling() -> Iterator[None]:
    """The kernels that are first used in this block become the package's own, in place of any before."""
    used: dict[str, bytes] = {}
    BUNDLED.mkdir(exist_ok=True)
    with set_up(used=used):
        yield
    for name, content in used.items():
        _write(BUNDLED / name, content)
    for path in BUNDLED.iterdir():
        if path.name not in used:
            path.unlink()


def find_or_make(name: str, make: Callable[[], Content]) -> Content:
    setup, content = _setup.get(), _find(name)
    with ExitStack() as turn:
        if content is None and setup.scratch and setup.takes_turns:
            turn.enter_context(_take_turn(setup.scratch / f"{name}.lock"))
            content = _find(name)
        if content is None:
            if not setup.may_compile:
                raise NotCompiled(name)
            _make_room()
            content = serialize.dumps(make())
            for folder in filter(None, (FOLDER, setup.scratch)):
                with suppress(OSError):
                    _write(folder / name, content)
                    break
    if setup.used is not None:
        setup.used[name] = content
    return cast(Content, pickle.loads(content))


def _find(name: str) -> bytes | None:
    for folder in filter(None, (BUNDLED, FOLDER, _setup.get().scratch)):
        with suppress(OSError):
            stored = (folder / name).read_bytes()
            checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(content).digest() == checksum:
                with suppress(OSError):
                    os.utime(FOLDER / name)  # in use, so not to be pruned
                return content
    return None


def _take_turn(path: Path) -> IO[bytes]:
    """Closing the file ends the turn."""
    lock, deadline = path.open("wb"), time.monotonic() + _LONGEST_TURN
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        time.sleep(0.01)
    return lock


def _write(path: Path, content: bytes) -> None:
    """Not synced to the disk: the checksum tells what a power cut has spoiled."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{secrets.token_hex(8)}")
    try:
        temporary.write_bytes(hashlib.sha256(content).digest() + content)
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


@cache
def _make_room() -> None:
    with suppress(OSError):
        files = [(path.stat(), path) for path in FOLDER.rglob("*") if path.is_file()]
        total = 0
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
            if (total := total + status.st_size) > MOST_BYTES:
                path.unlink()
