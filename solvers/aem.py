"""Accelerated expectation maximisation: FISTA in the metric that makes its gradient step Richardson and Lucy's."""

import itertools
from typing import Any

from numpy import float32

from benchmark_utils.adapter.needs import COUNTS, TV_OR_NONE
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.jit import inlined, jit, kernel
from benchmark_utils.compiler.threads import pieces, spread
from benchmark_utils.driver.clock import Clock
from benchmark_utils.operators.blur.photons import Photons, back_project, photons_of, prox_for, single
from benchmark_utils.penalties.tv_prox import State, denoise


@inlined
def advanced(new: Any, old: Any, momentum: float) -> tuple[Any, Any]:
    """The next `x`, and `y` beyond it. That is never zero, where the counts could not be explained."""
    new = max(new, float32(0))
    return new, max(new + momentum * (new - old), float32(0.3) * new)


@kernel
def descend(part: int, parts: int, stacks: tuple[Array, ...], numbers: tuple[float, ...]) -> None:
    """`v` comes as the back-projection at `y`. Momentum is stable up to 4/3 of Richardson and Lucy's step."""
    (x, y, v, sensitivity, mobility), (offset, floor, level, momentum, reg) = pieces(stacks, part, parts), numbers
    for i in range(x.size):
        step = float32(1.3) * (y[i] + offset) / max(sensitivity[i], v[i], floor)
        # A step that is long beside the contrast would only make the prox hard.
        step = min(step, (y[i] + level) / (float32(50) * reg)) if reg else step
        new = y[i] + step * (v[i] - sensitivity[i])
        if reg:
            v[i], mobility[i] = new, reg * step
        else:
            x[i], y[i] = advanced(new, x[i], momentum)


@kernel
def extrapolate(part: int, parts: int, stacks: tuple[Array, ...], momentum: float) -> None:
    x, y, u = pieces(stacks, part, parts)
    for i in range(x.size):
        x[i], y[i] = advanced(u[i], x[i], momentum)


@jit
def aem(photons: Photons, prox: State, x: Array, k: int, reg: float) -> None:
    y, v, mobility = prox.ahead[0, : x.size], prox.v[0, : x.size], prox.mobility[: x.size]
    # A background flattens the loss as so much light would. A little more, for a while, lets empty voxels refill.
    offset = float32(photons.background + 20 * photons.level / (600 + k * k))
    momentum = float32(k / (k + 3) if reg else k / (k + 2))
    numbers = offset, float32(1e-3 * photons.weight), float32(photons.level / 2), momentum, float32(reg)
    back_project(photons, y, v)
    spread(descend, photons.parts, ((x, y, v, photons.sensitivity, mobility), numbers))
    if reg:
        # Momentum piles up the errors of the prox, so they must shrink. Under a light weight they are small anyway.
        denoise(prox, 2 + int(k * min(2 * (reg / photons.weight) ** 0.5, 1 / 12)))
        spread(extrapolate, photons.parts, ((x, y, prox.u[0, : x.size]), momentum))


class Solver(IterativeSolver):
    """Richardson-Lucy with momentum and a longer step, then the prox of total variation in the same metric."""

    name = "AEM"
    needs = (COUNTS, TV_OR_NONE)
    is_judged_by_iterates = True
    test_config = {"dataset": {"name": "microscopy"}}

    def solve(self, clock: Clock) -> None:
        photons, x = photons_of(self.problem), single(self.problem.x0)
        prox = prox_for(self.problem, photons)
        prox.ahead[0, : x.size] = x
        for k in itertools.count(1):
            aem(photons, prox, x, k, self.problem.reg)
            if not clock.tick(x):
                return
