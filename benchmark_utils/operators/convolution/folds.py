"""A recording's folds for cross-validation: whole trials, or stretches of samples."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D
from benchmark_utils.model import Model
from benchmark_utils.operators.convolution import gram
from benchmark_utils.operators.weights import weighted
from benchmark_utils.posing.folds import Fold
from benchmark_utils.problem import Problem

if TYPE_CHECKING:
    from benchmark_utils.operators.convolution import Convolution


def stretches(weights: Array, count: int, trial_starts: Array) -> list[tuple[int, int]]:
    """Runs of about equal size, since neighbours are not independent. They are whole trials, if those allow it."""
    counted = np.flatnonzero(weights)
    starts = counted[np.unique(np.arange(count) * counted.size // count)]
    firsts = np.unique(np.searchsorted(counted, trial_starts))
    firsts = counted[firsts[firsts < counted.size]]
    if firsts.size >= count:
        # Each start moves to the nearest trial's that leaves a trial for every fold.
        nearest = np.abs(firsts - starts[:, None]).argmin(axis=1) - np.arange(count)
        snapped = firsts[np.maximum.accumulate(nearest).clip(0, firsts.size - count) + np.arange(count)]
        # One long trial would be predicted from scraps.
        if np.diff(np.searchsorted(counted, snapped), append=counted.size).max() <= counted.size / min(count - 0.5, 2):
            starts = snapped
    return list(itertools.pairwise([*starts.tolist(), int(counted[-1]) + 1]))


def kernel_folds(
    design: "Convolution", problem: Problem, count: int, starts: Array | None, horizon: float
) -> list[Fold]:
    """The folds share one set-up, which is made for about `horizon` passes."""
    weights = problem.every_weight()
    starts = np.arange(0, weights.size, design.samples) if starts is None else starts
    if len(ranges := stretches(weights, count, starts)) < 2:
        return []
    if problem.loss.is_quadratic and (plan := gram.plan(design, problem.weights, horizon)):
        return list(_gram_folds(problem, design, ranges, plan))
    if problem.loss.is_quadratic:
        return list(_weighted_folds(problem, ranges, np.zeros(weights.size, bool)))
    targets = problem.loss.targets
    counted = targets[:, weights > 0]
    events = (counted != np.median(counted, axis=1, keepdims=True)).any(axis=0).sum()
    # Where a class has a stretch to itself, only a part of that stretch can be foretold.
    for cuts in (ranges, *(stretches(weights, finer * count, starts[:1]) for finer in (2, 4))):
        if (is_unseen := _unseen(targets, weights, cuts)).sum() <= 0.2 * events:
            return list(_weighted_folds(problem, cuts, is_unseen))
    return []


def _unseen(targets: Array2D, weights: Array, ranges: list[tuple[int, int]]) -> Array:
    """The samples with a class or a count that the other folds never meet. They would cost without bound."""
    is_unseen = np.zeros(weights.size, bool)
    for lo, hi in ranges:
        is_training = weights > 0
        is_training[lo:hi] = False
        for row in targets:
            if (seen := row[is_training]).min() == seen.max():
                is_unseen[lo:hi] |= row[lo:hi] != seen[0]
    return is_unseen & (weights > 0)


def _gram_folds(
    problem: Problem, design: "Convolution", ranges: list[tuple[int, int]], plan: gram.GramPlan
) -> Iterator[Fold]:
    """A training Gram matrix is the sum of the other folds'."""
    weights, sums, totals = problem.every_weight(), [], []
    for lo, hi in ranges:
        part, span = design.within(lo, hi)
        own = np.pad(weights[lo:hi], (lo - span.start, span.stop - hi))
        sums.append(gram.sums_of(part, np.ascontiguousarray(problem.loss.targets[:, span]), own))
        totals.append(own.sum())

    stated = design.without_set_up()

    def model(folds: list[int]) -> Model:
        f = problem.model_through(gram.route(design, gram.added([sums[k] for k in folds]), plan, stated))
        return f.replace(weight=1 / sum(totals[k] for k in folds), reg=0.0)

    for k, total in enumerate(totals):
        yield Fold(model([other for other in range(len(sums)) if other != k]), model([k]), total / sum(totals))


def _weighted_folds(problem: Problem, ranges: list[tuple[int, int]], is_unscored: Array) -> Iterator[Fold]:
    whole = problem.prepare()

    def model(weights: Array) -> Model:
        loss = weighted(problem.loss, weights)
        return whole.replace(loss=loss, stated_loss=loss, weight=1 / weights.sum(), reg=0.0, solves_directly=False)

    for lo, hi in ranges:
        rest, own = problem.every_weight(), problem.every_weight()
        rest[lo:hi] = own[:lo] = own[hi:] = own[is_unscored] = 0
        if own.any():
            yield Fold(model(rest), model(own), own.sum() * problem.weight)
