"""Time against a parameter of a solver, with the best setting marked."""

import math

import pandas as pd

from benchmark_utils.report.entries import Entry
from benchmark_utils.report.plot import PlotData, ReportPlot, problems_where, titled
from benchmark_utils.report.races import Race, races_of, setting_of
from benchmark_utils.report.style import write_level, write_settings
from benchmark_utils.report.sweeps import Axis, Sweep, banded_line, best_label, star, sweeps_in


def solver_sweeps(race: Race) -> dict[str, list[Sweep[Entry]]]:
    """Under a name such as "SPGM step", a sweep for each value of the other parameters. A switch needs no plot."""
    found: dict[str, list[Sweep[Entry]]] = {}
    for method, grid in race.grids().items():
        for sweep in sweeps_in(grid):
            if not isinstance(sweep.value(sweep.members[0]), bool):
                found.setdefault(f"{method} {sweep.parameter}", []).append(sweep)
    return found


def swept(df: pd.DataFrame) -> list[str]:
    return list(dict.fromkeys(name for race in races_of(df).values() for name in solver_sweeps(race)))


def _height(race: Race, entry: Entry, level: float | None) -> tuple[float, float, float]:
    if level is None:
        return (min(entry.final(f"objective_{race.metric}"), 1e3),) * 3
    spent = race.spent(entry, level)
    return spent.median, spent.low, spent.high


class Plot(ReportPlot):
    name = "tuning"
    options = {"problem": problems_where(solver_sweeps), "parameter": swept}
    when_empty = "This needs a solver at several values of one parameter, as in PGM[step=[0.1,0.3,1]]."

    def show(self, race: Race, parameter: str) -> PlotData:
        if not (sweeps := solver_sweeps(race).get(parameter)):
            return {}
        settings = [(entry, sweep.value(entry)) for sweep in sweeps for entry in sweep.members]
        axis, traces, marks = Axis(sweeps[0].parameter, [value for _, value in settings]), [], []
        # The tightest accuracy that the best setting reaches, if any.
        level = min((at for at in race.levels if any(race.spent(e, at).is_reached for e, _ in settings)), default=None)
        for sweep in sweeps:
            points = {e: (axis.place(sweep.value(e)), *_height(race, e, level)) for e in sweep.members}
            if points := {entry: point for entry, point in points.items() if 0 < point[1] < math.inf}:
                best = min(points, key=lambda entry: points[entry][1])
                fixed = setting_of(best, race.grids()[best.method])
                label = f"{best.method} {write_settings({k: v for k, v in fixed.items() if k != sweep.parameter})}"
                traces.append(best.style | banded_line(points.values()) | {"label": label.strip()})
                marks.append(star(best_label(sweep, best), *points[best][:2]))
        if level is None:
            label = f"{race.metric} at the end"
            note = "No setting reached any accuracy, so this shows where each ended."
        else:
            label = f"time to {race.metric} {write_level(level)} (s)"
            note = "A setting that did not get there has no point."
        labels = titled(f"{sweeps[0].members[0].method} against its {axis.parameter}", race, note) | {"ylabel": label}
        traces += [min(marks, key=lambda mark: mark["y"])] if marks else []
        return labels | axis.metadata(is_y_logarithmic=True) | {"data": traces}
