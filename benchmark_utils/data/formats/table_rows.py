"""A text table as rows of cells. Its data begin at the first row that has digits where the later rows do."""

import itertools
import re
import statistics
from collections.abc import Iterable
from operator import lt
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.formats.table_cells import NUMBER, NUMERIC, PADDING, WITH_POINT, is_gap, kind, matches
from benchmark_utils.data.formats.table_text import read_cells, read_lines, split
from benchmark_utils.errors import BadInput

MARK = r"[ \t]*(#+|%+|//)"
_TOP_LINES = 1000
_ONE_COLUMN = "\x1f"


class Row(NamedTuple):
    line: int
    cells: list[str]
    is_comment: bool

    def over_numbers(self, kinds: list[int]) -> list[str]:
        """Its cells in the columns that hold numbers."""
        return [cell for cell, usual in zip(self.cells, kinds, strict=False) if usual == NUMERIC]

    def is_wordier_than(self, kinds: list[int]) -> bool:
        return any(map(lt, map(kind, self.cells), kinds))


class Table(NamedTuple):
    heading: list[Row]
    # The data as text, and the line that each row is on.
    cells: pa.Table
    lines: Array
    # What most cells of each column are, without the empty columns at the end.
    kinds: list[int]
    is_spaced: bool
    decimal_commas: bool

    @property
    def nbytes(self) -> int:
        return self.cells.nbytes + self.lines.nbytes


