"""What the rivals on a periodic blur share."""

from collections.abc import Iterator

from benchmark_utils.adapter.needs import LEAST_SQUARES, Need
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.pools import best_threads
from benchmark_utils.driver.clock import Clock
from benchmark_utils.operators.blur import Blur
from benchmark_utils.problem import Problem


def _has_plain_tv(problem: Problem) -> bool:
    return problem.penalty.name in ("tv", "tv_iso") and problem.reg > 0 and not problem.is_positive


class BlurPeer(IterativeSolver):
    """Subclasses write `restore`, in which an iteration is one pair of FFTs."""

    is_peer = True
    needs: tuple[Need, ...] = (
        Need("a blurred picture", lambda problem: isinstance(problem.design, Blur) and min(problem.design.shape) > 1),
        LEAST_SQUARES,
        Need("periodic borders and no weights", lambda problem: problem.weights is None),
        Need("tv or tv_iso with reg > 0, and no constraint", _has_plain_tv),
    )
    test_config = {"dataset": {"name": "deblurring"}}

    def restore(self, design: Blur, observed: Array, start: Array) -> Iterator[Array]:
        raise NotImplementedError

    def solve(self, clock: Clock) -> None:
        design, dtype = self.problem.design, f"float{self.precision}"
        assert isinstance(design, Blur)
        images = (flat.reshape(design.shape).astype(dtype) for flat in (self.problem.loss.targets, self.problem.x0))
        with best_threads(0, design.size):
            for x in self.restore(design, *images):
                self.problem.ledger[0] += 1
                if not clock.tick(x):
                    return
