"""Runs that differ in one parameter: the grid of a solver, or a family of problems."""

import collections
import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

import pandas as pd

from benchmark_utils.adapter.names import numbered
from benchmark_utils.report.colours import STAR
from benchmark_utils.report.entries import Entry
from benchmark_utils.report.races import Race, differing, races_of
from benchmark_utils.report.style import write_settings, write_value

Member = TypeVar("Member", Entry, Race)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


@dataclasses.dataclass
class Sweep(Generic[Member]):
    parameter: str
    members: list[Member]
    # What its members have in common, where that tells it from other sweeps.
    family: str = ""

    def value(self, member: Member) -> Any:
        if isinstance(member, Race) and self.parameter == "reg":
            return member.reg
        return member.parameters.get(self.parameter)

    @property
    def axis(self) -> "Axis":
        return Axis(self.parameter, list(map(self.value, self.members)))

    def is_at_edge(self, member: Member) -> bool:
        """Whether a better value may lie beyond those that were tried."""
        numbers = list(filter(_is_number, map(self.value, self.members)))
        return len(numbers) > 1 and self.value(member) in (min(numbers), max(numbers))


def sweeps_in(members: Sequence[Member]) -> Iterator[Sweep[Member]]:
    for parameter in dict.fromkeys(key for member in members for key in member.parameters):
        groups = collections.defaultdict(list)
        for member in members:
            groups[repr([item for item in member.parameters.items() if item[0] != parameter])].append(member)
        for group in groups.values():
            if len({repr(member.parameters.get(parameter)) for member in group}) > 1:
                yield Sweep(parameter, group)


def edges(grid: list[Entry]) -> list[str]:
    """The parameters in which the first of these settings lies on the edge of their grid."""
    return [sweep.parameter for sweep in sweeps_in(grid) if grid[0] in sweep.members and sweep.is_at_edge(grid[0])]


def problem_sweeps(df: pd.DataFrame) -> dict[str, Sweep[Race]]:
    """The families of problems, each under a name such as "phase_retrieval, size=32: ratio"."""
    found: dict[str, Sweep[Race]] = {}
    races = list(races_of(df).values())
    for dataset in dict.fromkeys(race.dataset for race in races):
        kin = [race for race in races if race.dataset == dataset]
        for sweep in sweeps_in(kin):
            fixed = {key: value for key, value in differing(sweep.members[0], kin).items() if key != sweep.parameter}
            sweep.family = ", ".join(filter(None, [dataset, write_settings(fixed)]))
            # Files in two folders may have one name.
            found[numbered([*found, f"{sweep.family}: {sweep.parameter}"])[-1]] = sweep
    return found


@dataclasses.dataclass
class Axis:
    """Where the values of a parameter go. Those that suit no scale, such as words or a zero, are spaced evenly."""

    parameter: str
    values: list[Any]

    def __post_init__(self) -> None:
        numbers = sorted(set(filter(_is_number, self.values)))
        others = sorted({write_value(value) for value in self.values if not _is_number(value)})
        self._ticks = [*others, *map(write_value, numbers)] if others or numbers[0] <= 0 else []
        self._is_logarithmic = not self._ticks and numbers[-1] >= 8 * numbers[0]

    def place(self, value: Any) -> float:
        return self._ticks.index(write_value(value)) if self._ticks else value

    def metadata(self, is_y_logarithmic: bool) -> dict[str, Any]:
        scales = [["linear", "semilog-y"], ["semilog-x", "loglog"]]
        scale = scales[self._is_logarithmic][is_y_logarithmic]
        return {"xlabel": self.parameter, "scale": scale} | ({"xticks": self._ticks} if self._ticks else {})


def banded_line(points: Iterable[tuple[float, ...]]) -> dict[str, Any]:
    """A trace through points of (place, median, low, high)."""
    return dict(zip(("x", "y", "y_low", "y_high"), map(list, zip(*sorted(points), strict=True)), strict=True))


def best_label(sweep: Sweep[Member], best: Member) -> str:
    edge = ", on the edge of the grid" if sweep.is_at_edge(best) else ""
    return f"best: {sweep.parameter}={write_value(sweep.value(best))}{edge}"


def star(label: str, x: float, y: float) -> dict[str, Any]:
    return {"label": label, "x": [x], "y": [y], "color": "black", "marker": STAR}
