"""Splitting a problem's measurements into folds, each with a model of its own and one of the rest."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.model import Model
from benchmark_utils.operators import gram
from benchmark_utils.operators.convolution import Convolution
from benchmark_utils.operators.shortcuts import through_gram
from benchmark_utils.operators.weights import weighted
from benchmark_utils.posing.centring import weighted_means
from benchmark_utils.problem import Problem

# Near the fewest measurements that determine an image, a larger share would be missed.
_SHARE_OF_ROWS = 0.08
# More held-out rows than this hardly change the choice.
_ENOUGH_ROWS = 150


class Fold(NamedTuple):
    training: Model
    # The data term on the measurements that `training` leaves out, and their share of all the weight.
    held_out: Model
    share: float


def stretches(weights: Array, count: int, trial_starts: Array) -> list[tuple[int, int]]:
    """Runs of about equal size, since neighbours are not independent. They are whole trials, if there are enough."""
    counted = np.flatnonzero(weights)
    starts = counted[np.unique(np.arange(count) * counted.size // count)]
    firsts = np.unique(np.searchsorted(counted, trial_starts))
    firsts = counted[firsts[firsts < counted.size]]
    if firsts.size >= count:
        # Each start moves to the nearest trial's that leaves a trial for every fold.
        nearest = np.abs(firsts - starts[:, None]).argmin(axis=1) - np.arange(count)
        starts = firsts[np.maximum.accumulate(nearest).clip(0, firsts.size - count) + np.arange(count)]
    return list(itertools.pairwise([*starts.tolist(), int(counted[-1]) + 1]))


def kernel_folds(problem: Problem, count: int, trial_starts: Array | None, horizon: float) -> Iterator[Fold]:
    """The folds share one set-up. Under least squares, a training Gram matrix is the sum of the other folds'."""
    design, weights = problem.design, _weights(problem)
    assert isinstance(design, Convolution)
    starts = np.arange(0, weights.size, design.samples) if trial_starts is None else trial_starts
    ranges = stretches(weights, count, starts)
    if len(ranges) < 2:
        return
    designs, parts = zip(*(_excerpt(problem, design, weights, lo, hi) for lo, hi in ranges), strict=True)
    plan = gram.plan(design, problem.weights, horizon) if problem.loss.is_quadratic else None
    sums = (
        [gram.sums_of(own, part.loss.targets, part.weights) for own, part in zip(designs, parts, strict=True)]
        if plan
        else []
    )
    whole = None if plan else problem.prepare()
    for k, ((lo, hi), part) in enumerate(zip(ranges, parts, strict=True)):
        rest = weights.copy()
        rest[lo:hi] = 0
        training = dataclasses.replace(problem, weights=rest, weight=1 / rest.sum())
        share = problem.weight / part.weight
        if plan:
            f = training.model_through(through_gram(design, gram.added(sums[:k] + sums[k + 1 :]), plan))
            yield Fold(f, part.model_through(through_gram(designs[k], sums[k], plan)), share)
        elif whole and _has_every_class(training):
            loss = weighted(problem.loss, rest)
            f = whole.replace(loss=loss, stated_loss=loss, weight=training.weight, solves_directly=False)
            yield Fold(f, part.prepare(), share)


def row_folds(problem: Problem, prepare: Callable[[Problem], Model]) -> Iterator[Fold]:
    """Measurements drawn at random, but the same ones every time."""
    weights = _weights(problem)
    counted = np.random.default_rng(0).permutation(np.flatnonzero(weights))
    size = math.ceil(_SHARE_OF_ROWS * counted.size)
    for start in range(0, min(_ENOUGH_ROWS, counted.size) if counted.size > 1 else 0, size):
        own, rows = np.zeros(weights.size), counted[start : start + size]
        own[rows] = weights[rows]
        share = own.sum() / weights.sum()
        training = dataclasses.replace(problem, weights=weights - own, weight=problem.weight / (1 - share))
        held_out = dataclasses.replace(problem, weights=own, weight=problem.weight / share)
        yield Fold(prepare(training), held_out.prepare(), share)


def _weights(problem: Problem) -> Array:
    count = problem.design.output_shape[1]
    return np.ones(count) if problem.weights is None else np.resize(problem.weights, count)


def _excerpt(problem: Problem, design: Convolution, weights: Array, lo: int, hi: int) -> tuple[Convolution, Problem]:
    part, span = design.within(lo, hi)
    own = np.pad(weights[lo:hi], (lo - span.start, span.stop - hi))
    loss = problem.loss.replace(targets=np.ascontiguousarray(problem.loss.targets[:, span]))
    return part, dataclasses.replace(problem, design=part, loss=loss, weights=own, weight=1 / own.sum())


def _has_every_class(training: Problem) -> bool:
    """What never occurs in training has an endless held-out cost under any weight."""
    loss = training.loss
    return loss.is_quadratic or np.abs(loss.best_constant(weighted_means(loss.targets, training.weights))).max() < 30
