"""Splitting a problem's measurements into folds, each with a model of its own and one of the rest."""

import dataclasses
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from benchmark_utils.model import Model
from benchmark_utils.problem import Problem

# Near the fewest measurements that determine an image, a larger share would be missed.
_SHARE_OF_ROWS = 0.08


class Fold(NamedTuple):
    training: Model
    # The data term on the measurements that `training` leaves out, and their share of all the weight.
    held_out: Model
    share: float


def row_folds(problem: Problem, prepare: Callable[[Problem], Model]) -> Iterator[Fold]:
    """Measurements drawn at random, but the same ones every time."""
    weights = problem.every_weight()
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
