"""The rows of the tables that compare solvers."""

import math
from typing import Any

from benchmark_utils.report.cells import Cell, cost_cell, number_cell, ratio_cell
from benchmark_utils.report.entries import Entry
from benchmark_utils.report.metrics import is_users, metrics_in
from benchmark_utils.report.races import Race, setting_of
from benchmark_utils.report.ranking import ranks
from benchmark_utils.report.style import write_level, write_list, write_settings
from benchmark_utils.report.sweeps import edges

Row = dict[str, Cell]


def as_table(rows: list[Row]) -> dict[str, Any]:
    return {"columns": list(rows[0]) if rows else [], "data": [list(row.values()) for row in rows]}


def method_cell(grid: list[Entry]) -> Cell:
    """A method, with the best of its settings, which come best first."""
    if len(grid) == 1:
        return Cell(grid[0].name, more={"setting": "", "on the edge in": ""})
    setting, edge = write_settings(setting_of(grid[0], grid)), edges(grid)
    warning = f"; {write_list(edge)} on the edge of the grid" if edge else ""
    more = {"setting": setting, "on the edge in": " ".join(edge)}
    return Cell(grid[0].method, note=f"best of {len(grid)}: {setting}{warning}", more=more)


def costs_row(race: Race, entry: Entry, cost: str) -> Row:
    return {f"to {write_level(level)}": cost_cell(entry, race.spent(entry, level, cost)) for level in race.levels}


def ending_row(race: Race, entry: Entry, metrics: list[str]) -> Row:
    """Where a run ended, in each of the metrics that this problem has."""
    row = {}
    for metric in metrics:
        if race.has(column := f"objective_{metric}"):
            final = entry.final(column)
            if metric == "snr_db":
                row["SNR"] = number_cell(final, "{:.1f}", "dB")
            elif metric == race.metric:
                row["ends at"] = number_cell(final, "{:.1e}")
            else:
                row[metric] = number_cell(final)
    return row


def ranked_rows(race: Race, grids: list[list[Entry]], cost: str) -> list[Row]:
    """A row for each grid, by its best setting."""
    level = race.deciding_level(cost)
    ranked = ranks({grid[0].name: race.spent(grid[0], level, cost) for grid in grids})
    rows = []
    for grid in grids:
        rank = ranked.get(grid[0].name)
        is_tied = list(ranked.values()).count(rank or 0) > 1
        place = Cell(f"{rank}, tied" if is_tied else str(rank), rank) if rank else Cell("", math.nan)
        rows.append({"solver": method_cell(grid), "rank": place} | costs_row(race, grid[0], cost))
    return rows


def leaderboard(race: Race, cost: str) -> list[Row]:
    grids, level = list(race.grids(cost).values()), race.deciding_level(cost)
    metrics = [race.metric, "snr_db", "test_score", *filter(is_users, metrics_in(race.rows))]
    rows = ranked_rows(race, grids, cost)
    for row, (entry, *_) in zip(rows, grids, strict=True):
        spent = race.spent(entry, level, cost)
        row["ratio"] = ratio_cell(spent.median, race.spent(grids[0][0], level, cost).median)
        if cost == "time":
            row["timings"] = number_cell(spent.samples or math.nan)
        row |= ending_row(race, entry, metrics)
        if "threads" in race.rows and race.rows["threads"].nunique() > 1:
            row["threads"] = number_cell(entry.final("threads"))
    return rows
