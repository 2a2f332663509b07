"""From numba's LLVM source to machine code, with each kernel optimised once and called by name.

Left to itself, numba optimises and assembles every helper, and then again inside each function that reaches
it. That takes half as long again, and leaves many copies of one loop to share the processor's caches.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core import codegen, runtime

Objects = dict[str, bytes]  # object files, by the one symbol that each defines

_loaded: set[str] = set()


class Source(codegen.JITCodeLibrary):
    """A function's source with its helpers', and the machine code of the kernels that they call."""

    codegen = SimpleNamespace(set_env=lambda *_: None)  # nothing of it is loaded, so there is nothing to set

    def __init__(self, generator: Any, name: str) -> None:
        super().__init__(generator, name)
        self.objects: Objects = {}

    def add_linking_library(self, library: Any) -> None:
        """numba hands on whatever it was given for a function: a kernel's `Objects`, or a library."""
        if isinstance(library, dict):
            self.objects |= library
        elif library is not runtime.rtsys.library:  # `assemble` adds it, once
            super().add_linking_library(library)
            self.objects |= getattr(library, "objects", {})

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def assemble(self, function: str, symbol: str, *variables: str) -> Objects:
        """The machine code of one function, named `symbol`, after that of all the kernels that it calls."""
        self._ensure_finalized()
        module = self._final_module
        module.link_in(_reference_counting(self._codegen), preserve=True)
        module.link_in(runtime.rtsys.library._get_module_for_linking(), preserve=True)
        for value in (*module.functions, *module.global_variables):
            if not value.is_declaration and value.name not in (function, *variables):
                value.linkage = "internal"
        module.get_function(function).name = symbol
        passes = self._codegen._module_pass_manager()
        manager, *builder = passes if isinstance(passes, tuple) else [passes]  # older numbas give no builder
        manager.run(module, *builder)
        if any(value.name.startswith("numba.dynamic.globals") for value in module.global_variables):
            raise TypeError(f"{self.name} holds an address in this process, such as a large constant's")
        return self.objects | {symbol: self._codegen._tm.emit_object(module)}


@cache
def _reference_counting(generator: Any) -> Any:
    """In place of numba's, which is atomic and takes 7% of a search. No two calls share a count."""
    module = generator._create_empty_module("counting")
    word, pointer = ir.IntType(64), ir.IntType(8).as_pointer()
    kind = ir.FunctionType(ir.VoidType(), [pointer])
    for name, change in (("NRT_incref", 1), ("NRT_decref", -1)):
        function = ir.Function(module, kind, name)
        function.attributes.add("noinline")  # so that numba can still cancel the two against each other
        builder, (owner,) = ir.IRBuilder(function.append_basic_block()), function.args
        with builder.if_then(builder.icmp_unsigned("!=", owner, pointer(None))):
            place = builder.bitcast(owner, word.as_pointer())
            builder.store(count := builder.add(builder.load(place), word(change)), place)
            if change < 0:
                with builder.if_then(builder.icmp_unsigned("==", count, word(0))):
                    builder.call(ir.Function(module, kind, "NRT_MemInfo_call_dtor"), [owner])
        builder.ret_void()
    return llvm.parse_assembly(str(module))


@contextmanager
def as_source(generator: Any) -> Iterator[None]:
    """What numba compiles meanwhile, such as its own `np.empty`, stays source. Hold the compiler's lock."""
    before, generator._library_class = generator._library_class, Source
    try:
        yield
    finally:
        generator._library_class = before


@cache
def _name_the_allocator() -> None:
    """Of numba's runtime, machine code needs only this. Starting all of it would bring in the compiler."""
    for name, address in runtime._nrt_python.c_helpers.items():
        llvm.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


def load(generator: Any, objects: Objects) -> Any:
    """Put machine code into this process. Returns the engine that knows its addresses."""
    engine = generator._engine._ee
    _name_the_allocator()
    for symbol, content in objects.items():
        if symbol not in _loaded:
            engine.add_object_file(llvm.ObjectFileRef.from_data(content))
            _loaded.add(symbol)
    engine.finalize_object()
    return engine
