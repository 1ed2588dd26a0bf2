"""The base class of solvers from other libraries that report each iterate."""

import scipy.fft

from benchmark_utils.adapter.clock import Clock
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.threads import available_threads
from benchmark_utils.peers.function import NumpyFunction


class PeerSolver(IterativeSolver):
    """Subclasses write `minimise`, and use none of this benchmark's compiled code."""

    def minimise(self, f: NumpyFunction, clock: Clock) -> None:
        raise NotImplementedError

    def solve(self, clock: Clock) -> None:
        # Threads slow small transforms down.
        with scipy.fft.set_workers(available_threads() if self.problem.loss.targets.size > 2**17 else 1):
            self._function = NumpyFunction(self.problem)
            self.minimise(self._function, clock)

    def counters(self) -> dict[str, float]:
        return {"passes": self._function.passes if self._function else 0}

    def reset(self) -> None:
        self._function: NumpyFunction | None = None
