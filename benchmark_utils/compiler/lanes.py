"""A vector register of numbers as one value. They are real, or pairs of parts.

LLVM vectorises only innermost loops with few arrays. These values stay in registers across any loop.
Offsets are flat, into contiguous arrays, and are not checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, config, types
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.jit import jit

# In bytes. NEON's registers are half as wide as AVX2's, but twice as many, so they serve in pairs.
REGISTER = 64 if "+avx512f" in (get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES) else 32
# How many float32, float64 and complex128 numbers a register holds.
SINGLES, DOUBLES, COMPLEXES = REGISTER // 4, REGISTER // 8, REGISTER // 16
_FLAGS = {"flags": ("contract",)}
_INDEX = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, dtype: Any, parts: int = 1) -> None:
        self.dtype, self.parts = getattr(dtype, "underlying_float", dtype), parts
        self.count = 8 * REGISTER // self.dtype.bitwidth
        super().__init__(f"Lanes({self.dtype}, {parts})")

    @property
    def vector(self) -> Any:
        return ir.VectorType(ir.DoubleType() if self.dtype == types.float64 else ir.FloatType(), self.count)


register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, ir.ArrayType(kind.vector, kind.parts)))


def _emit(result: Any, arguments: tuple[Any, ...], build: Callable[..., Any]) -> tuple[Any, Any]:
    """An intrinsic whose `build` sees lanes as lists of vectors, and arrays as their first address."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        opened = [_open(context, builder, *pair) for pair in zip(signature.args, values, strict=True)]
        built = build(builder, *opened)
        if isinstance(result, Lanes):
            return cgutils.pack_array(builder, built)
        return context.get_dummy_value() if result == types.none else built

    return result(*arguments), generate


def _open(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value).data
    return cgutils.unpack_tuple(builder, value) if isinstance(kind, Lanes) else value


def _at(builder: Any, data: Any, offset: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def _read(builder: Any, data: Any, offset: Any, kind: Lanes) -> Any:
    return builder.load(_at(builder, data, offset, kind.vector), align=4)


def _write(builder: Any, data: Any, offset: Any, value: Any) -> None:
    builder.store(value, _at(builder, data, offset, value.type), align=4)


def _pick(builder: Any, first: Any, second: Any, indices: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, len(indices)), indices))


def _broadcast(builder: Any, scalar: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, count)(None), scalar, _INDEX(0))
    return _pick(builder, single, single, [0] * count)


def _convert(builder: Any, value: Any, kind: Any) -> Any:
    return value if value.type == kind else (builder.fpext if "double" in str(kind) else builder.fptrunc)(value, kind)


def _llvm(builder: Any, name: str, result: Any, vector: Any, *arguments: Any) -> Any:
    name = name.format(f"v{vector.count}{vector.element.intrinsic_name}")
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _first(builder: Any, count: Any, lanes: int) -> Any:
    indices = ir.Constant(ir.VectorType(_INDEX, lanes), list(range(lanes)))
    return builder.icmp_signed("<", indices, _broadcast(builder, builder.trunc(count, _INDEX), lanes))


@intrinsic
def lanes_of(_: Any, array: Any) -> Any:
    return _emit(types.intp, (array,), lambda *_: cgutils.intp_t(Lanes(array.dtype).count))


@intrinsic
def same(_: Any, array: Any, value: Any) -> Any:
    """`value` in every lane, in the precision of `array`."""
    kind = Lanes(array.dtype)
    return _emit(kind, (array, value), lambda b, _, v: [_broadcast(b, _convert(b, v, kind.vector.element), kind.count)])


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    kind = Lanes(array.dtype)
    return _emit(kind, (array, types.intp), lambda b, data, at: [_read(b, data, at, kind)])


@intrinsic
def load_as(_: Any, array: Any, offset: Any, like: Any) -> Any:
    """Floats or bytes, in the precision of the array `like`."""
    kind = Lanes(like.dtype)

    def build(b: Any, data: Any, at: Any, _: Any) -> Any:
        stored = b.load(_at(b, data, at, ir.VectorType(data.type.pointee, kind.count)), align=1)
        return [b.uitofp(stored, kind.vector) if array.dtype == types.uint8 else _convert(b, stored, kind.vector)]

    return _emit(kind, (array, types.intp, like), build)


@intrinsic
def load_halves(_: Any, array: Any, offset: Any) -> Any:
    """From words of two 16-bit integers, a pair in float32: the whole word, and the low half times 65,536."""
    kind = Lanes(types.float32, 2)
    stored = ir.VectorType(_INDEX, kind.count)

    def build(b: Any, data: Any, at: Any) -> Any:
        words = b.load(_at(b, data, at, stored), align=4)
        return [b.sitofp(half, kind.vector) for half in (words, b.shl(words, stored([16] * kind.count)))]

    return _emit(kind, (array, types.intp), build)


