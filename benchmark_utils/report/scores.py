"""`results.csv`: a row for each problem, solver and accuracy."""

import collections
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmark_utils.adapter.names import as_typed
from benchmark_utils.report.races import Race
from benchmark_utils.report.tables import write_csv

_COLUMNS = ("problem", "solver", "metric", "accuracy", "seconds", "low", "high", "timings", "rank", "disturbed")


def _rows(problem: str, race: Race) -> Iterator[list[Any]]:
    ranks = {level: race.ranks(level) for level in race.levels}
    for entry in [*race.ordered(), *race.blind]:
        for level in race.levels:
            spent = race.spent(entry, level)
            times = [spent.median, spent.low, spent.high] if spent.is_reached else [None] * 3
            standing = [spent.samples, ranks[level].get(entry.name), spent.disturbed]
            yield [problem, as_typed(entry.name), race.metric, level, *times, *standing]


def save_scores(runs: dict[str, list[Race]], file: Path) -> None:
    """A problem that is in several runs has the run's name after its own."""
    counts = collections.Counter(race.name for races in runs.values() for race in races)
    rows = [
        row
        for run, races in runs.items()
        for race in races
        for row in _rows(as_typed(race.name) + (f" in {run}" if counts[race.name] > 1 else ""), race)
    ]
    write_csv(file, [_COLUMNS, *rows])
