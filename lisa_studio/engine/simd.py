"""Short vectors for kernels. LLVM maps them onto any processor, and compiles them far sooner than it vectorises a loop.

A vector takes `+`, `-`, `*`, `>>` and `&` with another or with a number, and `vector[lane]` reads one of its numbers.
Arrays and offsets are as in `memory`.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from lisa_studio.engine.memory import address_in

LANES = 16  # of 32 bits: they fill a register of AVX-512, or two of AVX2
BYTE_LANES = 64
# numba keeps each processor's kernels apart in its cache, so they may depend on what it has.
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
MANY_REGISTERS = "+avx512bw" in _FEATURES  # they hold four times as much as those of AVX2
PAIRED_PRODUCTS = "+avx2" in _FEATURES  # see `add_product`
WIDEST = 2 * LANES if MANY_REGISTERS else LANES  # two registers

_SHORT, _INDEX = ir.IntType(16), ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype = dtype
        self.lanes = lanes
        super().__init__(name=f"{dtype}x{lanes}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.lanes))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, wanted: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    empty = context.get_value_type(wanted)(ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, wanted.dtype), _INDEX(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INDEX, wanted.lanes)(None))


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    """One of LLVM's own functions, whose arguments and result are of one type."""
    kind = vectors[0].type
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    whole_name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, whole_name), vectors)


def _lanes(builder: Any, vector: Any, following: Any, first: int, count: int) -> Any:
    return builder.shuffle_vector(vector, following, ir.VectorType(_INDEX, count)(list(range(first, first + count))))


# Memory


@intrinsic(prefer_literal=True)
def load(_: Any, memory: Any, offset: Any, lanes: Any) -> Any:
    """`lanes` is a constant."""
    kind = Vector(types.float32 if isinstance(memory, types.Record) else memory.dtype, lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_in(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, context.get_value_type(kind).as_pointer()), align=1)

    return kind(memory, offset, lanes), generate


@intrinsic
def store(_: Any, memory: Any, offset: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_in(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, arguments[2].type.as_pointer()), align=1)
        return context.get_dummy_value()

    return types.none(memory, offset, vector), generate


