"""Curves of a metric against what was spent."""

from typing import Any

import numpy as np
import pandas as pd

from benchmark_utils.report.plot import solver_trace
from benchmark_utils.report.results import by_solver, median_curve

# A diverging curve leaves the plot here, so that the others stay readable.
_CEILING = 1e3


def metric_traces(df: pd.DataFrame, rows: pd.DataFrame, x_column: str, y_column: str) -> list[dict[str, Any]]:
    """One median curve for each solver, for a logarithmic x axis."""
    is_logarithmic = y_column != "objective_snr_db"
    # A solver may end on the reference or just below it, which a logarithmic axis cannot show.
    floor = max(rows[y_column][rows[y_column] > 0].min(), 1e-30)
    traces = []
    for solver, curves in by_solver(rows).items():
        x, y = median_curve(curves, x_column, y_column)
        shown = (x > 0) & ~np.isnan(y) & (np.arange(x.size) > 0)
        if shown.any():
            y = np.clip(y, floor, _CEILING) if is_logarithmic else np.clip(y, -20, 100)
            traces.append(solver_trace(df, solver, curves, x[shown], y[shown]))
    return traces
