"""The weight of total variation on photon counts, from a rough restoration: its contrast, and what it leaves."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.synthesis import predict
from benchmark_utils.driver.clock import Sample
from benchmark_utils.driver.run import Solver, run
from benchmark_utils.losses import Counts
from benchmark_utils.operators.blur import Blur
from benchmark_utils.operators.blur.scene import typical_weight
from benchmark_utils.problem import Problem

_ITERATIONS, _BLOCK, _MOST_VOXELS = 15, 8, 2**22


class Rough(NamedTuple):
    # Half of the total variation within the planes lies in steps larger than this.
    contrast: float
    # The residual's variance over the count, and that count. Noise alone would make the first the detector's gain.
    scatter: float
    level: float


class CountWeight:
    """`counts` and `weights` have the frame's shape."""

    def __init__(self, counts: Array, weights: Array, background: float, make_solver: Callable[..., Solver]) -> None:
        self._counts, self._weights, self._background, self._make_solver = counts, weights, background, make_solver
        self._rough: Rough | None = None

    def reg(self, problem: Problem) -> float:
        """Variance over contrast, and less under a wide blur. The factor and the power are fitted."""
        contrast, scatter, level = self.rough(problem)
        reg = 7 * float(np.linalg.norm(cast(Blur, problem.design).psf)) ** (4 / 3) * max(scatter / contrast, 1e-6)
        reg *= typical_weight(self._weights) * (1.0 if problem.penalty.name == "tv_iso" else 0.7)
        # Near a good fit, the squared error of a count is its divergence times twice its level.
        return 2 * level * reg if problem.loss.is_quadratic else reg

    def rough(self, problem: Problem) -> Rough:
        if self._rough is None:
            design, x = cast(Blur, problem.design), self._restored(problem)
            light = _some_planes(design.in_view(predict(design, x))).clip(0)
            planes = np.pad(_some_planes(design.in_view(x)), [(0, 0), (0, 1), (0, 1)], "edge")
            steps = np.hypot(*np.gradient(planes, axis=(1, 2)))[:, :-1, :-1]
            contrast = _weighted_median(steps.ravel(), steps.ravel()) or float(problem.x0.max())
            self._rough = Rough(contrast, *self._scatter_and_level(light, steps))
        return self._rough

    def _restored(self, problem: Problem) -> Array:
        design, samples = cast(Blur, problem.design), list[Sample]()
        counts = np.pad(np.where(self._weights > 0, self._counts, 0).astype(np.float32).clip(0), design.margins)
        plain = dataclasses.replace(problem, loss=Counts(counts.ravel(), self._background), reg=0.0)
        # `append` returns nothing, which ends the run at its first sample.
        run(self._make_solver("AEM", plain), cast(Callable[[Sample], bool], samples.append), _ITERATIONS)
        return samples[0].result["x"]

    def _scatter_and_level(self, light: Array, steps: Array) -> tuple[float, float]:
        """In a typical block of those that hold the detail."""
        counts, is_known = _some_planes(self._counts), _some_planes(self._weights) > 0
        rows, columns = (np.arange(0, side, _BLOCK) for side in light.shape[1:])

        def by_block(values: Array | float) -> Array:
            return np.add.reduceat(np.add.reduceat(np.where(is_known, values, 0.0), rows, 1), columns, 2).ravel()

        sizes, totals = by_block(1.0), by_block(light + self._background) + 1e-300
        squares, says = by_block((counts - light - self._background) ** 2), by_block(steps)
        return _weighted_median(squares / totals, says), _weighted_median(totals / sizes.clip(1), says)


def _some_planes(stack: Array) -> Array:
    """Spread evenly over the depth."""
    planes = stack[None] if stack.ndim == 2 else stack
    step = min(stack.size // _MOST_VOXELS + 1, len(planes))
    return planes[step // 2 :: step]


def _weighted_median(values: Array, weights: Array) -> float:
    order = np.argsort(values)
    running = np.cumsum(weights[order], dtype=float)
    return float(values[order[np.searchsorted(running, running[-1] / 2)]])
