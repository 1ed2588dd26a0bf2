"""Drawing a plot's data with Matplotlib. Margins are set by hand, since a layout engine triples the time."""

import contextlib
import io
import itertools
import math
import textwrap
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.image
import numpy as np
from benchopt.plotting import generate_matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from benchmark_utils.adapter.names import as_typed
from benchmark_utils.report.colours import MARKERS, NO_MARKER, STAR
from benchmark_utils.report.curves import band_outline
from benchmark_utils.report.pictures import cards_of

# In inches. At the first, a figure's text can be read on a phone; the second is a column of a paper.
PAGE_WIDTH, COLUMN_WIDTH = 4.2, 3.3
_LINE, _LETTER = 0.16, 0.071
_SCALES = {"loglog": ("log", "log"), "semilog-y": ("linear", "log"), "semilog-x": ("log", "linear")}
_BY_BENCHOPT = {"bar_chart": generate_matplotlib.get_plot_barchart, "boxplot": generate_matplotlib.get_plot_boxplot}


@contextlib.contextmanager
def _house_style() -> Iterator[None]:
    # Publishers refuse Matplotlib's default fonts, of Type 3.
    style: Any = {"pdf.fonttype": 42, "font.size": 8.5, "axes.spines.top": False, "axes.spines.right": False}
    with matplotlib.rc_context(style | {"axes.formatter.limits": (-3, 4)}), warnings.catch_warnings():
        # A file's name may hold letters that the font lacks; the page beside the figure shows them.
        warnings.filterwarnings("ignore", "Glyph")
        yield


def _literal(text: Any, inches: float = 99) -> str:
    lines = as_typed(str(text)).splitlines()
    wrapped = [part for line in lines for part in textwrap.wrap(line, max(int(inches / _LETTER), 1))]
    return "\n".join(wrapped).replace("$", r"\$")


def _height(text: str) -> float:
    return _LINE * len(text.splitlines())


def save_figure(
    plot: dict[str, Any],
    *files: Path | io.BytesIO,
    width: float = PAGE_WIDTH,
    has_title: bool = False,
    new_figure: Callable[[], Figure] = Figure,
) -> Figure:
    with _house_style():
        if plot["type"] in _BY_BENCHOPT:
            colours = itertools.cycle(matplotlib.color_sequences["tab10"])
            data = [{"color": next(colours)} | item | {"label": _literal(item["label"])} for item in plot["data"]]
            labels = {key: _literal(plot.get(key, "")) for key in ("title", "ylabel")}
            figure = _BY_BENCHOPT[plot["type"]](plot | labels | {"data": data})
        else:
            figure, title = new_figure(), _literal(plot.get("title", ""), width - 0.2) if has_title else ""
            curves = _draw_panels if plot.get("panels") else _draw_curves
            draw = {"image": _draw_images, "heatmap": _draw_maps}.get(plot["type"], curves)
            draw(figure, plot, width, 0.12 + _height(title))
            figure.text(0.5, 1 - 0.05 / figure.get_figheight(), title, ha="center", va="top")
        for file in files:
            figure.savefig(file, dpi=200)
    return figure


def as_pixels(plot: dict[str, Any]) -> np.ndarray:
    file = io.BytesIO()
    save_figure(plot, file)
    file.seek(0)
    return matplotlib.image.imread(file)[..., :3]


def _box(figure: Figure, left: float, bottom: float, width: float, height: float) -> tuple[float, float, float, float]:
    """From inches to shares of the figure."""
    across, up = figure.get_size_inches()
    return left / across, bottom / up, width / across, height / up


