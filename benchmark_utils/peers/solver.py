"""The base class of solvers from other libraries, and of those written in NumPy to stand for them."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any

from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.driver.clock import Clock


class PeerSolver(IterativeSolver):
    """Subclasses write `minimise`, and add any passes that they count to the problem's `ledger`."""

    is_peer = True
    counts_passes = True

    @property
    def design(self) -> Any:
        """Its kind is the one that `needs` asks for."""
        return self.problem.design

    @property
    def dtype(self) -> str:
        return f"float{self._parameters.get('precision') or 64}"

    def minimise(self, clock: Clock) -> Iterable[Array]:
        """Yield `x` after each iteration."""
        raise NotImplementedError

    def threads(self) -> AbstractContextManager[None]:
        return self.design.numpy_threads()

    def solve(self, clock: Clock) -> None:
        with self.threads():
            all(map(clock.tick, self.minimise(clock)))

    def counters(self) -> dict[str, float]:
        return super().counters() if self.counts_passes else {}
