"""Penalties that are norms of the unknowns, each with a closed-form prox. A complex unknown has two `parts`."""

import math

import numpy as np

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.linalg.moduli import inner_products, stretched
from benchmark_utils.linalg.vectors import at_least, dot, norm, scaled
from benchmark_utils.penalties.base import Accuracy, Penalty


@jit
def _sum_of_moduli(x: Vector, parts: int) -> float:
    squares, total = inner_products(x, x, 2) if parts == 2 else inner_products(x, x, 1), 0.0
    for i in range(squares.size):
        total += math.sqrt(squares[i])
    return total


@jit
def _soft_threshold(v: Vector, threshold: float, parts: int) -> Vector:
    if parts == 2:
        factors = inner_products(v, v, 2)
        for i in range(factors.size):
            factors[i] = 1.0 - threshold / math.sqrt(factors[i]) if factors[i] > threshold**2 else 0.0
        return stretched(v, factors, 2)
    result = np.empty(v.size)
    for i in range(v.size):
        result[i] = v[i] - min(max(v[i], -threshold), threshold)
    return result


@jit
def _shrink(v: Vector, amount: float) -> Vector:
    length = norm(v)
    return scaled(1.0 - amount / length if length > amount else 0.0, v)


class Norm(Penalty):
    """Blind to signs, so an entry that starts below zero stays at zero under the constraint."""

    def positive_prox(self, v: Vector, weight: float, accuracy: Accuracy, dual: Vector) -> Vector:
        return self.prox(at_least(v, 0.0), weight, accuracy, dual)


class L2(Norm):
    """`0.5 * ‖x‖²`."""

    name = "l2"
    strong_convexity = curvature_bound = 1.0

    def value(self, x: Vector) -> float:
        return 0.5 * dot(x, x)

    def prox(self, v: Vector, weight: float, accuracy: Accuracy, dual: Vector) -> Vector:
        return scaled(1.0 / (1.0 + weight), v)

    def gradient(self, x: Vector) -> Vector:
        return x

    def curve(self, x: Vector, v: Vector) -> Vector:
        return v


class ElasticNet(Norm):
    """`l1_ratio * ‖x‖₁ + (1 - l1_ratio) / 2 * ‖x‖²`."""

    name = "elastic_net"
    l1_ratio: float
    parts: int

    def __init__(self, l1_ratio: float = 0.5, parts: int = 1) -> None:
        super().__init__(l1_ratio=l1_ratio, parts=parts)
        self.name = "l1" if l1_ratio == 1 else self.name

    def value(self, x: Vector) -> float:
        return self.l1_ratio * _sum_of_moduli(x, self.parts) + 0.5 * (1.0 - self.l1_ratio) * dot(x, x)

    def prox(self, v: Vector, weight: float, accuracy: Accuracy, dual: Vector) -> Vector:
        sparse = _soft_threshold(v, weight * self.l1_ratio, self.parts)
        return sparse if self.l1_ratio == 1.0 else scaled(1.0 / (1.0 + weight * (1.0 - self.l1_ratio)), sparse)


class L1L2(Norm):
    """`‖x‖₁ + ‖x‖₂`."""

    name = "l1_l2"
    parts: int

    def __init__(self, parts: int = 1) -> None:
        super().__init__(components=2, parts=parts)

    def value(self, x: Vector) -> float:
        return _sum_of_moduli(x, self.parts) + norm(x)

    def prox(self, v: Vector, weight: float, accuracy: Accuracy, dual: Vector) -> Vector:
        return _shrink(_soft_threshold(v, weight, self.parts), weight)

    def component_prox(self, v: Vector, weight: float, component: int) -> Vector:
        return _shrink(v, 2.0 * weight) if component else _soft_threshold(v, 2.0 * weight, self.parts)
