"""Performance profiles (Dolan and Moré, 2002), with each method at its best setting."""

import collections
import math
from typing import Any

import numpy as np
import pandas as pd

from benchmark_utils.report.plot import PlotData, ReportPlot, method_style
from benchmark_utils.report.races import races_of
from benchmark_utils.report.style import write_level

# Beyond this many times the best, a solver counts as having failed.
SLOWEST = 1000


def accuracies(df: pd.DataFrame) -> list[str]:
    return list(map(write_level, sorted({level for race in races_of(df).values() for level in race.levels})[::-1]))


class Plot(ReportPlot):
    name = "profiles"
    options = {"accuracy": accuracies}
    when_empty = "No solver reached any accuracy."

    def in_summary(self, df: pd.DataFrame, options: dict[str, Any]) -> bool:
        return len(races_of(df)) > 1 and options["accuracy"] == accuracies(df)[:2][-1]

    def show(self, df: pd.DataFrame, accuracy: str) -> PlotData:
        """A solver is judged only on the problems that it does not skip."""
        ratios, level = collections.defaultdict(list), float(accuracy)
        for race in races_of(df).values():
            grids = race.grids() if accuracy in map(write_level, race.levels) else {}
            times = {method: min(race.spent(e, level).median for e in grid) for method, grid in grids.items()}
            for method, time in times.items():
                ratios[method].append(max(time / max(min(times.values()), 1e-9), 1) if time < math.inf else time)
        finite = [ratio for found in ratios.values() for ratio in found if ratio < SLOWEST]
        traces = []
        for method in sorted(ratios, key=lambda method: np.log(np.minimum(ratios[method], SLOWEST)).mean()):
            found = np.array(ratios[method])
            corners = np.unique([1.0, *found[found < SLOWEST], min(2 * max(finite, default=1), SLOWEST)])
            shares = [np.mean(found <= corner) for corner in corners]
            steps = {"x": corners.repeat(2)[1:].tolist(), "y": np.repeat(shares, 2)[:-1].tolist()}
            traces.append(method_style(df, method) | steps | {"label": f"{method} ({found.size})"})
        note = (
            "The share of its problems that a solver finishes within a factor of the fastest: the fuller, the better. "
            "In brackets, how many problems it ran on."
        )
        axes = {"xlabel": "time, relative to the fastest", "ylabel": "share of problems", "scale": "semilog-x"}
        labels = {"title": f"Performance profiles, to accuracy {accuracy}", "note": note, "panels": True}
        return labels | axes | {"data": traces if finite else []}
