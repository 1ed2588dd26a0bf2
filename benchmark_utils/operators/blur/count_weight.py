"""The weight of total variation on photon counts, from the detector's gain and the contrast of a rough restoration."""

import dataclasses
from collections.abc import Callable
from typing import cast

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.driver.clock import Sample
from benchmark_utils.driver.run import Solver, run
from benchmark_utils.losses import Counts
from benchmark_utils.operators.blur import Blur
from benchmark_utils.problem import Problem

_ROUGH_ITERATIONS, _BLOCK, _MOST_VOXELS = 15, 8, 2**22


class CountWeight:
    """`counts` and `weights` have the frame's shape."""

    def __init__(self, counts: Array, weights: Array, background: float, make_solver: Callable[..., Solver]) -> None:
        self._counts, self._weights, self._background, self._make_solver = counts, weights, background, make_solver
        self._contrast = 0.0

    def reg(self, problem: Problem) -> float:
        """About the blur's norm over the contrast in photons. The factor and the power are fitted."""
        gain, level = _gain_and_level(self._counts, self._weights > 0, self._background)
        # Clean data still get enough to show in single precision.
        photons = min(self.contrast(problem) / (gain or 1e-30), 1e6)
        reg = 1.6 * float(np.linalg.norm(cast(Blur, problem.design).psf)) / photons**0.87
        reg *= float(np.mean(self._weights, where=self._weights > 0)) * (
            1.0 if problem.penalty.name == "tv_iso" else 0.7
        )
        # Near a good fit, the squared error of a count is its divergence times its level.
        return reg * level if problem.loss.is_quadratic else reg

    def contrast(self, problem: Problem) -> float:
        """Half of the rough restoration's total variation within the planes lies in steps larger than this."""
        if not self._contrast:
            stack = _some_planes(self._restored_roughly(problem))[:, 0]
            steps = np.hypot(*np.gradient(np.pad(stack, [(0, 0), (0, 1), (0, 1)], "edge"), axis=(1, 2))).ravel()
            self._contrast = _weighted_median(steps, steps) or float(problem.x0.max())
        return self._contrast

    def _restored_roughly(self, problem: Problem) -> Array:
        design, samples = cast(Blur, problem.design), []
        counts = np.pad(np.where(self._weights > 0, self._counts, 0).astype(np.float32).clip(0), design.margins)
        plain = dataclasses.replace(problem, loss=Counts(counts.ravel(), self._background), reg=0.0)

        def keep(sample: Sample) -> bool:
            samples.append(sample)
            return False

        run(self._make_solver("AEM", plain), keep, _ROUGH_ITERATIONS)
        return design.in_view(samples[0].result["x"])


def _some_planes(stack: Array, together: int = 1) -> Array:
    """Runs of neighbouring planes, spread evenly over the depth: (runs, planes, height, width)."""
    stack = stack.reshape(-1, *stack.shape[-2:])
    together = together if len(stack) >= together else 1
    step = stack.size * together // _MOST_VOXELS + 1
    return stack[
        np.arange(len(stack) - together + 1)[step // 2 % (len(stack) - together + 1) :: step, None]
        + np.arange(together)
    ]


def _gain_and_level(counts: Array, is_known: Array, background: float) -> tuple[float, float]:
    """The noise's variance over the count, and the count, in a typical block of those that hold the light.

    Second differences along every axis leave little but the noise.
    """
    counts, is_known = _some_planes(counts, 3), _some_planes(is_known, 3)
    level: Array = np.where(is_known, counts, 0).astype(np.float32)
    detail = level
    for axis in (axis for axis in (1, 2, 3) if counts.shape[axis] >= 3):
        before, here, after = ((*[slice(None)] * axis, np.s_[i : i - 2 or None]) for i in range(3))
        detail = (detail[before] - 2 * detail[here] + detail[after]) / 6**0.5
        level = (level[before] + 4 * level[here] + level[after]) / 6
        is_known = is_known[before] & is_known[here] & is_known[after]

    def by_block(values: Array) -> Array:
        edges = (np.arange(0, side, _BLOCK) for side in values.shape[2:])
        return np.add.reduceat(np.add.reduceat(is_known * values, next(edges), 2, float), next(edges), 3).ravel()

    squares, totals, sizes = by_block(detail**2), by_block(level), by_block(np.ones_like(level))
    if not (is_lit := totals > background * sizes).any():
        return 1.0, float(np.mean(abs(counts)))
    squares, totals, sizes = squares[is_lit], totals[is_lit], sizes[is_lit]
    # The root keeps a few very bright objects from deciding.
    light = np.sqrt(sizes * (totals - background * sizes))
    return _weighted_median(squares / totals, light), _weighted_median(totals / sizes, light)


def _weighted_median(values: Array, weights: Array) -> float:
    order = np.argsort(values)
    running = np.cumsum(weights[order], dtype=float)
    return float(values[order[np.searchsorted(running, running[-1] / 2)]])
