"""A metric against time, iterations or passes."""

from typing import Any

import pandas as pd

from benchmark_utils.report.curves import metric_traces
from benchmark_utils.report.plot import ReportPlot, problems_of, problems_where, titled
from benchmark_utils.report.results import COSTS

LABELS = {
    "suboptimality": "suboptimality",
    "distance": "relative distance to the reference",
    "stationarity": "relative stationarity",
    "snr_db": "SNR against the truth (dB)",
}


class Plot(ReportPlot):
    name = "convergence"
    type = "scatter"
    options = {"problem": problems_where(), "metric": list(LABELS), "cost": ["time", "iterations", "passes"]}
    when_empty = "This metric or cost is unknown on this problem."

    def plot(self, df: pd.DataFrame, problem: str, metric: str, cost: str) -> list[dict[str, Any]]:
        return metric_traces(df, problems_of(df)[problem], COSTS[cost][0], f"objective_{metric}")

    def get_metadata(self, df: pd.DataFrame, problem: str, metric: str, cost: str) -> dict[str, Any]:
        labels = {"xlabel": COSTS[cost][1], "ylabel": LABELS[metric]}
        return {
            "title": titled(f"Convergence against {cost}", problem),
            "scale": "semilog-x" if metric == "snr_db" else "loglog",
        } | labels
