"""PyProximal's primal-dual method, with the data term's exact prox by FFT."""

from collections.abc import Iterator

import numpy as np
import pylops
import pyproximal
import scipy.fft
from pyproximal.optimization.cls_primaldual import PrimalDual

from benchmark_utils.adapter.parameters import POSITIVE, one_of
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.driver.clock import Clock
from benchmark_utils.peers.blurs import PERIODIC_TV, pictures
from benchmark_utils.peers.solver import PeerSolver


class DataTerm(pyproximal.ProxOperator):
    def __init__(self, response: Array, observed: Array, tau: float) -> None:
        super().__init__(None, False)
        self._shape, self._gain = observed.shape, 1 / (1 + tau * np.abs(response) ** 2)
        self._pull = tau * response.conj() * scipy.fft.rfft2(observed)

    def __call__(self, x: Array) -> float:
        return 0.0

    def prox(self, x: Array, tau: float) -> Array:
        spectrum = (scipy.fft.rfft2(x.reshape(self._shape)) + self._pull) * self._gain
        return scipy.fft.irfft2(spectrum, self._shape, overwrite_x=True).ravel()


class Solver(PeerSolver):
    """PyProximal's Chambolle-Pock method. Its primal step is step / reg."""

    name = "pyproximal-pd"
    requirements = ["pip::pyproximal>=0.13"]
    needs = PERIODIC_TV
    parameters = {"step": [0.02], "precision": [64]}
    rules = {"step": POSITIVE, "precision": one_of(32, 64)}
    test_config = {"dataset": {"name": "deblurring"}}

    def minimise(self, clock: Clock) -> Iterator[Array]:
        design, (observed, start) = self.design, pictures(self.problem, self.dtype)
        reg, method = self.problem.reg, PrimalDual()
        tau = float(np.float32(self.step / reg))
        data = DataTerm(design.frequency_response(observed.dtype), observed, tau)
        norm = pyproximal.L1(sigma=reg) if self.problem.penalty.name == "tv" else pyproximal.L21(2, sigma=reg)
        gradient = pylops.Gradient(design.shape, kind="forward", dtype=observed.dtype)
        state = method.setup(data, norm, gradient, start.ravel(), tau, 0.124 / tau)
        while True:
            state = method.step(*state)
            self.problem.ledger[0] += 1
            yield state[0]
