"""Objects whose methods are compiled, and are called through a table of addresses.

Compiled code sees a `Component` only as its interface (`Operator`, `Loss`, `Penalty`). So a solver is
compiled once for all problems and a kernel once for all solvers, not once per combination.
"""

import copy
import functools
import inspect
import typing
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numba
import numpy as np
from numba.core import cgutils, types
from numba.experimental import structref
from numba.extending import intrinsic, overload_method

from benchmark_utils.compiler.addresses import address_of, call_address
from benchmark_utils.compiler.arrays import VECTOR, as_vector
from benchmark_utils.compiler.jit import jit


@structref.register
class Handle(types.StructRef):
    """Numba's view of a component. The first field is the method table, named after the interface."""

    @property
    def interface(self) -> type["Component"]:
        return _INTERFACES[next(iter(self.field_dict))]


structref.define_boxing(Handle, structref.StructRefProxy)

_INTERFACES: dict[str, type["Component"]] = {}
_LAYOUTS: dict[tuple[Any, ...], Callable[[dict[str, Any]], Any]] = {}
_SCALARS = {float: types.float64, int: types.int64, bool: types.boolean, None: types.none}


class Component:
    """A direct subclass is an interface; its own subclasses implement it.

    The interface's public methods are compiled, with the types of their annotations. Fields are the keywords
    given to `__init__`, starting with those that the interface annotates, which may have defaults on the class.
    Python and compiled code share the arrays among them, but each has its own copy of the scalars.
    """

    signatures: ClassVar[dict[str, Any]]
    _numba_type_: ClassVar[Handle]
    _compiled: ClassVar[dict[str, Any]]
    _defaulted: ClassVar[list[str]]

    def __init_subclass__(cls) -> None:
        if Component in cls.__bases__:
            _declare_interface(cls)
        own = {name: jit(vars(cls)[name]) for name in cls.signatures if name in vars(cls)}
        cls._compiled = getattr(cls, "_compiled", {}) | own
        for name, method in own.items():
            if method.py_func.__code__.co_argcount != len(cls.signatures[name].args) + 1:
                wanted = ", ".join(inspect.signature(getattr(cls._numba_type_.interface, name)).parameters)
                raise TypeError(f"{cls.__name__}.{name} is compiled, and must take ({wanted}).")
            setattr(cls, name, _callable_from_python(method, cls.signatures[name], Component in cls.__bases__))

    def __init__(self, **fields: Any) -> None:
        fields = {name: getattr(self, name) for name in self._defaulted} | fields
        vars(self).update(fields)
        self.fields = fields
        key = (type(self), *fields, *map(_type_key, fields.values()))
        if key not in _LAYOUTS:
            _LAYOUTS[key] = _compile(type(self), fields)
        self._concrete = _LAYOUTS[key](fields)
        self._meminfo = self._concrete._meminfo

    def __setattr__(self, name: str, value: Any) -> None:
        # `f.x0 *= 2` assigns the same array, which compiled code shares.
        if vars(self).get("fields", {}).get(name, value) is not value:
            raise AttributeError(f"Compiled code would keep the old {name}. Use the copy from .replace({name}=...).")
        super().__setattr__(name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        others = {k: v for k, v in vars(self).items() if k not in (*self.fields, "fields", "_concrete", "_meminfo")}
        return _restore, (type(self), self.fields), others

    def replace(self, **fields: Any) -> Self:
        """A copy with some fields changed."""
        twin = copy.copy(self)
        Component.__init__(twin, **self.fields | fields)
        return twin


def _restore(cls: type[Component], fields: dict[str, Any]) -> Component:
    component = cls.__new__(cls)
    Component.__init__(component, **{name: _in_memory(value) for name, value in fields.items()})
    return component


def _in_memory(value: Any) -> Any:
    """joblib hands large arrays to its workers as read-only maps, and work space must be written."""
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_in_memory, value))
    return np.array(value) if isinstance(value, np.memmap) else value