def _draw_trace(axes: Axes, trace: dict[str, Any], order: int) -> Line2D:
    """Earlier traces lie on top, and the first is the boldest: plots list the winner first."""
    marker = trace.get("marker", 0)
    style: dict[str, Any] = {
        "marker": None if marker == NO_MARKER else MARKERS.get(marker, marker if isinstance(marker, str) else "o"),
        "markersize": 11 if marker == STAR else 3,
        "markevery": math.ceil(len(trace["x"]) / 12) or 1,
        "linestyle": "--" if trace.get("dashed") else "-",
        "linewidth": 0.9 if trace.get("dashed") else 1.2 if order or trace.get("thin") else 2.2,
        "zorder": 4 if marker == STAR else 2 + 1 / (order + 1),
    }
    (line,) = axes.plot(trace["x"], trace["y"], color=trace.get("color"), **style)
    if outline := band_outline(trace):
        axes.fill(*outline, color=line.get_color(), alpha=0.2, linewidth=0)
    return line


def _write_power(value: float, _: int) -> str:
    """In plain letters: Matplotlib's mathematics would double the time of a figure."""
    return "10" + str(round(math.log10(value))).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))


def _set_axes(axes: Axes, plot: dict[str, Any]) -> None:
    x_scale, y_scale = _SCALES.get(plot.get("scale", "loglog"), ("linear", "linear"))
    axes.set(xscale=x_scale, yscale=y_scale)
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":
            low, high = axis.get_view_interval()
            axis.set_minor_locator(NullLocator())
            axis.set_major_formatter(FuncFormatter(_write_power))
            if math.floor(math.log10(high)) <= math.ceil(math.log10(low)):
                axis.set_major_locator(LogLocator(subs=(1, 3)) if high > 10 * low else MaxNLocator(4))
                axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.3g}"))
    if ticks := plot.get("xticks"):
        axes.set_xticks(range(len(ticks)), [_literal(tick, 3 / len(ticks) + 0.2) for tick in ticks], fontsize=7)
    axes.grid(alpha=0.25)


def _draw_curves(figure: Figure, plot: dict[str, Any], width: float, top: float) -> None:
    labels = [_literal(trace["label"], width - 0.5) for trace in plot["data"]]
    longest = max(len(line) for label in labels for line in label.splitlines() or [""])
    columns = max(1, min(int(width / (_LETTER * longest + 0.4)), 4))
    legend = _LINE * math.ceil(sum(len(label.splitlines()) for label in labels) / columns) + 0.08
    height = 0.6 * width
    figure.set_size_inches(width, top + height + 0.45 + legend)
    axes = figure.add_subplot()
    lines = [_draw_trace(axes, trace, order) for order, trace in enumerate(plot["data"])]
    _set_axes(axes, plot)
    ticks = axes.yaxis.get_major_formatter().format_ticks(list(axes.get_yticks()))
    left = 0.32 + _LETTER * max([4, *map(len, ticks)])
    axes.set_position(_box(figure, left, legend + 0.45, width - left - 0.2, height))
    axes.set(xlabel=_literal(plot.get("xlabel", "")), ylabel=_literal(plot.get("ylabel", "")))
    spacing = {"labelspacing": 0.3, "columnspacing": 0.8, "handlelength": 1.7, "handletextpad": 0.4}
    figure.legend(lines, labels, loc="lower center", ncols=columns, frameon=False, borderaxespad=0, **spacing)


def _draw_panels(figure: Figure, plot: dict[str, Any], width: float, top: float) -> None:
    """A panel for each trace, for those that would hide one another. The shares run from 0 to 1."""
    columns, step = 3, 0.72
    across, rows = (width - 0.55) / columns, math.ceil(len(plot["data"]) / columns)
    figure.set_size_inches(width, top + rows * step + 0.4)
    for index, trace in enumerate(plot["data"]):
        row, column = divmod(index, columns)
        axes = figure.add_axes(
            _box(figure, 0.52 + column * across, 0.42 + (rows - 1 - row) * step, across - 0.12, step - 0.24)
        )
        decades = np.log10(trace["x"])
        axes.fill_between(decades, trace["y"], color=trace["color"], alpha=0.25, linewidth=0)
        axes.plot(decades, trace["y"], color=trace["color"], clip_on=False)
        axes.set(xlim=(0, decades[-1]), ylim=(0, 1))
        axes.text(0, 1.14, _literal(trace["label"]), transform=axes.transAxes, fontsize=7.5)
        ticks = range(math.ceil(decades[-1])) if index + columns >= len(plot["data"]) else range(0)
        axes.set_xticks(ticks, [f"{10**tick:g}×" for tick in ticks])
        axes.set_yticks([] if column else [0, 1])
    figure.supxlabel(plot["xlabel"], fontsize=8)
    figure.supylabel(plot["ylabel"], fontsize=8)


