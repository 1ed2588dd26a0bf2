"""Extreme eigenvalues, from which solvers take their steps."""

import functools
from collections.abc import Callable

import numpy as np
import scipy.linalg

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.linalg.vectors import combination, dot, norm
from benchmark_utils.model import Model
from benchmark_utils.problem import Problem

# After 30 Lanczos steps from a random start, the chance of being 5% short is below 1e-3 up to 1e5 unknowns.
_STEPS, _MARGIN = 30, 1.05


def extreme_eigenvalues(times: Callable[[Vector], Vector], size: int, steps: int) -> tuple[float, float]:
    """Lanczos's estimates of the smallest and largest eigenvalues of a symmetric map. Both err inwards."""
    v, earlier = np.random.default_rng(0).standard_normal(size), np.zeros(size)
    diagonal, lengths = [], [norm(v)]
    for _ in range(min(steps, size)):
        v /= lengths[-1]
        image = combination(1.0, times(v), -lengths[-1], earlier)
        diagonal.append(dot(image, v))
        v, earlier = combination(1.0, image, -diagonal[-1], v), v
        lengths.append(norm(v))
        if lengths[-1] <= 1e-10 * abs(diagonal[0]):
            break
    values = scipy.linalg.eigvalsh_tridiagonal(diagonal, lengths[1:-1])
    return float(values[0]), float(values[-1])


def gram_bound(f: Model) -> float:
    """An upper bound on `weight * ‖A‖²`."""
    return _MARGIN * extreme_eigenvalues(f.gram_times, f.x0.size, _STEPS)[1]


def hessian_bounds(problem: Problem, f: Model) -> tuple[float, float]:
    """The papers' `l` and `L`: bounds on a convex problem's Hessian. A penalty that is not smooth is left out."""
    penalty = problem.reg * problem.penalty.curvature_bound if problem.is_smooth else 0.0
    return problem.strong_convexity, (problem.loss.curvature_bound * gram_bound(f) + penalty) or 1.0


def data_hessian(f: Model, x: Vector) -> Callable[[Vector], Vector]:
    """Products with the data term's Hessian at `x`. Where it can, it stores no predictions."""
    return f.gram_times if f.loss.has_unit_curvature else functools.partial(f.data_hessian_times, f.point(x))


def starting_curvature(f: Model, if_flat: float = 1.0) -> float:
    """A rough estimate of the data term's largest curvature at `x0`."""
    lowest, highest = extreme_eigenvalues(data_hessian(f, f.x0), f.x0.size, 8)
    if f.loss.is_convex and f.loss.curvature_bound == np.inf:
        # Counts curve the more, the higher their rates climb. A perfect fit, which has no slope, says how far.
        fitted = f.point(f.x0)._replace(slope=np.zeros(f.z.shape))
        highest += 2 * extreme_eigenvalues(functools.partial(f.data_hessian_times, fitted), f.x0.size, 8)[1]
    return max(-lowest, highest) or if_flat
