"""Calling plain Python from compiled code. It needs the interpreter's lock, so never do it within `spread`."""

from typing import Any

from numba.core import cgutils, types
from numba.core.datamodel.models import MemInfoModel
from numba.extending import NativeValue, intrinsic, register_model, unbox

from benchmark_utils.compiler.arrays import VECTOR


class _Reference(types.MemInfoPointer):
    """Counted as an array is, so the object lives as long as compiled code holds it."""


register_model(_Reference)(MemInfoModel)


@unbox(_Reference)
def _hold(_: Any, held: Any, c: Any) -> Any:
    return NativeValue(c.pyapi.nrt_meminfo_new_from_pyobject(held, held))


class PythonObject:
    """May be a field of a `Component`, whose compiled methods reach it through `call_method`."""

    _numba_type_ = _Reference(types.pyobject)


@intrinsic(prefer_literal=True)
def call_method(_: Any, held: Any, name: Any, arguments: Any) -> Any:
    """`held.name(*arguments)`, which must return a new `Vector`. Its exceptions pass through unchanged."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        python, environment = context.get_python_api(builder), context.get_env_manager(builder)
        context.nrt.incref(builder, arguments, values[2])
        pairs = zip(arguments, cgutils.unpack_tuple(builder, values[2]), strict=True)
        boxed = [python.from_native_value(kind, value, environment) for kind, value in pairs]
        result = python.call_method(context.nrt.meminfo_data(builder, values[0]), name.literal_value, boxed)
        for item in boxed:
            python.decref(item)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
            context.call_conv.return_exc(builder)
        vector = python.to_native_value(VECTOR, result).value
        python.decref(result)
        return vector

    return VECTOR(held, name, arguments), generate
