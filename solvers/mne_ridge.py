"""MNE's ridge regression on delayed signals, which builds its normal equations by FFT."""

from typing import Any

from benchmark_utils.adapter.needs import CONVOLUTION, LEAST_SQUARES, STRONGLY_CONVEX, Need, package
from benchmark_utils.adapter.solver import ProblemSolver
from benchmark_utils.compiler.pools import best_threads
from benchmark_utils.operators.convolution import Convolution
from benchmark_utils.peers.normal_equations import ROOM


def _is_plain(problem: Any) -> bool:
    design = problem.design
    is_causal = design.shift == 0 and design.taps <= design.samples == design.signals.shape[2]
    return is_causal and problem.weights is None and not design.intercept


class Solver(ProblemSolver):
    """MNE's TimeDelayingRidge: one exact solve."""

    name = "mne"
    is_peer = True
    sampling_strategy = "run_once"
    needs = (
        CONVOLUTION,
        LEAST_SQUARES,
        STRONGLY_CONVEX,
        Need("zero edges, and no shift, weights or intercept", _is_plain),
        ROOM,
        package("mne"),
    )
    test_config = {"dataset": {"name": "simulated", "loss": "squared"}}

    def run(self, _: Any) -> None:
        import mne.decoding

        problem, design = self.problem, self.problem.design
        assert isinstance(design, Convolution)
        targets = problem.loss.targets.reshape(design.outputs, len(design.signals), -1).T
        model = mne.decoding.TimeDelayingRidge(
            0, design.taps - 1, 1.0, alpha=problem.reg / problem.weight, fit_intercept=False
        )
        with mne.use_log_level("ERROR"), best_threads(design.size**2):
            self.x = model.fit(design.signals.transpose(2, 0, 1), targets).coef_

    def get_result(self) -> dict[str, Any]:
        return {"x": self.x}
