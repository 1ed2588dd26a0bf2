"""Curves of a metric against what was spent: a median, with a band over the timings and repetitions."""

from typing import Any

import numpy as np
import pandas as pd

from benchmark_utils.report.entries import Entry
from benchmark_utils.report.metrics import ERRORS, OF_THE_OBJECTIVE, is_logarithmic, label_of
from benchmark_utils.report.plot import solver_trace
from benchmark_utils.report.races import Race
from benchmark_utils.report.results import COSTS, timed_range, timings, values

# A diverging curve leaves the plot at these values, so that the others stay readable.
_CEILING = 1e3
_LIMITS = {"snr_db": (-20, 100), "test_score": (-1, 1)}


def _spending(curve: pd.DataFrame, column: str) -> np.ndarray:
    """The lowest, middle and highest cost of each row. No row costs more than a later one."""
    spent = np.tile(values(curve, column), (3, 1))
    if column == "time":
        spent[0], spent[2] = np.transpose(list(map(timed_range, timings(curve))))
    return np.fmin.accumulate(spent[:, ::-1], axis=1)[:, ::-1]


def median_curve(curves: list[pd.DataFrame], x: str, y: str) -> dict[str, np.ndarray]:
    """The median and range at each sampled iteration. A repetition that has ended keeps its last values."""
    iterations = np.unique(np.concatenate([values(curve, "stop_val") for curve in curves]))
    rows = [np.searchsorted(values(curve, "stop_val"), iterations, side="right") - 1 for curve in curves]
    xs = np.array([_spending(curve, x)[:, kept] for curve, kept in zip(curves, rows, strict=True)])
    ys = np.array([values(curve, y)[kept] for curve, kept in zip(curves, rows, strict=True)])
    ranges = {"x_low": xs[:, 0].min(axis=0), "x_high": xs[:, 2].max(axis=0)}
    ranges |= {"y_low": np.fmin.reduce(ys), "y_high": np.fmax.reduce(ys)}
    return {"x": np.median(xs[:, 1], axis=0), "y": np.median(ys, axis=0)} | ranges


def _limits(race: Race, metric: str) -> tuple[float, float]:
    seen = values(race.rows, f"objective_{metric}")
    if metric in ERRORS:
        # A solver may end on the reference or just below it, which a logarithmic axis cannot show.
        return max(seen[seen > 0].min(initial=1), 1e-30), _CEILING * max(np.nan_to_num(seen[0]), 1)
    healthy = [values(curve, f"objective_{metric}") for e in race.entries if not e.failure for curve in e.curves]
    seen = np.concatenate(healthy or [seen])
    seen = seen[np.isfinite(seen)]
    return _LIMITS.get(metric, (seen.min(), seen.max()) if seen.size else (0, 1))


def metric_traces(race: Race, entries: list[Entry], metric: str, cost: str) -> list[dict[str, Any]]:
    """One curve for each entry, for a logarithmic x axis."""
    if not race.has(f"objective_{metric}"):
        return []
    traces, limits = [], _limits(race, metric)
    for entry in entries:
        if entry in race.blind and metric in OF_THE_OBJECTIVE:
            continue
        points = median_curve(entry.curves, COSTS[cost][0], f"objective_{metric}")
        shown = (points["x_low"] > 0) & ~np.isnan(points["y"]) & (np.arange(points["x"].size) > 0)
        points = {key: (np.clip(found, *limits) if key[0] == "y" else found)[shown] for key, found in points.items()}
        has_band = (points["x_low"] < points["x_high"]).any() or (points["y_low"] < points["y_high"]).any()
        if shown.any():
            band = {key: found.tolist() for key, found in points.items() if "_" in key and has_band}
            traces.append(solver_trace(entry, points["x"], points["y"]) | band)
    return traces


def curve_axes(race: Race, metric: str, cost: str) -> dict[str, Any]:
    scale = "loglog" if is_logarithmic(race, metric) else "semilog-x"
    return {"xlabel": COSTS[cost][1], "ylabel": label_of(metric), "scale": scale}


def band_outline(trace: dict[str, Any]) -> tuple[list[float], list[float]] | None:
    """The polygon between the best case, which is soonest and furthest on, and the worst."""
    if "x_low" not in trace and "y_low" not in trace:
        return None
    x_low, x_high, y_low, y_high = (list(trace.get(k, trace[k[0]])) for k in ("x_low", "x_high", "y_low", "y_high"))
    best, worst = (y_low, y_high) if y_low[-1] <= y_low[0] else (y_high, y_low)
    return x_low + x_high[::-1], best + worst[::-1]
