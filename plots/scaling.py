"""Time against a parameter of the problem, with each method at its best setting."""

import collections

import pandas as pd

from benchmark_utils.report.plot import PlotData, ReportPlot, method_style
from benchmark_utils.report.style import write_level
from benchmark_utils.report.sweeps import banded_line, problem_sweeps


class Plot(ReportPlot):
    name = "scaling"
    options = {"sweep": lambda df: list(problem_sweeps(df))}
    when_empty = "This needs a dataset at several values of one parameter, as in simulated[taps=[8,32,128]]."

    def show(self, df: pd.DataFrame, sweep: str) -> PlotData:
        found, points = problem_sweeps(df)[sweep], collections.defaultdict(list)
        # The tightest accuracy that is reached on every problem.
        metric, level = found.members[0].metric, max(race.deciding_level() for race in found.members)
        for race in found.members:
            for method, grid in race.grids().items():
                spent = min((entry.spent(metric, level, "time") for entry in grid), key=lambda spent: spent.median)
                if spent.is_reached and spent.low > 0:
                    points[method].append((found.axis.place(found.value(race)), spent.median, spent.low, spent.high))
        accuracy = f"{metric} {write_level(level)}"
        return found.axis.metadata(is_y_logarithmic=True) | {
            "title": f"Time against {found.parameter}\n{sweep}",
            "note": f"On {found.family}. A solver has no point where it did not reach {accuracy}.",
            "ylabel": f"time to {accuracy} (s)",
            "data": [method_style(df, method) | banded_line(points[method]) for method in points],
        }
