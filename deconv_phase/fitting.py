"""`solve`: one solver on one problem, with no benchmark around it."""

from typing import Any

from benchmark_utils.adapter.loading import load_dataset, make_solver, run_default
from benchmark_utils.adapter.parameters import NON_NEGATIVE, POSITIVE, SWITCH, optional, parse
from benchmark_utils.driver.monitor import Goal, run_to_optimum
from benchmark_utils.errors import BadInput
from deconv_phase.fit import Fit
from deconv_phase.progress import Progress
from deconv_phase.start import start_from


def solve(
    dataset: str,
    /,
    solver: str | None = None,
    *,
    x0: Any = None,
    seed: int = 0,
    tol: float | None = None,
    budget: float = 60.0,
    max_passes: float | None = None,
    max_bits: float | None = None,
    progress: bool | None = None,
    **parameters: Any,
) -> Fit:
    """Solve a dataset's problem. Its `parameters` are the command line's, with arrays and objects in place of files.

    The run starts from `x0`, an array shaped as `fit.x` or an earlier fit. It stops at the minimum, to a stationarity
    of at most `tol`, or after `budget` seconds, and `status` says which. A bar shows its `progress` after two seconds,
    by default only on a terminal or in a notebook.
    """
    tol, budget = parse("solve", "tol", optional(NON_NEGATIVE), tol), parse("solve", "budget", POSITIVE, budget)
    given = {"passes": max_passes, "bits": max_bits}
    limits = {name: parse("solve", f"max_{name}", optional(POSITIVE), limit) for name, limit in given.items()}
    with Progress(parse("solve", "progress", optional(SWITCH), progress)) as bar:
        data = load_dataset(dataset, seed=seed, **parameters)
        if (problem := data["problem"]) is None:
            raise BadInput(f"{dataset}: no data given.")
        goal = Goal(tol, budget, limits, None if x0 is None else problem.x0, bar.update)
        problem = problem if x0 is None else problem.starting_at(start_from(x0, problem))
        if solver is None and not any(limits.values()):
            return Fit(*run_default(problem, goal), **data)
        ready = make_solver(problem.design.default_solver(problem) if solver is None else solver, problem, seed)
        return Fit(str(ready), run_to_optimum(ready, goal), **data)
