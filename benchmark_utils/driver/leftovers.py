"""Making a run start from nothing, whatever the runs before it kept on a class, in a module or on the problem."""

import functools
import inspect
import operator
import sys
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from pathlib import Path
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted

from benchmark_utils.compiler.sources import SHARED, imported_by
from benchmark_utils.problem import Problem

# What these keep is compiled code, data and facts about the machine, none of which is on the clock.
_MACHINERY = ("adapter", "compiler", "data", "distributed", "driver", "report", "scoring")
_LEFT_ALONE = tuple(f"{SHARED.name}.{name}." for name in _MACHINERY)
_MEMOISED = type(functools.cache(id))


def untouched_copy(problem: Problem) -> Problem:
    """It shares no memory with the problem, and has counted no pass."""
    copy = deepcopy(problem).private_ledger()
    forget_properties(copy.design)
    return copy


def forget_properties(holder: Any) -> None:
    for name in list(vars(holder)):
        if isinstance(inspect.getattr_static(type(holder), name, None), functools.cached_property):
            del vars(holder)[name]


class Snapshot:
    """The state of a solver's module, of the user's modules that it imports, and of the shared numerics."""

    def __init__(self, solver_class: type) -> None:
        self._files = {file for file in imported_by(solver_class) if SHARED not in file.parents}
        self._names, self._module_count = tuple(file.name for file in self._files), 0
        self._modules: set[str] = set()
        self._seen: dict[int, Any] = {}
        self._undo: list[Callable[[], Any]] = []
        self._add_new_modules()

    def restore(self) -> None:
        self._add_new_modules()
        for undo in self._undo:
            undo()

    def _add_new_modules(self) -> None:
        """A module that a run imported is noted late, but its memoised functions are still cleared."""
        if len(sys.modules) == self._module_count:
            return
        self._module_count = len(sys.modules)
        new = {name: module for name, module in list(sys.modules.items()) if self._is_watched(name, module)}
        self._modules |= set(new)
        for module in new.values():
            self._note_attributes(module)

    def _is_watched(self, name: str, module: Any) -> bool:
        if name in self._modules or not isinstance(module, ModuleType):
            return False
        if name.startswith(f"{SHARED.name}."):
            return not f"{name}.".startswith(_LEFT_ALONE)
        file = vars(module).get("__file__") or ""
        return file.endswith(self._names) and Path(file).resolve() in self._files

    def _note(self, value: Any) -> None:
        if id(value) in self._seen:
            return
        self._seen[id(value)] = value
        if isinstance(value, dict | list | set):
            self._undo.append(functools.partial(_refill, value, value.copy()))
        elif isinstance(value, np.ndarray) and value.flags.writeable:
            self._undo.append(functools.partial(np.copyto, value, value.copy()))
        elif isinstance(value, CellType):
            self._undo += [functools.partial(setattr, value, "cell_contents", held) for held in _contents(value)]
        elif isinstance(value, _MEMOISED):
            self._undo += [value.cache_clear] if self._is_ours(value) else []
        elif self._is_ours(value) and hasattr(value, "__dict__"):
            self._note_attributes(value)
        for held in self._held_by(value):
            self._note(held)

    def _is_ours(self, value: Any) -> bool:
        owner = value if isinstance(value, type | FunctionType | _MEMOISED) else type(value)
        return getattr(owner, "__module__", None) in self._modules

    def _held_by(self, value: Any) -> Iterator[Any]:
        if isinstance(value, dict | list | tuple):
            yield from value.values() if isinstance(value, dict) else value
        elif isinstance(value, CellType):
            yield from _contents(value)
        elif isinstance(value, staticmethod | classmethod):
            yield value.__func__
        elif isinstance(value, FunctionType) and self._is_ours(value):
            yield from (value.__defaults__, value.__kwdefaults__, value.__closure__)

    def _note_attributes(self, holder: Any) -> None:
        before = _attributes(holder)
        self._undo.append(_once_changed(vars(holder), functools.partial(_reset_attributes, holder, before)))
        for value in before.values():
            self._note(value)


def _once_changed(namespace: Mapping[str, Any], undo: Callable[[], None]) -> Callable[[], None]:
    """Going through every name would chill the processor's caches, and double the time of the shortest runs."""
    names, seen = list(namespace), list(namespace.values())

    def check() -> None:
        if list(namespace) != names or any(map(operator.is_not, namespace.values(), seen)):
            undo()
            names[:], seen[:] = namespace, namespace.values()

    return check


def _contents(cell: CellType) -> list[Any]:
    return [] if cell == CellType() else [cell.cell_contents]


def _refill(container: Any, items: Any) -> None:
    container.clear()
    (container.extend if isinstance(container, list) else container.update)(items)


def _attributes(holder: Any) -> dict[str, Any]:
    """All but Python's own, imports and compiled functions, which are off the clock anyway."""
    return {
        name: value
        for name, value in vars(holder).items()
        if not (name.startswith("__") or isinstance(value, ModuleType) or is_jitted(value))
    }


def _reset_attributes(holder: Any, before: dict[str, Any]) -> None:
    now = _attributes(holder)
    for name in now.keys() - before.keys():
        delattr(holder, name)
    for name, value in before.items():
        if now.get(name, value) is not value or name not in vars(holder):
            setattr(holder, name, value)
