"""The score of each weight that cross-validation tried, with the chosen one marked."""

from typing import Any

import pandas as pd

from benchmark_utils.report.fits import path_of
from benchmark_utils.report.metrics import label_of
from benchmark_utils.report.plot import ReportPlot, problems_where, titled
from benchmark_utils.report.races import Race, races_of
from benchmark_utils.report.score_curves import score_traces
from benchmark_utils.report.sweeps import Axis


def _axis(race: Race) -> Axis:
    return Axis("reg", [*path_of(race), race.record["reg"]])


class Plot(ReportPlot):
    name = "cross_validation"
    type = "scatter"
    options = {"problem": problems_where(path_of)}
    when_empty = "No weight in these results was chosen by cross-validation, as that of signals[reg=None] is."

    def plot(self, df: pd.DataFrame, problem: str) -> list[dict[str, Any]]:
        race = races_of(df)[problem]
        axis, chosen = _axis(race), race.record["reg"]
        scores = {axis.place(reg): score for reg, score in path_of(race).items()}
        return score_traces("test_score", scores, axis.place(chosen), f"chosen: reg={chosen:.3g}")

    def get_metadata(self, df: pd.DataFrame, problem: str) -> dict[str, Any]:
        race = races_of(df)[problem]
        labels = titled("How cross-validation chose reg", race, "Higher is better.")
        return labels | {"ylabel": label_of("test_score")} | _axis(race).metadata(is_y_logarithmic=False)
