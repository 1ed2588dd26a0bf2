"""The interactive page: one file, with every plot and with Plotly's script from its Python package."""

import base64
import json
from pathlib import Path
from typing import Any

import matplotlib.colors
import numpy as np
import pandas as pd
from benchopt.benchmark import Benchmark
from plotly.offline import get_plotlyjs

from benchmark_utils.adapter.names import as_typed
from benchmark_utils.report.curves import band_outline
from benchmark_utils.report.drawings import Drawing, of_the_fit, plots_of
from benchmark_utils.report.fits import verdicts
from benchmark_utils.report.metrics import meanings_in
from benchmark_utils.report.pictures import as_png, cards_of
from benchmark_utils.report.races import races_of
from benchmark_utils.report.templates import PAGES


def _compact(data: Any) -> Any:
    """As JSON can hold it, with no more digits than a plot can show."""
    if isinstance(data, np.ndarray | np.generic | pd.Series | pd.Index):
        data = data.tolist()
    if isinstance(data, list | tuple | range):
        return [_compact(item) for item in data]
    if isinstance(data, dict):
        return {key: _compact(item) for key, item in data.items()}
    if isinstance(data, float):
        return float(f"{data:.7g}") if abs(data) < float("inf") else None
    return as_typed(data) if isinstance(data, str) else data


def _trace(trace: dict[str, Any]) -> dict[str, Any]:
    kept = {key: trace[key] for key in ("x", "y", "label", "marker", "dashed", "thin") if key in trace}
    colour = {"color": matplotlib.colors.to_hex(trace["color"])} if "color" in trace else {}
    return _compact(kept | colour | {"band": band_outline(trace)})


def _content(plot: dict[str, Any]) -> dict[str, Any]:
    parts = PAGES.get_template("parts.html")
    if plot["type"] == "table":
        return {"html": parts.get_def("table").render(plot)}
    if plot["type"] == "image":
        sources = [f"data:image/png;base64,{base64.b64encode(as_png(image)).decode()}" for image, _ in cards_of(plot)]
        return {"html": parts.get_def("cards").render(plot, sources)}
    if plot["type"] == "heatmap":
        return dict(_compact(plot))
    axes = {key: plot[key] for key in ("type", "xlabel", "ylabel", "scale", "xticks") if key in plot}
    return _compact(axes) | {"traces": list(map(_trace, plot["data"]))}


def _opening(df: pd.DataFrame, drawings: list[Drawing]) -> dict[str, Any]:
    """A sweep of `reg` gets a first tab of its own."""
    fits = [drawing for verdict in verdicts(df) for drawing in of_the_fit(verdict, drawings) if drawing.problem]
    return {"Best fit": {"plot_kind": fits[0].kind, f"{fits[0].kind}_problem": fits[0].problem}} if fits else {}


def write_explorer(benchmark: Benchmark, df: pd.DataFrame, drawings: list[Drawing], file: Path, home: str = "") -> None:
    races = races_of(df)
    data = {
        "views": _compact(_opening(df, drawings) | benchmark.get_plot_config().get("plot_configs", {})),
        "kinds": {kind: getattr(plot, "when_empty", "Nothing to show.") for kind, plot in plots_of(benchmark).items()},
        "labels": {as_typed(name): as_typed(race.heading) for name, race in races.items()},
        "meanings": meanings_in(df),
        "solvers": {as_typed(e.method): e.description for race in races.values() for e in race.entries},
        "drawings": [
            _content(drawing.plot)
            | {
                "kind": drawing.kind,
                "options": {name: as_typed(str(value)) for name, value in drawing.options.items()},
                "heading": drawing.heading,
                "note": as_typed(drawing.plot.get("note", "")),
                "warning": drawing.plot.get("warning", ""),
            }
            for drawing in drawings
        ],
    }
    # A script ends at the first `</script`, even inside a string.
    payload = json.dumps(data, separators=(",", ":"), default=str).replace("<", "\\u003c")
    page = PAGES.get_template("explorer.html").render(
        payload=payload, plotly=get_plotlyjs(), home=home, verdicts=verdicts(df)
    )
    file.write_text(page, encoding="utf-8")
