"""Vu and Raich's figure: the distance to the solution, with each method's predicted rate."""

import math
from typing import Any

import numpy as np
import pandas as pd

from benchmark_utils.report.curves import metric_traces
from benchmark_utils.report.plot import ReportPlot, dashed_trace, problems_of, problems_where, titled
from benchmark_utils.report.rates import has_rates, paper_rows, predicted_rates


class Plot(ReportPlot):
    name = "theory"
    type = "scatter"
    options = {"problem": problems_where(has_rates)}
    when_empty = "Rates are predicted for GD, AGD, MO and AMO on strongly convex problems; these results have none."

    def plot(self, df: pd.DataFrame, problem: str) -> list[dict[str, Any]]:
        rows = problems_of(df)[problem]
        traces, rates = metric_traces(df, paper_rows(rows), "stop_val", "objective_distance"), predicted_rates(rows)
        for trace in list(traces):
            if 0 < (rate := rates.get(trace["label"], 0)) < 1:
                # As far as the measured curve falls, but not far beyond the longest run.
                end = min(math.log(min(*trace["y"], 0.5)) / math.log(rate), 3 * rows["stop_val"].max())
                iterations = np.geomspace(1, max(end, 2), 200)
                traces.append(
                    dashed_trace(f"{trace['label']}, predicted", trace["color"], iterations, rate**iterations)
                )
        return traces

    def get_metadata(self, df: pd.DataFrame, problem: str) -> dict[str, Any]:
        labels = {"xlabel": "iterations", "ylabel": "relative distance to the solution"}
        return {"title": titled("Measured and predicted convergence", problem), "scale": "loglog"} | labels
