"""The score on held-out samples against `reg` or any other parameter of the problem, or else the SNR against `reg`."""

import pandas as pd

from benchmark_utils.report.fits import NAMES, best_of, judge_of, score_of
from benchmark_utils.report.plot import PlotData, ReportPlot
from benchmark_utils.report.score_curves import score_curve
from benchmark_utils.report.sweeps import best_label, problem_sweeps


class Plot(ReportPlot):
    name = "validation"
    options = {"sweep": lambda df: [name for name, sweep in problem_sweeps(df).items() if judge_of(sweep)]}
    when_empty = "This needs holdout or a truth, and several values of reg."

    def show(self, df: pd.DataFrame, sweep: str) -> PlotData:
        found = problem_sweeps(df)[sweep]
        metric = str(judge_of(found))
        scores, best = [(found.value(race), score_of(race, metric)) for race in found.members], best_of(found, metric)
        curve = score_curve(metric, found.parameter, scores, found.value(best), best_label(found, best))
        title = f"The {NAMES[metric]} against {found.parameter}\n{sweep}"
        return curve | {"title": title, "note": f"On {found.family}. Higher is better."}
