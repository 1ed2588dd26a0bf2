"""Performance profiles (Dolan and Moré, 2002)."""

import collections
import math
from typing import Any

import numpy as np
import pandas as pd

from benchmark_utils.report.plot import ReportPlot, problems_of, solver_trace
from benchmark_utils.report.results import by_solver, cost_to_reach, levels
from benchmark_utils.report.style import write_level


class Plot(ReportPlot):
    name = "profiles"
    type = "scatter"
    options = {"accuracy": lambda df: [write_level(level) for level in levels(df)]}
    when_empty = "No solver reached this accuracy."

    def plot(self, df: pd.DataFrame, accuracy: str) -> list[dict[str, Any]]:
        """Each repetition is a problem. A solver is judged only on the problems that it does not skip."""
        ratios = collections.defaultdict(list)
        for rows in problems_of(df).values():
            for _, repetition in rows.groupby(["base_seed", "idx_rep"]):
                times = {
                    solver: cost_to_reach(curves[-1], float(accuracy))
                    for solver, curves in by_solver(repetition).items()
                }
                best = max(min(times.values()), 1e-9)
                for solver, time in times.items():
                    ratios[solver].append(max(time / best, 1.0) if math.isfinite(time) else math.inf)
        finite = [ratio for found in ratios.values() for ratio in found if math.isfinite(ratio)]
        traces = []
        for solver, found in sorted(ratios.items()) if finite else []:
            corners = np.unique([1.0, *filter(math.isfinite, found), 1.5 * max(finite)])
            shares = [np.mean(np.array(found) <= corner) for corner in corners]
            traces.append(solver_trace(df, solver, [], corners.repeat(2)[1:], np.repeat(shares, 2)[:-1]))
        return traces

    def get_metadata(self, df: pd.DataFrame, accuracy: str) -> dict[str, Any]:
        labels = {"xlabel": "time, relative to the fastest solver", "ylabel": "share of its problems solved"}
        return {"title": f"Performance profiles, to suboptimality {accuracy}", "scale": "semilog-x"} | labels
