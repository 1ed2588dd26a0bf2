"""What each solver spends to reach several accuracies."""

import math
from typing import Any

import numpy as np
import pandas as pd

from benchmark_utils.report.plot import ReportPlot, has_values, problems_of, problems_where, titled
from benchmark_utils.report.results import (
    COSTS,
    SUBOPTIMALITY,
    by_solver,
    cost_to_reach,
    deciding_level,
    failure,
    last,
    levels,
    median_costs,
)
from benchmark_utils.report.style import write_cost, write_level, write_number


def _cell(curves: list[pd.DataFrame], level: float, cost: str) -> str:
    """The median, then the range over the repetitions that got there."""
    spent = np.array([cost_to_reach(curve, level, COSTS[cost][0]) for curve in curves])
    reached, median = spent[np.isfinite(spent)], float(np.median(spent))
    if np.isnan(median):
        return "not counted"
    count = f"{reached.size} of {spent.size}" if 0 < reached.size < spent.size else ""
    if math.isinf(median):
        return (failure(curves) or "not reached") + (f" ({count} did)" if count else "")
    spread = (
        "\u2013".join(write_cost(value, cost) for value in (reached.min(), reached.max())) if reached.size > 1 else ""
    )
    notes = ", ".join(filter(None, [spread, count]))
    return write_cost(median, cost) + (f" ({notes})" if notes else "")


def _extra_columns(rows: pd.DataFrame) -> dict[str, tuple[str, str]]:
    columns = {"ending": (SUBOPTIMALITY, "at {:.1e}")}
    if has_values("objective_snr_db")(rows):
        columns["SNR"] = ("objective_snr_db", "{:.1f} dB")
    if "threads" in rows and rows["threads"].nunique() > 1:
        columns["threads"] = ("threads", "{:.0f}")
    return columns


class Plot(ReportPlot):
    name = "leaderboard"
    type = "table"
    options = {"problem": problems_where(), "cost": ["time", "iterations", "passes"]}

    def plot(self, df: pd.DataFrame, problem: str, cost: str) -> list[list[Any]]:
        rows = problems_of(df)[problem]
        runs, spent = by_solver(rows), {level: median_costs(rows, level, COSTS[cost][0]) for level in levels(rows)}
        deciding = spent[deciding_level(rows)]
        best = min(np.nan_to_num(list(deciding.values()), nan=np.inf, posinf=np.inf))

        def final(solver: str, column: str) -> float:
            return float(np.median([last(curve, column) for curve in runs[solver]]))

        def standing(solver: str) -> list[float]:
            keys = [spent[level][solver] for level in reversed(spent)] + [final(solver, SUBOPTIMALITY)]
            return [np.finfo(float).max if math.isnan(key) else key for key in keys]

        return [
            [
                rank,
                solver,
                *(_cell(runs[solver], level, cost) for level in spent),
                f"{write_number(deciding[solver] / best)}\u00d7" if best and math.isfinite(deciding[solver]) else "",
                *(form.format(final(solver, column)) for column, form in _extra_columns(rows).values()),
            ]
            for rank, solver in enumerate(sorted(runs, key=standing), 1)
        ]

    def get_metadata(self, df: pd.DataFrame, problem: str, cost: str) -> dict[str, Any]:
        rows = problems_of(df)[problem]
        columns = ["#", "solver", *map(write_level, levels(rows)), "ratio", *_extra_columns(rows)]
        level = write_level(deciding_level(rows))
        heading = f"Leaderboard: {cost} to each suboptimality, and the ratio to the best at {level}"
        return {"title": titled(heading, problem), "columns": columns}
