"""When to measure a solver, and when to stop it. No rule depends on the scale of the problem."""

from typing import Any

import numba
from benchopt.stopping_criterion import StoppingCriterion
from benchopt.utils.terminal_output import STATUS

from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.driver.clock import next_sample

_DIVERGED_ABOVE = 1e30
_PATIENCE = 12


class Criterion(StoppingCriterion):
    """Stops at the objective's `tol` or `budget`, or at a sample's `ending`, and notes why in the row's `status`."""

    def get_runner_instance(self, **options: Any) -> StoppingCriterion:
        # The reference is computed here, before `--timeout` starts to count.
        _ = options["solver"]._objective.metrics
        # benchopt stores the first solver's strategy in a criterion, and all solvers share this one.
        return StoppingCriterion.get_runner_instance(Criterion(), **options)

    def get_next_stop_val(self, stop_val: Any) -> Any:
        return super().get_next_stop_val(stop_val) if self.strategy == "tolerance" else next_sample(stop_val)

    def should_stop(self, stop_val: Any, curve: list[dict[str, Any]]) -> tuple[bool, str, Any]:
        curve[-1] |= {"threads": numba.get_num_threads(), "reg": self.solver._objective.problem.reg}
        curve[-1] |= {trait: getattr(self.solver, trait, False) for trait in ("is_peer", "ignores_penalty")}
        if status := self._outcome(curve):
            curve[-1]["status"] = status
            # `patches.py` adds the names under which a failed curve is kept.
            return True, f"kept: {status}" if f"kept: {status}" in STATUS else "done", stop_val
        stop, status, stop_val = super().should_stop(stop_val, curve)
        if stop:
            curve[-1]["status"] = status
        return stop, status, stop_val

    def check_convergence(self, curve: list[dict[str, Any]]) -> tuple[bool, float]:
        return False, curve[-1]["time"] / self.solver._objective.budget

    def _outcome(self, curve: list[dict[str, Any]]) -> str | None:
        objective, last = self.solver._objective, curve[-1]
        value, limit = last["objective_value"], _DIVERGED_ABOVE * (abs(curve[0]["objective_value"]) or 1.0)
        # An iterate may stray outside the loss's domain, and come back.
        if not (abs(value) <= limit or (value == float("inf") and objective.problem.loss.has_domain)):
            return "diverged"
        if _has_converged(last, objective.tol):
            return "converged"
        if isinstance(self.solver, IterativeSolver) and self.solver.sample.ending:
            return self.solver.sample.ending
        if last["time"] >= objective.budget:
            return "budget"
        return "stalled" if self.strategy == "run_once" or _has_stalled(curve) else None


def _has_converged(row: dict[str, Any], tol: float) -> bool:
    """One direction may fill the first gap, so the iterate or its value must also be near the reference's own."""
    is_near = row["objective_distance"] <= tol**0.25 or row["objective_excess"] <= tol
    return row["objective_suboptimality"] <= (tol if is_near else tol**2)


def _has_stalled(curve: list[dict[str, Any]]) -> bool:
    """Whether the latest points, which span two thirds of a long run, are all the same."""
    if len(curve) < _PATIENCE:
        return False
    values = [point["objective_value"] for point in curve[-_PATIENCE:]]
    distances = [point["objective_distance"] for point in curve[-_PATIENCE:]]
    is_moving = max(distances) - min(distances) > max(1e-9 * max(distances), 1e-13)
    return max(values) - min(values) <= 1e-13 * abs(values[-1]) and not is_moving