def parse(path: Path) -> Table:
    lines = read_lines(path)
    top = [(index, line) for index, line in enumerate(lines[:_TOP_LINES].to_pylist()) if line.strip(" \n")]
    content = [line.strip("\n ") for _, line in top if line.strip(' \t\n,;|"')]
    if not content:
        raise BadInput("the table is empty.")
    # The later half is clear of titles.
    later = [line for line in content if not re.match(rf"{MARK}(?!\S*\d)", line)] or content
    later = later[len(later) // 2 :: 1 + max(len(later) // 400, sum(map(len, later)) // 100_000)]
    separator = _find_separator(later, content)
    sample = [split(line, separator) for line in later]
    by_column = itertools.zip_longest(*sample, fillvalue="")
    columns = [[cell for cell in column if not is_gap(cell)] for column in by_column]
    # In a very short table, the first lines settle a tie.
    width = max(statistics.multimode(map(len, sample)), key=[len(split(n, separator)) for n in content[:9]].count)
    filled = max((index + 1 for index, cells in enumerate(columns[:width]) if cells), default=width)
    kinds = [statistics.median_high(map(kind, cells or [""])) for cells in columns[:filled]]
    has_ids = 2 * sum(bool(re.match(r"[-+−]?[.,]?\d", cell)) for cell in columns[0]) < len(columns[0])

    is_skipped = _blank_or_comment(lines, separator, later[0] if has_ids else None)
    heading = _find_heading((Row(i + 1, split(line, separator), is_skipped[i]) for i, line in top), kinds)
    is_skipped[: heading[-1].line if heading else 0] = True
    # Rows of empty cells at the end.
    for index in reversed(range(len(lines))):
        if not is_skipped[index] and lines[index].as_py().strip(f"{PADDING}\n{separator}"):
            break
        is_skipped[index] = True
    numbers, lines = np.flatnonzero(~is_skipped) + 1, lines.filter(~is_skipped)
    commas = [cell for cells in columns for cell in cells if "," in cell and NUMBER.fullmatch(cell)]
    decimal_commas = not all(re.fullmatch(WITH_POINT, cell) for cell in commas)
    cells = read_cells(lines, numbers, separator, width)
    return Table(heading, cells, numbers, kinds, separator == " ", decimal_commas)


def _find_separator(later: list[str], content: list[str]) -> str:
    later = [re.sub(r'"[^"]*"', "q", line) for line in later]
    for separator in "\t;|":
        if 2 * sum(separator in line for line in later) >= len(later):
            return separator
    separator = " " if 2 * sum(map(_is_spaced, later)) >= len(later) else ","
    # "1,5" is two integers or one number, and so is "1 500". The line above the first one tells which.
    first = next((index for index, line in enumerate(content) if NUMBER.fullmatch(line)), len(content))
    parted = [line for line in content[first:] if separator in line and not re.match(MARK, line)]
    if not parted or not all(map(NUMBER.fullmatch, parted)):
        return separator if any(separator in line for line in later) else _ONE_COLUMN
    candidates = [n for n in content[:first] if not re.match(MARK, n) or (separator in n and ", " not in n)]
    above = candidates[-1] if candidates else ""
    if len(split(above, separator)) > 1 and ", " not in above:
        return separator
    has_whole_number = any(NUMBER.fullmatch(line) and separator not in line for line in content)
    if has_whole_number or (above and len(split(above, separator)) == 1):
        return _ONE_COLUMN
    raise BadInput(
        f"{parted[0]!r} may be two columns or {'a decimal comma' if separator == ',' else 'one number'}. "
        f'Tell which with a header row: a{separator}b for two, or "a" for one.'
    )


def _is_spaced(line: str) -> bool:
    """Whether it has a number among several words, and no comma outside a number."""
    others = [word for word in line.split() if not NUMBER.fullmatch(word)]
    return len(line.split()) > max(len(others), 1) and not any("," in word for word in others)


def _blank_or_comment(lines: pa.Array, separator: str, id_row: str | None) -> Array:
    """A comment's mark also starts spreadsheets' errors, and ids if `id_row`, a row of data, starts with text."""
    is_skipped = matches(lines, rf"{MARK}| *\n?$" + r"|\s*$" * (separator != "\t")).copy()
    marked = lines.filter(is_skipped)
    is_row = matches(marked, rf"{MARK}\d|#(N/A|[A-Z/0]+[!?])")
    if id_row:
        is_full = np.asarray(pc.count_substring(marked, separator)) >= len(split(id_row, separator)) - 1
        # Prose has a space after its commas.
        bar = re.escape(separator)
        next_cell = rf"{bar}{' ?' * (f'{separator} ' in id_row)}[^\s{bar}]"
        is_row = (
            is_row
            | matches(marked, rf"{MARK}[^\s#%].*{bar}")
            | (is_full & matches(marked, f".*{next_cell}") & (separator != " "))
        )
    is_skipped[is_skipped] = ~is_row
    return is_skipped


def _find_heading(rows: Iterable[Row], kinds: list[int]) -> list[Row]:
    def is_above_data(row: Row) -> bool:
        has_less = len(row.cells) < len(kinds) or (NUMERIC in kinds and row.is_wordier_than(kinds))
        return row.is_comment or has_less or not any(row.cells)

    def has_gaps(row: Row) -> bool:
        """A row of data with bad readings has a number, or no word, where the numbers belong."""
        cells = row.over_numbers(kinds)
        has_no_word = all(map(is_gap, cells)) or any(re.fullmatch(r"\W*\d+(\W\d+)?\W*", cell) for cell in cells)
        is_full = bool(cells) and len(row.cells) >= len(kinds) and set(row.cells) - {""} != {"-"}
        return any(map(NUMBER.fullmatch, cells)) or (is_full and has_no_word)

    heading = list(itertools.takewhile(is_above_data, rows))
    written = [row for row in heading if any(row.cells) and not row.is_comment]
    # Under a header, a row of empty cells is a missing sample. Under a title alone, it is spacing.
    if written and len(kinds) > 1 and not any(written[-1].cells[1:]) and not has_gaps(written[-1]):
        heading = [row._replace(is_comment=row.is_comment or not any(row.cells)) for row in heading]
    while (last := next((row for row in reversed(heading) if not row.is_comment), None)) and has_gaps(last):
        del heading[heading.index(last) :]
    return heading
