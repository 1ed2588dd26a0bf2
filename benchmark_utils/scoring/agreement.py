"""How well an iterate explains measurements, whatever the penalty."""

import math

import numpy as np

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.linalg.vectors import dot
from benchmark_utils.losses import Amplitude, Loss
from benchmark_utils.operators.base import total_loss
from benchmark_utils.operators.weights import weighted, weighted_means
from benchmark_utils.problem import Problem


class Score:
    """The share of deviance that a data term's value explains. As for R², the best constant scores zero."""

    def __init__(self, problem: Problem) -> None:
        loss, weights = problem.loss, problem.weights
        least = loss.least_costs(loss.targets)
        self._least = problem.weight * float(
            np.sum(least if weights is None or np.isscalar(least) else weights * least)
        )
        if loss.has_prox and loss.is_convex and type(loss).__module__ != Loss.__module__:
            self._least = min(self._least, problem.weight * _least_by_prox(problem))
        self._deviance = problem.weight * _cost_of_best_constant(problem) - self._least

    def __call__(self, cost: float) -> float:
        return 1 - (cost - self._least) / (self._deviance if self._deviance > 0 else math.nan)


def _least_by_prox(problem: Problem) -> float:
    """A user's loss need not say how low it goes. A very long proximal step finds that."""
    f, shape = problem.private_ledger().prepare(), problem.design.output_shape
    z = np.zeros(math.prod(shape))
    for step in (1.0, 1e3, 1e6):
        z = f.loss_prox(z, step / f.weight)
    return total_loss(f.stated_loss, z.reshape(shape), np.empty(shape))


def _cost_of_best_constant(problem: Problem) -> float:
    loss, weights, shape = problem.loss, problem.weights, problem.design.output_shape
    if loss.is_even:
        # These losses are squared errors of moduli. A scan's predictions would not fit in memory.
        weights = np.ones(1) if weights is None else weights
        rows = loss.targets.reshape(-1, weights.size)
        mean = weights @ rows.mean(axis=0, dtype=float) / weights.sum()
        return 0.5 * float(weights @ (np.einsum("ij,ij->j", rows, rows, dtype=float) - len(rows) * mean**2))
    constant = loss.best_constant(weighted_means(loss.targets, weights))
    if loss.is_quadratic:
        # A row at a time, since many outputs' predictions would double the memory of a fit.
        squares = (np.square(row - mean) for row, mean in zip(loss.targets, constant, strict=True))
        return 0.5 * sum(square.sum() if weights is None else dot(square, weights) for square in squares)
    return total_loss(weighted(loss, weights), np.zeros(shape) + constant[:, None], np.empty(shape))


class Misfit:
    def __init__(self, problem: Problem) -> None:
        self._f = problem.unpenalised(Amplitude.like(problem.loss)).prepare()
        self._at_zero = self._f.value(np.append(np.zeros(size := problem.design.size), problem.x0[size:]))

    def __call__(self, x: Vector) -> float:
        return self._f.value(x) / (self._at_zero or math.nan)
