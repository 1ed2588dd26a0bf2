"""How often the image is recovered, against the number of measurements."""

import collections
import re
from typing import Any

import numpy as np
import pandas as pd

from benchmark_utils.report.plot import ReportPlot, problems_of, solver_trace, titled
from benchmark_utils.report.results import by_solver, first_record, last

RECOVERED_DB = 30


def sweeps(df: pd.DataFrame) -> dict[str, list[pd.DataFrame]]:
    """The groups of problems that differ only in `ratio`."""
    groups = collections.defaultdict(list)
    for problem, rows in problems_of(df).items():
        if "measurements_per_unknown" in first_record(rows):
            groups[re.sub(r",ratio=[^,]*(?=,reg=)", "", problem)].append(rows)
    return {name: group for name, group in groups.items() if len(group) > 1}


class Plot(ReportPlot):
    name = "recovery"
    type = "scatter"
    options = {"sweep": lambda df: list(sweeps(df)) or ["none"]}
    when_empty = "This needs phase_retrieval at several values of ratio. Run configs/recovery.yml."

    def plot(self, df: pd.DataFrame, sweep: str) -> list[dict[str, Any]]:
        points = collections.defaultdict(list)
        for rows in sweeps(df)[sweep]:
            for solver, curves in by_solver(rows).items():
                rate = np.mean([last(curve, "objective_snr_db") >= RECOVERED_DB for curve in curves])
                points[solver].append((first_record(rows)["measurements_per_unknown"], rate))
        return [solver_trace(df, solver, [], *zip(*sorted(found), strict=True)) for solver, found in points.items()]

    def get_metadata(self, df: pd.DataFrame, sweep: str) -> dict[str, Any]:
        labels = {"xlabel": "measurements per unknown", "ylabel": f"share of runs above {RECOVERED_DB} dB"}
        return {"title": titled("Recovery rate", sweep), "scale": "linear"} | labels
