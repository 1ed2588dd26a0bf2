"""A score against a parameter, with one value marked."""

from typing import Any

import numpy as np

from benchmark_utils.report.colours import DOWNWARDS
from benchmark_utils.report.metrics import label_of
from benchmark_utils.report.plot import PlotData
from benchmark_utils.report.sweeps import Axis, star


def score_curve(metric: str, parameter: str, scores: list[tuple[Any, float]], marked: Any, label: str) -> PlotData:
    """Too light a weight may score minus thousands, which would flatten the rest. Such points lie on a floor."""
    axis = Axis(parameter, [marked, *(value for value, _ in scores)])
    placed = {axis.place(value): score for value, score in scores}
    x, y = np.array(sorted(item for item in placed.items() if not np.isnan(item[1]))).T
    floor = float(f"{min(y.max(), 0) - max(abs(y.max()), 0.02) / 2:.2g}")
    is_below, y = y < floor, np.maximum(y, floor)
    # The line comes down to the floor, but does not run along it.
    drawn = np.convolve(~is_below, np.ones(3))[1:-1] > 0
    line = {"label": metric, "x": x[drawn].tolist(), "y": y[drawn].tolist(), "color": "#1f5fd0", "marker": 0}
    mark = star(label, axis.place(marked), float(np.interp(axis.place(marked), x, y)))
    below = {"label": f"below {floor:g}", "x": x[is_below].tolist(), "y": y[is_below].tolist(), "color": "#d62728"}
    traces = [line, mark, below | {"marker": DOWNWARDS}] if is_below.any() else [line, mark]
    return {"data": traces, "ylabel": label_of(metric)} | axis.metadata(is_y_logarithmic=False)
