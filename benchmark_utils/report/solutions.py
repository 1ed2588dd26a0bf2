"""Showing what the solvers found: images as images, signals and short kernels as curves."""

import math
from typing import Any

import matplotlib
import numpy as np
import pandas as pd

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.report.plot import ReportPlot, problems_of, solver_trace, titled
from benchmark_utils.report.results import first_record, last, records_by_value
from benchmark_utils.report.style import NO_MARKER

_MOST_CURVES, _LARGEST_SIDE, _MOST_POINTS = 4, 512, 4096


def is_kernel(rows: pd.DataFrame) -> bool:
    return np.ndim(first_record(rows).get("x", 0)) == 3


def enlarged(image: Array) -> Array:
    """Bring a picture near the size at which it is shown, keeping its pixels sharp."""
    side = max(image.shape[:2])
    if side > _LARGEST_SIDE:
        return image[:: math.ceil(side / _LARGEST_SIDE), :: math.ceil(side / _LARGEST_SIDE)]
    return image.repeat(max(300 // side, 1), axis=0).repeat(max(300 // side, 1), axis=1)


def _as_curve(x: Array) -> bool:
    return x.ndim == 1 or (x.ndim == 3 and x.shape[0] * x.shape[1] <= _MOST_CURVES)


def _picture(x: Array, typical: Array) -> Array:
    """All pictures of a plot share the scale of `typical`."""
    x = np.nan_to_num(x)
    if x.ndim == 2:
        return enlarged(np.clip((x - typical.min()) / (np.ptp(typical) or 1.0), 0, 1))
    panels = np.pad(x / (np.abs(typical).max() or 1.0), ((0, 0), (0, 0), (0, 1)), constant_values=np.nan)
    colours = matplotlib.colormaps["RdBu_r"].with_extremes(bad="black")
    return enlarged(colours(np.clip(0.5 + 0.5 * np.hstack(list(panels))[:, :-1], 0, 1))[..., :3])


class SolutionPlot(ReportPlot):
    type = "image"
    heading: str

    def plot(self, df: pd.DataFrame, problem: str) -> list[dict[str, Any]]:
        found = records_by_value(problems_of(df)[problem])
        best = found[0][2]
        if _as_curve(best["x"]):
            index = np.arange(best["x"].size)[:: math.ceil(best["x"].size / _MOST_POINTS)]
            reach = 3 * np.abs(best.get("truth", best["x"])).max()
            traces = [
                solver_trace(
                    df, solver, [curve], index, np.clip(np.nan_to_num(record["x"].ravel()[index]), -reach, reach)
                )
                for solver, curve, record in reversed(found)
            ]
            traces = [trace | {"marker": NO_MARKER} for trace in traces]
            if "truth" in best:
                truth = best["truth"].ravel()[index].tolist()
                traces.insert(0, {"label": "truth", "x": index.tolist(), "y": truth, "color": "black", "marker": 0})
            return traces
        typical = best.get("truth", best["x"])
        cards = [{"image": _picture(typical, typical), "label": "truth"}] if "truth" in best else []
        for solver, curve, record in found:
            snr = last(curve, "objective_snr_db")
            cards.append(
                {
                    "image": _picture(record["x"], typical),
                    "label": solver if np.isnan(snr) else f"{solver}: {snr:.1f} dB",
                }
            )
        return cards

    def get_metadata(self, df: pd.DataFrame, problem: str) -> dict[str, Any]:
        x = first_record(problems_of(df)[problem])["x"]
        if _as_curve(x):
            label = "entry" if x.ndim == 1 else "tap" if x.size == x.shape[2] else "tap, one channel after another"
            return {
                "type": "scatter",
                "title": titled(self.heading, problem),
                "xlabel": label,
                "ylabel": "value",
                "scale": "linear",
            }
        layout = ": a panel per output, with channels down and taps across" if x.ndim == 3 else ""
        return {"title": titled(self.heading + layout, problem), "ncols": 4}
