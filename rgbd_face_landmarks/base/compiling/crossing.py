"""The code through which Python calls a kernel.

numba's own spells out the arguments' types to look them up, takes a share in each array that goes in, and
calls back into Python for each that comes out: a fifth of a tracked frame. This only confirms the types that
it was made for, and borrows the arrays, which the caller holds anyway.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.numpy_support import as_dtype

_BYTE, _INT, _WORD, _POINTER = ir.IntType(8), ir.IntType(32), ir.IntType(64), cgutils.voidptr_t
# Bytes into an object at which the C interfaces of Python and numpy keep these fields.
_HEAD = object.__basicsize__
_TYPE, _LENGTH, _ITEMS = _HEAD - 8, _HEAD, tuple.__basicsize__
_DATA, _DIMENSIONS, _SHAPE, _STRIDES, _DTYPE, _FLAGS = (_HEAD + offset for offset in (0, 8, 16, 24, 40, 48))
_BYTE_ORDER, _TYPE_NUMBER = _HEAD + 10, _HEAD + 12
_LAYOUT_FLAGS, _WRITABLE = {"A": 0, "C": 1, "F": 2}, 0x400
_PLAIN = {types.float64: float, types.int64: int, types.boolean: bool, types.complex128: complex}


class Crossing:
    """Writes into `module` a Python function for the kernel that `description` describes.

    Before it is called, the variable named `description.env_name` must point to a tuple: first the function
    that takes arguments of other types, and then the `constants`.
    """

    def __init__(self, context: Any, module: Any, description: Any) -> None:
        self.constants: list[Any] = []
        self._context, self._table = context, ir.GlobalVariable(module, _POINTER, description.env_name)
        self._table.initializer = _POINTER(None)
        self._array_check = _array_check(module)
        function = ir.Function(
            module, ir.FunctionType(_POINTER, [_POINTER] * 3), description.llvm_cpython_wrapper_name
        )
        self._builder = builder = ir.IRBuilder(function.append_basic_block())
        self._python = python = context.get_python_api(builder)
        self._other_types, given = function.append_basic_block(), function.args[1]
        with builder.goto_block(self._other_types):
            builder.ret(python.call(self._item(builder.load(self._table), 0), given))

        arguments = self._all_from_python(description.argtypes, given)
        with cgutils.if_unlikely(builder, python.c_api_error()):
            builder.ret(_POINTER(None))
        kernel, others_run = context.declare_function(module, description), python.save_thread()
        status, result = context.call_conv.call_function(
            builder, kernel, description.restype, description.argtypes, arguments
        )
        python.restore_thread(others_run)
        with builder.if_then(status.is_ok, likely=True):
            builder.ret(self._to_python(description.restype, result))
        context.call_conv.raise_error(builder, python, status)
        builder.ret(_POINTER(None))

    def _item(self, items: Any, index: int) -> Any:
        return _field(self._builder, items, _ITEMS + 8 * index, _POINTER)

    def _constant(self, value: Any) -> Any:
        index = next((k for k, known in enumerate(self.constants) if known is value), len(self.constants))
        if index == len(self.constants):
            self.constants.append(value)
        return self._item(self._builder.load(self._table), 1 + index)

    def _require(self, holds: Any) -> None:
        further = self._builder.append_basic_block()
        self._builder.cbranch(holds, further, self._other_types).set_weights([99, 1])
        self._builder.position_at_end(further)

    def _require_class(self, given: Any, *classes: type) -> None:
        builder, holds = self._builder, cgutils.false_bit
        for each in classes:
            holds = builder.or_(
                holds,
                builder.icmp_unsigned("==", _field(builder, given, _TYPE, _POINTER), self._constant(each)),
            )
        self._require(holds)

    def _all_from_python(self, kinds: Any, items: Any) -> list[Any]:
        self._require(
            self._builder.icmp_signed("==", _field(self._builder, items, _LENGTH, _WORD), _WORD(len(kinds)))
        )
        return [self._from_python(kind, self._item(items, index)) for index, kind in enumerate(kinds)]

    def _from_python(self, kind: Any, given: Any) -> Any:
        if isinstance(kind, types.Array):
            return self._array_from_python(kind, given)
        if isinstance(kind, types.BaseTuple):
            self._require_class(given, getattr(kind, "instance_class", tuple))
            return self._context.make_tuple(self._builder, kind, self._all_from_python(kind, given))
        if not isinstance(kind, (types.Number, types.Boolean)):
            raise TypeError(f"a kernel takes arrays, numbers and tuples of them, not {kind}")
        self._require_class(
            given, *[dtype.type for dtype in _spellings(kind)], *filter(None, [_PLAIN.get(kind)])
        )
        return self._python.to_native_value(kind, given).value

    def _array_from_python(self, kind: Any, given: Any) -> Any:
        builder, numbers = self._builder, sum(1 << dtype.num for dtype in _spellings(kind.dtype))
        wanted = _INT(kind.ndim), _INT(numbers), _INT(_LAYOUT_FLAGS[kind.layout] | _WRITABLE * kind.mutable)
        self._require(builder.call(self._array_check, [given, self._constant(np.ndarray), *wanted]))
        array = self._context.make_array(kind)(self._context, builder)
        shape, strides = (
            [_field(builder, _field(builder, given, field, _POINTER), 8 * k, _WORD) for k in range(kind.ndim)]
            for field in (_SHAPE, _STRIDES)
        )
        data, itemsize = _field(builder, given, _DATA, array.data.type), _WORD(as_dtype(kind.dtype).itemsize)
        self._context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=itemsize, meminfo=None
        )
        return array._getvalue()

    def _to_python(self, kind: Any, value: Any) -> Any:
        builder, python = self._builder, self._python
        if isinstance(kind, types.Array):
            return self._array_to_python(kind, value)
        if not isinstance(kind, types.BaseTuple):
            return python.from_native_value(kind, value)
        items = python.tuple_new(len(kind))
        for index, each in enumerate(kind):
            python.tuple_setitem(items, index, self._to_python(each, builder.extract_value(value, index)))
        if not isinstance(kind, types.BaseNamedTuple):
            return items
        named = python.call_function_objargs(
            self._constant(tuple.__new__), [self._constant(kind.instance_class), items]
        )
        python.decref(items)
        return named

    def _array_to_python(self, kind: Any, value: Any) -> Any:
        builder, python = self._builder, self._python
        place = builder.bitcast(cgutils.alloca_once_value(builder, value), _POINTER)
        form = (
            self._constant(np.ndarray),
            _INT(kind.ndim),
            _INT(int(kind.mutable)),
            self._constant(as_dtype(kind.dtype)),
        )
        array = _call(builder, "NRT_adapt_ndarray_to_python_acqref", _POINTER, place, *form)
        result = cgutils.alloca_once_value(builder, array)
        # What was borrowed may not outlive the call, so it goes back as a copy.
        owner = self._context.make_array(kind)(self._context, builder, value).meminfo
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, owner)):
            builder.store(python.call_function_objargs(self._constant(np.ndarray.copy), [array]), result)
            python.decref(array)
        self._context.nrt.decref(builder, kind, value)
        return builder.load(result)


def _spellings(number: Any) -> list[Any]:
    """numpy has two types for some numbers, such as `long` and `long long`."""
    return [dtype for dtype in map(np.dtype, "?bBhHiIlLqQfdFD") if dtype == as_dtype(number)]


def _field(builder: Any, address: Any, offset: int, kind: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(address, [_WORD(offset)]), kind.as_pointer()))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _array_check(module: Any) -> Any:
    """Whether an object is an array with these dimensions and flags, and of one of a set of type numbers."""
    function = ir.Function(
        module, ir.FunctionType(ir.IntType(1), [_POINTER, _POINTER, _INT, _INT, _INT]), "is_array"
    )
    function.attributes.add("noinline")
    builder = ir.IRBuilder(function.append_basic_block())
    given, array_class, dimensions, numbers, flags = function.args
    own_class = _field(builder, given, _TYPE, _POINTER)
    with cgutils.if_unlikely(builder, builder.icmp_unsigned("!=", own_class, array_class)):
        derived = _call(builder, "PyType_IsSubtype", _INT, own_class, array_class)
        with builder.if_then(cgutils.is_null(builder, derived)):
            builder.ret(cgutils.false_bit)
    dtype, holds = _field(builder, given, _DTYPE, _POINTER), cgutils.true_bit
    number = _field(builder, dtype, _TYPE_NUMBER, _INT)
    for sign, first, second in (
        ("<", number, _INT(32)),
        ("!=", builder.and_(builder.shl(_INT(1), builder.and_(number, _INT(31))), numbers), _INT(0)),
        ("!=", _field(builder, dtype, _BYTE_ORDER, _BYTE), _BYTE(ord(">"))),
        ("==", _field(builder, given, _DIMENSIONS, _INT), dimensions),
        ("==", builder.and_(_field(builder, given, _FLAGS, _INT), flags), flags),
    ):
        holds = builder.and_(holds, builder.icmp_unsigned(sign, first, second))
    builder.ret(holds)
    return function
