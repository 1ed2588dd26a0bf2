"""The values that parameters may take, checked when benchopt builds a dataset, solver or objective."""

import math
import os
import reprlib
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple

from benchmark_utils.data.user_code import python_file
from benchmark_utils.errors import BadInput

_BRIEF = reprlib.Repr()
_BRIEF.maxstring = 200


class Rule(NamedTuple):
    """`parse` returns a value in its usual form, or raises `ValueError` if it is not `allowed`."""

    allowed: str
    parse: Callable[[Any], Any]


def _number(allowed: str, accepts: Callable[[float], bool], kind: type = float) -> Rule:
    def parse(value: Any) -> Any:
        # `float` also takes the strings that YAML makes of numbers such as 1e-4.
        if isinstance(value, bool) or not accepts(float(value)):
            raise ValueError
        return kind(float(value))

    return Rule(allowed, parse)


def between(low: float, high: float) -> Rule:
    return _number(f"a number from {low:g} to {high:g}", lambda value: low <= value <= high)


def integer(low: int) -> Rule:
    return _number(f"an integer of at least {low}", lambda value: value >= low and value.is_integer(), int)


def one_of(*choices: Any) -> Rule:
    names = [str(choice).lower() for choice in choices]
    return Rule("one of " + ", ".join(map(str, choices)), lambda value: choices[names.index(str(value).lower())])


def optional(rule: Rule) -> Rule:
    def parse(value: Any) -> Any:
        return None if value is None or (isinstance(value, str) and value.lower() == "none") else rule.parse(value)

    return Rule(f"{rule.allowed}, or None", parse)


def _source(value: Any) -> Any:
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not hasattr(value, "__len__") or (isinstance(value, str) and not value):
        raise ValueError
    return value


def or_object(rule: Rule, what: str, attribute: str) -> Rule:
    def parse(value: Any) -> Any:
        return value if hasattr(value, attribute) else _source(value) if python_file(value) else rule.parse(value)

    return Rule(f"{rule.allowed}, {what}, or 'model.py::name'", parse)


# What `read_array` takes: the name or path of a file, or data in memory.
SOURCE = Rule("a name in quotes, or an array", _source)
OPERATOR = or_object(SOURCE, "a linear operator with a shape", "shape")
SWITCH = one_of(True, False)
COUNT = integer(1)
INTEGER = _number("an integer", lambda value: value.is_integer() and abs(value) < 2**53, int)
NON_ZERO = _number("a number other than 0", lambda value: 0 < abs(value) < math.inf)
POSITIVE = _number("a number above 0", lambda value: 0 < value < math.inf)
NON_NEGATIVE = _number("a number of at least 0", lambda value: 0 <= value < math.inf)


def parse(owner: str, key: str, rule: Rule, value: Any) -> Any:
    try:
        return rule.parse(value)
    except (ValueError, TypeError, OverflowError):
        raise BadInput(f"{owner}: {key} must be {rule.allowed}; got {_BRIEF.repr(value)}.") from None


class Checked:
    """A mixin for benchopt's classes that holds each parameter to its rule in `rules`."""

    name: str
    parameters: ClassVar[dict[str, Any]]
    rules: ClassVar[dict[str, Rule]] = {}

    def __init_subclass__(cls) -> None:
        """Add to what is inherited. `benchopt install` can read only literals, so a class cannot do it itself."""
        parent = cls.__mro__[1]
        cls.rules = getattr(parent, "rules", {}) | cls.rules
        cls.parameters = getattr(parent, "parameters", {}) | cls.parameters

    def save_parameters(self, **parameters: Any) -> None:
        parsed = {key: self._parse(key, value) for key, value in parameters.items()}
        super().save_parameters(**parsed)  # type: ignore[misc]

    def name_with(self, keys: Iterable[str]) -> str:
        said = ",".join(f"{key}={self._parameters[key]}" for key in sorted(keys))  # type: ignore[attr-defined]
        return f"{self.name}[{said}]" if said else self.name

    def check(self) -> None:
        """Raise `BadInput` for parameters that are valid alone but cannot be used."""

    def _parse(self, key: str, value: Any) -> Any:
        return parse(self.name, key, self.rules[key], value) if key in self.rules else value
