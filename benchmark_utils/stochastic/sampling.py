"""The three sources of randomness. Each yields `x - P_k(x)` for the components `k` drawn in a round."""

from collections.abc import Callable, Iterator

import numpy as np

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.linalg.vectors import combination, dot
from benchmark_utils.model import Model

Gaps = Iterator[tuple[int, Vector]]


# Given `x`, the components drawn, and the round's step and length.
Sampling = Callable[[Vector, list[int], float, float], Gaps]


@jit
def _gradient_step(f: Model, x: Vector, gamma: float) -> Vector:
    return combination(1.0, x, -gamma, f.data_term(x)[1])


@jit
def _gap(f: Model, x: Vector, gamma: float) -> Vector:
    return combination(1.0, x, -1.0, f.prox(_gradient_step(f, x, gamma), gamma * f.reg, x))


def penalty_gaps(f: Model, x: Vector, drawn: list[int], gamma: float, length: float) -> Gaps:
    """Each component has the whole data term and one part of the penalty."""
    v = _gradient_step(f, x, gamma)
    return ((k, x - f.penalty.component_prox(v, gamma * f.reg, k)) for k in drawn)


def data_gaps(blocks: dict[int, Model], x: Vector, drawn: list[int], gamma: float, length: float) -> Gaps:
    """Each component has one block of the measurements and the whole penalty. A process may hold only some."""
    return ((k, _gap(blocks[k], x, gamma)) for k in drawn if k in blocks)


class NoiseSampling:
    """Each component is the exact mapping `P` plus noise, so the size of `x - P(x)` is known here."""

    def __init__(self, f: Model, sigma: float, density: float, generator: np.random.Generator) -> None:
        self._f, self._sigma, self._density, self._generator = f, sigma, density, generator
        self._rounds, self._l1, self._l2 = 0, 0.0, 0.0

    def __call__(self, x: Vector, drawn: list[int], gamma: float, length: float) -> Gaps:
        exact = _gap(self._f, x, gamma)
        self._rounds += 1
        self._l1 += np.abs(exact).sum()
        self._l2 += dot(exact, exact)
        for k in drawn:
            noise = self._generator.standard_normal(x.size) * (self._generator.random(x.size) < self._density)
            yield k, combination(1.0, exact, -length * self._sigma, noise)

    def mean_residuals(self) -> dict[str, float]:
        """The means so far of `‖x - P(x)‖₁` and `‖x - P(x)‖₂²`, which the paper's theorems bound."""
        return {"residual_l1": self._l1 / self._rounds, "residual_l2": self._l2 / self._rounds} if self._rounds else {}