@intrinsic
def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    return _emit(types.none, (array, types.intp, value), lambda b, data, at, v: _write(b, data, at, v[0]))


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start bringing a line into the second-level cache. Any offset is harmless."""

    def build(b: Any, data: Any, at: Any) -> None:
        arguments = b.bitcast(b.gep(data, [at]), cgutils.voidptr_t), _INDEX(0), _INDEX(2), _INDEX(1)
        _llvm(b, "llvm.prefetch.p0", ir.VoidType(), Lanes(array.dtype).vector, *arguments)

    return _emit(types.none, (array, types.intp), build)


@intrinsic
def load_pair(_: Any, real: Any, imaginary: Any, offset: Any) -> Any:
    kind = Lanes(real.dtype, 2)
    return _emit(kind, (real, imaginary, types.intp), lambda b, re, im, at: [_read(b, d, at, kind) for d in (re, im)])


@intrinsic
def store_pair(_: Any, real: Any, imaginary: Any, offset: Any, value: Any) -> Any:
    def build(builder: Any, re: Any, im: Any, at: Any, parts: Any) -> None:
        _write(builder, re, at, parts[0])
        _write(builder, im, at, parts[1])

    return _emit(types.none, (real, imaginary, types.intp, value), build)


@intrinsic
def load_first(_: Any, array: Any, offset: Any, count: Any, like: Any) -> Any:
    """`count` numbers and then zeros, in the precision of the array `like`."""
    kind = Lanes(like.dtype)
    stored = ir.VectorType(Lanes(array.dtype).vector.element, kind.count)

    def build(b: Any, data: Any, at: Any, count: Any, _: Any) -> Any:
        arguments = _at(b, data, at, stored), _INDEX(4), _first(b, count, kind.count), stored(None)
        return [_convert(b, _llvm(b, "llvm.masked.load.{}.p0", stored, stored, *arguments), kind.vector)]

    return _emit(kind, (array, types.intp, types.intp, like), build)


@intrinsic
def store_first(_: Any, array: Any, offset: Any, count: Any, value: Any) -> Any:
    stored = ir.VectorType(Lanes(array.dtype).vector.element, value.count)

    def build(b: Any, data: Any, at: Any, count: Any, parts: Any) -> None:
        arguments = _convert(b, parts[0], stored), _at(b, data, at, stored), _INDEX(4), _first(b, count, value.count)
        _llvm(b, "llvm.masked.store.{}.p0", ir.VoidType(), stored, *arguments)

    return _emit(types.none, (array, types.intp, types.intp, value), build)


def _source_lane(lane: int, side: int, bit: int, group: int, count: int) -> int:
    """Of two rows end to end. Within a `group` of lanes they are riffled, and beyond it they exchange blocks."""
    if bit < group:
        return lane // group * group + (side * group + lane % group) // 2 + count * (lane % 2)
    return (lane & ~bit) + side * bit + count * bool(lane & bit)


@intrinsic
def transpose(_: Any, source: Any, start: Any, rows: Any, target: Any, offset: Any, places: Any) -> Any:
    """Transpose a square of lanes. Its rows are read at `start + rows[i]`, and written at `offset + places[i]`."""
    kind = Lanes(source.dtype)
    count, group = kind.count, 128 // source.dtype.bitwidth

    bits = [2**k for k in range(count.bit_length() - 1)]

    def build(b: Any, source: Any, start: Any, rows: Any, target: Any, offset: Any, places: Any) -> None:
        def shifted(origin: Any, table: Any, i: int) -> Any:
            return b.add(origin, b.load(cgutils.gep(b, table, i)))

        square = [_read(b, source, shifted(start, rows, i), kind) for i in range(count)]
        # Each stage pairs the rows that differ in one bit. Shuffles within 128 bits are the cheapest.
        for bit in [*reversed(bits[: group.bit_length() - 1]), *bits[group.bit_length() - 1 :]]:
            picks = [[_source_lane(lane, side, bit, group, count) for lane in range(count)] for side in (0, 1)]
            square = [_pick(b, square[i & ~bit], square[i | bit], picks[bool(i & bit)]) for i in range(count)]
        for i, row in enumerate(square):
            _write(b, target, shifted(offset, places, i), row)

    return _emit(types.none, (source, types.intp, rows, target, types.intp, places), build)


@intrinsic
def pair(_: Any, real: Any, imaginary: Any) -> Any:
    return _emit(Lanes(real.dtype, 2), (real, imaginary), lambda _, re, im: re + im)


@intrinsic
def real(_: Any, value: Any) -> Any:
    return _emit(Lanes(value.dtype), (value,), lambda _, parts: parts[:1])


@intrinsic
def imaginary(_: Any, value: Any) -> Any:
    return _emit(Lanes(value.dtype), (value,), lambda _, parts: parts[1:])


@intrinsic
def conjugate(_: Any, value: Any) -> Any:
    return _emit(value, (value,), lambda b, parts: [parts[0], b.fneg(parts[1])])


@intrinsic
def over_i(_: Any, value: Any) -> Any:
    return _emit(value, (value,), lambda b, parts: [parts[1], b.fneg(parts[0])])


@intrinsic
def root(_: Any, value: Any) -> Any:
    return _emit(value, (value,), lambda b, v: [_llvm(b, "llvm.sqrt.{}", value.vector, value.vector, v[0])])


@intrinsic
def inverse_root(_: Any, value: Any) -> Any:
    """Of positive numbers. In float32 the processor may refine an estimate, which is several times faster."""

    def build(b: Any, v: Any) -> Any:
        length = _llvm(b, "llvm.sqrt.{}", value.vector, value.vector, v[0])
        length.fastmath.add("fast")
        return [b.fdiv(ir.Constant(value.vector, [1.0] * value.count), length, flags=("fast",))]

    return _emit(value, (value,), build)


@intrinsic
def larger(_: Any, a: Any, b: Any) -> Any:
    """The maximum in each lane, or NaN where `a` is."""
    return _emit(a, (a, b), lambda builder, a, b: [builder.select(builder.fcmp_ordered("<", *a, *b), *b, *a)])


@intrinsic
def across(_: Any, value: Any) -> Any:
    """The sum of the lanes, in float64."""

    def build(builder: Any, parts: Any) -> Any:
        total, count = parts[0], value.count
        while count := count // 2:
            total = builder.fadd(*(_pick(builder, total, total, list(range(i, i + count))) for i in (0, count)))
        return _convert(builder, builder.extract_element(total, _INDEX(0)), ir.DoubleType())

    return _emit(types.float64, (value,), build)


@intrinsic
def swap_neighbours(_: Any, value: Any) -> Any:
    """Of lanes loaded from a complex array, exchange each number's two parts."""
    return _emit(value, (value,), lambda b, v: [_pick(b, v[0], v[0], [i ^ 1 for i in range(value.count)])])


