"""SPORCO's ADMM for deconvolution under total variation."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmark_utils.adapter.needs import Need, package
from benchmark_utils.adapter.parameters import POSITIVE, one_of, optional
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.threads import available_threads
from benchmark_utils.driver.clock import Clock
from benchmark_utils.peers.blurs import PERIODIC_TV, pictures
from benchmark_utils.peers.solver import PeerSolver


def shrink(method: Any) -> None:
    """SPORCO's own differences are backward and periodic. Ours are forward, and free where they wrap around."""
    from sporco.prox import prox_l2

    v = method.AX + method.U
    rows, columns = v[-1, :, 0].copy(), v[:, -1, 1].copy()
    v[-1, :, 0] = v[:, -1, 1] = 0
    method.Y = prox_l2(v, method.lmbda / method.rho, axis=-1)
    method.Y[-1, :, 0], method.Y[:, -1, 1] = rows, columns


class Solver(PeerSolver):
    """SPORCO's TVL2Deconv. It adapts its weight, unless that is fixed at rho times reg."""

    name = "sporco"
    needs = (*PERIODIC_TV, Need("tv_iso", lambda problem: problem.penalty.name == "tv_iso"), package("sporco"))
    parameters = {"rho": [None], "precision": [64]}
    rules = {"rho": optional(POSITIVE), "precision": one_of(32, 64)}
    test_config = {"dataset": {"name": "deblurring"}}

    def minimise(self, clock: Clock) -> Iterator[Array]:
        import sporco.fft
        from sporco.admm.tvl2 import TVL2Deconv

        design, (observed, start) = self.design, pictures(self.problem, self.dtype)
        sporco.fft.pyfftw_threads, reg = available_threads(), self.problem.reg
        options = {"MaxMainIter": 1, "RelStopTol": 0.0, "FastSolve": True, "AutoRho": {"Enabled": not self.rho}}
        options |= {"rho": (self.rho or 20) * reg}
        method = TVL2Deconv(design.impulse_response(), observed, reg, TVL2Deconv.Options(options))
        method.Gf, method.ystep = -np.conj(method.Gf), lambda: shrink(method)
        method.Y = method.cnst_A(start)
        while True:
            self.problem.ledger[0] += 1
            yield method.solve()
