"""Splitting a problem's measurements into folds, each with a model of its own and one of the rest."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D
from benchmark_utils.model import Model
from benchmark_utils.operators import gram
from benchmark_utils.operators.convolution import Convolution
from benchmark_utils.operators.shortcuts import through_gram
from benchmark_utils.operators.weights import weighted
from benchmark_utils.problem import Problem

# Near the fewest measurements that determine an image, a larger share would be missed.
_SHARE_OF_ROWS = 0.08


class Fold(NamedTuple):
    training: Model
    # The data term on the measurements that `training` leaves out, and their share of all the weight.
    held_out: Model
    share: float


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


def kernel_folds(problem: Problem, count: int, trial_starts: Array | None, horizon: float) -> list[Fold]:
    """The folds share one set-up, which is made for about `horizon` passes."""
    design, weights = problem.design, _weights(problem)
    assert isinstance(design, Convolution)
    starts = np.arange(0, weights.size, design.samples) if trial_starts is None else trial_starts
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
    problem: Problem, design: Convolution, ranges: list[tuple[int, int]], plan: gram.Plan
) -> Iterator[Fold]:
    """A training Gram matrix is the sum of the other folds'."""
    weights, sums, totals = _weights(problem), [], []
    for lo, hi in ranges:
        part, span = design.within(lo, hi)
        own = np.pad(weights[lo:hi], (lo - span.start, span.stop - hi))
        sums.append(gram.sums_of(part, np.ascontiguousarray(problem.loss.targets[:, span]), own))
        totals.append(own.sum())

    # Its other parts, a copy of the signals among them, serve every fold.
    fast = through_gram(design, sums[0], plan)

    def model(folds: list[int]) -> Model:
        operator, form = gram.build(design, gram.added([sums[k] for k in folds]), plan)
        f = problem.model_through(fast._replace(operator=operator, loss=form, cancelling=1e-2 * form.constant))
        return f.replace(weight=1 / sum(totals[k] for k in folds), reg=0.0)

    for k, total in enumerate(totals):
        yield Fold(model([other for other in range(len(sums)) if other != k]), model([k]), total / sum(totals))


def _weighted_folds(problem: Problem, ranges: list[tuple[int, int]], is_unscored: Array) -> Iterator[Fold]:
    whole = problem.prepare()

    def model(weights: Array) -> Model:
        loss = weighted(problem.loss, weights)
        return whole.replace(loss=loss, stated_loss=loss, weight=1 / weights.sum(), reg=0.0, solves_directly=False)

    for lo, hi in ranges:
        rest, own = _weights(problem), _weights(problem)
        rest[lo:hi] = own[:lo] = own[hi:] = own[is_unscored] = 0
        if own.any():
            yield Fold(model(rest), model(own), own.sum() * problem.weight)


def row_folds(problem: Problem, prepare: Callable[[Problem], Model]) -> Iterator[Fold]:
    """Measurements drawn at random, but the same ones every time."""
    weights = _weights(problem)
    counted = np.random.default_rng(0).permutation(np.flatnonzero(weights))
    size = math.ceil(_SHARE_OF_ROWS * counted.size)
    # More rows hardly change the choice. Local minima make each fold's score less sure.
    enough = 150 if problem.is_convex else 300
    for start in range(0, min(enough, counted.size) if counted.size > 1 else 0, size):
        own, rows = np.zeros(weights.size), counted[start : start + size]
        own[rows] = weights[rows]
        share = own.sum() / weights.sum()
        training = dataclasses.replace(problem, weights=weights - own, weight=problem.weight / (1 - share))
        held_out = dataclasses.replace(problem, weights=own, weight=problem.weight / share, reg=0.0)
        yield Fold(prepare(training), held_out.prepare(), share)


def _weights(problem: Problem) -> Array:
    """A new array."""
    count = problem.design.output_shape[1]
    return np.ones(count) if problem.weights is None else np.resize(problem.weights, count)
