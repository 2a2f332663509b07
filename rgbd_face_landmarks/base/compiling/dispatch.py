"""What the decorators make of a function. numba translates it; this package links, keeps and calls it."""

import ctypes
import hashlib
import sys
from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, NamedTuple

import llvmlite
import numba
import numpy as np
from numba import _dynfunc
from numba.core import compiler, registry, sigutils
from numba.core.compiler_lock import global_compiler_lock

from ..fingerprints import source_fingerprint
from . import cache
from .crossing import Crossing
from .linking import Objects, Source, as_source, load
from .recipes import recipe
from .translation import Translator

Types = tuple[Any, ...]  # numba's, of a call's arguments

# The settings of numba that change the machine code.
_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE")
# Reordered sums let loops vectorise. The flags that assume away NaN and infinity stay off.
_OPTIONS = {
    "nopython": True,
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
_tables: list[tuple[Any, ...]] = []  # machine code points to these, and is never unloaded


class _Compiled(NamedTuple):
    """A kernel for one set of types, as other kernels call it."""

    signature: Any
    description: Any  # numba's, of how to call it
    objects: Objects


class _Entry(NamedTuple):
    """The same, as Python calls it: see `Crossing`."""

    function: str
    table: str
    constants: tuple[Any, ...]
    objects: Objects


class Helper(registry.CPUDispatcher):
    """Its source is copied into the kernels that call it."""

    def __init__(self, function: Any, inline: bool = True) -> None:
        super().__init__(function, {}, _OPTIONS | {"forceinline": inline})

    def get_call_template(self, types: Types, keywords: Any) -> Any:
        return super().get_call_template(_widened(self.py_func, types), keywords)

    @global_compiler_lock
    def compile(self, signature: Any) -> Any:
        types, _ = sigutils.normalize_signature(signature)
        if types not in self.overloads:
            result = self.overloads[types] = self._result(types)._replace(entry_point=object())
            self.targetctx.insert_user_function(result.entry_point, result.fndesc, [result.library])
        return self.overloads[types].entry_point

    def _result(self, types: Types) -> Any:
        flags = compiler.Flags()
        self.targetdescr.options.parse_as_flags(flags, self.targetoptions)
        flags.no_compile = True
        with as_source(self.targetctx.codegen()):
            return compiler.compile_extra(
                self.typingctx, self.targetctx, self.py_func, types, None, flags, {}, None, Translator
            )


class _Body(Helper):
    """A kernel as other kernels see it: machine code that they call by name."""

    def __init__(self, kernel: "Kernel") -> None:
        super().__init__(kernel.py_func, inline=False)
        self._name_for = kernel.name_for

    def compiled(self, types: Types) -> _Compiled:
        name = self._name_for(types)

        def make() -> _Compiled:
            result = Helper._result(self, types)
            description, symbol = result.fndesc, f"_ZN{len(name)}{name}E"
            objects = result.library.assemble(description.mangled_name, symbol)
            description.mangled_name, description.env_name = symbol, f"{symbol}.table"
            description.typemap = description.calltypes = None
            return _Compiled(result.signature, description, objects)

        return cache.find_or_make(name, make)

    def _result(self, types: Types) -> Any:
        signature, description, objects = self.compiled(types)
        return compiler.compile_result(
            signature=signature, fndesc=description, library=objects, objectmode=False
        )


class Kernel:
    """Called with positional arguments. The way in from Python is compiled only if Python calls."""

    def __init__(self, function: Any) -> None:
        update_wrapper(self, function, ("__module__", "__name__", "__qualname__", "__doc__"))
        self.py_func = function
        self._entries: dict[Types, Callable[..., Any]] = {}
        self._newest: Callable[..., Any] = self._call_with_new_types  # each hands on to the one before

    def __call__(self, *arguments: Any) -> Any:
        return self._newest(*arguments)

    @cached_property
    def _body(self) -> _Body:
        return _Body(self)

    @property
    def _numba_type_(self) -> Any:
        return self._body._numba_type_

    @cached_property
    def _recipe(self) -> str:
        return recipe(self)

    def name_for(self, types: Types) -> str:
        """Changes with all that decides the machine code."""
        python, ours = (sys.implementation.cache_tag, sys.abiflags), source_fingerprint(__name__)
        versions = python, numba.__version__, llvmlite.__version__, np.__version__, ours
        settings = [getattr(numba.config, name) for name in _SETTINGS]
        key = (self._recipe, _spelled(types), _context().codegen().magic_tuple(), versions, settings)
        return f"{self.py_func.__name__}_{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}"

    def _call_with_new_types(self, *arguments: Any) -> Any:
        types = _widened(self.py_func, tuple(map(numba.typeof, arguments)))
        with global_compiler_lock:
            if types not in self._entries:
                entry = cache.find_or_make(f"{self.name_for(types)}_entry", lambda: self._entry(types))
                self._entries[types] = self._newest = self._loaded(entry)
        return self._entries[types](*arguments)

    def _entry(self, types: Types) -> _Entry:
        _, description, objects = self._body.compiled(types)
        context = _context().subtarget(enable_nrt=True)
        context.refresh()
        library = Source(context.codegen(), self.py_func.__name__)
        with as_source(context.codegen()), context.push_code_library(library):
            crossing = Crossing(context, module := library.create_ir_module("crossing"), description)
        library.add_ir_module(module)
        function, table = description.llvm_cpython_wrapper_name, description.env_name
        return _Entry(
            function, table, tuple(crossing.constants), objects | library.assemble(function, function, table)
        )

    def _loaded(self, entry: _Entry) -> Any:
        engine = load(_context().codegen(), entry.objects)
        _tables.append((self._newest, *entry.constants))
        ctypes.c_void_p.from_address(engine.get_global_value_address(entry.table)).value = id(_tables[-1])
        address = engine.get_function_address(entry.function)
        return _dynfunc.make_function(numba, self.py_func.__name__, "", address, _dynfunc.Environment({}), ())


def _context() -> Any:
    return registry.cpu_target.target_context


def _widened(function: Any, types: Types) -> Types:
    """The types to compile for: no constant's own, and for an array all that its annotation allows."""
    kinds = list(map(numba.types.unliteral, types))
    for index, name in enumerate(function.__code__.co_varnames[: len(kinds)]):
        for allowed in getattr(function.__annotations__.get(name), "__metadata__", ()):
            array = kinds[index].copy(**allowed)
            kinds[index] = numba.types.Array(
                array.dtype, array.ndim, array.layout, True, aligned=array.layout != "A"
            )
    return tuple(kinds)


def _spelled(types: Any) -> list[Any]:
    """With the fields of named tuples, which numba's names for types leave out."""
    return [
        (str(getattr(kind, "instance_class", "")), getattr(kind, "fields", ()), _spelled(kind))
        if isinstance(kind, numba.types.BaseTuple)
        else str(kind)
        for kind in types
    ]
