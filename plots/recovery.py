"""How often the image is recovered, against the number of measurements."""

import collections

import numpy as np
import pandas as pd

from benchmark_utils.report.plot import PlotData, ReportPlot, solver_trace
from benchmark_utils.report.results import last
from benchmark_utils.report.sweeps import problem_sweeps

RECOVERED_DB = 30


def ratio_sweeps(df: pd.DataFrame) -> list[str]:
    return [
        name
        for name, sweep in problem_sweeps(df).items()
        if sweep.parameter == "ratio" and all("measurements_per_unknown" in race.record for race in sweep.members)
    ]


class Plot(ReportPlot):
    name = "recovery"
    options = {"sweep": ratio_sweeps}
    when_empty = "This needs phase_retrieval at several values of ratio. Run configs/recovery.yml."

    def show(self, df: pd.DataFrame, sweep: str) -> PlotData:
        found, points, entries = problem_sweeps(df)[sweep], collections.defaultdict(list), {}
        for race in found.members:
            for entry in race.entries:
                rate = np.mean([last(curve, "objective_snr_db") >= RECOVERED_DB for curve in entry.curves])
                points[entry.name].append((race.record["measurements_per_unknown"], rate))
                entries[entry.name] = entry
        best_first = sorted(points, key=lambda name: -np.mean([rate for _, rate in points[name]]))
        traces = [
            solver_trace(entries[name], *zip(*sorted(points[name]), strict=True)) | {"label": name}
            for name in best_first
        ]
        labels = {"title": f"Recovery rate\n{sweep}", "note": f"On {found.family}."}
        axes = {"xlabel": "measurements per unknown", "ylabel": f"share of runs above {RECOVERED_DB} dB"}
        return labels | axes | {"data": traces, "scale": "linear"}
