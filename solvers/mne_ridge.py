"""MNE's ridge regression on delayed signals, which builds its normal equations by FFT."""

from contextlib import AbstractContextManager
from typing import Any

from benchmark_utils.adapter.needs import CONVOLUTION, LEAST_SQUARES, STRONGLY_CONVEX, Need, package
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.pools import best_threads
from benchmark_utils.driver.clock import Clock
from benchmark_utils.peers.normal_equations import ROOM
from benchmark_utils.peers.solver import PeerSolver


def _is_plain(problem: Any) -> bool:
    design = problem.design
    is_causal = design.shift == 0 and design.taps <= design.samples == design.signals.shape[2]
    return is_causal and problem.weights is None and not design.intercept


class Solver(PeerSolver):
    """MNE's TimeDelayingRidge: one exact solve."""

    name = "mne"
    counts_passes = False
    needs = (
        CONVOLUTION,
        LEAST_SQUARES,
        STRONGLY_CONVEX,
        Need("zero edges, and no shift, weights or intercept", _is_plain),
        ROOM,
        package("mne"),
    )
    test_config = {"dataset": {"name": "simulated", "loss": "squared"}}

    def threads(self) -> AbstractContextManager[None]:
        return best_threads(self.design.size**2)

    def minimise(self, clock: Clock) -> list[Array]:
        import mne.decoding

        problem, design = self.problem, self.design
        targets = problem.loss.targets.reshape(design.outputs, len(design.signals), -1).T
        model = mne.decoding.TimeDelayingRidge(
            0, design.taps - 1, 1.0, alpha=problem.reg / problem.weight, fit_intercept=False
        )
        with mne.use_log_level("ERROR"):
            return [model.fit(design.signals.transpose(2, 0, 1), targets).coef_]
