"""Splitting a kernel over threads, with results that do not depend on their number."""

import contextlib
import ctypes
import os
from collections.abc import Iterator
from typing import Any

import joblib
import llvmlite.binding
import numba
from numba.core import cgutils, types
from numba.cpython.unsafe.tuple import tuple_setitem
from numba.extending import intrinsic

from benchmark_utils.compiler.addresses import call_at
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.jit import inlined, jit, jit_with

MAX_PARTS = 16
_NANOSECONDS_PER_PART = 25_000
_ENTRY = types.none(types.intp, types.intp)
# Unlike Numba's count, this one heeds a container's quota.
_CORES = joblib.cpu_count()
# OpenMP's threads do not survive a fork, so the child does without. Compiled code finds this flag by its name.
_IS_FORKED = ctypes.c_ssize_t(False)
llvmlite.binding.add_symbol("deconv_phase_is_forked", ctypes.addressof(_IS_FORKED))
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: setattr(_IS_FORKED, "value", True))


def available_threads() -> int:
    """The threads this process may use. joblib and dask set these variables in their workers."""
    limit = "1" if _IS_FORKED else os.environ.get("OMP_NUM_THREADS", "")
    return min(numba.config.NUMBA_NUM_THREADS, _CORES, (limit.isdigit() and int(limit)) or _CORES)


def use_available_threads() -> None:
    """Numba keeps this setting for each Python thread, and dask runs its tasks on new ones."""
    numba.set_num_threads(available_threads())


@contextlib.contextmanager
def threads(count: int) -> Iterator[None]:
    """Run compiled kernels on `count` threads within the block."""
    before = numba.get_num_threads()
    numba.set_num_threads(count)
    try:
        yield
    finally:
        numba.set_num_threads(before)


@jit
def count_parts(nanoseconds: float, most: int) -> int:
    """How many parts a job of about this duration is worth: a power of two, at most `most`."""
    parts = 1
    while 2 * parts <= min(most, MAX_PARTS, nanoseconds / _NANOSECONDS_PER_PART):
        parts *= 2
    return parts


@jit
def share(size: int, part: int, parts: int) -> tuple[int, int]:
    """The range of items that falls to one part."""
    return size * part // parts, size * (part + 1) // parts


@inlined
def pieces(arrays: tuple[Array, ...], part: int, parts: int) -> tuple[Array, ...]:
    """Of flat arrays of one size and type, the stretches that fall to one part."""
    lo, hi = share(arrays[0].size, part, parts)
    for i in range(len(arrays)):
        arrays = tuple_setitem(arrays, i, arrays[i][lo:hi])
    return arrays


@jit_with(parallel=True)
def _enter_each(entry: int, closure: int, parts: int, is_forked: int) -> None:
    if parts == 1 or is_forked:
        for turn in range(parts):
            call_at(entry, (closure, turn))
    else:
        for part in numba.prange(parts):
            call_at(entry, (closure, part))


@intrinsic
def spread(typing_context: Any, work: Any, parts: Any, arguments: Any) -> Any:
    """In compiled code, call `work(part, parts, *arguments)` for every part, across the threads.

    A `prange` around each kernel would do the same, but takes seconds to compile every time.
    """
    closure_type = types.Tuple([types.intp, *map(types.unliteral, arguments)])
    work_signature = work.get_call_type(typing_context, (types.intp, *closure_type), {})
    runner = numba.typeof(_enter_each)
    runner_signature = runner.get_call_type(typing_context, (types.intp,) * 4, {})

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        items = [values[1], *cgutils.unpack_tuple(builder, values[2])]
        closure = cgutils.alloca_once_value(builder, context.make_tuple(builder, closure_type, items))

        entry_type = context.call_conv.get_function_type(types.none, _ENTRY.args)
        entry = cgutils.get_or_insert_function(builder.module, entry_type, builder.module.get_unique_name("part"))
        entry.linkage = "internal"
        inner = type(builder)(entry.append_basic_block())
        address, part = context.call_conv.decode_arguments(inner, _ENTRY.args, entry)
        unpacked = cgutils.unpack_tuple(inner, inner.load(inner.inttoptr(address, closure.type)))
        context.get_function(work, work_signature)(inner, [part, *unpacked])
        context.call_conv.return_native_none(inner)

        addresses = [builder.ptrtoint(pointer, cgutils.intp_t) for pointer in (entry, closure)]
        is_forked = builder.load(context.get_c_value(builder, cgutils.intp_t, "deconv_phase_is_forked"))
        return context.get_function(runner, runner_signature)(builder, [*addresses, values[1], is_forked])

    return types.none(work, types.intp, types.Tuple(closure_type.types[1:])), generate


use_available_threads()
