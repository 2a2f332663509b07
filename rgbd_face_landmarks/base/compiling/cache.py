"""Compiled kernels on disk. A file that is missing, damaged or cannot be written costs only a compilation."""

import fcntl
import hashlib
import itertools
import os
import pickle
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, cached_property
from pathlib import Path
from typing import IO, Any, NamedTuple

import llvmlite.binding
import numba
import numpy as np
from numba.core import bytecode, compiler, runtime, serialize

from ..files import CACHE
from .recipes import recipe

FOLDER = Path(numba.config.CACHE_DIR, CACHE.name) if numba.config.CACHE_DIR else CACHE / "kernels"
BUNDLED = Path(__file__).parents[2] / "compiled"  # filled at build time
MOST_BYTES = 64_000_000  # of about twenty versions of every kernel; the longest unused go first
_CHECKSUM_BYTES = 32
_LONGEST_TURN = 60.0  # seconds to wait for another process to compile a kernel

# The settings of numba that change the machine code.
_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE")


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


class KernelCache:
    """Takes the place of a numba dispatcher's cache. Each file holds one signature of one kernel."""

    cache_path = str(FOLDER)

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel
        self._turns: dict[str, IO[bytes]] = {}

    def load_overload(self, signature: Any, context: Any) -> Any:
        name, setup = self._file_name(signature, context), _setup.get()
        content = _find(name)
        if content is None and setup.scratch and setup.takes_turns and name not in self._turns:
            self._turns[name] = _take_turn(setup.scratch / f"{name}.lock")
            content = _find(name)
        if content is None:
            if not setup.may_compile:
                raise NotCompiled(name)
            _prepare_to_compile()
            return None
        self._done_with(name, content)
        # Loading needs numba's allocator alone. Its whole library of functions takes long to import.
        runtime.rtsys.initialize(context)
        state = pickle.loads(content)
        result = compiler.CompileResult._rebuild(context, *state)
        _, _, (_, bitcode) = state[0]
        _put_away_source(result.library, bitcode)
        return result

    def save_overload(self, signature: Any, result: Any) -> None:
        name, content = self._file_name(signature, result.target_context), None
        if not result.library.has_dynamic_globals:  # those are addresses in this process
            content = serialize.dumps(result._reduce())
            for folder in filter(None, (FOLDER, _setup.get().scratch)):
                with suppress(OSError):
                    _write(folder / name, content)
                    break
        self._done_with(name, content)

    def _done_with(self, name: str, content: bytes | None) -> None:
        if name in self._turns:
            self._turns.pop(name).close()
        if content and (used := _setup.get().used) is not None:
            used[name] = content

    @cached_property
    def _recipe(self) -> str:
        return recipe(self._kernel)

    def _file_name(self, signature: Any, context: Any) -> str:
        versions = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__)
        settings = [getattr(numba.config, name) for name in _SETTINGS]
        key = (self._recipe, _spelled(signature), context.codegen().magic_tuple(), versions, settings)
        return f"{self._kernel.__name__}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}"


def _put_away_source(library: Any, bitcode: bytes) -> None:
    """numba keeps each kernel's LLVM source parsed, 25 MB in all, though only compiling a caller reads it."""
    library._shared_module = None
    library._get_module_for_linking = cache(lambda: llvmlite.binding.parse_bitcode(bitcode))


def _spelled(types: Any) -> list[Any]:
    """With the fields of named tuples, which numba's names for types leave out."""
    return [
        (str(getattr(kind, "instance_class", "")), getattr(kind, "fields", ()), _spelled(kind))
        if isinstance(kind, numba.types.BaseTuple)
        else str(kind)
        for kind in types
    ]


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
def _prepare_to_compile() -> None:
    # Symbols are told apart by a count of the functions compiled so far. Cached kernels come from many
    # processes, whose counts must not meet.
    bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))
    with suppress(OSError):
        _prune()


def _prune() -> None:
    files = [(path.stat(), path) for path in FOLDER.rglob("*") if path.is_file()]
    total = 0
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
        if (total := total + status.st_size) > MOST_BYTES:
            path.unlink()
