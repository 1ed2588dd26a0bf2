"""Racing our solvers at their defaults against each rival at its best setting, on the benchmark's own clock."""

import contextlib
import math
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

from benchmark_utils.adapter.loading import Unsuitable
from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.driver.clock import Sample
from benchmark_utils.driver.run import flatten
from benchmark_utils.problem import Problem
from benchmark_utils.report.style import write_number
from benchmark_utils.scoring.reference import find_reference
from deconv_phase import run_solver
from scripts.measure import median_times, print_header, print_row, solver_cells, time_to

_FACTOR = 1.4
# That of a reference. Its error in value goes roughly as the square.
_STATIONARITY = 1e-3


class Rival(NamedTuple):
    """The numbers in `tuned` are searched from these values, until a change either way is slower."""

    name: str
    fixed: str = ""
    tuned: dict[str, float] = {}

    def at(self, values: dict[str, float]) -> str:
        settings = ",".join(filter(None, [self.fixed, *(f"{key}={value:g}" for key, value in values.items())]))
        return f"{self.name}[{settings}]" if settings else self.name


class Arrival(NamedTuple):
    seconds: float
    solver: str
    iteration: int


class Outcome(NamedTuple):
    rival: Arrival
    ours: Arrival

    @property
    def ratio(self) -> float:
        return self.rival.seconds / self.ours.seconds


def gap(problem: Problem, metric: str = "suboptimality") -> Callable[[Vector], float]:
    """`suboptimality` or `excess`, from values alone."""
    references = (find_reference(problem, None, seconds) for seconds in (20, 300))
    reference = next((found for found in references if found.stationarity <= _STATIONARITY), None)
    if reference is None:
        sys.exit("No reference solution was found.")
    f = problem.prepare()
    best = f.value(reference.x)
    scale = best if metric == "excess" else f.value(problem.x0) - best
    return lambda x: (f.value(x) - best) / scale


class Race:
    def __init__(
        self, problem: Problem, error: Callable[[Vector], float], levels: Sequence[float], budget: float
    ) -> None:
        self._problem, self._error, self._levels, self._budget = problem, error, levels, budget
        self._arrivals: dict[str, dict[float, Arrival]] = {}

    def outcomes(self, ours: Sequence[str], rivals: Sequence[Rival]) -> list[Outcome]:
        """For each level, the fastest of either side. List the likeliest first: slower ones are then cut short."""
        mine = [min(self._arrival(name, level, self._budget) for name in ours) for level in self._levels]
        theirs = [Arrival(math.inf, rivals[0].name, 0)] * len(mine)
        for rival in rivals:
            budget = min(self._budget, 2 * max(theirs).seconds)
            theirs = [
                min(best, self._tuned(rival, level, budget)) for best, level in zip(theirs, self._levels, strict=True)
            ]
        return [self._timed_in_turns(Outcome(*pair)) for pair in zip(theirs, mine, strict=True)]

    def _tuned(self, rival: Rival, level: float, budget: float) -> Arrival:
        values, best = rival.tuned, self._arrival(rival.at(rival.tuned), level, budget)
        for key, factor in ((key, factor) for key in rival.tuned for factor in (_FACTOR, 1 / _FACTOR)):
            while True:
                value = values[key] * factor
                trial = values | {key: max(round(value), 1) if isinstance(values[key], int) else float(f"{value:.2g}")}
                if not (found := self._arrival(rival.at(trial), level, budget)).seconds < best.seconds:
                    break
                values, best = trial, found
        return best

    def _arrival(self, solver: str, level: float, budget: float) -> Arrival:
        if solver not in self._arrivals:
            reached = self._arrivals[solver] = {}

            def watch(sample: Sample) -> bool:
                error = self._error(self._problem.feasible(flatten(sample.result["x"], self._problem)))
                for each in self._levels:
                    if error <= each:
                        reached.setdefault(each, Arrival(sample.seconds, solver, sample.iteration))
                return len(reached) < len(self._levels) and sample.seconds < budget and error < 1e6

            with contextlib.suppress(Unsuitable):
                # The first run loads code. The second is timed without the measuring in between.
                run_solver(solver, self._problem, watch)
                if reached and max(reached.values()).seconds < 0.3:
                    reached |= {each: self._timed(arrival) for each, arrival in reached.items()}
        return self._arrivals[solver].get(level, Arrival(math.inf, solver, 0))

    def _timed(self, arrival: Arrival) -> Arrival:
        if not arrival.iteration:
            return arrival
        return arrival._replace(seconds=time_to(arrival.solver, self._problem, arrival.iteration))

    def _timed_in_turns(self, outcome: Outcome) -> Outcome:
        medians = median_times(lambda side: self._timed(side).seconds, outcome, 3 if max(outcome).seconds > 0.3 else 9)
        return Outcome(*(side._replace(seconds=median) for side, median in zip(outcome, medians, strict=True)))


def print_race_header(title: str) -> None:
    print(f"\n{title}")
    print_header("Problem", "To", "Fastest rival", "Its time", "Ours", "Our time", "Lead")


def print_outcome(title: str, level: float, outcome: Outcome) -> None:
    rival, ours = (solver_cells(side.solver, side.seconds) for side in outcome)
    lead = f"{write_number(float(f'{outcome.ratio:.2g}'))}×" if 0 < outcome.ratio < math.inf else ""
    print_row(
        title,
        f"{level:.2e}".replace("0e", "e").replace(".0e", "e").replace("e-0", "e-") if level else "",
        *rival,
        *ours,
        lead,
    )


def race(
    title: str,
    problem: Problem,
    ours: Sequence[str],
    rivals: Sequence[Rival],
    levels: Sequence[float] = (1e-8,),
    metric: str = "suboptimality",
) -> list[Outcome]:
    """Print a row for each level."""
    outcomes = Race(problem, gap(problem, metric), levels, budget=8).outcomes(ours, rivals)
    for level, outcome in zip(levels, outcomes, strict=True):
        print_outcome(title, level, outcome)
    return outcomes
