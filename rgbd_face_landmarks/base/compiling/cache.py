"""Compiled kernels on disk. A file that is missing, damaged or cannot be written costs only a compilation."""

import hashlib
import itertools
import os
import pickle
import secrets
import sys
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import bytecode, compiler, runtime, serialize

from ..files import CACHE
from .recipes import recipe

FOLDER = Path(numba.config.CACHE_DIR, CACHE.name) if numba.config.CACHE_DIR else CACHE / "kernels"
MOST_BYTES = 64_000_000  # of about twenty versions of every kernel; the longest unused go first
_CHECKSUM_BYTES = 32

# The settings of numba that change the machine code.
_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE")


class KernelCache:
    """Takes the place of a numba dispatcher's cache. Each file holds one signature of one kernel."""

    cache_path = str(FOLDER)

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def load_overload(self, signature: Any, context: Any) -> Any:
        path = FOLDER / self._file_name(signature, context)
        if (content := _read(path)) is None:
            _prepare_to_compile()
            return None
        with suppress(OSError):
            path.touch()
        # Loading needs numba's allocator alone. Its whole library of functions takes long to import.
        runtime.rtsys.initialize(context)
        return compiler.CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # those are addresses in this process
            with suppress(OSError):
                name = self._file_name(signature, result.target_context)
                _write(FOLDER / name, serialize.dumps(result._reduce()))

    @cached_property
    def _recipe(self) -> str:
        return recipe(self._kernel)

    def _file_name(self, signature: Any, context: Any) -> str:
        versions = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__)
        settings = [getattr(numba.config, name) for name in _SETTINGS]
        key = (self._recipe, _spelled(signature), context.codegen().magic_tuple(), versions, settings)
        return f"{self._kernel.__name__}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}"


def _spelled(types: Any) -> list[Any]:
    """With the fields of named tuples, which numba's names for types leave out."""
    return [
        (str(getattr(kind, "instance_class", "")), getattr(kind, "fields", ()), _spelled(kind))
        if isinstance(kind, numba.types.BaseTuple)
        else str(kind)
        for kind in types
    ]


def _read(path: Path) -> bytes | None:
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if hashlib.sha256(content).digest() == checksum else None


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
