"""A Numba type that holds 32 floats in vector registers, with the arithmetic of one float.

Numba vectorises only an innermost loop, and so writes every step of a longer calculation to
memory. With lanes a kernel is written as if for one point, and runs on 32. LLVM maps them to
whatever registers the processor has. The functions on lanes work only inside kernels.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 32  # four AVX2 registers of float32, whose steps overlap
_LINE = 64  # bytes


class Lanes(types.Type):
    """The type of what `load` and `spread` return."""

    def __init__(self) -> None:
        super().__init__(name="Lanes")


_TYPE = Lanes()
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """A number, in every lane."""
    if kind == _TYPE:
        return value
    return _repeat(builder, context.cast(builder, value, kind, numba.float32))


def _repeat(builder: Any, number: Any) -> Any:
    empty = ir.VectorType(number.type, LANES)(ir.Undefined)
    first = builder.insert_element(empty, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _define(operation: Callable[..., Any], instruction: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return getattr(builder, instruction)(*(_spread(context, builder, *pair) for pair in pairs))

    type_callable(operation)(lambda _: lambda a, b: _TYPE if _TYPE in (a, b) else None)
    for kinds in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(operation, *kinds)(lower)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)


def _address(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """Of the first element of `array[index]`, for the array and index that lead `values`."""
    array = context.make_array(kinds[0])(context, builder, values[0])
    if isinstance(kinds[1], types.BaseTuple):
        parts = zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True)
        index = [context.cast(builder, *part, types.intp) for part in parts]
        first = cgutils.get_item_pointer(context, builder, kinds[0], array, index)
        return builder.bitcast(first, _VECTOR.as_pointer())
    row = context.cast(builder, values[1], kinds[1], types.intp)
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [row])


def _holds_lanes(array: Any) -> bool:
    return isinstance(array, types.Array) and (array.dtype, array.layout) == (numba.float32, "C")


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """`spread(number)` is that number in every lane."""
    return _TYPE(number), lambda context, builder, _, v: _spread(context, builder, v[0], number)


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """`load(array, row)` is that row of a contiguous float32 array (rows, LANES), unchecked.

    A tuple in place of `row` is the index of an element, which is taken with those that follow it.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature.args, values), align=4)

    return (_TYPE(array, row), lower) if _holds_lanes(array) else None


@intrinsic
def store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    """`store(array, row, lanes)` is the reverse of `load`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature.args, values), align=4)

    return (types.none(array, row, _TYPE), lower) if _holds_lanes(array) else None


@intrinsic
def accumulate(_: Any, array: Any, index: Any, factor: Any, lanes: Any) -> Any:
    """`accumulate(array, index, factor, lanes)` adds the product to float64 from an element on."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wide = ir.VectorType(ir.DoubleType(), LANES)
        at = builder.bitcast(_address(context, builder, signature.args, values), wide.as_pointer())
        product = builder.fmul(_repeat(builder, values[2]), builder.fpext(values[3], wide))
        builder.store(builder.fadd(builder.load(at, align=8), product), at, align=8)

    is_wide = (array.dtype, array.layout) == (numba.float64, "C")
    return (types.none(array, index, numba.float64, _TYPE), lower) if is_wide else None


@intrinsic
def is_positive(_: Any, lanes: Any) -> Any:
    """`is_positive(lanes)` is 1 in the lanes that are above zero, and 0 in the others."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        above = builder.fcmp_ordered(">", values[0], _VECTOR(0.0))
        return builder.select(above, _VECTOR(1.0), _VECTOR(0.0))

    return _TYPE(_TYPE), lower


@intrinsic
def all_between(_: Any, lanes: Any, low: Any, high: Any) -> Any:
    """`all_between(lanes, low, high)` is false if any lane is outside, or NaN."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        x, a, b = (_spread(context, builder, *p) for p in zip(values, signature.args, strict=True))
        inside = builder.and_(builder.fcmp_ordered(">", x, a), builder.fcmp_ordered("<", x, b))
        mask = builder.bitcast(inside, ir.IntType(LANES))
        return cgutils.is_null(builder, builder.not_(mask))

    return types.boolean(_TYPE, low, high), lower


@intrinsic
def across(_: Any, lanes: Any) -> Any:
    """`across(lanes)` is their sum."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(function, [ir.FloatType()(0), values[0]], fastmath=("reassoc", "nsz"))

    return numba.float32(_TYPE), lower


def padded_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros with room after the last axis, so that a run of lanes may start at any element.

    Each row begins a line of the cache, since a load that straddles two takes twice as long.
    """
    shape = *shape[:-1], (shape[-1] // LANES + 2) * LANES
    memory: np.ndarray = np.zeros(math.prod(shape) + _LINE, dtype)
    skipped = -memory.ctypes.data % _LINE // memory.itemsize
    return memory[skipped:][: math.prod(shape)].reshape(shape)


def padded(array: np.ndarray) -> np.ndarray:
    """A float32 copy, at the start of `padded_zeros`."""
    result = padded_zeros(array.shape, np.float32)
    result[..., : array.shape[-1]] = array
    return result
