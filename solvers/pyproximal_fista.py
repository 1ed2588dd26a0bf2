"""PyProximal's FISTA, with its own proximal operators."""

from collections.abc import Callable, Iterator

import numpy as np
import pyproximal
from pyproximal.optimization.cls_primal import ProximalGradient

from benchmark_utils.adapter.needs import Need
from benchmark_utils.adapter.parameters import COUNT, POSITIVE, optional
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.driver.clock import Clock
from benchmark_utils.peers.function import FIXED_STEP, NUMPY_FORM, NumpyFunction
from benchmark_utils.peers.penalties import has_numpy_form
from benchmark_utils.peers.solver import PeerSolver
from benchmark_utils.penalties.catalogue import PENALTIES
from benchmark_utils.problem import Problem


def _has_prox(problem: Problem) -> bool:
    name, shape = problem.penalty.name, problem.design.shape
    if name not in PENALTIES:
        return True
    if problem.design.is_complex or problem.is_positive:
        return False
    if name in ("tv", "tv_iso"):
        # Its TV is isotropic, which on a 1-D signal is `tv` as well.
        return min(shape) > 2 and has_numpy_form(problem) and len(shape) <= (2 if name == "tv_iso" else 1)
    return name in ("l1", "l2", "l1_l2")


class DataTerm(pyproximal.ProxOperator):
    def __init__(self, f: NumpyFunction) -> None:
        super().__init__(None, True)
        self._f = f

    def __call__(self, x: Array) -> float:
        return self._f.data_value(x)

    def grad(self, x: Array) -> Array:
        return self._f.data_term(x)[1]


class L1L2(pyproximal.L1):
    def prox(self, x: Array, tau: float) -> Array:
        sparse = super().prox(x, tau)
        return pyproximal.Euclidean(self.sigma).prox(sparse, tau) if sparse.any() else sparse


class Wrapped(pyproximal.ProxOperator):
    """Any function as a prox. Its value would only be logged."""

    def __init__(self, prox: Callable[[Array, float], Array]) -> None:
        super().__init__(None, False)
        self.prox = prox

    def __call__(self, x: Array) -> float:
        return 0.0


class Solver(PeerSolver):
    """PyProximal's FISTA. Each TV prox runs a fixed number of inner iterations."""

    name = "pyproximal"
    requirements = ["pip::pyproximal>=0.13"]
    needs = (Need("a penalty that it offers: its TV is tv_iso, real, up to 2-D", _has_prox), NUMPY_FORM, FIXED_STEP)
    parameters = {"step": [None], "inner": [10]}
    rules = {"step": optional(POSITIVE), "inner": COUNT}

    def minimise(self, clock: Clock) -> Iterator[Array]:
        f, fista = NumpyFunction(self.problem), ProximalGradient()
        step = self.step or 1 / f.curvature(self.problem.x0)
        x, y = fista.setup(DataTerm(f), Wrapped(self._prox(f)), self.problem.x0, tau=step, acceleration="fista")
        while True:
            x, y = fista.step(x, y)
            yield x

    def _prox(self, f: NumpyFunction) -> Callable[[Array, float], Array]:
        name, reg, size = self.problem.penalty.name, self.problem.reg, self.design.size
        if name not in PENALTIES:
            return lambda x, tau: f.penalty.prox(x, tau * reg, self.inner)
        if name.startswith("tv") and reg > 0:
            penalty = pyproximal.TV(self.design.shape, reg, niter=self.inner, rtol=0.0)
        else:
            penalty = {"l2": pyproximal.L2, "l1_l2": L1L2}.get(name, pyproximal.L1)(sigma=reg)
        # The intercepts are free.
        return lambda x, tau: np.append(penalty.prox(x[:size], tau), x[size:])
