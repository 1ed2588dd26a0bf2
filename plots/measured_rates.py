"""Vu and Raich's table: measured rates beside the predicted ones."""

import math
from typing import Any

import pandas as pd

from benchmark_utils.report.plot import ReportPlot, problems_of, problems_where, titled
from benchmark_utils.report.rates import has_rates, measured_rate, paper_rows, predicted_rates
from benchmark_utils.report.results import by_solver, cost_to_reach, first_record, last
from benchmark_utils.report.style import write_cost, write_number


def _write_rate(rate: float) -> str:
    return f"1 - {1 - rate:.2e}" if math.isfinite(rate) else ""


class Plot(ReportPlot):
    name = "measured_rates"
    type = "table"
    options = {"problem": problems_where(has_rates)}
    when_empty = "Rates are predicted for GD, AGD, MO and AMO on strongly convex problems; these results have none."

    def plot(self, df: pd.DataFrame, problem: str) -> list[list[Any]]:
        rows, table = problems_of(df)[problem], []
        predicted = predicted_rates(rows)
        # The condition numbers are those of the first repetition's data.
        for solver, (curve, *_) in by_solver(paper_rows(rows)).items():
            needed = cost_to_reach(curve, 1e-8, "stop_val", "objective_distance")
            rates = (
                ["quadratic", ""]
                if solver == "Newton"
                else map(_write_rate, (predicted.get(solver, math.nan), measured_rate(curve)))
            )
            each = write_cost(last(curve, "time") / max(last(curve, "stop_val"), 1), "time")
            table.append([solver, *rates, int(needed) if math.isfinite(needed) else "stopped earlier", each])
        return table

    def get_metadata(self, df: pd.DataFrame, problem: str) -> dict[str, Any]:
        facts = first_record(problems_of(df)[problem])["conditioning"]
        heading = f"Rates, with r = {write_number(facts['L'] / facts['l'])} and kappa = {write_number(facts['kappa'])}"
        columns = ["solver", "predicted", "measured", "iterations to 1e-8", "time of each"]
        return {"title": titled(heading, problem), "columns": columns}
