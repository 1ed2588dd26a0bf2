"""Calling compiled code by its address. A direct call would optimise the callee again inside each caller."""

import functools
import pkgutil
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic

_ENTRY_POINTS: dict[tuple[Any, ...], int] = {}
# What another process needs to find each of them: the function's name, and the types of its arguments.
_ORIGINS: dict[int, tuple[str, tuple[Any, ...]]] = {}


def address_of(function: Any, argument_types: tuple[Any, ...]) -> int:
    """Where a `jit` function is in this process, compiled for these types."""
    if argument_types not in function.overloads:
        function.compile(argument_types)
    result = function.overloads[argument_types]
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


def entry_point(function: Any, dtype: Any, example: Callable[[], tuple[Any, ...]]) -> int:
    """The address of a function that is compiled once for each precision, for arguments like those of `example()`."""
    key = function, np.dtype(dtype)
    if key not in _ENTRY_POINTS:
        _ENTRY_POINTS[key] = _locate(f"{function.__module__}:{function.__name__}", tuple(map(numba.typeof, example())))
    return _ENTRY_POINTS[key]


def _locate(name: str, argument_types: tuple[Any, ...]) -> int:
    address = address_of(pkgutil.resolve_name(name), argument_types)
    _ORIGINS[address] = name, argument_types
    return address


def holds_entry(cls: Any) -> Any:
    """Mark a named tuple that starts with an `entry_point`, so that a process which unpickles it finds its own."""
    cls.__reduce__ = lambda self: (functools.partial(_restore, cls, *_ORIGINS[self.entry]), self[1:])
    return cls


def _restore(cls: type, name: str, argument_types: tuple[Any, ...], *others: Any) -> Any:
    return cls(_locate(name, argument_types), *others)


def call_address(context: Any, builder: Any, address: Any, signature: Any, arguments: Any) -> Any:
    """Emit a call to the compiled function at `address`, passing on its exceptions."""
    convention = context.call_conv
    pointer = convention.get_function_type(signature.return_type, signature.args).as_pointer()
    status, result = convention.call_function(
        builder, builder.inttoptr(address, pointer), signature.return_type, signature.args, arguments
    )
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return result


@intrinsic
def call_at(_: Any, address: Any, arguments: Any) -> Any:
    """In compiled code, call a function that returns nothing, with a tuple of the types it was compiled for."""
    signature = types.none(*map(types.unliteral, arguments))

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return call_address(context, builder, values[0], signature, cgutils.unpack_tuple(builder, values[1]))

    return types.none(types.intp, types.Tuple(signature.args)), generate
