"""The score on held-out samples against `reg` or any other parameter of the problem, or else the SNR against `reg`."""

from typing import Any

import pandas as pd

from benchmark_utils.report.fits import NAMES, best_of, judge_of, score_of
from benchmark_utils.report.metrics import label_of
from benchmark_utils.report.plot import ReportPlot
from benchmark_utils.report.score_curves import score_traces
from benchmark_utils.report.sweeps import best_label, problem_sweeps


class Plot(ReportPlot):
    name = "validation"
    type = "scatter"
    options = {"sweep": lambda df: [name for name, sweep in problem_sweeps(df).items() if judge_of(sweep)]}
    when_empty = "This needs holdout or a truth, and several values of reg."

    def plot(self, df: pd.DataFrame, sweep: str) -> list[dict[str, Any]]:
        found = problem_sweeps(df)[sweep]
        metric, axis = str(judge_of(found)), found.axis
        scores = {axis.place(found.value(race)): score_of(race, metric) for race in found.members}
        best = best_of(found, metric)
        return score_traces(metric, scores, axis.place(found.value(best)), best_label(found, best))

    def get_metadata(self, df: pd.DataFrame, sweep: str) -> dict[str, Any]:
        found = problem_sweeps(df)[sweep]
        metric = str(judge_of(found))
        labels = {"title": f"The {NAMES[metric]} against {found.parameter}\n{sweep}", "ylabel": label_of(metric)}
        return labels | {"note": f"On {found.family}. Higher is better."} | found.axis.metadata(is_y_logarithmic=False)
