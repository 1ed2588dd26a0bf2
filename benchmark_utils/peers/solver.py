"""The base class of solvers from other libraries that report each iterate."""

from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.pools import best_threads
from benchmark_utils.driver.clock import Clock
from benchmark_utils.operators.matrix import Matrix
from benchmark_utils.peers.function import NumpyFunction


class PeerSolver(IterativeSolver):
    """Subclasses write `minimise`, on the NumPy form of the problem."""

    is_peer = True
    _function: NumpyFunction | None = None

    @property
    def dtype(self) -> str:
        return f"float{self._parameters.get('precision') or 64}"

    def minimise(self, f: NumpyFunction, clock: Clock) -> None:
        raise NotImplementedError

    def solve(self, clock: Clock) -> None:
        design = self.problem.design
        with best_threads(design.planes.size if isinstance(design, Matrix) else 0, design.output_shape[1]):
            self._function = NumpyFunction(self.problem, self.dtype)
            self.minimise(self._function, clock)

    def counters(self) -> dict[str, float]:
        return {"passes": self._function.passes if self._function else 0}

    def reset(self) -> None:
        self._function = None
