"""The decorators that compile this package's kernels."""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

try:
    import numba  # noqa: F401
except AttributeError as error:
    raise ImportError(
        "numba cannot be imported beside an old 'coverage'; run: pip install 'coverage>=7.6.1'"
    ) from error

from .compiling.dispatch import Helper, Kernel

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` at its first call, and keep the machine code for later runs."""
    return cast(Function, Kernel(function))


def inline(function: Function) -> Function:
    """A small helper that only kernels call."""
    return cast(Function, Helper(function))


@inline
def is_finite(value: float) -> bool:
    """For kernels, in place of `isfinite`: numba tests `value - value`, which reordering turns into zero."""
    return abs(value) < math.inf
