"""The base class of the plots, and the parts that they share."""

import abc
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from benchopt.plotting.base import BasePlot
from benchopt.utils.parametrized_name_mixin import product_param

from benchmark_utils.adapter.names import family
from benchmark_utils.report.colours import NO_MARKER, styles
from benchmark_utils.report.entries import Entry
from benchmark_utils.report.races import Race, races_of

# What benchopt calls a plot's metadata, with its traces, rows or pictures under `data`. It may change the `type`.
PlotData = dict[str, Any]


def problems_where(applies: Callable[[Race], Any] = bool) -> Callable[[pd.DataFrame], list[str]]:
    """A menu of the problems that a plot has something to show for."""
    return lambda df: [name for name, race in races_of(df).items() if applies(race)]


def titled(heading: str, race: Race, note: str = "") -> PlotData:
    return {"title": f"{heading}\n{race.heading}", "note": note}


def method_style(df: pd.DataFrame, method: str) -> dict[str, Any]:
    """For a trace that stands for a method, whichever setting is its best."""
    return {"label": method, **styles(frozenset(map(family, df["solver_name"].unique())))[method]}


def solver_trace(entry: Entry, x: Any, y: Any) -> dict[str, Any]:
    return {"label": entry.label, "x": np.asarray(x, float).tolist(), "y": np.asarray(y, float).tolist(), **entry.style}


def dashed_trace(label: str, colour: str, x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    return {"label": label, "x": x.tolist(), "y": y.tolist(), "color": colour, "marker": NO_MARKER, "dashed": True}


class ReportPlot(BasePlot):
    """A benchopt plot that makes its data and its labels in one method, `show`, and may have nothing to show."""

    type = "scatter"
    when_empty = "These results have nothing to show here."

    @abc.abstractmethod
    def show(self, *args: Any, **options: Any) -> PlotData:
        """It is given the `Race` that the option `problem` names, or else the whole table, then the other options."""

    def draw(self, df: pd.DataFrame, **options: Any) -> PlotData | None:
        subject = races_of(df)[options.pop("problem")] if "problem" in options else df
        plot = {"type": self.type} | self.show(subject, **options)
        return plot if plot.get("data") else None

    def in_summary(self, df: pd.DataFrame, options: dict[str, Any]) -> bool:
        """Whether `index.html` shows this variant. The interactive page has them all."""
        return True

    def menus(self, df: pd.DataFrame) -> dict[str, list[Any]]:
        return {name: values(df) if callable(values) else values for name, values in self.options.items()}

    def plot(self, df: pd.DataFrame, **options: Any) -> list[Any]:
        return list(self.get_metadata(df, **options).get("data", []))

    def get_metadata(self, df: pd.DataFrame, **options: Any) -> PlotData:
        return self.draw(df, **options) or {}

    def _check_options(self) -> None:
        """benchopt would look for each option in the signature of `plot`."""

    def for_benchopt(self, plot: PlotData) -> PlotData:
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
