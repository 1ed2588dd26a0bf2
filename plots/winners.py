"""The answer at a glance: for each problem, which solver, by how much, and how sure."""

import dataclasses
import math

import pandas as pd

from benchmark_utils.report.cells import Cell, cost_cell, ratio_cell
from benchmark_utils.report.entries import Entry
from benchmark_utils.report.plot import PlotData, ReportPlot
from benchmark_utils.report.races import Race, races_of
from benchmark_utils.report.ranking import DISTURBANCE, ENOUGH_TIMINGS
from benchmark_utils.report.standings import method_cell
from benchmark_utils.report.style import write_level, write_list

COLUMNS = ["problem", "fastest", "time", "lead", "how sure", "lead on rivals"]


def _lead(race: Race, winner: Entry, others: list[Entry], tied: list[Entry]) -> Cell:
    """Over the best of `others`."""
    if not others:
        return Cell("none ran", math.nan)
    level, other = race.deciding_level(), others[0]
    best, theirs = race.spent(winner, level).median, race.spent(other, level).median
    more = {"over": other.name}
    if other in tied:
        return Cell("none", math.nan, f"{other.method} is {'tied' if tied[1:] else 'fastest'}", more=more)
    if math.isinf(theirs):
        return Cell("alone", math.nan, f"{other.method} fell short", more=more)
    return dataclasses.replace(ratio_cell(theirs, best), note=f"over {other.method}", more=more)


def _certainty(race: Race, tied: list[Entry], others: list[Entry]) -> Cell:
    level = race.deciding_level()
    compared = [spent for entry in [*tied, *others[:1]] if (spent := race.spent(entry, level)).is_reached]
    fewest = min(spent.samples for spent in compared)
    count = "timed once" if fewest == 1 else f"{fewest} timings"
    # A disturbance matters only to a solver that could otherwise have come near.
    near = [entry for entry in others if entry.final("time") <= DISTURBANCE * compared[0].high]
    if any(race.spent(entry, level).disturbed for entry in [*tied, *others[:1], *near]):
        return Cell("disturbed", note="a busy machine")
    if len(tied) > 1:
        return Cell("tied", note=count)
    if not others:
        return Cell("unopposed", note=count)
    return Cell("clear" if fewest >= ENOUGH_TIMINGS else "likely", note=count)


def _no_winner(race: Race) -> Cell | None:
    best = race.best()
    if not best:
        return Cell("not ranked", note="these solvers ignore the penalty")
    if all(entry.failure and not race.spent(entry, race.deciding_level()).is_reached for entry in best):
        return Cell("none", note="every solver failed")
    if not race.has(f"objective_{race.metric}"):
        return Cell("not ranked", note="the optimum is unknown")
    if not race.spent(best[0], race.deciding_level()).is_reached:
        return Cell("none got there", note=f"{best[0].name} came nearest")
    if best[0].spent(race.metric, race.deciding_level(), "iterations").median == 0 and not best[0].is_peer:
        return Cell("not ranked", note="the start is good enough")
    return None


def _row(race: Race) -> list[Cell]:
    level, best = race.deciding_level(), race.best()
    more = {"metric": race.metric, "accuracy": level}
    problem = Cell(race.heading, note=f"to {race.metric} {write_level(level)}", more=more)
    if reason := _no_winner(race):
        return [problem, reason, *[Cell("", math.nan)] * 4]
    ranks = race.ranks(level)
    tied = [entry for entry in best if ranks.get(entry.name) == 1]
    winner, others = tied[0], [entry for entry in best if entry not in tied]
    names = [entry.method for entry in tied]
    fastest = Cell(write_list(names, len(names)), note="tied") if tied[1:] else method_cell(race.grids()[winner.method])
    return [
        problem,
        fastest,
        cost_cell(winner, race.spent(winner, level)),
        _lead(race, winner, others or tied[1:], tied),
        _certainty(race, tied, others),
        _lead(race, winner, [entry for entry in best if entry.is_peer], tied),
    ]


class Plot(ReportPlot):
    name = "winners"
    type = "table"

    def show(self, df: pd.DataFrame) -> PlotData:
        note = (
            "Times are to the tightest accuracy that any solver reached, against the best solution known. "
            "A lead is a ratio of times, and is clear if repeated timings do not overlap. "
            "Rivals are other libraries and plain NumPy."
        )
        rows = list(map(_row, races_of(df).values()))
        return {"title": "The fastest solver on each problem", "note": note, "columns": COLUMNS, "data": rows}
