"""Accelerated expectation maximisation: FISTA in the metric that makes its gradient step Richardson and Lucy's."""

import itertools

from numpy import float32

from benchmark_utils.adapter.needs import COUNTS, TV_OR_NONE
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.threads import pieces, spread
from benchmark_utils.driver.clock import Clock
from benchmark_utils.operators.blur.photons import Photons, back_project, photons_of, prox_for, single
from benchmark_utils.penalties.tv_prox import State, denoise


@kernel
def descend(part: int, parts: int, stacks: tuple[Array, ...], offset: float, floor: float, reg: float) -> None:
    """`v` comes as the back-projection at `y`, and leaves as the gradient step. Momentum is stable up to 4/3 of it."""
    y, v, sensitivity, mobility = pieces(stacks, part, parts)
    for i in range(y.size):
        step = float32(1.3) * (y[i] + offset) / max(sensitivity[i], v[i], floor)
        v[i] = y[i] + step * (v[i] - sensitivity[i])
        if reg:
            mobility[i] = reg * step


@kernel
def extrapolate(part: int, parts: int, stacks: tuple[Array, ...], momentum: float) -> None:
    """Move `x` to `u`, and `y` beyond it, but never to zero: the counts could not be explained there."""
    u, x, y = pieces(stacks, part, parts)
    for i in range(x.size):
        new = max(u[i], float32(0))
        x[i], y[i] = new, max(new + momentum * (new - x[i]), float32(0.3) * new)


@jit
def aem(photons: Photons, prox: State, x: Array, k: int, offset: float, reg: float) -> None:
    y, v, u, parts = prox.ahead[0, : x.size], prox.v[0, : x.size], prox.u[0, : x.size], photons.parts
    back_project(photons, y if k > 1 else x, v)
    # Where the detector sees little, a long step would only make the prox hard.
    floor = float32(1e-3 * photons.weight + 50 * reg)
    stacks = y if k > 1 else x, v, photons.sensitivity, prox.mobility[: x.size]
    spread(descend, parts, (stacks, float32(offset), floor, float32(reg)))
    if reg:
        # Momentum piles up the errors of the prox, so they must shrink.
        denoise(prox, 2 + k // 24)
    spread(extrapolate, parts, ((u if reg else v, x, y), float32(k / (k + 3))))


class Solver(IterativeSolver):
    """Richardson-Lucy with momentum and a longer step, then the prox of total variation in the same metric."""

    name = "AEM"
    needs = (COUNTS, TV_OR_NONE)
    is_judged_by_iterates = True
    test_config = {"dataset": {"name": "microscopy"}}

    def solve(self, clock: Clock) -> None:
        photons, prox, x = photons_of(self.problem), prox_for(self.problem), single(self.problem.x0)
        for k in itertools.count(1):
            # The offset lets a voxel that is empty fill again.
            aem(photons, prox, x, k, 0.03 * photons.level, self.problem.reg)
            if not clock.tick(x):
                return