@intrinsic
def complex_products(_: Any, straight: Any, crossed: Any) -> Any:
    """The products of numbers from complex arrays, given `a * b` and `a * swap_neighbours(b)`, or sums of those."""
    firsts = [i + side for i in range(0, straight.count, 2) for side in (0, straight.count)]

    def build(b: Any, straight: Any, crossed: Any) -> Any:
        seconds = _pick(b, b.fneg(straight[0]), crossed[0], [i + 1 for i in firsts])
        return [b.fadd(_pick(b, straight[0], crossed[0], firsts), seconds)]

    return _emit(straight, (straight, crossed), build)


def _define(operation: Any, instruction: str) -> None:
    """Pairs are complex numbers. The right side may also be real."""

    def build(builder: Any, a: Any, b: Any) -> Any:
        if operation is operator.mul and len(b) == 2:
            rr, ri, ir_, ii = (builder.fmul(x, y, **_FLAGS) for x in a for y in b)
            return [builder.fsub(rr, ii, **_FLAGS), builder.fadd(ri, ir_, **_FLAGS)]
        return [getattr(builder, instruction)(x, y, **_FLAGS) for x, y in zip(a, b * len(a), strict=False)]

    type_callable(operation)(lambda _: lambda a, b: a if isinstance(a, Lanes) and isinstance(b, Lanes) else None)

    @lower_builtin(operation, Lanes, Lanes)
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _emit(signature.return_type, signature.args, build)[1](context, builder, signature, values)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@jit
def aligned(memory: Array) -> Array:
    """All but `REGISTER` bytes of a flat array, starting at a multiple of them."""
    spare = REGISTER // memory.itemsize
    start = -np.int64(memory.ctypes.data // memory.itemsize) % spare
    return memory[start : start + memory.size - spare]


def aligned_empty(shape: tuple[int, ...], dtype: Any, allocate: Any = np.empty) -> Array:
    # Unlike Numba, NumPy asks for huge pages, which makes large arrays much cheaper to fill.
    memory = allocate(math.prod(shape) * np.dtype(dtype).itemsize + REGISTER, np.uint8)
    return aligned(memory).view(dtype).reshape(shape)


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Array:
    return aligned_empty(shape, dtype, np.zeros)


def aligned_together(shapes: list[tuple[int, ...]], dtype: Any) -> list[Array]:
    """Empty arrays from one allocation, which is the sooner large enough for huge pages."""
    sizes, arrays, start = [math.prod(shape) for shape in shapes], [], 0
    memory = aligned_empty((sum(sizes) + REGISTER * len(sizes),), dtype)
    for shape, size in zip(shapes, sizes, strict=True):
        arrays.append(memory[start : start + size].reshape(shape))
        start += (size // REGISTER + 1) * REGISTER
    return arrays
