"""One setting of one solver on one problem, and what it spent."""

import dataclasses
import functools
import math
from typing import Any

import numpy as np
import pandas as pd

from benchmark_utils.adapter.names import family
from benchmark_utils.report.axes import with_axes
from benchmark_utils.report.results import COSTS, cheapest_row, last, parameters, timed_range, timings, values

# For result files that have no column `is_peer`, or no column `ignores_penalty`.
_PEERS = ("scipy-lbfgs", "sklearn", "pyproximal")
_PENALTY_BLIND = ("RAF", "GerchbergSaxton")


@dataclasses.dataclass(frozen=True)
class Spent:
    """The cost of one accuracy. `median` is infinite if most runs missed it, and NaN if the cost is not counted."""

    cost: str
    median: float
    # The range over the runs that got there, and how many timings or counts it rests on.
    low: float
    high: float
    samples: int
    reached: int
    runs: int
    # None if nobody watched for other work on the machine.
    disturbed: bool | None

    @property
    def is_reached(self) -> bool:
        return math.isfinite(self.median)


class Entry:
    def __init__(self, name: str, curves: list[pd.DataFrame], style: dict[str, Any]) -> None:
        self.name, self.method, self.curves, self.style = name, family(name), curves, style
        self.is_peer = self._flag("is_peer", self.method in _PEERS)
        self.ignores_penalty = self._flag("ignores_penalty", self.method in _PENALTY_BLIND)
        self.spent = functools.cache(self._spent)

    def _flag(self, column: str, default: bool) -> bool:
        known = self.curves[0][column].dropna() if column in self.curves[0] else []
        return bool(any(known)) if len(known) else default

    @functools.cached_property
    def parameters(self) -> dict[str, Any]:
        return parameters(self.curves[0], "p_solver_")

    @functools.cached_property
    def record(self) -> dict[str, Any]:
        """The final results of the first repetition."""
        record = last(self.curves[0], "final_results")
        return with_axes(record) if isinstance(record, dict) else {}

    @functools.cached_property
    def failure(self) -> str | None:
        endings = (last(curve, "status") for curve in self.curves)
        return next((status for status in endings if status in ("diverged", "error")), None)

    @property
    def label(self) -> str:
        return f"{self.name} ({self.failure})" if self.failure else self.name

    @property
    def description(self) -> str:
        """The first paragraph of the solver's docstring."""
        text = last(self.curves[0], "solver_description")
        return " ".join(text.partition("\n\n")[0].split()) if isinstance(text, str) else ""

    def final(self, column: str) -> float:
        return float(np.median([values(curve, column)[-1] for curve in self.curves]))

    def counts(self, cost: str) -> bool:
        return any(np.isfinite(values(curve, COSTS[cost][0])).any() for curve in self.curves)

    def _spent(self, metric: str, level: float, cost: str) -> Spent:
        column, each = COSTS[cost][0], []
        taken: list[list[float]] = []
        watched: list[float] = []
        for curve in self.curves:
            row = cheapest_row(curve, level, column, f"objective_{metric}")
            each.append(math.inf if row is None else values(curve, column)[row])
            watched.append(values(curve, "disturbed")[-1 if row is None else row])
            if row is not None:
                taken.append(timings(curve)[row] if cost == "time" else each[-1:])
        disturbed = True if 1 in watched else None if np.isnan(watched).any() else False
        median = float(np.median(each)) if self.counts(cost) else math.nan
        ends = [float(end) for found in taken for end in timed_range(found)] or [math.nan]
        return Spent(cost, median, min(ends), max(ends), sum(map(len, taken)), len(taken), len(each), disturbed)
