"""The cells of tables: what a reader sees, and the number behind it."""

import dataclasses
import math
from typing import Any

from benchmark_utils.adapter.names import as_typed
from benchmark_utils.report.entries import Entry, Spent
from benchmark_utils.report.style import write_cost, write_number, write_range


@dataclasses.dataclass
class Cell:
    text: str
    # What is sorted, and what a CSV holds. None in a cell of words, and NaN where a number is missing.
    value: float | None = None
    # Shown in small print below.
    note: str = ""
    unit: str = ""
    # The facts of the note, as further columns of a CSV.
    more: dict[str, Any] = dataclasses.field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.text} ({self.note})" if self.note else self.text

    @property
    def is_missing(self) -> bool:
        return self.value is not None and not math.isfinite(self.value)


def cells_of(plot: dict[str, Any]) -> list[list[Cell]]:
    """A table's rows, whether its plot made cells, numbers or text."""
    return [list(map(_as_cell, row)) for row in plot["data"]]


def _as_cell(content: Any) -> Cell:
    if isinstance(content, Cell):
        return dataclasses.replace(content, text=as_typed(content.text), note=as_typed(content.note))
    try:
        value = float(content)
    except (TypeError, ValueError):
        return Cell(as_typed(str(content)))
    return Cell(f"{value:.4g}" if isinstance(content, float) else str(content), value)


def number_cell(value: float, form: str = "{:.3g}", unit: str = "") -> Cell:
    return Cell(f"{form.format(value)} {unit}".strip() if math.isfinite(value) else "", value, unit=unit)


def time_cell(seconds: float) -> Cell:
    return Cell(write_cost(seconds, "time"), seconds, unit="s")


def ratio_cell(value: float, base: float) -> Cell:
    ratio = value / base if base else math.nan
    return Cell(f"{write_number(ratio)}×" if math.isfinite(ratio) else "", ratio)


def cost_cell(entry: Entry, spent: Spent) -> Cell:
    """The median, over its range and whatever casts doubt on it."""
    notes, is_time = [], spent.cost == "time"
    if spent.is_reached and spent.low < spent.high:
        notes.append(write_range(spent.low, spent.high, spent.cost))
    if 0 < spent.reached < spent.runs:
        notes.append(f"{spent.reached} of {spent.runs} runs got there")
    if is_time and spent.disturbed:
        notes.append("disturbed")
    text = write_cost(spent.median, spent.cost) if spent.is_reached else entry.failure or "not reached"
    more = {"low": spent.low, "high": spent.high} if spent.is_reached else {"low": math.nan, "high": math.nan}
    return Cell(text, spent.median, ", ".join(notes), "s" if is_time else "", more)
