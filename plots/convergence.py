"""A metric against time, iterations or passes."""

from typing import Any

import pandas as pd

from benchmark_utils.report.curves import curve_axes, metric_traces
from benchmark_utils.report.metrics import is_users, label_of, metrics_in
from benchmark_utils.report.plot import PlotData, ReportPlot, problems_where, titled
from benchmark_utils.report.races import Race, races_of


class Plot(ReportPlot):
    name = "convergence"
    options = {"problem": problems_where(), "metric": metrics_in, "cost": ["time", "iterations", "passes"]}

    def in_summary(self, df: pd.DataFrame, options: dict[str, Any]) -> bool:
        race, metric = races_of(df)[options["problem"]], options["metric"]
        if metric == race.metric:
            return True
        quality = "snr_db" if race.has("objective_snr_db") else "misfit"
        shows_blind = metric == quality and bool(race.blind)
        is_stand_in = metric == "stationarity" and not race.has(f"objective_{race.metric}")
        return options["cost"] == "time" and (is_users(metric) or shows_blind or is_stand_in)

    def show(self, race: Race, metric: str, cost: str) -> PlotData:
        label, drawn = label_of(metric), race.drawn(cost)
        note = "A large grid is shown by its best setting." if set(race.ordered(cost)) - set(drawn) else ""
        heading = f"{label if is_users(metric) else label[0].upper() + label[1:]} against {cost}"
        traces = metric_traces(race, drawn, metric, cost)
        return titled(heading, race, note) | curve_axes(race, metric, cost) | {"data": traces}
