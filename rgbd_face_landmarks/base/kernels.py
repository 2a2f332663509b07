"""The one decorator that compiles this package's kernels."""

import hashlib
import os
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numpy as np

try:
    import numba
except AttributeError as error:
    raise ImportError(
        "numba cannot be imported beside an old 'coverage'; run: pip install 'coverage>=7.6.1'"
    ) from error

Function = TypeVar("Function", bound=Callable[..., Any])

# Wraps a constant argument, for whose value numba would otherwise compile a kernel once more.
I64: Any = np.int64

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "rgbd_face_landmarks"

# Reordered sums let loops vectorise. The flags that assume away NaN and infinity stay off.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def _cache_folder() -> str:
    digest = hashlib.sha256(f"{numba.config.BOUNDSCHECK}".encode())
    # numba notices edits to a kernel's own file only, but kernels call one another across files.
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        if b"@kernel" in (source := path.read_bytes()):
            digest.update(source)
    return str(Path(numba.config.CACHE_DIR or CACHE / "kernels") / digest.hexdigest()[:12])


def _free_pass_managers() -> None:
    """In llvmlite 0.50 a base class hides their destructor, so that a first start leaks 70 MB."""
    module: Any = getattr(llvmlite.binding, "newpassmanagers", None)
    if dispose := getattr(getattr(module, "NewPassManager", None), "_dispose", None):
        module.ModulePassManager._dispose = module.FunctionPassManager._dispose = dispose


_CACHE_FOLDER = _cache_folder()
_free_pass_managers()


def kernel(function: Function) -> Function:
    """Compile `function` at its first call, and keep the machine code if any folder is writable."""
    compiled = numba.njit(fastmath=_FAST_MATH, nogil=True, error_model="numpy", no_cfunc_wrapper=True)(
        function
    )
    others_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE_FOLDER
    try:
        compiled.enable_caching()
    except RuntimeError:
        pass  # A read-only install without a home compiles at every start.
    finally:
        numba.config.CACHE_DIR = others_folder
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """A small helper that only kernels call."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(fastmath=_FAST_MATH, error_model="numpy", **options)(function))


def any_view(dtype: type, dimensions: int) -> Any:
    """The type that takes a caller's array as it is: strided, read-only or unaligned."""
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, "A", readonly=True, aligned=False)


def kernel_for(*signatures: tuple[Any, ...]) -> Callable[[Function], Function]:
    """A kernel with these signatures only, so that an array of a new layout never stalls to compile."""

    def decorate(function: Function) -> Function:
        @cache
        def compiled() -> Any:
            dispatcher: Any = kernel(function)
            for signature in signatures:
                dispatcher.compile(signature)
            dispatcher.disable_compile()
            return dispatcher

        return cast(Function, wraps(function)(lambda *arguments: compiled()(*arguments)))

    return decorate
