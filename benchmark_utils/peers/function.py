"""The objective and its gradient in NumPy, for the solvers of other libraries."""

import numpy as np

from benchmark_utils.adapter.needs import Need
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.peers.operators import products
from benchmark_utils.penalties.total_variation import HUBER_WIDTH
from benchmark_utils.problem import Problem


def _squared(z: Array, y: Array) -> tuple[float, Array]:
    residual = z - y
    return 0.5 * np.vdot(residual, residual), residual


def _logistic(z: Array, y: Array) -> tuple[float, Array]:
    # One vectorised exponential serves both; `logaddexp` and `expit` are several times slower.
    size = np.abs(z)
    denominator = 1 + np.exp(-size)
    cost = np.log(denominator).sum() + 0.5 * (z.sum() + size.sum()) - np.vdot(y, z)
    return cost, np.copysign(1 / denominator - 0.5, z) + (0.5 - y)


def _multinomial(z: Array, y: Array) -> tuple[float, Array]:
    shifted = z - z.max(axis=0)
    powers = np.exp(shifted)
    partition = powers.sum(axis=0)
    return np.log(partition).sum() - np.vdot(y, shifted), powers / partition - y


def _intensity(z: Array, y: Array) -> tuple[float, Array]:
    excess = (z.real**2 + z.imag**2 if np.iscomplexobj(z) else (z * z).sum(axis=0)) - y
    return 0.5 * np.vdot(excess, excess), 2 * excess * z


_LOSSES = {"squared": _squared, "logistic": _logistic, "multinomial": _multinomial, "intensity": _intensity}

NUMPY_FORM = Need(
    "a NumPy form of the operator and loss",
    lambda problem: problem.loss.name in _LOSSES and type(problem.design) in products.registry,
)


class NumpyFunction:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._loss, self.passes = problem, _LOSSES[problem.loss.name], 0
        self._forward, self._adjoint = products(problem.design)

    def data_value(self, x: Array) -> float:
        self.passes += 1
        return self._problem.weight * self._loss(self._forward(x), self._problem.loss.targets)[0]

    def data_term(self, x: Array) -> tuple[float, Array]:
        self.passes += 2
        cost, slope = self._loss(self._forward(x), self._problem.loss.targets)
        return self._problem.weight * cost, self._problem.weight * self._adjoint(slope)

    def value_and_gradient(self, x: Array) -> tuple[float, Array]:
        """For the smooth penalties, `l2` and `huber_tv`."""
        cost, gradient = self.data_term(x)
        penalty, pull = (0.5 * float(x @ x), x) if self._problem.penalty.name == "l2" else self._huber(x)
        return cost + self._problem.reg * penalty, gradient + self._problem.reg * pull

    def _huber(self, x: Array) -> tuple[float, Array]:
        shape = self._problem.design.shape
        size, cost, gradient = np.prod(shape), 0.0, np.zeros(x.size)
        for axis in (0, 1) if len(shape) == 2 else (-1,):
            difference = np.diff(x[:size].reshape(shape), axis=axis)
            slope = np.clip(difference / HUBER_WIDTH, -1, 1)
            cost += np.vdot(slope, difference - 0.5 * HUBER_WIDTH * slope)
            gradient[:size] -= np.diff(slope, axis=axis, prepend=0, append=0).ravel()
        return cost, gradient
