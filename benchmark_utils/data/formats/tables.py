"""Named columns of a text table. Under the header and a row of units, every row is a sample or is refused."""

import itertools
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.files import listed, once
from benchmark_utils.data.formats.table_cells import (
    NUMERIC,
    PADDING,
    WORD,
    is_gap,
    is_text,
    kind,
    matches,
    plain,
    to_labels,
    to_numbers,
)
from benchmark_utils.data.formats.table_rows import MARK, Row, Table, parse
from benchmark_utils.errors import BadInput

_SUMMARY = r"(?i)(grand |sub-?)?totals?\b|(sum|summe|gesamt|mean|average|avg|median|std|min|max|count)\W*$"
_UNIT = re.compile(
    r"-|[\[(].*[\])]|.*[/°%^\\].*|[fpnµμumcdkMG]?([smghlLMGVAWNKTJFHSCΩ]|Hz|Pa|eV|mol|rad|bar|[Oo]hm)|dB.*|"
    r"(?i:lu?x|torr|psi|mmhg|(milli|micro)?"
    r"(sec|second|min|deg|degree|volt|amp|count|sample|spike|pixel|px|unit)s?|deg ?[cf]|a\.?u\.?|arb.*|adu|rpm|ppm)"
)


def read_table(path: Path, columns: str, allow_text: bool, allow_nan: bool) -> Array:
    """The named columns, or all of them, side by side."""
    table = _with_header_from_data(once(parse, path), columns)
    names = _find_names(table, columns)
    _refuse_summaries(table)
    chosen = _choose_columns(table, names, columns)

    def refuse(position: int, cause: str) -> BadInput:
        column, row = divmod(position, len(table.lines))
        if not any(_row(table, row).cells):
            return BadInput(f"line {table.lines[row]} is a row of empty cells.")
        return BadInput(f"line {table.lines[row]}, column {chosen[column] + 1}: {cause}.")

    cells = _cells(table, chosen)
    if allow_text and is_text(cells):
        return to_labels(cells, refuse).reshape(len(chosen), -1).T
    return to_numbers(cells, table.decimal_commas, allow_nan, refuse).reshape(len(chosen), -1).T


def _cells(table: Table, columns: list[int]) -> pa.ChunkedArray:
    """The columns end to end."""
    chunks = [chunk for column in columns for chunk in table.cells[column].chunks]
    return pc.ascii_trim(pa.chunked_array(chunks, pa.string()), PADDING)


def _row(table: Table, index: int) -> Row:
    return Row(table.lines[index], [column[index].as_py().strip(PADDING) for column in table.cells.columns], False)


def _holds(row: Row, columns: str) -> bool:
    """Whether the row has the names that were asked for. Numbers may be positions, so they prove nothing."""
    wanted, names = {plain(name) for name in columns.split(",") if not name.strip().isdigit()}, {*map(plain, row.cells)}
    return any(wanted) and (wanted <= names or plain(columns) in names)


def _with_header_from_data(table: Table, columns: str) -> Table:
    """A header passes for data over labels, under a line such as "Rate,1000", or if some names are numbers."""
    if any(_holds(row, columns) and _fits(row, table) for row in table.heading):
        return table
    top = [_row(table, index) for index in range(min(len(table.lines), 20))]
    first, last = top[0], len(table.kinds) - 1
    if NUMERIC in table.kinds:
        top = list(itertools.takewhile(lambda row: not all(kind(cell) == NUMERIC for cell in row.cells), top))
        is_header = [_holds(row, columns) and row.is_wordier_than(table.kinds) for row in top]
    else:
        is_unique = pc.index(_cells(table, [last])[1:], first.cells[last]).as_py() < 0
        is_header = [_holds(row, columns) for row in top]
        is_header[0] |= is_unique and not any(is_header)
    if any(is_header):
        start = is_header.index(True)
        end = start + 1 + any(_is_units(row, table) and "-" not in row.cells[1:] for row in top[start + 1 : start + 2])
        if end == len(table.lines):
            raise BadInput("has no rows under its header.")
        return table._replace(heading=top[start:end], cells=table.cells[end:], lines=table.lines[end:])
    # pandas names its columns 0, 1, 2 unless told otherwise.
    has_index = not first.cells[0]
    is_counting = first.cells[has_index:] == list(map(str, range(len(first.cells) - has_index))) != []
    if is_counting and not any(_fits(row, table) for row in table.heading if not row.is_comment):
        cells = _cells(table._replace(cells=table.cells[:20]), list(range(len(first.cells))))
        if not matches(cells, r"-?\d+$").all():
            raise BadInput(f"line {first.line} may be data or numbered column names. Add names above it, or write 0.0.")
    return table


def _fits(row: Row, table: Table) -> bool:
    """Whether it has a name for each column. Names may hold spaces, so between spaces the count must be exact."""
    if table.is_spaced or row.is_comment:
        return len(table.kinds) <= len(row.cells) <= table.cells.num_columns and any(row.cells)
    return len(row.cells) >= len(table.kinds) and (any(row.cells[1:]) or len(table.kinds) == 1)


