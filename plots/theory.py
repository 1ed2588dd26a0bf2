"""Vu and Raich's figure: the distance to the solution, with each method's predicted rate."""

import math

import numpy as np

from benchmark_utils.report.curves import curve_axes, metric_traces
from benchmark_utils.report.plot import PlotData, ReportPlot, dashed_trace, problems_where, titled
from benchmark_utils.report.races import Race
from benchmark_utils.report.rates import paper_entries, predicted_rates


class Plot(ReportPlot):
    name = "theory"
    options = {"problem": problems_where(paper_entries)}
    when_empty = "Rates are predicted for GD, AGD, MO and AMO on strongly convex problems; these results have none."

    def show(self, race: Race) -> PlotData:
        traces = metric_traces(race, paper_entries(race), "distance", "iterations")
        rates = predicted_rates(race.rows)
        for trace in list(traces):
            if 0 < (rate := rates.get(trace["label"], 0)) < 1:
                # As far as the measured curve falls, but not far beyond the longest run.
                end = min(math.log(min(*trace["y"], 0.5)) / math.log(rate), 3 * race.rows["stop_val"].max())
                iterations = np.geomspace(1, max(end, 2), 100)
                traces.append(
                    dashed_trace(f"{trace['label']}, predicted", trace["color"], iterations, rate**iterations)
                )
        axes = curve_axes(race, "distance", "iterations")
        return titled("Measured and predicted convergence", race) | axes | {"data": traces}
