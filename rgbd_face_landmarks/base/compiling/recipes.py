"""All that decides a kernel's machine code: its own code, and every function and constant that it reaches.

numba's own cache watches one file, so it misses an edit to a kernel or a constant in another.
"""

import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ..fingerprints import PACKAGE, source_fingerprint


def recipe(kernel: Any) -> str:
    """A digest that no move of the package, and no edit to code that the kernel does not reach, changes."""
    return hashlib.sha256("\n".join(_described(kernel, (), set())).encode()).hexdigest()


def names_in(code: CodeType) -> list[str]:
    """The globals and attributes that a function uses, with those of the functions inside it."""
    inner = [name for each in code.co_consts if isinstance(each, CodeType) for name in names_in(each)]
    return list(dict.fromkeys([*code.co_names, *inner]))


def _described(value: Any, attributes: tuple[str, ...], seen: set[int]) -> Iterator[str]:
    """`attributes` are the names that may be looked up on `value`, should it be a module."""
    if isinstance(value, ModuleType):
        yield value.__name__
        for name in attributes if _is_ours(value.__name__) else ():
            if name in vars(value) and not isinstance(vars(value)[name], ModuleType):
                yield from _described(vars(value)[name], (), seen)
    elif isinstance(value, CodeType):
        yield repr((value.co_code, value.co_names, value.co_varnames, value.co_argcount))
        yield from _described(value.co_consts, (), seen)
    elif isinstance(value, tuple):
        yield repr((len(value), getattr(value, "_fields", ())))
        for item in value:
            yield from _described(item, (), seen)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape, value.strides, value.tobytes()))
    elif isinstance(value, frozenset | set):
        yield repr(sorted(map(repr, value)))
    elif hasattr(value, "py_func"):  # another kernel
        yield type(value).__name__
        yield from _function(value.py_func, seen)
    elif isinstance(value, type):
        yield repr((value, getattr(value, "_fields", ()), getattr(value, "_field_defaults", ())))
    elif callable(value):
        yield getattr(value, "__name__", type(value).__name__)
        # An intrinsic or an overloaded function is compiled from code that only its module knows of.
        if _is_ours(module := getattr(value, "__module__", None) or ""):
            yield source_fingerprint(module)
    else:
        yield repr(value)


def _function(function: FunctionType, seen: set[int]) -> Iterator[str]:
    yield f"{function.__module__}.{function.__qualname__}"
    if id(function) in seen:
        return
    seen.add(id(function))
    names = tuple(names_in(function.__code__))
    cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
    yield from _described((function.__code__, function.__defaults__, cells), (), seen)
    for name in names:
        if name in function.__globals__:
            yield from _described(function.__globals__[name], names, seen)


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == PACKAGE
