"""numba's translation of a function to LLVM source, less the work that kernels do not need.

The first start takes as long as there is source to write and optimise, and most of numba's is bookkeeping.
"""

import operator
from typing import Any

from numba import types
from numba.core import compiler, compiler_machinery, lowering, typed_passes

# For closures and for expressions of whole arrays, which kernels do without.
_UNNEEDED = ("inline_closure_likes", "nopython_rewrites")
_BORROWING = ("getitem", "static_getitem", "getiter", "iternext", "pair_first", "exhaust_iter")


class _Lowering(lowering.Lower):
    def __init__(self, context: Any, library: Any, description: Any, *more: Any, **options: Any) -> None:
        if not _owns_arrays(context, description):
            context = context.subtarget(enable_nrt=False)  # so there are no references to count
        super().__init__(context, library, description, *more, **options)

    def _typed(self, variable: Any, kind: Any) -> Any:
        return self.context.cast(self.builder, self.loadvar(variable.name), self.typeof(variable.name), kind)

    def _item(self, array: Any, index: Any) -> Any:
        """The address of one number of an array; None for any other use of an index."""
        context, builder = self.context, self.builder
        kind, kinds = self.typeof(array.name), self.typeof(index.name)
        several = isinstance(kinds, types.BaseTuple)
        kinds = list(kinds) if several else [kinds]
        if not (
            isinstance(kind, types.Array)
            and (kind.layout, kind.ndim, context.enable_boundscheck) == ("C", len(kinds), False)
            and all(isinstance(each, types.Integer) for each in kinds)
        ):
            return None
        model, value = context.data_model_manager[kind], self.loadvar(array.name)
        given, shape, offset = self.loadvar(index.name), model.get(builder, value, "shape"), None
        for axis, each in enumerate(kinds):
            entry = builder.extract_value(given, axis) if several else given
            at = context.cast(builder, entry, each, types.intp)
            length = builder.extract_value(shape, axis)
            if each.signed:
                at = builder.select(builder.icmp_signed("<", at, at.type(0)), builder.add(at, length), at)
            offset = at if offset is None else builder.add(builder.mul(offset, length), at)
        return builder.gep(model.get(builder, value, "data"), [offset], inbounds=True)

    def lower_getitem(self, result: Any, expression: Any, array: Any, index: Any, signature: Any) -> Any:
        if (item := self._item(array, index)) is None:
            return super().lower_getitem(result, expression, array, index, signature)
        number = self.context.unpack_value(self.builder, signature.return_type, item)
        return self.context.cast(self.builder, number, signature.return_type, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if (item := self._item(array, index)) is None:
            return super().lower_setitem(array, index, value, signature)
        number = self.typeof(array.name).dtype
        return self.context.pack_value(self.builder, number, self._typed(value, number), item)

    def lower_binop(self, result: Any, expression: Any, operation: Any) -> Any:
        """numba first tries each constant as a type of its own, which helps only a power."""
        if operation is operator.pow:
            return super().lower_binop(result, expression, operation)
        signature = self.fndesc.calltypes[expression]
        operands = list(map(self._typed, (expression.lhs, expression.rhs), signature.args))
        typing = self.context.typing_context
        kind = typing.resolve_value_type(operation)
        function = self.context.get_function(kind, kind.get_call_type(typing, signature.args, {}))
        value = function(self.builder, operands)
        return self.context.cast(self.builder, value, signature.return_type, result)


def _owns_arrays(context: Any, description: Any) -> bool:
    """Whether a function makes or returns any. Otherwise it has only views of its caller's."""

    def has_arrays(kind: Any) -> bool:
        return bool(context.data_model_manager[kind].contains_nrt_meminfo())

    return has_arrays(description.restype) or any(
        has_arrays(signature.return_type)
        and (getattr(step, "op", "") not in _BORROWING or any(map(has_arrays, signature.args[1:])))
        for step, signature in description.calltypes.items()
        if signature
    )


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _LoweringPass(typed_passes.NativeLowering):
    _name = "lean_lowering"
    lowering_class = _Lowering


class Translator(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        steps = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        steps.passes = [
            (_LoweringPass if step is typed_passes.NativeLowering else step, purpose)
            for step, purpose in steps.passes
            if step.name() not in _UNNEEDED
        ]
        steps.finalize()
        return [steps]