def _draw_maps(figure: Figure, plot: dict[str, Any], width: float, top: float) -> None:
    """Heat maps on one scale. Only the outer ones have ticks, and the colour bar lies below."""
    maps, columns, (left, _), (bottom, _) = plot["data"], plot["ncols"], plot["xrange"], plot["yrange"]
    across, rows, size = (width - 0.6) / columns, math.ceil(len(maps) / columns), 8 if columns < 4 else 6.5
    labels = [_literal(item["label"], across * 10 / size) for item in maps]
    height, caption = min(0.5 * across, 2.2 / min(rows, 3)), max(map(_height, labels)) * size / 8 + 0.05
    figure.set_size_inches(width, top + rows * (height + caption) + 0.85)
    for index, (item, label) in enumerate(zip(maps, labels, strict=True)):
        row, column = divmod(index, columns)
        corner = 0.55 + column * across, 0.85 + (rows - 1 - row) * (height + caption)
        axes = figure.add_axes(_box(figure, *corner, across - 0.08, height))
        wide, tall = np.multiply(item["z"].shape[::-1], plot["cell"])
        scale = {"cmap": "RdBu_r", "vmin": -plot["limit"], "vmax": plot["limit"], "aspect": "auto"}
        extent = (left, left + wide, bottom, bottom + tall)
        image = axes.imshow(item["z"], origin="lower", extent=extent, interpolation="none", **scale)
        axes.set(xlim=plot["xrange"], ylim=plot["yrange"])
        axes.set_title(label, fontsize=size, pad=2, y=1)
        axes.tick_params(labelsize=size, length=2, pad=1.5)
        steps = {"steps": [1, 2, 5, 10], "min_n_ticks": 2, "integer": True}
        is_lowest = index + columns >= len(maps)
        axes.xaxis.set_major_locator(MaxNLocator(max(int(2 * across), 1), **steps) if is_lowest else NullLocator())
        axes.yaxis.set_major_locator(NullLocator() if column else MaxNLocator(max(int(5 * height), 2), **steps))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:g}")
    bar = figure.colorbar(image, figure.add_axes(_box(figure, 1, 0.32, width - 1.5, 0.08)), orientation="horizontal")
    bar.ax.locator_params(nbins=5)
    bar.ax.xaxis.set_major_formatter("{x:g}")
    bar.ax.set_ylabel("value", rotation=0, ha="right", va="center")
    figure.supxlabel(plot["xlabel"], x=0.5 + 0.235 / width, y=0.5 / figure.get_figheight(), fontsize=8.5)
    figure.supylabel(plot["ylabel"], y=0.5 + (0.85 - top - caption) / 2 / figure.get_figheight(), fontsize=8.5)


def _draw_images(figure: Figure, plot: dict[str, Any], width: float, top: float) -> None:
    cards = cards_of(plot)
    columns, (tall, wide) = min(plot.get("ncols", 3), len(cards)), cards[0][0].shape[:2]
    across, rows = 2 * width / max(columns, 2), math.ceil(len(cards) / columns)
    labels = [_literal(label, across - 0.1) for _, label in cards]
    height, caption = min(across * tall / wide, 3), max(map(_height, labels)) + 0.12
    figure.set_size_inches(across * columns, top + rows * (height + caption))
    for index, ((image, _), label) in enumerate(zip(cards, labels, strict=True)):
        row, column = divmod(index, columns)
        axes = figure.add_axes(
            _box(figure, column * across + 0.04, (rows - 1 - row) * (height + caption) + 0.04, across - 0.08, height)
        )
        axes.imshow(image, cmap="gray", vmin=0, vmax=1, interpolation="none")
        axes.set_title(label, fontsize=8, pad=3)
        axes.set_axis_off()
