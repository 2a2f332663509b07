"""The types of vectors, and what can be done with them."""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
I32 = ir.IntType(32)

Vector = Any  # in signatures; helpers also take a plain number for one


class VectorType(types.Type):
    def __init__(self, number: Any, lane: Any) -> None:
        self.number, self.in_llvm = number, ir.VectorType(lane, WIDTH)
        super().__init__(f"vector of {number}")


MASK, WHOLE = VectorType(types.boolean, ir.IntType(1)), VectorType(types.int32, I32)
REAL = VectorType(types.float32, ir.FloatType())


@register_model(VectorType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, kind.in_llvm)


def vector_for(*kinds: Any) -> VectorType:
    """The vector that holds all of these numbers and vectors."""
    numbers = [kind.number if isinstance(kind, VectorType) else kind for kind in kinds]
    if all(isinstance(number, types.Boolean) for number in numbers):
        return MASK
    return REAL if any(isinstance(number, types.Float) for number in numbers) else WHOLE


def shuffled(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    """These lanes of two LLVM vectors that lie end to end."""
    return builder.shuffle_vector(first, second, ir.VectorType(I32, len(lanes))(list(lanes)))


def converted(context: Any, builder: Any, value: Any, kind: Any, to: VectorType) -> Any:
    if not isinstance(kind, VectorType):
        one = builder.insert_element(to.in_llvm(None), context.cast(builder, value, kind, to.number), I32(0))
        return builder.shuffle_vector(one, one, WHOLE.in_llvm(None))
    if kind == to:
        return value
    if to == REAL:
        return (builder.uitofp if kind == MASK else builder.sitofp)(value, to.in_llvm)
    return (builder.zext if kind == MASK else builder.fptosi)(value, to.in_llvm)


def _define(function: Any, emit: Callable[..., Any], operands: int = 2, result: Any = None) -> None:
    """Where an operand is a vector, `function` becomes `emit(builder, whether they are real, *vectors)`."""

    def type_of(*kinds: Any) -> Any:
        return (result or vector_for(*kinds)) if any(isinstance(kind, VectorType) for kind in kinds) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        to = REAL if result == REAL else vector_for(*signature.args)
        vectors = [
            converted(context, builder, *each, to) for each in zip(values, signature.args, strict=True)
        ]
        return emit(builder, to == REAL, *vectors)

    type_callable(function)(lambda _: (lambda a: type_of(a)) if operands == 1 else lambda a, b: type_of(a, b))
    lower_builtin(function, *[VectorType] * operands)(lower)
    for number in (types.Number, types.Boolean) if operands == 2 else ():
        lower_builtin(function, VectorType, number)(lower)
        lower_builtin(function, number, VectorType)(lower)


def _instruction(for_whole: str, for_real: str = "") -> Callable[..., Any]:
    return lambda builder, is_real, *values: getattr(builder, for_real if is_real else for_whole)(*values)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, is_real, a, b: (builder.fcmp_ordered if is_real else builder.icmp_signed)(
        sign, a, b
    )


def _choice(sign: str) -> Callable[..., Any]:
    """As Python's `min` and `max`, it keeps the first unless the second beats it. So a NaN goes second."""
    return lambda builder, is_real, a, b: builder.select(_comparison(sign)(builder, is_real, b, a), b, a)


def _library_call(name: str) -> Callable[..., Any]:
    kind = ir.FunctionType(REAL.in_llvm, [REAL.in_llvm])
    return lambda builder, _, value: builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32"), [value]
    )


def _arctangent(builder: Any, _: bool, vector: Any) -> Any:
    kind, lanes = ir.FloatType(), cgutils.alloca_once_value(builder, vector)
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind]), "atanf")
    with cgutils.for_range(builder, I32(WIDTH)) as lane:
        place = builder.gep(builder.bitcast(lanes, kind.as_pointer()), [lane.index])
        builder.store(builder.call(function, [builder.load(place)]), place)
    return builder.load(lanes)


for _name, _instructions in {
    "add": ("add", "fadd"),
    "sub": ("sub", "fsub"),
    "mul": ("mul", "fmul"),
    "truediv": ("", "fdiv"),
    "and": ("and_",),
    "or": ("or_",),
    "lshift": ("shl",),
    "rshift": ("ashr",),
}.items():
    for _form in (f"__{_name}__", f"__i{_name}__"):
        _define(
            getattr(operator, _form), _instruction(*_instructions), 2, REAL if _name == "truediv" else None
        )
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(getattr(operator, _name), _comparison(_sign), 2, MASK)
_define(min, _choice("<"))
_define(max, _choice(">"))
_define(abs, _library_call("fabs"), 1, REAL)
_define(math.sqrt, _library_call("sqrt"), 1, REAL)
_define(math.atan, _arctangent, 1, REAL)


def _converter(to: VectorType) -> Any:
    @intrinsic
    def convert(_: Any, value: Any) -> Any:
        return to(value), lambda context, builder, _, values: converted(
            context, builder, values[0], value, to
        )

    return convert


# `whole` rounds towards zero. What it makes of NaN or a huge number is undefined, so bound it first.
real, whole = _converter(REAL), _converter(WHOLE)


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """A number in every lane."""
    kind = vector_for(number)
    return kind(number), lambda context, builder, _, values: converted(
        context, builder, values[0], number, kind
    )


@intrinsic
def counting(_: Any, first: Any) -> Any:
    """`first`, `first + 1`, and so on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.add(
            converted(context, builder, values[0], first, WHOLE), WHOLE.in_llvm(list(range(WIDTH)))
        )

    return WHOLE(first), generate


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """`chosen if mask else other`, for vectors or for numbers."""
    on_vectors = any(isinstance(kind, VectorType) for kind in (mask, chosen, other))
    kind = vector_for(chosen, other) if on_vectors else typing.unify_types(chosen, other)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convert = (lambda *arguments: converted(context, *arguments)) if on_vectors else context.cast
        return builder.select(
            values[0], *(convert(builder, values[k], signature.args[k], kind) for k in (1, 2))
        )

    return kind(mask, chosen, other), generate


def _reducer(combine: Callable[..., Any]) -> Any:
    @intrinsic
    def reduce(_: Any, vector: Any) -> Any:
        kind = vector_for(vector, WHOLE)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = converted(context, builder, values[0], vector, kind)
            while (half := value.type.count // 2) > 0:
                halves = (shuffled(builder, value, value, range(k, k + half)) for k in (0, half))
                value = combine(builder, kind == REAL, *halves)
            return builder.extract_element(value, I32(0))

        return kind.number(vector), generate

    return reduce


total, largest = _reducer(_instruction("add", "fadd")), _reducer(_choice(">"))  # of the lanes
