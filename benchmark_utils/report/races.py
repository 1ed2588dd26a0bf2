"""One problem with all its solvers: what it is called, how it is judged, and who leads."""

import collections
import functools
import math
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from benchmark_utils.adapter.names import as_typed, family, file_name, numbered
from benchmark_utils.report.axes import layout_of
from benchmark_utils.report.colours import styles
from benchmark_utils.report.entries import Entry, Spent
from benchmark_utils.report.ranking import ranks
from benchmark_utils.report.results import by_problem, by_solver, last, parameters, values
from benchmark_utils.report.style import write_settings

# In figures, a larger grid is shown by its best setting.
MOST_SETTINGS = 4


class Race:
    # Set by `races_of`, since they must differ from those of the other problems.
    heading: str
    stem: str

    def __init__(self, name: str, rows: pd.DataFrame, solvers: frozenset[str]) -> None:
        """`solvers` are those of the whole table, so that each has one colour on every problem."""
        self.name, self.rows, self.dataset = name, rows, family(name)
        self.entries = [Entry(solver, curves, styles(solvers)[solver]) for solver, curves in by_solver(rows).items()]
        self.record: dict[str, Any] = next((entry.record for entry in self.entries if entry.record), {})
        self.layout, self.is_complex = layout_of(self.record), np.iscomplexobj(self.record.get("x", 0))
        self.title: str = self.record.get("title") or self.dataset.replace("_", " ").capitalize()
        self.parameters = parameters(rows, "p_obj_") | parameters(rows, "p_dataset_")
        # Those that minimise another function than the one that is ranked, and the rest.
        self.blind = [entry for entry in self.entries if entry.ignores_penalty and self.reg != 0]
        self.contenders = [entry for entry in self.entries if entry not in self.blind]
        self.ordered = functools.cache(self._ordered)

    @functools.cached_property
    def reg(self) -> float:
        """The weight in force, which a dataset may have drawn from its data."""
        known: Any = (last(self.rows, "reg"), self.record.get("reg"), self.parameters.get("reg"))
        return next((float(reg) for reg in known if pd.notna(reg)), math.nan)

    def has(self, column: str) -> bool:
        return bool(np.isfinite(values(self.rows, column)).any())

    @functools.cached_property
    def _excess_levels(self) -> list[float]:
        """Runs stop on suboptimality, so a loose `tol` may end them before an excess. Such a level is left out."""
        if self.record.get("ranked_by") != "excess" or not self.has("objective_excess"):
            return []
        curves = [curve for entry in self.contenders for curve in entry.curves if last(curve, "status") == "converged"]
        return [level for level in (1e-2, 1e-4) if all((values(c, "objective_excess") <= level).any() for c in curves)]

    @property
    def metric(self) -> str:
        return "excess" if self._excess_levels else "suboptimality"

    @functools.cached_property
    def levels(self) -> list[float]:
        """The accuracies worth comparing, loosest first: runs stop at `tol`, so they say nothing of tighter ones."""
        tol = float(self.rows["p_obj_tol"].max())
        usual = {level for level in (1e-2, 1e-4, 1e-6, 1e-8) if level >= tol} | {max(tol, 1e-8)}
        return self._excess_levels or sorted(usual, reverse=True)

    def spent(self, entry: Entry, level: float, cost: str = "time") -> Spent:
        return entry.spent(self.metric, level, cost)

    def deciding_level(self, cost: str = "time") -> float:
        """The tightest accuracy that some solver reaches."""
        reached = [
            level for level in self.levels if any(self.spent(e, level, cost).is_reached for e in self.contenders)
        ]
        return reached[-1] if reached else self.levels[0]

    def _ordered(self, cost: str = "time") -> list[Entry]:
        """The contenders that count `cost`, best first: by the tightest accuracy, then looser ones, then their end."""

        def standing(entry: Entry) -> list[float]:
            keys = [self.spent(entry, level, cost).median for level in reversed(self.levels)]
            ends = [entry.final(f"objective_{self.metric}"), entry.final("objective_value")]
            return [math.inf if math.isnan(key) else key for key in keys + ends]

        return sorted((entry for entry in self.contenders if entry.counts(cost)), key=standing)

    def grids(self, cost: str = "time") -> dict[str, list[Entry]]:
        """The settings of each method, best first. The methods are in the order of their best."""
        grids = collections.defaultdict(list)
        for entry in self.ordered(cost):
            grids[entry.method].append(entry)
        return dict(grids)

    def best(self, cost: str = "time") -> list[Entry]:
        return [grid[0] for grid in self.grids(cost).values()]

    def drawn(self, cost: str = "time") -> list[Entry]:
        """The settings that figures show, best first, and then those that ignore the penalty."""
        grids = self.grids(cost)
        kept = [e for e in self.ordered(cost) if e is grids[e.method][0] or len(grids[e.method]) <= MOST_SETTINGS]
        return kept + self.blind

    def ranks(self, level: float, cost: str = "time") -> dict[str, int]:
        """Each method is ranked by its best setting. Any other setting gets the rank that it would have beside them."""
        costs = {entry.name: self.spent(entry, level, cost) for entry in self.ordered(cost)}
        leaders = [min(grid, key=lambda entry: costs[entry.name].median).name for grid in self.grids(cost).values()]
        best = {name: costs[name] for name in leaders}
        beside = {name: ranks(best | {name: spent})[name] for name, spent in costs.items() if spent.is_reached}
        return beside | ranks(best)


def setting_of(member: Entry | Race, others: Sequence[Entry | Race]) -> dict[str, Any]:
    """Its value of each parameter in which any of the others differs."""
    own = {key: member.parameters.get(key) for other in others for key in other.parameters}
    return {key: value for key, value in own.items() if any(other.parameters.get(key) != value for other in others)}


def differing(race: Race, others: list[Race]) -> dict[str, Any]:
    """The parameters that tell a problem from the others. A file is known by its last part."""
    found = setting_of(race, others)
    return {key: PurePath(value).name if isinstance(value, str) else value for key, value in found.items()}


def _name_apart(races: list[Race]) -> None:
    headings, stems = [], []
    for race in races:
        settings = write_settings(differing(race, [other for other in races if other.title == race.title]))
        headings.append(f"{race.title} ({settings})" if settings else race.title)
        settings = write_settings(differing(race, [other for other in races if other.dataset == race.dataset]))
        stems.append(file_name(as_typed(race.dataset), settings))
    for race, heading, stem in zip(races, numbered(headings), numbered(stems), strict=True):
        race.heading, race.stem = heading, stem


_latest: tuple[pd.DataFrame | None, dict[str, Race]] = (None, {})


def races_of(df: pd.DataFrame) -> dict[str, Race]:
    """Every plot asks for these many times on the same table, so the latest are kept."""
    global _latest
    if _latest[0] is not df:
        solvers = frozenset(df["solver_name"])
        _latest = df, {name: Race(name, rows, solvers) for name, rows in by_problem(df).items()}
        _name_apart(list(_latest[1].values()))
    return _latest[1]
