"""The quantities that Xu and Kamilov bound by O(1/√T), for runs with `sampling=noise`."""

import numpy as np

from benchmark_utils.report.curves import median_curve
from benchmark_utils.report.plot import PlotData, ReportPlot, dashed_trace, problems_where, solver_trace, titled
from benchmark_utils.report.races import Race


class Plot(ReportPlot):
    name = "residuals"
    options = {"problem": problems_where(lambda race: race.has("objective_residual_l1"))}
    when_empty = "Residuals are known only with sampling=noise. Run configs/signprox.yml."

    def show(self, race: Race) -> PlotData:
        traces = []
        for entry in race.drawn():
            column = f"objective_residual_l{1 if entry.method == 'signProx' else 2}"
            points = median_curve(entry.curves, "stop_val", column)
            known = (points["y"] > 0) & np.isfinite(points["y"])
            if known.any():
                rounds, mean = points["x"][known], points["y"][known]
                traces.append(solver_trace(entry, rounds, np.minimum(mean / mean[0], 1e3)))
        rounds = np.geomspace(1, max([2, *(trace["x"][-1] for trace in traces)]), 2)
        traces.append(dashed_trace("1/√T", "black", rounds, rounds**-0.5))
        note = "The mean of ‖x − P(x)‖₁ (signProx) or ‖x − P(x)‖₂² (SPGM) over T iterations."
        axes = {"xlabel": "iterations T", "ylabel": "mean, relative to T = 1", "scale": "loglog"}
        return titled("Residuals of the proximal step", race, note) | axes | {"data": traces}
