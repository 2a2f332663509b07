"""The sum of leaves, in vector registers. A plain loop goes through memory, and is three times slower."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ...model.stages import LANES


@intrinsic
def sum_lanes(_: Any, leaves: Any, starts: Any, first: Any, total: Any) -> Any:
    """`total[first + k] = sum(leaves.flat[start + first + k] for start in starts)`, for each k below LANES.

    All arrays are contiguous: `leaves` int8, `starts` uint32, `total` int32.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        leaves, starts, total = (
            context.make_array(signature.args[i])(context, builder, values[i]) for i in (0, 1, 3)
        )
        narrow, wide = ir.VectorType(ir.IntType(8), LANES), ir.VectorType(ir.IntType(32), LANES)
        sums = cgutils.alloca_once_value(builder, ir.Constant(wide, None))
        base = builder.gep(leaves.data, [values[2]])
        with cgutils.for_range(builder, starts.nitems) as loop:
            start = builder.zext(builder.load(builder.gep(starts.data, [loop.index])), ir.IntType(64))
            lanes = builder.load(builder.bitcast(builder.gep(base, [start]), narrow.as_pointer()), align=1)
            builder.store(builder.add(builder.load(sums), builder.sext(lanes, wide)), sums)
        target = builder.bitcast(builder.gep(total.data, [values[2]]), wide.as_pointer())
        builder.store(builder.load(sums), target, align=4)

    return types.void(leaves, starts, types.int64, total), generate