def _find_names(table: Table, columns: str) -> list[str]:
    """The header is the last row with the names asked for, or else the last row of names that are not units."""
    heading = [_uncommented(row, table) for row in table.heading]
    fitting = [row for row in heading if _fits(row, table)]
    written = [row for row in fitting if not row.is_comment]
    # A row of dashes is units only straight under the names.
    written = written[-3 if written and "-" in written[-1].cells else -2 :]
    comments = [row for row in fitting if NUMERIC not in map(kind, row.cells)]
    named = [row for row in fitting if _holds(row, columns)]
    header = next(reversed(named or [r for r in written if not _is_units(r, table)] or written[:1] or comments), None)
    below = [row for row in heading if not row.is_comment and any(row.cells) and row.line > (header or row).line]
    if header is None:
        count = sum(map(bool, heading[-1].cells)) if heading and not heading[-1].is_comment else 0
        if 1 < count < len(table.kinds) and (count == len(table.kinds) - 1 or not table.is_spaced):
            raise BadInput(
                f"line {heading[-1].line} has {count} cells, but the rows have {len(table.kinds)}. "
                "Name every column, or start a title with #."
            )
        return []
    for row in [row for row in [header] * (not named) + below[:1] if _may_be_data(row, header, table)] + below[1:]:
        column, cell = next((index, cell) for index, cell in enumerate(row.cells, 1) if cell)
        raise BadInput(
            f"line {row.line}, column {column}: {cell!r} may be a heading or a bad value. "
            "Correct it, or start the line with '# '."
        )
    return header.cells


def _uncommented(row: Row, table: Table) -> Row:
    """NumPy's `savetxt` writes the header as a comment."""
    if not row.is_comment:
        return row
    first = re.sub(f"^{MARK}", "", row.cells[0]).strip(PADDING)
    return row._replace(cells=[first] * bool(first or not table.is_spaced) + row.cells[1:])


def _is_units(row: Row, table: Table) -> bool:
    return any(map(_UNIT.fullmatch, row.over_numbers(table.kinds)))


def _may_be_data(row: Row, header: Row, table: Table) -> bool:
    """One word in every column is an instrument's complaint, and a cell such as "1.5 V" a mistyped number."""
    cells = row.over_numbers(table.kinds)
    is_one_word = len(set(cells)) <= 1 and (len(cells) > 1 or row is not header)
    has_value = (len(cells) == 1 or row is not header) and any(re.search(r"\d[.,．]\d|^\W*\d", cell) for cell in cells)
    return not row.is_comment and (is_one_word or has_value) and not _is_units(row, table)


def _refuse_summaries(table: Table) -> None:
    """A row whose first cell says that it is no sample is refused, whichever columns are read."""
    cells = _cells(table, [0])
    words = cells.filter(pc.greater_equal(cells, "A"))
    found = words.filter(matches(words, _SUMMARY)).to_pylist()
    # A word such as "max" that keeps coming is a label.
    found = found if len(set(found)) == len(found) or "total" in found[0].lower() else []
    for end, *neighbours in (cells[:50].to_pylist(), cells[-50:].to_pylist()[::-1]) if len(table.kinds) > 1 else ():
        is_reading = table.kinds[0] == NUMERIC and is_gap(end)
        if kind(end) == WORD != table.kinds[0] and not is_reading and end not in neighbours:
            found.append(end)
    if found:
        line = table.lines[pc.index(cells, found[0]).as_py()]
        raise BadInput(f"line {line}, column 1: {found[0]!r} does not start a sample. Remove any total or note.")


def _choose_columns(table: Table, names: list[str], columns: str) -> list[int]:
    width = table.cells.num_columns
    if any(names[width:]):
        raise BadInput(f"the header has {len(names)} cells, but the rows have {width}. Start a title with #.")
    present = f"its columns are {listed([n for n in names if n])}" if names else f"it has no header; use 1 to {width}"
    if not columns:
        chosen = [i for i in range(width) if any(names[i : i + 1]) or pc.max(_cells(table, [i])).as_py()]
        if names and not any(names[: chosen[0] + 1]):
            raise BadInput(
                f"the first column has no name and may be an index. Name those to use, as file::a,b; {present}."
            )
        return chosen
    chosen = []
    for name in map(str.strip, [columns] if plain(columns) in map(plain, names) else columns.split(",")):
        found = [index for index, cell in enumerate(names) if cell == name]
        found = found or [index for index, cell in enumerate(names) if plain(cell) == plain(name)]
        if not found and name.isdigit() and 1 <= int(name) <= width:
            found = [int(name) - 1]
        if len(found) != 1:
            hint = " The file is not UTF-8: save it as UTF-8." * ("\\x" in present)
            raise BadInput(f"{'several columns' if found else 'no column'} named {name!r}; {present}.{hint}")
        chosen += found
    return chosen
