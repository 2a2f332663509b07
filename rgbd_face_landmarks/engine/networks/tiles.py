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
_X86_FORMS = {
    "+avx512bw": ("avx512.pmaddw.d.512", 32),
    "+avx2": ("avx2.pmadd.wd", 16),
    "": ("sse2.pmadd.wd", 8),
}
TILE = 8 if "+avx512bw" in _FEATURES else 5  # pixels at once: their sums stay in registers
I16, I32 = ir.IntType(16), ir.IntType(32)


def _pair_sums(builder: Any, values: Any, weights: Any) -> Any:
    """`values[2k] * weights[2k] + values[2k + 1] * weights[2k + 1]` for a block, in 32 bits."""

    def lanes(vector: Any, indices: range) -> Any:
        return shuffled(builder, vector, vector, indices)

    # x86 has one instruction for it, which the compiler does not find by itself.
    if llvmlite.binding.get_process_triple().startswith("x86_64"):
        name, count = next(
            form for feature, form in _X86_FORMS.items() if feature in _FEATURES or not feature
        )
        kind = ir.FunctionType(ir.VectorType(I32, count // 2), [ir.VectorType(I16, count)] * 2)
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.{name}")
        spans = [range(first, first + count) for first in range(0, 2 * BLOCK, count)]
        parts = [builder.call(function, [lanes(values, span), lanes(weights, span)]) for span in spans]
        while len(parts) > 1:
            both = range(2 * parts[0].type.count)
            parts = [shuffled(builder, a, b, both) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]
    wide = ir.VectorType(I32, 2 * BLOCK)
    products = builder.mul(builder.sext(values, wide), builder.sext(weights, wide))
    return builder.add(lanes(products, range(0, 2 * BLOCK, 2)), lanes(products, range(1, 2 * BLOCK, 2)))


def _convolver(pixels: int) -> Any:
    @intrinsic
    def convolve(_: Any, source: Any, starts: Any, weights: Any, scales: Any, target: Any, sizes: Any) -> Any:
        """One block of channels for some pixels. All arrays are contiguous, and indexed as if flat.

        `starts[pixel]` is where a pixel's patch starts in the source. `scales` (2, BLOCK) are the gains and
        biases. `sizes` are the filter's rows, its pairs in a row, the source's values in a row, the first
        pixel, where the block's weights start, its first channel, the target's channels, and where the
        weights start that are to be fetched meanwhile.
        """

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            source, starts, weights, scales, target = (
                context.make_array(kind)(context, builder, value).data
                for kind, value in zip(signature.args[:5], values, strict=False)
            )
            rows, pairs, pitch, first, offset, channel, channels, ahead = cgutils.unpack_tuple(
                builder, values[5]
            )
            narrow, wide, real = (
                ir.VectorType(I16, 2 * BLOCK),
                ir.VectorType(I32, BLOCK),
                ir.VectorType(ir.FloatType(), BLOCK),
            )

            def at(data: Any, index: Any, kind: Any) -> Any:
                return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())

            indices = [builder.add(first, first.type(k)) for k in range(pixels)]
            patches = [builder.gep(source, [builder.load(builder.gep(starts, [i]))]) for i in indices]
            sums = [cgutils.alloca_once_value(builder, wide(None)) for _ in indices]
            with cgutils.for_range(builder, rows) as row, cgutils.for_range(builder, pairs) as pair:
                tap = builder.mul(
                    builder.add(builder.mul(row.index, pairs), pair.index), pairs.type(2 * BLOCK)
                )
                weight = builder.load(at(weights, builder.add(offset, tap), narrow), align=2)
                fetch_soon(builder, builder.gep(weights, [builder.add(ahead, tap)]))
                within = builder.add(builder.mul(row.index, pitch), builder.add(pair.index, pair.index))
                for patch, total in zip(patches, sums, strict=True):
                    both = builder.insert_element(
                        wide(None), builder.load(at(patch, within, I32), align=2), I32(0)
                    )
                    both = builder.bitcast(builder.shuffle_vector(both, both, wide(None)), narrow)
                    builder.store(builder.add(builder.load(total), _pair_sums(builder, both, weight)), total)
            gain, bias = (builder.load(at(scales, I32(k * BLOCK), real), align=4) for k in range(2))
            for index, total in zip(indices, sums, strict=True):
                result = builder.fadd(builder.fmul(builder.sitofp(builder.load(total), real), gain), bias)
                builder.store(
                    result, at(target, builder.add(builder.mul(index, channels), channel), real), align=4
                )

        return types.void(source, starts, weights, scales, target, types.UniTuple(types.int64, 8)), generate

    return convolve


convolve_tile, convolve_pixel = _convolver(TILE), _convolver(1)
