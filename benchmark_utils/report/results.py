"""Questions asked of a table of results."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

SUBOPTIMALITY = "objective_suboptimality"
# What can be spent, with its column and its axis label.
COSTS = {
    "time": ("time", "time (s)"),
    "iterations": ("stop_val", "iterations"),
    "passes": ("objective_passes", "passes over the data"),
    "bits": ("objective_bits", "bits sent"),
}
PEERS = ("scipy-lbfgs", "sklearn", "pyproximal")


def by_problem(df: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The rows of each dataset, and of each objective where there are several."""
    names = (
        df["dataset_name"] if df["objective_name"].nunique() == 1 else df["dataset_name"] + " " + df["objective_name"]
    )
    return dict(iter(df.groupby(names.rename("problem"), sort=False)))


def by_solver(rows: pd.DataFrame) -> dict[str, list[pd.DataFrame]]:
    """Each solver's curves, one per repetition. A merged file may hold the same repetition from several runs."""
    keys = [key for key in ("run_date", "base_seed", "idx_rep") if key in rows]
    return {str(solver): [curve for _, curve in runs.groupby(keys)] for solver, runs in rows.groupby("solver_name")}


def last(curve: pd.DataFrame, column: str) -> Any:
    return curve[column].iloc[-1] if column in curve else math.nan


def records(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    """Each solver's curve and final record, from the first repetition."""
    for solver, curves in by_solver(rows).items():
        if isinstance(record := last(curves[0], "final_results"), dict):
            yield solver, curves[0], record


def records_by_value(rows: pd.DataFrame) -> list[tuple[str, pd.DataFrame, dict[str, Any]]]:
    """`records`, lowest objective first."""
    return sorted(records(rows), key=lambda item: np.nan_to_num(last(item[1], "objective_value"), nan=np.inf))


def first_record(rows: pd.DataFrame) -> dict[str, Any]:
    return next((record for _, _, record in records(rows)), {})


def failure(curves: list[pd.DataFrame]) -> str | None:
    return next((status for curve in curves if (status := last(curve, "status")) in ("diverged", "error")), None)


def cost_to_reach(curve: pd.DataFrame, level: float, column: str = "time", metric: str = SUBOPTIMALITY) -> float:
    """What had been spent when `metric` was first seen at or below `level`; infinite if it never was."""
    reached = curve[column].to_numpy()[curve[metric].to_numpy() <= level]
    return float(reached[0]) if reached.size else math.inf


def median_costs(rows: pd.DataFrame, level: float, column: str = "time") -> dict[str, float]:
    return {
        solver: float(np.median([cost_to_reach(curve, level, column) for curve in curves]))
        for solver, curves in by_solver(rows).items()
    }


def levels(rows: pd.DataFrame) -> list[float]:
    """The accuracies worth comparing: runs stop at `tol`, so they say nothing of tighter ones."""
    tol = float(rows["p_obj_tol"].max())
    return sorted({level for level in (1e-2, 1e-4, 1e-6, 1e-8) if level >= tol} | {max(tol, 1e-8)}, reverse=True)


def deciding_level(rows: pd.DataFrame) -> float:
    """The tightest accuracy that some solver reaches."""
    reached = [level for level in levels(rows) if min(median_costs(rows, level).values()) < math.inf]
    return reached[-1] if reached else levels(rows)[0]


def median_curve(curves: list[pd.DataFrame], x: str, y: str) -> tuple[np.ndarray, np.ndarray]:
    """Medians at each sampled iteration. A repetition that has ended keeps its last values."""
    points = [
        pd.DataFrame({"x": curve[x].to_numpy(float), "y": curve[y].to_numpy(float)}, curve["stop_val"])
        for curve in curves
    ]
    iterations = sorted(set().union(*(frame.index for frame in points)))
    medians = np.median([frame.reindex(iterations, method="ffill") for frame in points], axis=0)
    return medians[:, 0], medians[:, 1]
