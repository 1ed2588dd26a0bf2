"""Reading columns from a text table as people save it. Where two readings are possible, it refuses."""

import collections
import csv
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.errors import BadInput, require_memory

_NUMBER = re.compile(r"[-+\u2212]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_MISSING = re.compile(r"|[-+]?(nan|inf|infinity)|#?n/?a|null|none|[-?]|#.*[!?]", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|%|//)")
_QUOTED = re.compile(r'"[^"]*"')


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_table(path: Path, columns: str, allow_text: bool) -> Array:
    """Return the named columns, or all of them, side by side."""
    require_memory(60 * path.stat().st_size, "the table")
    lines = list(enumerate(path.read_text(encoding="utf-8-sig").split("\n"), 1))
    comments = {number: line[match.end() :] for number, line in lines if (match := _COMMENT.match(line))}
    content = [(number, line) for number, line in lines if number not in comments and line.strip(" \t,;|")]
    if not content:
        raise BadInput("the table is empty.")
    separator = _find_separator([line for _, line in content])
    rows = [Row(number, _split(line, separator)) for number, line in content]
    heading, data = _split_off_heading(rows, columns)
    # NumPy's `savetxt` writes the header as a comment.
    heading = heading or [Row(n, _split(text, separator)) for n, text in comments.items() if n < data[0].line][-1:]
    width = collections.Counter(len(row.cells) for row in data).most_common(1)[0][0]
    header = (
        heading[-1].cells if heading and (len(heading[-1].cells) >= width or heading[-1].line not in comments) else []
    )
    for row in data:
        if len(row.cells) > max(width, len(header)):
            raise BadInput(f"line {row.line} has {len(row.cells)} cells; the others have {width}.")
    for above, cell in zip(data[len(data) // 2 - 1].cells, data[-1].cells, strict=False):
        if _NUMBER.fullmatch(above) and not _NUMBER.fullmatch(cell) and not _MISSING.fullmatch(cell):
            raise BadInput(f"line {data[-1].line} holds {cell!r} under numbers. If it is a footer, remove it.")
    chosen = _choose_columns(columns, header if len(header) >= width else [], width)
    return np.column_stack([_read_column(data, index, allow_text) for index in chosen])


def _find_separator(lines: list[str]) -> str:
    """The separator of most rows: a space stands for any white space, and a newline for a single column."""
    sample = [_QUOTED.sub("q", line).strip(" ") for line in lines[len(lines) // 2 :][:200]]
    for separator in "\t;|":
        if 2 * sum(separator in line for line in sample) > len(sample):
            return separator
    if all(map(_is_spaced, sample)):
        return " "
    if not any("," in line for line in sample):
        return "," if any(line.startswith('"') for line in lines) else "\n"
    numeric = [bool(_NUMBER.fullmatch(line.strip())) for line in lines]
    if not all(numeric[len(lines) // 2 :]):
        return ","
    # Rows such as "1,5" are two integers, or one number with a decimal comma. A header tells which.
    first = numeric.index(True)
    if (first and "," in lines[first - 1]) or not all(numeric[first:]):
        return ","
    if first or not all("," in line for line in lines):
        return "\n"
    raise BadInput(f"{lines[0].strip()!r} may be two columns or a decimal comma. Add a header row to tell which.")


def _is_spaced(line: str) -> bool:
    """Whether white space parts this row: it has a number among several words, and no comma outside a number."""
    words = line.split()
    others = [word for word in words if not _NUMBER.fullmatch(word)]
    return len(words) > max(len(others), 1) and ", " not in line and not any("," in word for word in others)


def _split(line: str, separator: str) -> list[str]:
    if separator == "\n":
        return [line.strip()]
    line = " ".join(line.split()) if separator == " " else line
    cells = (
        next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if '"' in line else line.split(separator)
    )
    cells = [cell.strip() for cell in cells]
    while len(cells) > 1 and not cells[-1]:
        cells.pop()
    return cells


def _plain(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name).strip().casefold()


def _split_off_heading(rows: list[Row], columns: str) -> tuple[list[Row], list[Row]]:
    """Separate titles and the header, which comes last of them, from the data."""
    later = rows[len(rows) // 2 :][:200]
    counts = collections.Counter(i for row in later for i, cell in enumerate(row.cells) if _NUMBER.fullmatch(cell))
    numeric = [index for index, count in counts.items() if 2 * count >= len(later)]
    wanted = {_plain(name) for name in columns.split(",") if not name.strip().isdigit()} - {""}

    def is_data(row: Row) -> bool:
        if not numeric:
            # A table of labels: a header is the one row that never comes again.
            return sum(other.cells == row.cells for other in rows) > 1
        cells = [row.cells[index] for index in numeric if index < len(row.cells)]
        if len(cells) < len(numeric) and not all(map(_NUMBER.fullmatch, row.cells)):
            return False
        return any(map(_NUMBER.fullmatch, cells)) or all(map(_MISSING.fullmatch, cells))

    for index, row in enumerate(rows[:100]):
        if wanted and wanted <= set(map(_plain, row.cells)) and rows[index + 1 :]:
            return rows[: index + 1], rows[index + 1 :]
    start = next((index for index, row in enumerate(rows[:100]) if is_data(row)), None)
    if start is None:
        raise BadInput("found no rows of numbers.")
    _refuse_doubtful_start(rows, start)
    return rows[:start], rows[start:]


def _refuse_doubtful_start(rows: list[Row], start: int) -> None:
    """Refuse a header that may be data, or the reverse."""
    if start and len(rows[start].cells) == len(rows[start - 1].cells) == 1:
        line, (cell,) = rows[start - 1]
        if re.search(r"\d[.,\uff0e]\d|^\W*\d", cell) or (start > 1 and re.search(r"\b\d", cell)):
            raise BadInput(f"line {line}: {cell!r} may be a header or a bad value. If a header, use file::{cell}.")
    has_index = not rows[0].cells[0]
    names = rows[0].cells[has_index:]
    is_counting = len(rows[0].cells) > 1 and names == [str(index) for index in range(len(names))]
    if is_counting and not any(cell.isdigit() for cell in rows[-1].cells[has_index:]):
        raise BadInput(f"line {rows[0].line} may be data or numbered column names. Name the columns, or write 0.0.")


def _choose_columns(columns: str, header: list[str], width: int) -> list[int]:
    present = f"its columns are {', '.join(filter(None, header))}" if header else f"it has no header; use 1 to {width}"
    if not columns:
        if header and not header[0]:
            raise BadInput(
                f"the first column has no name and may be an index. Name those to use, as file::a,b; {present}."
            )
        return list(range(max(width, len(header))))
    chosen = []
    for name in [columns] if _plain(columns) in map(_plain, header) else columns.split(","):
        matches = [index for index, cell in enumerate(header) if cell == name.strip()]
        matches = matches or [index for index, cell in enumerate(header) if _plain(cell) == _plain(name)]
        if not matches and name.strip().isdigit() and 1 <= int(name) <= width:
            matches = [int(name) - 1]
        if len(matches) != 1:
            raise BadInput(f"{'several columns' if matches else 'no column'} named {name.strip()!r}; {present}.")
        chosen += matches
    return chosen


def _read_column(rows: list[Row], index: int, allow_text: bool) -> Array:
    cells = [row.cells[index] if index < len(row.cells) else "" for row in rows]

    def refuse(position: int, cause: str) -> BadInput:
        return BadInput(f"line {rows[position].line}, column {index + 1}: {cause}.")

    odd = [position for position, cell in enumerate(cells) if not _NUMBER.fullmatch(cell)]
    if odd:
        is_text = allow_text and 2 * len(odd) > len(cells)
        for position in odd:
            cell = cells[position]
            if not cell:
                raise refuse(position, "empty cell")
            if not is_text or (_MISSING.fullmatch(cell) and cell.lower() not in ("none", "-")):
                raise refuse(position, f"{cell!r} is not a finite number")
        spellings = {_plain(cell): cell for cell in set(cells)}
        for position, cell in enumerate(cells):
            if spellings[_plain(cell)] != cell:
                raise refuse(position, f"the label {cell!r} is also written {spellings[_plain(cell)]!r}")
        return np.array(cells)
    commas = [position for position, cell in enumerate(cells) if "," in cell]
    if commas and (any("." in cell for cell in cells) or all(_THOUSANDS.fullmatch(cells[i]) for i in commas)):
        raise refuse(commas[0], f"the comma in {cells[commas[0]]!r} may mark decimals or thousands. Write 1234.5")
    return np.array([float(cell.replace(",", ".").replace("\u2212", "-")) for cell in cells])
