"""The inner loop of a convolution, in vector registers. A plain loop is many times slower."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ...model.network import BLOCK

TILE = 6  # pixels at once: their sums fill twelve of AVX2's sixteen registers


def _convolver(pixels: int) -> Any:
    @intrinsic
    def convolve(_: Any, source: Any, starts: Any, shape: Any, weights: Any, target: Any, place: Any) -> Any:
        """One block of channels for some pixels. All arrays are contiguous, and indexed as if flat.

        `shape` is the filter's rows, its values in a row, and the source's values in a row.
        `place` is the first pixel, where the block's weights start, its first channel, and the target's
        channels. `starts[pixel]` is where that pixel's patch starts in the source.
        """

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            source, starts, weights, target = (
                context.make_array(signature.args[i])(context, builder, values[i]).data for i in (0, 1, 3, 4)
            )
            rows, run, pitch = cgutils.unpack_tuple(builder, values[2])
            first, offset, channel, channels = cgutils.unpack_tuple(builder, values[5])
            vector, everywhere = ir.VectorType(ir.FloatType(), BLOCK), ir.VectorType(ir.IntType(32), BLOCK)

            def block_at(data: Any, index: Any) -> Any:
                return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())

            indices = [builder.add(first, first.type(k)) for k in range(pixels)]
            patches = [builder.gep(source, [builder.load(builder.gep(starts, [i]))]) for i in indices]
            bias = builder.load(block_at(weights, offset), align=4)
            sums = [cgutils.alloca_once_value(builder, bias) for _ in indices]
            with cgutils.for_range(builder, rows) as row, cgutils.for_range(builder, run) as column:
                tap = builder.add(builder.add(builder.mul(row.index, run), column.index), run.type(1))
                at = builder.add(offset, builder.mul(tap, tap.type(BLOCK)))
                weight = builder.load(block_at(weights, at), align=4)
                within = builder.add(builder.mul(row.index, pitch), column.index)
                for patch, total in zip(patches, sums, strict=True):
                    value = builder.load(builder.gep(patch, [within]))
                    value = builder.insert_element(vector(ir.Undefined), value, ir.IntType(32)(0))
                    value = builder.shuffle_vector(value, value, everywhere(None))
                    product = builder.fmul(value, weight, flags=["contract"])
                    builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
            for index, total in zip(indices, sums, strict=True):
                at = builder.add(builder.mul(index, channels), channel)
                builder.store(builder.load(total), block_at(target, at), align=4)

        integers = (types.UniTuple(types.int64, count) for count in (3, 4))
        return types.void(source, starts, next(integers), weights, target, next(integers)), generate

    return convolve


convolve_tile, convolve_pair, convolve_pixel = _convolver(TILE), _convolver(2), _convolver(1)
