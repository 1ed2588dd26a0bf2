"""A weight for each measurement, under any loss."""

import math

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.component import Component
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.linalg.vectors import assign
from benchmark_utils.losses import Loss


@jit
def _runs(weights: Array) -> tuple[Array, Vector]:
    """Where each run of equal weights starts, then where the last ends; and the weight of each."""
    count = 1
    for i in range(weights.size - 1):
        count += weights[i] != weights[i + 1]
    edges, levels, run = np.full(count + 1, weights.size), np.empty(count), 0
    for i in range(weights.size):
        if i == 0 or weights[i] != weights[i - 1]:
            edges[run], levels[run], run = i, weights[i], run + 1
            if run == count:
                break
    return edges, levels


@kernel
def _run_before(edges: Array, levels: Vector, lo: int, hi: int, run: int) -> tuple[int, float, int]:
    """The start and weight of the last run in `lo:hi`, and what to pass as `run` next. At first, pass -1."""
    last = (hi - 1) % edges[-1]
    if run < 0:
        run, above = 0, levels.size
        while above - run > 1:
            middle = (run + above) // 2
            run, above = (middle, above) if edges[middle] <= last else (run, middle)
    return max(lo, hi - 1 - last + edges[run]), levels[run], run - 1


@kernel
def _scale(z: Array2D, lo: int, hi: int, factor: float) -> None:
    for c in range(len(z) if factor != 1.0 else 0):
        row = z[c, lo:hi]
        for i in range(row.size):
            row[i] = factor * row[i] if factor else 0.0


@kernel
def _is_within(z: Array2D, lo: int, hi: int, least: float, most: float) -> bool:
    outside = 0
    for c in range(len(z) if math.isfinite(least) or math.isfinite(most) else 0):
        for value in z[c, lo:hi]:
            outside += (value <= least) | (value >= most)
    return not outside


class Weighted(Loss):
    """Calls the loss on each run of equal weights, and never under a weight of zero or outside its domain.

    Fewer weights than measurements repeat, as a detector's mask does for each frame.
    """

    inner: Loss
    edges: Array
    levels: Vector

    def __init__(self, inner: Loss, weights: Array) -> None:
        edges, levels = _runs(weights)
        Component.__init__(self, inner=inner, edges=edges, levels=levels)
        for trait in ("is_convex", "curvature_bound", "has_unit_curvature"):
            setattr(self, trait, getattr(inner, trait))

    def evaluate(self, z: Array2D, slope: Array2D, lo: int, hi: int) -> float:
        total, run = 0.0, -1
        while hi > lo:
            start, weight, run = _run_before(self.edges, self.levels, lo, hi, run)
            if weight and not _is_within(z, start, hi, *self.inner.domain):
                total, weight = math.inf, math.nan
            elif weight:
                total += weight * self.inner.evaluate(z, slope, start, hi)
            _scale(slope, start, hi, weight)
            hi = start
        return total

    def curve(self, z: Array2D, slope: Array2D, change: Array2D, out: Array2D, lo: int, hi: int) -> None:
        run = -1
        while hi > lo:
            start, weight, run = _run_before(self.edges, self.levels, lo, hi, run)
            if weight:
                _scale(slope, start, hi, 1.0 / weight)
                self.inner.curve(z, slope, change, out, start, hi)
                _scale(slope, start, hi, weight)
            # The inner loss writes to the first columns, so runs go last to first and move to their place.
            for c in range(len(z) if weight and start > lo else 0):
                for i in range(hi - start - 1, -1, -1):
                    out[c, start - lo + i] = out[c, i]
            _scale(out, start - lo, hi - lo, weight)
            hi = start

    def prox(self, v: Array2D, step: float, z: Array2D, slope: Array2D, lo: int, hi: int) -> None:
        run = -1
        while hi > lo:
            start, weight, run = _run_before(self.edges, self.levels, lo, hi, run)
            if weight:
                self.inner.prox(v, weight * step, z, slope, start, hi)
            for c in range(0 if weight else len(z)):
                assign(z[c, start:hi], v[c, start:hi])
            hi = start

    def weigh(self, z: Array2D) -> None:
        hi, run = z.shape[1], -1
        while hi:
            start, weight, run = _run_before(self.edges, self.levels, 0, hi, run)
            _scale(z, start, hi, weight)
            hi = start


def weighted(loss: Loss, weights: Array | None) -> Loss:
    if weights is None:
        return Weighted(loss, np.ones(loss.targets.shape[1])) if loss.has_domain else loss
    return Weighted(loss, weights)


def weighted_means(rows: Array2D, weights: Array | None) -> Vector:
    return rows.mean(axis=1) if weights is None else np.einsum("ij,j->i", rows, weights) / weights.sum()


def blanked(loss: Loss, weights: Array | None) -> Loss:
    """Zeros under zero weights, where a target may be NaN or be held out."""
    if weights is None:
        return loss
    targets, unseen = loss.targets.reshape(-1, weights.size), np.flatnonzero(weights == 0)
    if not targets[:, unseen].any():
        return loss
    targets = targets.copy()
    targets[:, unseen] = 0
    return loss.replace(targets=targets.reshape(loss.targets.shape))
