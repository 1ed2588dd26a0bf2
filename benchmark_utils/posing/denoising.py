"""Generalised cross-validation, for a square operator that is easy to invert, such as the identity or an FFT.

Its rows say little of one another, so none can be held out. The cost that a held-out row would have is estimated as
the fitted cost over the square of the freedom that the fit leaves to the residual.
"""

import math

import numpy as np

from benchmark_utils.driver.run import Solver
from benchmark_utils.model import Model
from benchmark_utils.operators.weights import weighted
from benchmark_utils.posing.path import STRIDE, Ladder, balanced
from benchmark_utils.problem import Problem
from benchmark_utils.spectrum import extreme_eigenvalues

# With less freedom than this, the estimate levels off and its own errors decide.
_LEAST_FREEDOM = 0.35


def is_denoising(problem: Problem) -> bool:
    counted = np.count_nonzero(problem.every_weight()) * problem.design.output_shape[0]
    if not problem.loss.is_quadratic or problem.design.is_kernel or not 0.77 < problem.x0.size / counted <= 1:
        return False
    lowest, highest = extreme_eigenvalues(problem.prepare().gram_times, problem.x0.size, 30)
    return highest < 25 * lowest


def estimated_costs(problem: Problem, solver: Solver, f: Model, ladder: Ladder) -> dict[int, float]:
    """From a heavy weight down, until the estimate has doubled or the fit has taken most of the freedom."""
    costs, x = dict[int, float](), f.x0
    for place in range(2 * STRIDE, -12 * STRIDE, -1):
        x, cost, _ = balanced(problem, solver, f.replace(reg=ladder.weight(place), x0=x))
        freedom = _freedom(problem, solver, f.replace(reg=ladder.weight(place), x0=x), cost) if cost > 0 else 0.0
        if not freedom > _LEAST_FREEDOM:
            break
        costs[place] = cost / freedom**2
        if costs[place] > 2 * min(costs.values()):
            break
    return costs


def _freedom(problem: Problem, solver: Solver, f: Model, cost: float) -> float:
    """The share of a random change of the targets that stays in the residual."""
    roots = np.tile(np.sqrt(problem.every_weight()), problem.design.output_shape[0])
    count, before, shares = np.count_nonzero(roots), f.forward(f.x0), []
    size = 0.5 * math.sqrt(2 * cost / count)
    # Few measurements need several changes.
    for signs in np.random.default_rng(0).choice([-1.0, 1.0], (min(math.ceil(1000 / count), 8), roots.size)):
        change = size * signs / np.where(roots > 0, roots, np.inf)
        targets = problem.loss.targets + change.reshape(problem.design.output_shape)
        loss = weighted(problem.loss.replace(targets=targets), problem.weights)
        after = f.forward(balanced(problem, solver, f.replace(loss=loss, stated_loss=loss))[0])
        shares.append(1 - (roots * signs) @ (after - before) / (size * count))
    return float(np.mean(shares))
