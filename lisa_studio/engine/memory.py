"""Plain access to memory for kernels. numba takes a tenth of a second or more to compile each slice, `reshape` or
`np.empty`, and tests every index for being negative.

Arrays must be contiguous. Offsets count numbers from their start, whatever their shape, and nothing checks bounds.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike

CACHE_LINE = 64  # bytes; a vector that lies across two takes twice as long to read


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """`np.zeros` that begins on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    return memory[-address_of(memory) % CACHE_LINE :][:size].view(dtype).reshape(shape)


def aligned_copy(array: np.ndarray) -> np.ndarray:
    copy = aligned_zeros(array.shape, array.dtype)
    copy[...] = array
    return copy


def address_of(array: np.ndarray) -> int:
    """For `array_at`, so that one call of a kernel can reach any number of arrays. The caller keeps them alive."""
    return int(array.ctypes.data)


def address_in(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """For an intrinsic: the number that its first two arguments name, in an array or in a record of float32."""
    memory, offset = signature.args[:2]
    if isinstance(memory, types.Record):
        start = builder.bitcast(arguments[0], ir.FloatType().as_pointer())
    elif memory.layout != "C":
        raise TypeError("A kernel was given an array that is not contiguous.")
    else:
        start = context.make_array(memory)(context, builder, arguments[0]).data
    return builder.gep(start, [context.cast(builder, arguments[1], offset, types.intp)])


def _array(context: Any, builder: Any, kind: Any, start: Any, length: Any) -> Any:
    array = context.make_array(kind)(context, builder)
    size = cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    data = builder.bitcast(start, array.data.type)
    context.populate_array(array, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None)
    return array._getvalue()


@intrinsic
def array_at(_: Any, address: Any, dtype: Any) -> Any:
    """The array that `address_of` was given, flat and of no stated length."""
    kind = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _array(context, builder, kind, builder.inttoptr(arguments[0], cgutils.voidptr_t), cgutils.intp_t(0))

    return kind(types.int64, dtype), generate


@intrinsic
def scratch(_: Any, length: Any, dtype: Any) -> Any:
    """A short `np.empty` on the stack. It lasts until the kernel returns, so it must not stand in a loop."""
    kind = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = builder.alloca(context.get_data_type(kind.dtype), arguments[0])
        start.align = CACHE_LINE
        return _array(context, builder, kind, start, arguments[0])

    return kind(types.intp, dtype), generate


@intrinsic
def at(_: Any, array: Any, offset: Any) -> Any:
    """A number or a record. Whole numbers come as `intp`, since numba's arithmetic on unsigned ones gives floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = context.unpack_value(builder, array.dtype, address_in(context, builder, signature, arguments))
        return context.cast(builder, value, array.dtype, kind)

    kind = types.intp if isinstance(array.dtype, types.Integer) else array.dtype
    return kind(array, offset), generate


@intrinsic
def put(_: Any, array: Any, offset: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        context.pack_value(builder, array.dtype, arguments[2], address_in(context, builder, signature, arguments))
        return context.get_dummy_value()

    return types.none(array, offset, array.dtype), generate


@intrinsic
def fill_bytes(_: Any, array: Any, offset: Any, count: Any, byte: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cgutils.memset(builder, address_in(context, builder, signature, arguments), *arguments[2:])
        return context.get_dummy_value()

    return types.none(array, offset, types.intp, types.uint8), generate


@intrinsic
def copy_bytes(_: Any, array: Any, offset: Any, source: Any, source_offset: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        origin = address_in(context, builder, types.none(source, source_offset), arguments[2:])
        cgutils.raw_memcpy(builder, address_in(context, builder, signature, arguments), origin, arguments[4], 1)
        return context.get_dummy_value()

    return types.none(array, offset, source, source_offset, types.intp), generate