@intrinsic
def load_pairs(_: Any, array: Any, offsets: Any) -> Any:
    """At each of the int32 `offsets` into an array of bytes, that byte plus 256 times the next."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(array)(context, builder, arguments[0]).data
        pairs = ir.VectorType(_SHORT, offsets.lanes)(ir.Undefined)
        for lane in map(_INDEX, range(offsets.lanes)):
            place = builder.gep(start, [builder.zext(builder.extract_element(arguments[1], lane), cgutils.intp_t)])
            pair = builder.load(builder.bitcast(place, _SHORT.as_pointer()), align=1)
            pairs = builder.insert_element(pairs, pair, lane)
        return builder.zext(pairs, arguments[1].type)

    return offsets(array, offsets), generate


@intrinsic
def pick_pairs(_: Any, vector: Any, lanes: Any) -> Any:
    """From 16 bytes, those in 16 chosen `lanes`, two to each int32 as in `load_pairs`. It is one instruction."""
    kind = Vector(types.int32, vector.lanes // 2)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        picked = arguments[0].type(ir.Undefined)
        for lane in map(_INDEX, range(vector.lanes)):
            byte = builder.extract_element(arguments[0], builder.extract_element(arguments[1], lane))
            picked = builder.insert_element(picked, byte, lane)
        return builder.zext(builder.bitcast(picked, ir.VectorType(_SHORT, kind.lanes)), context.get_value_type(kind))

    return kind(vector, lanes), generate


# Arithmetic


def _lanewise(function: Callable, generate: Callable[..., Any]) -> None:
    """Teach numba a function of two vectors, or of a vector and a number. `generate` is told if they are floats."""

    @type_callable(function)
    def _(_: Any) -> Callable:
        return lambda first, second: next((kind for kind in (first, second) if isinstance(kind, Vector)), None)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = signature.return_type
        vectors = (_as_vector(context, builder, *each, kind) for each in zip(arguments, signature.args, strict=True))
        return generate(builder, isinstance(kind.dtype, types.Float), *vectors)

    for kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *kinds)(lower)


def _extreme(comparison: str) -> Callable[..., Any]:
    def generate(builder: Any, floats: bool, a: Any, b: Any) -> Any:
        signed = a.type.element == _INDEX
        compare = builder.fcmp_ordered if floats else builder.icmp_signed if signed else builder.icmp_unsigned
        return builder.select(compare(comparison, a, b), a, b)

    return generate


def _mean(builder: Any, _: bool, a: Any, b: Any) -> Any:
    wide = ir.VectorType(_SHORT, a.type.count)
    total = builder.add(builder.add(builder.zext(a, wide), builder.zext(b, wide)), wide(1))
    return builder.trunc(builder.lshr(total, wide(1)), a.type)


def lesser(first: Any, second: Any) -> Any:
    """In each lane."""


def greater(first: Any, second: Any) -> Any:
    """In each lane."""


def mean(first: Any, second: Any) -> Any:
    """Of bytes, rounded up."""


def capped_sum(first: Any, second: Any) -> Any:
    """Of bytes, up to 255."""


def excess(first: Any, second: Any) -> Any:
    """How far each byte of `first` is above that of `second`, or 0."""


_lanewise(operator.add, lambda builder, floats, a, b: (builder.fadd if floats else builder.add)(a, b))
_lanewise(operator.sub, lambda builder, floats, a, b: (builder.fsub if floats else builder.sub)(a, b))
_lanewise(operator.mul, lambda builder, floats, a, b: (builder.fmul if floats else builder.mul)(a, b))
_lanewise(operator.rshift, lambda builder, _, a, b: builder.ashr(a, b))
_lanewise(operator.and_, lambda builder, _, a, b: builder.and_(a, b))
_lanewise(lesser, _extreme("<"))
_lanewise(greater, _extreme(">"))
_lanewise(mean, _mean)
_lanewise(capped_sum, lambda builder, _, a, b: _call(builder, "uadd.sat", a, b))
_lanewise(excess, lambda builder, _, a, b: _call(builder, "usub.sat", a, b))


@type_callable(operator.getitem)
def _type_lane(_: Any) -> Callable:
    return lambda vector, _: vector.dtype if isinstance(vector, Vector) else None


@lower_builtin(operator.getitem, Vector, types.Integer)
def _lane(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.extract_element(*arguments)


@intrinsic(prefer_literal=True)
def zeros(_: Any, lanes: Any, dtype: Any) -> Any:
    kind = Vector(dtype.dtype, lanes.literal_value)
    return kind(lanes, dtype), lambda context, *_: context.get_value_type(kind)(None)


@intrinsic
def converted(_: Any, vector: Any, dtype: Any) -> Any:
    """From int32 to float32 or to a narrower integer, or from float32 to any integer, towards zero."""
    kind = Vector(dtype.dtype, vector.lanes)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        numbers, wanted = arguments[0], context.get_value_type(kind)
        if kind.dtype == types.float32:
            return numbers if kind == vector else builder.sitofp(numbers, wanted)
        if vector.dtype == types.float32:
            numbers = builder.fptosi(numbers, ir.VectorType(_INDEX, vector.lanes))
        return builder.trunc(numbers, wanted)

    return kind(vector, dtype), generate


@intrinsic
def add_product(_: Any, total: Any, vector: Any, number: Any) -> Any:
    """Of float32, with one rounding where the processor can.

    With PAIRED_PRODUCTS, also of int32: each is then taken as two int16, and the products of both halves are added.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        factor = _as_vector(context, builder, arguments[2], number, total)
        if total.dtype == types.float32:
            return _call(builder, "fmuladd", factor, arguments[1], arguments[0])
        name, half = "avx512.pmaddw.d.512" if MANY_REGISTERS else "avx2.pmadd.wd", total.lanes // 2
        shorts = ir.VectorType(_SHORT, total.lanes)
        kind = ir.FunctionType(ir.VectorType(_INDEX, half), [shorts] * 2)
        multiply = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.{name}")
        halves = [
            builder.call(
                multiply,
                [builder.bitcast(_lanes(builder, each, each, first, half), shorts) for each in (factor, arguments[1])],
            )
            for first in (0, half)
        ]
        return builder.add(arguments[0], _lanes(builder, halves[0], halves[1], 0, total.lanes))

    return total(total, vector, number), generate


@intrinsic(prefer_literal=True)
def shifted(_: Any, vector: Any, following: Any, lanes: Any) -> Any:
    """The vector that begins a constant number of `lanes` into `vector`, and ends in the one `following` it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _lanes(builder, arguments[0], arguments[1], lanes.literal_value, vector.lanes)

    return vector(vector, following, lanes), generate


@intrinsic
def where_positive(_: Any, signs: Any, vector: Any) -> Any:
    """`vector` in the lanes where `signs` is above zero, and zero in the others. Both are of float32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zero = arguments[1].type(None)
        return builder.select(builder.fcmp_ordered(">", arguments[0], zero), arguments[1], zero)

    return vector(signs, vector), generate
