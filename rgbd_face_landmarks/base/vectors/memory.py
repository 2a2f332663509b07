"""Vectors from arrays, and back.

An index is a tuple with an entry for each axis, or a single entry, which counts through a contiguous array.
Where all entries are numbers, the lanes run on along the last axis, whose items must be adjacent, and stop at
its end: lanes past it are read as zero, and are not written. Where an entry is a vector, each lane has its
own place, which is checked only under NUMBA_BOUNDSCHECK.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .arithmetic import I32, REAL, WHOLE, WIDTH, VectorType, converted, shuffled, vector_for

_BYTES, _I64 = ir.IntType(8).as_pointer(), ir.IntType(64)


class _Place:
    """Where an index points: a start, and either the lanes' offsets or the bytes that are left."""

    def __init__(self, context: Any, builder: Any, kinds: Any, values: Any, items: int = 1) -> None:
        """Each lane takes so many `items` of the array."""
        array, contiguous = context.make_array(kinds[0])(context, builder, values[0]), kinds[0].layout == "C"
        self.builder, self._size = builder, context.get_abi_sizeof
        self.item = context.get_data_type(kinds[0].dtype)
        step, by_axis = _I64(self._size(self.item)), isinstance(kinds[1], types.BaseTuple)
        if by_axis and len(kinds[1]) == kinds[0].ndim:
            entries = list(zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True))
            strides, lengths = (cgutils.unpack_tuple(builder, each) for each in (array.strides, array.shape))
            strides[-1] = step if contiguous else strides[-1]
        elif contiguous and not by_axis:
            entries, strides, lengths = [(values[1], kinds[1])], [step], [array.nitems]
        else:
            raise TypeError(f"{kinds[1]} is no index of {kinds[0]}")
        if items and context.enable_boundscheck:
            _check(context, builder, entries, [*lengths[:-1], builder.sub(lengths[-1], _I64(items - 1))])
        self.start, self.offsets = builder.bitcast(array.data, _BYTES), []
        for (entry, kind), stride in zip(entries, strides, strict=True):
            if isinstance(kind, VectorType):
                self.offsets.append((entry, stride))
            else:
                entry = context.cast(builder, entry, kind, types.int64)
                self.start = builder.gep(self.start, [builder.mul(entry, stride)])
        if not self.offsets:
            self.left = builder.mul(builder.sub(lengths[-1], entry), step)

    def _split(self, lanes: Any) -> Any:
        return self.builder.if_else(
            self.builder.icmp_signed(">=", self.left, _I64(self._size(lanes))), likely=True
        )

    def _overhang(self) -> Any:
        return self.builder.select(self.builder.icmp_signed(">", self.left, _I64(0)), self.left, _I64(0))

    def read(self, item: Any) -> Any:
        builder, lanes = self.builder, ir.VectorType(item, WIDTH)
        if self.offsets:
            vector = lanes(None)
            for lane in map(I32, range(WIDTH)):
                place = self.start
                for entry, stride in self.offsets:
                    offset = builder.zext(builder.extract_element(entry, lane), _I64)
                    place = builder.gep(place, [builder.mul(offset, stride)])
                value = builder.load(builder.bitcast(place, item.as_pointer()), align=1)
                vector = builder.insert_element(vector, value, lane)
            return vector
        result, rest = cgutils.alloca_once(builder, lanes), cgutils.alloca_once(builder, lanes)
        with self._split(lanes) as (fits, overhangs):
            with fits:
                builder.store(builder.load(builder.bitcast(self.start, lanes.as_pointer()), align=1), result)
            with overhangs:
                builder.store(lanes(None), rest)
                cgutils.raw_memcpy(builder, rest, self.start, self._overhang(), 1)
                builder.store(builder.load(rest), result)
        return builder.load(result)

    def write(self, vector: Any) -> None:
        """And move on past it."""
        builder, rest = self.builder, cgutils.alloca_once(self.builder, vector.type)
        with self._split(vector.type) as (fits, overhangs):
            with fits:
                builder.store(vector, builder.bitcast(self.start, vector.type.as_pointer()), align=1)
            with overhangs:
                builder.store(vector, rest)
                cgutils.raw_memcpy(builder, self.start, rest, self._overhang(), 1)
        size = _I64(self._size(vector.type))
        self.start, self.left = builder.gep(self.start, [size]), builder.sub(self.left, size)


def _check(context: Any, builder: Any, entries: Any, lengths: Any) -> None:
    for (entry, kind), length in zip(entries, lengths, strict=True):
        on_vector = isinstance(kind, VectorType)
        places = (
            [builder.extract_element(entry, I32(lane)) for lane in range(WIDTH)] if on_vector else [entry]
        )
        for place in places:
            place = context.cast(builder, place, types.int32 if on_vector else kind, types.int64)
            with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", place, length)):
                context.call_conv.return_user_exc(builder, IndexError, ("a lane is out of bounds",))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """A real vector from an array of floats, and otherwise a whole one."""
    kind = vector_for(array.dtype, WHOLE)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = _Place(context, builder, signature.args, values)
        extend = builder.sext if getattr(array.dtype, "signed", False) else builder.zext
        widen = builder.fptrunc if kind == REAL else extend
        return widen(place.read(place.item), kind.in_llvm)

    return kind(array, index), generate


@intrinsic
def load_words(_: Any, array: Any, index: Any) -> Any:
    """The four bytes from each lane's place on, the first lowest: several small numbers in one read."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _Place(context, builder, signature.args, values, 32 // array.dtype.bitwidth).read(I32)

    return WHOLE(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, vectors: Any) -> Any:
    """Write a vector, or a tuple of them interleaved, at an index of numbers."""
    kind, several = vector_for(array.dtype, WHOLE), isinstance(vectors, types.BaseTuple)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place = _Place(context, builder, signature.args, values)
        given = (
            zip(cgutils.unpack_tuple(builder, values[2]), vectors, strict=True)
            if several
            else [(values[2], vectors)]
        )
        parts = [converted(context, builder, *each, kind) for each in given]
        lanes, narrow = ir.VectorType(place.item, WIDTH), builder.fpext if kind == REAL else builder.trunc
        for first in range(0, len(parts) * WIDTH, WIDTH):
            # Blended part by part: one long shuffle would be done a lane at a time.
            vector, sources = parts[0], [divmod(first + lane, len(parts)) for lane in range(WIDTH)]
            for k, part in enumerate(parts):
                taken = [
                    WIDTH + source if which == k else lane for lane, (source, which) in enumerate(sources)
                ]
                vector = shuffled(builder, vector, part, taken)
            place.write(narrow(vector, lanes))

    return types.void(array, index, vectors), generate


def fetch_soon(builder: Any, address: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [_BYTES, I32, I32, I32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0i8")
    builder.call(function, [builder.bitcast(address, _BYTES), I32(0), I32(2), I32(1)])


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring an item into the cache, and do not wait. It is harmless outside the array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        fetch_soon(builder, _Place(context, builder, signature.args, values, 0).start)

    return types.void(array, index), generate
