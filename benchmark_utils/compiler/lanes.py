"""Four complex numbers in one vector register, for sums that must stay in registers across a loop.

LLVM vectorises only innermost loops, which would write such sums to memory at every term.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, register_model

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.jit import jit

LANES = 4
_VECTOR = ir.VectorType(ir.DoubleType(), 2 * LANES)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
_LANES = _Lanes()
_SUM = types.UniTuple(_LANES, 2)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), _VECTOR.as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, pattern: tuple[int, int]) -> Any:
    indices = [2 * lane + offset for lane in range(LANES) for offset in pattern]
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(ir.IntType(32), 2 * LANES), indices))


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The numbers at a flat `offset` into a contiguous complex array."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, array, *arguments), align=8)

    return _LANES(array, types.intp), generate


@intrinsic
def empty_sum(_: Any) -> Any:
    """A sum of products, kept as (re·re, im·im) and (re·im, im·re) so that a term costs two instructions."""
    return _SUM(), lambda context, builder, *_: context.make_tuple(builder, _SUM, [_VECTOR(None)] * 2)


@intrinsic
def add_product(_: Any, total: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        total, a, b = arguments
        terms = [builder.fmul(a, factor) for factor in (b, _shuffle(builder, b, b, (1, 0)))]
        return context.make_tuple(builder, _SUM, list(map(builder.fadd, cgutils.unpack_tuple(builder, total), terms)))

    return _SUM(_SUM, _LANES, _LANES), generate


@intrinsic
def store_sum(_: Any, array: Any, offset: Any, total: Any, adding: Any) -> Any:
    """Write a finished sum at `offset`, or add it to the numbers there."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        straight, crossed = cgutils.unpack_tuple(builder, arguments[2])
        firsts = _shuffle(builder, straight, crossed, (0, 2 * LANES))
        seconds = _shuffle(builder, builder.fneg(straight), crossed, (1, 2 * LANES + 1))
        pointer = _pointer(context, builder, array, *arguments[:2])
        result = builder.fadd(firsts, seconds)
        with builder.if_else(arguments[3]) as (adding, replacing):
            with adding:
                builder.store(builder.fadd(builder.load(pointer, align=8), result), pointer, align=8)
            with replacing:
                builder.store(result, pointer, align=8)

    return types.none(array, types.intp, _SUM, types.boolean), generate


@jit
def aligned(memory: Array) -> Array:
    """All but `LANES` numbers of a flat complex array, starting on a cache line."""
    start = -np.int64(memory.ctypes.data // 16) % LANES
    return memory[start : start + memory.size - LANES]
