"""A penalty in plain Python, as PyProximal writes them: `penalty(x)`, and `penalty.prox(v, weight)`."""

import math
from typing import Any

import numpy as np

from benchmark_utils.compiler.arrays import Array, Vector, as_vector
from benchmark_utils.compiler.bridge import call_method
from benchmark_utils.data.arrays import describe
from benchmark_utils.data.checks import check_penalty, noting
from benchmark_utils.data.user_code import UserObject, resolve
from benchmark_utils.errors import BadInput
from benchmark_utils.penalties.base import Accuracy, Penalty

# A prox may refuse a weight of zero. One this light only keeps a constraint.
_LIGHTEST = 1e-30


class UserPenalty(UserObject):
    """It gets copies, flat and complex where the unknown is, so it may change or keep them."""

    def __init__(self, source: Any, name: str, size: int, is_complex: bool) -> None:
        super().__init__(source, name, size, is_complex)
        self._name, self._size, self._dtype = name, size, np.dtype(complex if is_complex else float)
        if isinstance(self.given, type) or not (callable(self.given) and hasattr(self.given, "prox")):
            raise BadInput(f"{name} must be an object with penalty(x) and penalty.prox(v, weight); got {self.given!r}.")

    def value(self, x: Vector) -> Vector:
        """Constraints are left out, as they are with `positive`."""
        if not math.isfinite(cost := self._cost(x)) and np.isfinite(x).all():
            cost = np.nan_to_num(self._cost(self.prox(x, _LIGHTEST)), nan=math.nan, posinf=0.0)
        return np.full(1, cost)

    def feasible(self, x: Vector) -> Vector:
        return self.prox(x, _LIGHTEST) if self._cost(x) == math.inf else x.copy()

    def prox(self, v: Vector, weight: float) -> Vector:
        if not weight:
            return self.feasible(v)
        result = np.asarray(self.given.prox(v.view(self._dtype).copy(), weight))
        if result.size * self._dtype.itemsize != v.nbytes or not np.can_cast(result.dtype, self._dtype):
            wanted = f"{v.view(self._dtype).size} numbers of type {self._dtype}"
            raise BadInput(f"{self._name}: prox must return {wanted}; got {result.size} of type {result.dtype}.")
        return as_vector(result.astype(self._dtype))

    def response(self, generator: np.random.Generator) -> Array:
        """At any scale, since a bound shows only at its own."""
        v, scales = generator.standard_normal(self._size), np.geomspace(1e-6, 1e6, 9)
        return np.array([(v @ self.prox(scale * v, 0.1 * scale), *self.value(scale * v)) for scale in scales])

    def _cost(self, x: Vector) -> float:
        cost = np.asarray(self.given(x.view(self._dtype).copy()))
        if cost.size != 1 or cost.dtype.kind not in "biuf":
            raise BadInput(f"{self._name} must return one real number; got {cost.size} of type {cost.dtype}.")
        # A constraint of PyProximal's says whether it is kept.
        return (0.0 if cost else math.inf) if cost.dtype == bool else float(cost.item())


class ExternalPenalty(Penalty):
    user: UserPenalty

    def value(self, x: Vector) -> float:
        return call_method(self.user, "value", (x,))[0]

    def feasible(self, x: Vector) -> Vector:
        return call_method(self.user, "feasible", (x,))

    def prox(self, v: Vector, weight: float, accuracy: Accuracy, dual: Vector) -> Vector:
        return call_method(self.user, "prox", (v, weight))


def users_penalty(source: Any, shape: tuple[int, ...], is_complex: bool) -> Penalty:
    name, size, penalty = describe(source, "penalty"), (1 + is_complex) * math.prod(shape), resolve(source)
    if not isinstance(penalty, Penalty):
        penalty = ExternalPenalty(user=UserPenalty(source, name, size, is_complex))
    with noting(f"{name} gets the unknown, flattened. With any open borders, its shape is {shape}."):
        check_penalty(penalty, size, name)
    return penalty