def _type_key(value: Any) -> Any:
    """A stand-in for `numba.typeof`, which is slow enough to show on the clock."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.carray
    return (type(value), *map(_type_key, value)) if isinstance(value, tuple) else type(value)


def _numba_type(annotation: Any) -> Any:
    if typing.get_origin(annotation) is tuple:
        return types.Tuple([_numba_type(item) for item in typing.get_args(annotation)])
    if typing.get_origin(annotation) is typing.Annotated:
        return annotation.__metadata__[0]
    if hasattr(annotation, "_field_defaults"):
        return types.BaseTuple.from_types(list(_annotated_types(annotation).values()), annotation)
    return _SCALARS.get(annotation) or annotation._numba_type_


def _annotated_types(annotated: Any) -> dict[str, Any]:
    hints = inspect.get_annotations(annotated).items()
    return {name: _numba_type(hint) for name, hint in hints if typing.get_origin(hint) is not ClassVar}


def _declare_interface(cls: type[Component]) -> None:
    _INTERFACES[cls.__name__] = cls
    cls._numba_type_ = Handle([(cls.__name__, types.intp[::1]), *_annotated_types(cls).items()])
    cls.signatures, cls._defaulted = {}, [name for name in _annotated_types(cls) if name in vars(cls)]
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            *arguments, result = _annotated_types(method).values()
            cls.signatures[name] = result(*arguments)
            _make_virtual(name)


def _callable_from_python(method: Any, signature: Any, is_default: bool) -> Callable[..., Any]:
    vectors = [i for i, kind in enumerate(signature.args) if kind == VECTOR]

    @functools.wraps(method.py_func)
    def call(self: Component, *given: Any) -> Any:
        arguments = list(given)
        for i in vectors:
            arguments[i] = as_vector(given[i])
        return method(self if is_default else self._concrete, *arguments)

    return call


def _compile(cls: type[Component], fields: dict[str, Any]) -> Callable[[dict[str, Any]], Any]:
    """Compile the methods for these fields; return a function that packs fields of the same types."""
    declared = cls._numba_type_.field_dict
    layout = Handle([*declared.items(), *((k, numba.typeof(v)) for k, v in fields.items() if k not in declared)])
    addresses = []
    for name, signature in cls.signatures.items():
        method = cls._compiled[name]
        is_default = method is layout.interface._compiled[name]
        arguments = (cls._numba_type_ if is_default else layout, *signature.args)
        method.compile(signature.return_type(*arguments))
        addresses.append(address_of(method, arguments))
    table = np.array(addresses, dtype=np.intp)
    allocate = _allocate.compile((numba.typeof(layout), numba.typeof((table, *fields.values()))))  # type: ignore[attr-defined]
    return lambda fields: allocate(layout, (table, *fields.values()))


@jit
def _allocate(layout: Any, values: tuple[Any, ...]) -> Any:
    return _fill(structref.new(layout), values)


@intrinsic
def _fill(_: Any, handle: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        fields = structref._Utils(context, builder, handle).get_data_struct(arguments[0])
        for name, value in zip(handle.field_dict, cgutils.unpack_tuple(builder, arguments[1]), strict=True):
            setattr(fields, name, value)
        for kind, value in zip(signature.args, arguments, strict=True):
            context.nrt.incref(builder, kind, value)
        return arguments[0]

    return handle(handle, types.Tuple(list(handle.field_dict.values()))), generate


def _copy_as_vector(values: Any) -> Any:
    return values.flatten().astype(np.float64)


@functools.cache
def _make_virtual(name: str) -> None:
    @intrinsic
    def call(_: Any, handle: Any, given: Any) -> Any:
        declared = handle.interface.signatures[name]
        slot = list(handle.interface.signatures).index(name)
        kinds = [
            kind if wanted == VECTOR and isinstance(kind, types.Array) else wanted
            for kind, wanted in zip(given, declared.args, strict=True)
        ]
        others = [i for i, kind in enumerate(kinds) if kind != declared.args[i]]

        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            fields = structref._Utils(context, builder, handle).get_data_struct(arguments[0])
            table = context.make_array(types.intp[::1])(context, builder, fields[0])
            address = builder.load(cgutils.gep(builder, table.data, slot))
            values = cgutils.unpack_tuple(builder, arguments[1])
            for i in others:
                values[i] = context.compile_internal(builder, _copy_as_vector, VECTOR(kinds[i]), [values[i]])
            signature = declared.return_type(handle, *declared.args)
            result = call_address(context, builder, address, signature, [arguments[0], *values])
            for i in others:
                context.nrt.decref(builder, VECTOR, values[i])
            return result

        return declared.return_type(handle, types.Tuple(kinds)), generate

    @overload_method(Handle, name)
    def resolve(handle: Any, *arguments: Any) -> Any:
        def implement(handle: Any, *arguments: Any) -> Any:
            return call(handle, arguments)

        return implement
