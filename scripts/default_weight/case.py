"""One problem with a known truth, and how far `reg=None` falls short of the best weight on it."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from deconv_phase import solve

# Weights are tried this many to a decade, and at least this many decades either side of the best.
_STEPS, _DECADES = 4, 1


class Case(NamedTuple):
    # The table's row, and what tells this case from the others in it.
    group: str
    name: str
    dataset: str
    parameters: dict[str, Any]
    # The error of a `fit.x`, as a share of the truth's norm.
    error: Callable[[np.ndarray], float]


def error_from(truth: np.ndarray) -> Callable[[np.ndarray], float]:
    return lambda x: float(np.linalg.norm(x.ravel() - truth.ravel()) / np.linalg.norm(truth))


def errors(case: Case) -> tuple[float, float, float]:
    """The default's error, the best weight's, and that weight over the default."""
    default = solve(case.dataset, **case.parameters)

    @functools.cache
    def error_at(step: int) -> float:
        fit = solve(case.dataset, **case.parameters, reg=default.reg * 10 ** (step / _STEPS)) if step else default
        return case.error(fit.x)

    best, earlier = 0, math.inf
    # Where the error levels off, the search ends once a decade gains under 0.1%.
    while error_at(best) < 0.999 * earlier:
        earlier = error_at(best)
        best = min(range(best - _STEPS * _DECADES, best + _STEPS * _DECADES + 1), key=error_at)
    return error_at(0), error_at(best), 10 ** (best / _STEPS)
