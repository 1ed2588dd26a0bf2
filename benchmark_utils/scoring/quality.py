"""The metrics that need no reference solution."""

import math

from benchmark_utils.compiler.arrays import Vector, as_vector
from benchmark_utils.linalg.vectors import EPSILON, norm
from benchmark_utils.losses import Amplitude, Intensity
from benchmark_utils.problem import Problem
from benchmark_utils.scoring.agreement import Misfit, Score
from benchmark_utils.scoring.symmetry import closest_equivalent


def relative_error(problem: Problem, x: Vector, other: Vector) -> float:
    x, other = problem.design.comparable(x, other)
    return norm(closest_equivalent(problem, x, other) - other) / (norm(other) or 1.0)


class Quality:
    def __init__(self, problem: Problem, truth: Vector | None, held_out: Problem | None) -> None:
        self._problem, self._truth, self._score = problem, truth, Score(problem)
        self._held_out = held_out and (held_out.prepare(), Score(held_out))
        self._misfit = Misfit(problem) if isinstance(problem.loss, Intensity | Amplitude) else None

    def __call__(self, x: Vector, cost: float) -> dict[str, float]:
        """The metrics at `x`, where the data term has this `cost`."""
        problem, shown = self._problem, as_vector(self._problem.design.solution(x)["x"])
        error = math.nan if self._truth is None else relative_error(problem, shown, self._truth)
        scores = {
            "value": cost + problem.reg * problem.penalty.value(x),
            "score": self._score(cost),
            "snr_db": -20 * math.log10(max(error, EPSILON)),
        }
        if self._held_out:
            f, score = self._held_out
            scores |= {"test_loss": (test_loss := f.value(x)), "test_score": score(test_loss)}
        return scores | ({"misfit": self._misfit(x)} if self._misfit else {})
