"""Questions asked of a table of results, and of its curves."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from benchopt.results import read_results

from benchmark_utils.errors import BadInput

SUBOPTIMALITY = "objective_suboptimality"
# What can be spent, with its column and its axis label.
COSTS = {
    "time": ("time", "time (s)"),
    "iterations": ("stop_val", "iterations"),
    "passes": ("objective_passes", "passes over the data"),
    "bits": ("objective_bits", "bits sent"),
}


def read(file: Path) -> pd.DataFrame:
    try:
        df = read_results(file)
        df[SUBOPTIMALITY]
    except (OSError, ValueError, KeyError):
        raise BadInput(f"{file} is not a result file of this benchmark.") from None
    return df


def by_problem(df: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The rows of each dataset, and of each objective where there are several."""
    names = (
        df["dataset_name"] if df["objective_name"].nunique() == 1 else df["dataset_name"] + " " + df["objective_name"]
    )
    return dict(iter(df.groupby(names.rename("problem"), sort=False)))


def by_solver(rows: pd.DataFrame) -> dict[str, list[pd.DataFrame]]:
    """Each solver's curves, one for each time that it ran."""
    keys = [key for key in ("base_seed", "idx_rep", "run_date") if key in rows]
    solvers = {}
    for solver, runs in rows.sort_values("stop_val", kind="stable").groupby("solver_name"):
        # A merged file may hold one cached run under two dates, or only the tail of a run that another replaced.
        whole = [curve for _, curve in runs.groupby(keys) if curve["stop_val"].iloc[0] == runs["stop_val"].iloc[0]]
        distinct = {(last(c, "base_seed"), last(c, "idx_rep"), c["time"].to_numpy().tobytes()): c for c in whole}
        solvers[str(solver)] = list(distinct.values())
    return solvers


def last(curve: pd.DataFrame, column: str) -> Any:
    return curve[column].iloc[-1] if column in curve else math.nan


def values(curve: pd.DataFrame, column: str) -> np.ndarray:
    return curve[column].to_numpy(float) if column in curve else np.full(len(curve), np.nan)


def _as_given(value: Any) -> Any:
    """A column with gaps turns its integers into floats, and one that also holds words turns its numbers into text."""
    if isinstance(value, str) and re.fullmatch(r"True|False|-?\d+(\.\d+)?(e[-+]\d+)?", value):
        value = value == "True" if value.isalpha() else float(value)
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value


def parameters(rows: pd.DataFrame, prefix: str) -> dict[str, Any]:
    """The first row's parameters that are not None, from the columns that start with `prefix`."""
    given = {key.removeprefix(prefix): rows[key].iloc[0] for key in rows.columns if key.startswith(prefix)}
    return {key: _as_given(value) for key, value in given.items() if pd.isna(value) is not True}


def timings(curve: pd.DataFrame) -> list[list[float]]:
    """Every time that was taken for each row."""
    taken = curve["timings"] if "timings" in curve else curve["time"]
    pairs = zip(taken, values(curve, "time"), strict=True)
    return [sorted(each.tolist()) if isinstance(each, np.ndarray) else [float(time)] for each, time in pairs]


def timed_range(taken: list[float]) -> tuple[float, float]:
    """Of five sorted timings or more, the slowest is left out: one hiccup would tie a short run with any other."""
    return taken[0], taken[-2 if len(taken) >= 5 else -1]


def cheapest_row(curve: pd.DataFrame, level: float, column: str, metric: str) -> int | None:
    """Of the rows where `metric` is at most `level`, the one that cost least.

    It need not be the first: where each row is a fit of its own, a longer fit may have been the quicker one.
    """
    rows = np.flatnonzero(values(curve, metric) <= level)
    return int(rows[np.argmin(values(curve, column)[rows])]) if rows.size else None


def cost_to_reach(curve: pd.DataFrame, level: float, column: str = "time", metric: str = SUBOPTIMALITY) -> float:
    """The least that brought `metric` to `level`; infinite if nothing did."""
    row = cheapest_row(curve, level, column, metric)
    return math.inf if row is None else float(values(curve, column)[row])
