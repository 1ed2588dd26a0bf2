"""Suboptimality against bits sent."""

from typing import Any

import pandas as pd

from benchmark_utils.report.curves import metric_traces
from benchmark_utils.report.plot import ReportPlot, has_values, problems_of, problems_where, titled
from benchmark_utils.report.results import COSTS, SUBOPTIMALITY

COLUMN, LABEL = COSTS["bits"]


class Plot(ReportPlot):
    name = "communication"
    type = "scatter"
    options = {"problem": problems_where(has_values(COLUMN))}
    when_empty = "Only SPGM and signProx count bits, and neither is in these results."

    def plot(self, df: pd.DataFrame, problem: str) -> list[dict[str, Any]]:
        return metric_traces(df, problems_of(df)[problem], COLUMN, SUBOPTIMALITY)

    def get_metadata(self, df: pd.DataFrame, problem: str) -> dict[str, Any]:
        return {
            "title": titled("Convergence against bits sent", problem),
            "xlabel": LABEL,
            "ylabel": "suboptimality",
            "scale": "loglog",
        }
