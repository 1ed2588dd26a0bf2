"""Every variant of every plot, for one table of results. All pages and files are made from these."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import pandas as pd
from benchopt.benchmark import Benchmark
from benchopt.plotting.base import BasePlot
from benchopt.utils.parametrized_name_mixin import product_param

from benchmark_utils.adapter.names import as_typed, file_name, numbered
from benchmark_utils.report.fits import Verdict
from benchmark_utils.report.plot import ReportPlot
from benchmark_utils.report.races import races_of


@dataclasses.dataclass(eq=False)
class Drawing:
    kind: str
    options: dict[str, Any]
    # The plot's metadata, with its `type` and `data`.
    plot: dict[str, Any]
    in_summary: bool
    # The problem that it is about, unless it is about several.
    problem: str | None
    stem: str = ""

    @property
    def heading(self) -> str:
        return as_typed(str(self.plot.get("title") or self.kind)).partition("\n")[0]


def of_the_fit(verdict: Verdict, drawings: list[Drawing]) -> list[Drawing]:
    """What a sweep of `reg` opens on: the best solution, and the score against `reg`."""
    own = {drawing.kind: drawing for drawing in drawings if verdict.best and drawing.problem == verdict.best.name}
    swept = (d for d in drawings if d.kind == "validation" and d.options["sweep"] == verdict.name)
    scores = next(swept, own.get("cross_validation"))
    return list(filter(None, [own.get("kernels"), own.get("reconstructions"), scores, own.get("phases")]))


def plots_of(benchmark: Benchmark) -> dict[str, BasePlot]:
    """The plots in `plots/`, in the order of `config.yml`. Those that it does not name come last."""
    benchmark.check_plots()
    plots = {plot._get_name(): plot for plot in benchmark.get_plots()}
    own = [name for name, plot in plots.items() if not type(plot).__module__.startswith("benchopt.")]
    return {name: plots[name] for name in [*benchmark.get_plot_config().get("plots", []), *own] if name in plots}


def _variants(plot: BasePlot, df: pd.DataFrame) -> Iterator[tuple[dict[str, Any], dict[str, Any] | None, bool]]:
    if isinstance(plot, ReportPlot):
        for options in product_param(plot.menus(df)):
            yield options, plot.draw(df, **options), plot.in_summary(df, options)
    else:
        drawn, menus = plot._get_all_plots(df)
        for options in product_param(menus):
            yield options, drawn["_".join(map(str, [plot._get_name(), *options.values()]))], True


def draw_all(plots: dict[str, BasePlot], df: pd.DataFrame) -> list[Drawing]:
    """The variants that have something to show, each with a file name that starts with its problem's."""
    races, drawings = races_of(df), []
    for kind, plot in plots.items():
        for options, drawn, in_summary in _variants(plot, df):
            if drawn is not None and len(drawn["data"]):
                problem = next((value for value in options.values() if isinstance(value, str) and value in races), None)
                drawings.append(Drawing(kind, options, drawn, in_summary, problem))
    for drawing, stem in zip(drawings, numbered(_stem(drawing, df) for drawing in drawings), strict=True):
        drawing.stem = stem
    return drawings


def _stem(drawing: Drawing, df: pd.DataFrame) -> str:
    variant = [as_typed(str(value)) for value in drawing.options.values() if value != drawing.problem]
    if drawing.problem:
        return f"{races_of(df)[drawing.problem].stem}-{file_name(drawing.kind, *variant)[:60]}"
    return file_name(*variant, drawing.kind) if "sweep" in drawing.options else file_name(drawing.kind, *variant)
