"""The base class of the plots, and the parts that they share."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from benchopt.plotting.base import BasePlot
from benchopt.utils.parametrized_name_mixin import product_param

from benchmark_utils.report.colours import NO_MARKER, styles
from benchmark_utils.report.entries import Entry
from benchmark_utils.report.races import Race, races_of


def problems_where(applies: Callable[[Race], Any] = bool) -> Callable[[pd.DataFrame], list[str]]:
    """A menu of the problems that a plot has something to show for."""
    return lambda df: [name for name, race in races_of(df).items() if applies(race)]


def titled(heading: str, race: Race, note: str = "") -> dict[str, Any]:
    return {"title": f"{heading}\n{race.heading}", "note": note}


def method_style(df: pd.DataFrame, method: str) -> dict[str, Any]:
    """For a trace that stands for a method, whichever setting is its best."""
    methods = frozenset(entry.method for race in races_of(df).values() for entry in race.entries)
    return {"label": method, **styles(methods)[method]}


def solver_trace(df: pd.DataFrame, entry: Entry, x: Any, y: Any) -> dict[str, Any]:
    solvers = frozenset(other.name for race in races_of(df).values() for other in race.entries)
    points = {"x": np.asarray(x, float).tolist(), "y": np.asarray(y, float).tolist()}
    return {"label": entry.label, **points, **styles(solvers)[entry.name]}


def dashed_trace(label: str, colour: str, x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    return {"label": label, "x": x.tolist(), "y": y.tolist(), "color": colour, "marker": NO_MARKER, "dashed": True}


class ReportPlot(BasePlot):
    """A plot that may have nothing to show for some options. Its metadata may change its `type`."""

    when_empty = "These results have nothing to show here."

    def in_summary(self, df: pd.DataFrame, options: dict[str, Any]) -> bool:
        """Whether `index.html` shows this variant. The interactive page has them all."""
        return True

    def menus(self, df: pd.DataFrame) -> dict[str, list[Any]]:
        return {name: values(df) if callable(values) else values for name, values in self.options.items()}

    def draw(self, df: pd.DataFrame, **options: Any) -> dict[str, Any] | None:
        data = self.plot(df, **options)
        return {"type": self.type, **self.get_metadata(df, **options), "data": data} if data else None

    def for_benchopt(self, plot: dict[str, Any]) -> dict[str, Any]:
        """As benchopt's own site can show it."""
        if plot["type"] != "table":
            return plot
        return plot | {"data": [[str(cell) for cell in row] for row in plot["data"]]}

    def _get_all_plots(self, df: pd.DataFrame) -> tuple[dict[str, Any], dict[str, list[Any]]]:
        """For the site that `benchopt generate-results` writes, which needs a plot for every choice."""
        menus, plots = self.menus(df), {}
        filled = {name: values or ["none"] for name, values in menus.items()}
        for options in product_param(filled):
            note = {"type": "table", "title": "", "columns": ["note"], "data": [[self.when_empty]]}
            plot = (self.draw(df, **options) if filled == menus else None) or note
            plots["_".join(map(str, [self._get_name(), *options.values()]))] = self.for_benchopt(plot)
        return plots, filled
