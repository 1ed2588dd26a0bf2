"""The base class of the plots, which serve both benchopt's pages and the summary."""

import re
import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from benchopt.plotting.base import BasePlot
from benchopt.utils.parametrized_name_mixin import product_param

from benchmark_utils.report.results import by_problem, failure
from benchmark_utils.report.style import NO_MARKER, style_of

_NONE = "none"
_latest: tuple[pd.DataFrame | None, dict[str, pd.DataFrame]] = (None, {})


def problems_of(df: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """`by_problem`, which every plot asks for many times on the same table."""
    global _latest
    if _latest[0] is not df:
        _latest = df, by_problem(df)
    return _latest[1]


def problems_where(applies: Callable[[pd.DataFrame], Any] = len) -> Callable[[pd.DataFrame], list[str]]:
    """A menu of the problems that a plot has something to show for."""
    return lambda df: [name for name, rows in problems_of(df).items() if applies(rows)] or [_NONE]


def has_values(column: str) -> Callable[[pd.DataFrame], bool]:
    return lambda rows: column in rows and bool(rows[column].notna().any())


def titled(heading: str, problem: str) -> str:
    return "\n".join([heading, *textwrap.wrap(problem.replace(",", ", "), 105)])


def solver_trace(df: pd.DataFrame, solver: str, curves: list[pd.DataFrame], x: Any, y: Any) -> dict[str, Any]:
    label = f"{solver} ({status})" if (status := failure(curves)) else solver
    points = {"x": np.asarray(x, float).tolist(), "y": np.asarray(y, float).tolist()}
    return {"label": label, **points, **style_of(solver, df["solver_name"].unique())}


def dashed_trace(label: str, colour: str, x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    """benchopt's pages draw only solid lines, so every fourth point is left out to make the gaps."""
    values = [None if index % 4 == 3 else float(value) for index, value in enumerate(y)]
    return {"label": label, "x": x.tolist(), "y": values, "color": colour, "marker": NO_MARKER}


def _for_benchopt(plot: dict[str, Any]) -> dict[str, Any]:
    """benchopt's pages print the line breaks of an image's title as tags, and read `*` and `_` in tables as markup."""
    if plot["type"] == "image":
        return plot | {"title": plot["title"].replace("\n", " · ", 1).replace("\n", " ")}
    if plot["type"] == "table":
        escaped = [[re.sub(r"[*_]", r"\\\g<0>", str(cell)) for cell in row] for row in plot["data"]]
        # They also leave no room for the sort arrow beside a heading.
        return plot | {"data": escaped, "columns": [name + "\u00a0" * 7 for name in plot["columns"]]}
    return plot


class ReportPlot(BasePlot):
    """Where a plot has no data, it shows `when_empty` in place of bare axes. Metadata may change its `type`."""

    when_empty = "These results have nothing to show here."

    def cases(self, df: pd.DataFrame) -> dict[str, list[Any]]:
        return {name: values(df) if callable(values) else values for name, values in self.options.items()}

    def draw(self, df: pd.DataFrame, **options: Any) -> dict[str, Any] | None:
        data = [] if _NONE in options.values() else self.plot(df, **options)
        return {"type": self.type, **self.get_metadata(df, **options), "data": data} if data else None

    def _get_all_plots(self, df: pd.DataFrame) -> tuple[dict[str, Any], dict[str, list[Any]]]:
        cases, plots = self.cases(df), {}
        for options in product_param(cases):
            note = {"type": "table", "title": "", "columns": ["note"], "data": [[self.when_empty]]}
            plots["_".join(map(str, [self._get_name(), *options.values()]))] = _for_benchopt(
                self.draw(df, **options) or note
            )
        return plots, cases
