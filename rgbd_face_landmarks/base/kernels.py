"""The one decorator that compiles this package's kernels."""

import math
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar, cast

import numpy as np

try:
    import numba
except AttributeError as error:
    raise ImportError(
        "numba cannot be imported beside an old 'coverage'; run: pip install 'coverage>=7.6.1'"
    ) from error

from .compiling.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Wraps a constant argument, for whose value numba would otherwise compile a kernel once more.
I64: Any = np.int64

# Reordered sums let loops vectorise. The flags that assume away NaN and infinity stay off.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """Compile `function` at its first call, and keep the machine code for later runs."""
    options = {"nogil": True, "no_cfunc_wrapper": True}
    compiled = numba.njit(fastmath=_FAST_MATH, error_model="numpy", **options)(function)
    compiled._cache = KernelCache(compiled)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """A small helper that only kernels call."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(fastmath=_FAST_MATH, error_model="numpy", **options)(function))


@inline
def is_finite(value: float) -> bool:
    """For kernels, in place of `isfinite`: numba tests `value - value`, which reordering turns into zero."""
    return abs(value) < math.inf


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
