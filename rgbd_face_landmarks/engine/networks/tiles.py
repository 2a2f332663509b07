"""The inner loop of a convolution, in vector registers. A plain loop is many times slower."""

from typing import Any

import llvmlite.binding
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from ...base.vectors.arithmetic import shuffled
from ...base.vectors.memory import fetch_soon
from ...model.network import BLOCK

_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
# x86 has one instruction for a sum of two products, which the compiler does not find by itself. For each
# feature: that instruction, its lanes, and the pixels whose sums the registers can hold at once.
_X86_FORMS = {
    "+avx512bw": ("avx512.pmaddw.d.512", 32, 8),
    "+avx2": ("avx2.pmadd.wd", 16, 6),
    "": ("sse2.pmadd.wd", 8, 3),
}
_INSTRUCTION, _LANES, TILE = (
    next(form for feature, form in _X86_FORMS.items() if feature in _FEATURES or not feature)
    if llvmlite.binding.get_process_triple().startswith("x86_64")
    else (None, 0, 5)
)
GAIN, BIAS, MOST = range(3)  # the rows of a tile's scales; the last keeps the largest results so far
I16, I32, I64 = ir.IntType(16), ir.IntType(32), ir.IntType(64)
_NARROW, _WIDE = ir.VectorType(I16, 2 * BLOCK), ir.VectorType(I32, BLOCK)
_REAL = ir.VectorType(ir.FloatType(), BLOCK)


def _pair_sums(builder: Any, values: Any, weights: Any) -> Any:
    """`values[2k] * weights[2k] + values[2k + 1] * weights[2k + 1]` for a block, in 32 bits."""

    def lanes(vector: Any, indices: range) -> Any:
        return shuffled(builder, vector, vector, indices)

    if _INSTRUCTION:
        kind = ir.FunctionType(ir.VectorType(I32, _LANES // 2), [ir.VectorType(I16, _LANES)] * 2)
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.{_INSTRUCTION}")
        spans = [range(first, first + _LANES) for first in range(0, 2 * BLOCK, _LANES)]
        parts = [builder.call(function, [lanes(values, span), lanes(weights, span)]) for span in spans]
        while len(parts) > 1:
            both = range(2 * parts[0].type.count)
            parts = [shuffled(builder, a, b, both) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]
    wide = ir.VectorType(I32, 2 * BLOCK)
    products = builder.mul(builder.sext(values, wide), builder.sext(weights, wide))
    return builder.add(lanes(products, range(0, 2 * BLOCK, 2)), lanes(products, range(1, 2 * BLOCK, 2)))


def _tile_function(module: Any, pixels: int) -> Any:
    """A function of its own: inside the loops over layers, its pointers would not stay in registers."""
    short, long, real = I16.as_pointer(), I64.as_pointer(), ir.FloatType().as_pointer()
    kind = ir.FunctionType(ir.VoidType(), [short, long, short, real, real, *[I64] * 5])
    function = ir.Function(module, kind, module.get_unique_name("tile"))
    function.attributes.add("noinline")
    function.attributes.add("optsize")  # unrolled, short rows would run in the slow code for a remainder
    builder = ir.IRBuilder(function.append_basic_block())
    source, starts, weights, scales, target, rows, pairs, pitch, channels, ahead = function.args

    def at(data: Any, index: Any, kind: Any) -> Any:
        return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())

    patches = [builder.gep(source, [builder.load(builder.gep(starts, [I64(k)]))]) for k in range(pixels)]
    sums = [cgutils.alloca_once_value(builder, _WIDE(None)) for _ in patches]
    with cgutils.for_range(builder, rows) as row, cgutils.for_range(builder, pairs) as pair:
        tap = builder.mul(builder.add(builder.mul(row.index, pairs), pair.index), I64(2 * BLOCK))
        weight = builder.load(at(weights, tap, _NARROW), align=2)
        fetch_soon(builder, builder.gep(weights, [builder.add(ahead, tap)]))
        within = builder.add(builder.mul(row.index, pitch), builder.add(pair.index, pair.index))
        for patch, total in zip(patches, sums, strict=True):
            both = builder.insert_element(_WIDE(None), builder.load(at(patch, within, I32), align=2), I32(0))
            both = builder.bitcast(builder.shuffle_vector(both, both, _WIDE(None)), _NARROW)
            builder.store(builder.add(builder.load(total), _pair_sums(builder, both, weight)), total)
    gain, bias, most = (builder.load(at(scales, I64(k * BLOCK), _REAL), align=4) for k in (GAIN, BIAS, MOST))
    for k, total in enumerate(sums):
        result = builder.fadd(builder.fmul(builder.sitofp(builder.load(total), _REAL), gain), bias)
        builder.store(result, at(target, builder.mul(I64(k), channels), _REAL), align=4)
        most = builder.select(builder.fcmp_ordered(">", result, most), result, most)
    builder.store(most, at(scales, I64(MOST * BLOCK), _REAL), align=4)
    builder.ret_void()
    return function


def _convolver(pixels: int) -> Any:
    @intrinsic
    def convolve(
        _: Any, source: Any, starts: Any, weights: Any, scales: Any, target: Any, at: Any, sizes: Any
    ) -> Any:
        """One block of channels for some pixels. All arrays are contiguous, and indexed as if flat.

        `starts[pixel]` is where a pixel's patch starts in the source. `at` is where the tile begins in
        `starts`, in the `weights` and in the `target`. `sizes` are the filter's rows, its pairs in a row, the
        source's values in a row, the target's channels, and how far ahead weights are fetched meanwhile.
        """

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            data = [context.make_array(signature.args[k])(context, builder, values[k]).data for k in range(5)]
            for k, first in zip((1, 2, 4), cgutils.unpack_tuple(builder, values[5]), strict=True):
                data[k] = builder.gep(data[k], [first])
            builder.call(
                _tile_function(builder.module, pixels), data + cgutils.unpack_tuple(builder, values[6])
            )

        numbers = (types.UniTuple(types.int64, count) for count in (3, 5))
        return types.void(source, starts, weights, scales, target, *numbers), generate

    return convolve


convolve_tile, convolve_pixel = _convolver(TILE), _convolver(1)
