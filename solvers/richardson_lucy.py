"""Richardson (1972) and Lucy's (1974) iteration, `x ← x ⊙ Hᵀ(ω y / z) / Hᵀω`."""

from numpy import float32

from benchmark_utils.adapter.needs import COUNTS
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.threads import pieces, spread
from benchmark_utils.driver.clock import Clock
from benchmark_utils.operators.blur.photons import Photons, back_project, photons_of, single


@kernel
def multiply(part: int, parts: int, stacks: tuple[Array, ...], least_seen: float, least_kept: float) -> None:
    """A voxel that the detector hardly sees is zero, and so is one that has faded: tiny numbers are slow."""
    x, back, sensitivity = pieces(stacks, part, parts)
    for i in range(x.size):
        new = x[i] * back[i] / sensitivity[i]
        x[i] = new if sensitivity[i] > least_seen and new > least_kept else float32(0)


@jit
def richardson_lucy(photons: Photons, x: Array, back: Array) -> None:
    back_project(photons, x, back)
    limits = float32(1e-3 * photons.weight), float32(1e-20 * photons.level)
    spread(multiply, photons.parts, ((x, back, photons.sensitivity), *limits))


class Solver(IterativeSolver):
    """Expectation maximisation for photon counts. It ignores the penalty, and is stopped early: judge it on snr_db."""

    name = "RichardsonLucy"
    needs = (COUNTS,)
    ignores_penalty = is_judged_by_iterates = True
    test_config = {"dataset": {"name": "microscopy"}}

    def solve(self, clock: Clock) -> None:
        photons, x, back = photons_of(self.problem), single(self.problem.x0), single(self.problem.x0)
        while True:
            richardson_lucy(photons, x, back)
            if not clock.tick(x):
                return
