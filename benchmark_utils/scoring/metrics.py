"""Judging an iterate. Solvers never see anything here."""

import math

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.linalg.vectors import dot
from benchmark_utils.problem import Problem
from benchmark_utils.scoring.quality import Quality, relative_error
from benchmark_utils.scoring.reference import Reference
from benchmark_utils.scoring.stationarity import Stationarity
from benchmark_utils.scoring.symmetry import closest_equivalent

# One line for each metric, for the report.
MEANINGS = {
    "value": "The objective f(x): the loss plus the penalty.",
    "suboptimality": "(f(x) − f*) / (f(x₀) − f*): the share of the first gap to the best known value that is left.",
    "excess": "(f(x) − f*) / f*: how far the objective is above the best known value. It does not depend on the start.",
    "distance": "‖x − x*‖ / ‖x*‖: how far x is from the best known solution.",
    "stationarity": "The norm of the gradient, or of the gradient mapping, relative to the start.",
    "score": "The share of the fitted data's deviance that is explained: R² for least squares. Higher is better.",
    "snr_db": "How close x is to the true signal, in decibels. Higher is better.",
    "misfit": "Σ (|z| − √y)² / Σ y: the share of the measured light that the predictions z get wrong.",
    "test_loss": "The mean cost on the held-out samples.",
    "test_score": "The share of held-out deviance that is explained: R² for least squares. Higher is better.",
    "passes": "Applications of the operator or its adjoint, in units of the whole data.",
    "bits": "Bits sent between the workers and their server.",
}


class Metrics:
    def __init__(
        self, problem: Problem, truth: Vector | None, reference: Reference, held_out: Problem | None = None
    ) -> None:
        self._problem, self._solution = problem, reference.x
        self.f = problem.prepare()
        self._stationarity, self._quality = Stationarity(problem, self.f), Quality(problem, truth, held_out)
        self.f.dual[:] = reference.dual
        self._optimum = self.f.value(reference.x)
        self._is_trusted = reference.is_trusted
        self._starts_optimal = relative_error(problem, problem.x0, reference.x) < 1e-12
        scores, residual = self._scores_and_residual(problem.x0)
        self._initial_gap = self._gap(problem.x0, scores["value"], residual)
        self.caveat = self._find_caveat(reference)

    def __call__(self, x: Vector) -> dict[str, float]:
        scores, residual = self._scores_and_residual(x)
        is_measurable = self._initial_gap > 0 and not self._starts_optimal
        gap = self._gap(x, scores["value"], residual) if self._is_trusted else math.nan
        return scores | {
            "suboptimality": gap / self._initial_gap if is_measurable else 0.0 if self._is_trusted else math.nan,
            "excess": gap / self._optimum if self._optimum > 0 else math.nan,
            "distance": relative_error(self._problem, x, self._solution) if self._is_trusted else math.nan,
            "stationarity": self._stationarity.relative(residual),
        }

    def _scores_and_residual(self, x: Vector) -> tuple[dict[str, float], Vector]:
        cost, gradient = self.f.data_term(x)
        return self._quality(x, cost), self._stationarity.residual(x, gradient)

    def _gap(self, x: Vector, value: float, residual: Vector) -> float:
        gap = value - self._optimum
        if self._problem.is_smooth and abs(gap) < 1e-7 * abs(self._optimum):
            # The difference has lost half its digits. The trapezoid rule on the gradient keeps them.
            estimate = 0.5 * dot(residual, x - closest_equivalent(self._problem, self._solution, x))
            if abs(estimate - gap) < 1e-13 * abs(self._optimum):
                return estimate
        return gap

    def _find_caveat(self, reference: Reference) -> str | None:
        if not self._is_trusted:
            return (
                f"the reference solution, at stationarity {reference.stationarity:.1e}, is not known to be the minimum,"
                " so suboptimality and distance are unknown. Raise reg, or raise budget to give it more time."
            )
        if self._starts_optimal or self._initial_gap <= 0:
            return (
                "the start is already optimal, so there is nothing to compare. Is reg too large, or are the data zero?"
            )
        if not self._problem.is_smooth and self._initial_gap < 1e-7 * abs(self._optimum):
            return "the start is nearly optimal: reg is too large for data of this scale."
        return None
