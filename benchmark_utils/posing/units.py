"""A penalty's weight and width in the units of the data, for when the user gives none."""

import functools
import math
from collections.abc import Callable

import numpy as np

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.linalg.vectors import dot, norm
from benchmark_utils.model import Model
from benchmark_utils.operators.convolution import Convolution
from benchmark_utils.penalties.base import Penalty
from benchmark_utils.posing.centring import newest_inputs
from benchmark_utils.problem import Problem
from benchmark_utils.spectrum import starting_hessian


class Units:
    """They are measured on the data term alone, and only when asked for."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    def reg(self, penalty: Penalty) -> float:
        """A weight that moves the answer by a small share of its size, or holds the noise down if that takes more."""
        ridge = 1e-5 * self.curvature
        if penalty.strong_convexity:
            return ridge
        pull = (1e-4 if self._problem.is_mean else 1e-3) * self.curvature * self.size
        ratio = getattr(penalty, "l1_ratio", 1.0)
        return min(pull / ratio if ratio else math.inf, ridge / (1 - ratio) if ratio < 1 else math.inf)

    @functools.cached_property
    def curvature(self) -> float:
        """Along the fine detail of the unknowns. The mean curvature would mostly be that of a signal's level."""
        problem, design = self._problem, self._problem.design
        if not isinstance(design, Convolution):
            detail = np.random.default_rng(0).standard_normal(problem.x0.size)
            detail -= detail.mean() * (detail.size > 1)
            return norm(self._curved(detail)) / norm(detail) or 1.0
        inputs, shares = newest_inputs(design, problem.weights)
        changes, shares = np.diff(inputs), np.minimum(shares[:, 1:], shares[:, :-1])
        powers = np.einsum("mdt,mdt,mt->d", changes, changes, shares) / (2 * shares.sum() or 1.0)
        weakest = powers[powers > 0].min() if powers.any() else np.square(design.signals).mean()
        if problem.loss.is_quadratic:
            return float(weakest) or 1.0
        g = self._gradient
        return float(weakest) * abs(dot(g, self._curved(g))) / (dot(g, self._f.gram_times(g)) or 1.0) or 1.0

    @functools.cached_property
    def size(self) -> float:
        """A typical entry of the answer: that of the start, or else of one exact gradient step."""
        count, g = self._problem.design.size, self._gradient
        length = norm(self._problem.x0[:count]) or norm(g) * (dot(g, g) / (abs(dot(g, self._curved(g))) or 1.0))
        return length / math.sqrt(count) or 1.0

    @functools.cached_property
    def _f(self) -> Model:
        return self._problem.private_ledger().prepare(horizon=30)

    @functools.cached_property
    def _gradient(self) -> Vector:
        return self._f.data_term(self._f.x0)[1]

    @functools.cached_property
    def _curved(self) -> Callable[[Vector], Vector]:
        return starting_hessian(self._f)
