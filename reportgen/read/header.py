"""Finding the header among the first rows of a sheet or a text file."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from reportgen.read.column_names import is_plain, numbered, roles_named
from reportgen.read.log import Log
from reportgen.read.table import ROWS, unique_names
from reportgen.read.totals import stands_out
from reportgen.read.values import NOT_AVAILABLE, YES_OR_NO, looks_numeric, tidy
from reportgen.settings import ReadSettings

Row = Sequence[str]
SEARCHED_ROWS = 50
_RULE = re.compile(r"[\s|+:]*[-=]{2}[\s|+:=-]*|\s*\|[\s|:]*-[\s|:-]*")
_UNIT = re.compile(
    r"[(\[<].*[)\]>]|[-–—=_%#:]+|text|str(ing)?|int(eger)?\d*|float\d*|double|number|bool(ean)?|object|factor|"
    r"categor(y|ical)|nominal|discrete|continuous|class|label|meta|units?",
    re.IGNORECASE,
)


class Header(NamedTuple):
    """`start` is the index of the first row of data. `evidence` counts the roles that the names show."""

    names: list[str]
    start: int
    named: bool
    evidence: int
    unit_rows: int = 0


def is_blank(row: Row) -> bool:
    return not "".join(row).strip() or (len(row) == 1 and row[0].startswith("```"))


def is_rule(line: str) -> bool:
    return _RULE.fullmatch(line) is not None


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row) for row in rows if not is_blank(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _evidence(row: Row, settings: ReadSettings) -> int:
    cells = (cell for cell in set(row) if cell.strip().casefold() != "true" or "false" not in map(str.casefold, row))
    return roles_named(cells, settings)


def _header_row(rows: Sequence[Row], searched: list[int], width: int, settings: ReadSettings) -> int:
    """The first row that names two roles or, failing that, the first that is as full as the table."""
    sizes = {index: sum(bool(cell.strip()) for cell in rows[index]) for index in searched}
    after_a_header = False
    for index in searched:
        plain = sum(is_plain(cell) for cell in rows[index])
        # Below a likely header, free text that mentions a score or a prediction must not outbid it.
        if _evidence(rows[index], settings) == 2 and (plain > 1 or not after_a_header):
            return index
        after_a_header |= plain > 0 and sizes[index] >= width > 2
    if width == 1:
        named = (index for index in searched[:5] if is_plain(rows[index][0]) and rows[index][0].lower() != "true")
        return next(named, searched[0])
    # An index column has no name, so a header may have one cell fewer than the data.
    enough = max(sizes.values()) - (max(sizes.values()) > 2)
    full = (i for i in searched if sizes[i] + (not rows[i][0]) >= enough and len(rows[i]) >= width - 1)
    return next(full, searched[0])


def find_header(rows: Sequence[Row], settings: ReadSettings, header_is_usual: bool = True) -> Header:
    """`rows` are the first rows, blank ones included, and hold at least one that is not blank."""
    filled = [index for index, row in enumerate(rows) if not is_blank(row)]
    width = usual_width(rows)
    recognised = _header_row(rows, filled[:SEARCHED_ROWS], width, settings)
    first = [tidy(cell) for cell in rows[recognised]]
    below = [rows[index] for index in filled if index > recognised]
    evidence = _evidence(first, settings)
    if evidence < 2 and _is_data(first, below, evidence, header_is_usual):
        return Header(numbered(width), recognised, False, 0)
    if below and all(len(row) == len(first) + 1 and row[-1].strip() for row in below):
        # R writes no name above its row names. They never repeat, which tells them from a missing name.
        first = ["", *first] if len({row[0] for row in below}) == len(below) > 1 else first
    while len(first) > width and not first[-1]:
        first.pop()
    units = 0
    while units < min(len(below) - 1, 2) and _holds_units(below[units], below[2:] or below[1:], units):
        units += 1
    last = filled[filled.index(recognised) + units]
    return Header(unique_names(first), last + 1, True, evidence, units)


def _holds_units(row: Row, rest: Sequence[Row], position: int) -> bool:
    """Whether a row describes its columns: it holds units or types, or only words where the others have numbers."""
    cells = {place: cell.strip() for place, cell in enumerate(row) if cell.strip()}
    if len(row) < 2 or row is rest[0] or any(map(looks_numeric, cells.values())):
        return False
    columns = [[other[place].strip() for other in rest if place < len(other)] for place in cells]
    elsewhere = {cell.strip() for other in rest for cell in other}
    if any(
        cell in elsewhere or (_UNIT.fullmatch(cell) and any(_UNIT.fullmatch(other) for other in column))
        for cell, column in zip(cells.values(), columns, strict=True)
    ):
        return False
    above_numbers = [
        cell.casefold() not in NOT_AVAILABLE | YES_OR_NO.keys() and len(column) > 1 and all(map(looks_numeric, column))
        for cell, column in zip(cells.values(), columns, strict=True)
    ]
    describing = [
        word or _UNIT.fullmatch(cell) or stands_out(cell, column)
        for word, cell, column in zip(above_numbers, cells.values(), columns, strict=True)
    ]
    return all(map(_UNIT.fullmatch, cells.values())) or (any(above_numbers) and all(describing) and not position)


def _is_data(first: Row, below: Sequence[Row], evidence: int, header_is_usual: bool) -> bool:
    columns = [[row[position].strip() for row in below if position < len(row)] for position in range(len(first))]
    if len(first) > 1 and not first[0]:
        return False
    if all(map(looks_numeric, first)):
        # pandas numbers the columns of an array, and calls a Series 0.
        if first == ["0"] and columns[0] and not any(map(looks_numeric, columns[0])):
            return False
        return len(first) < 3 or list(first) != numbered(len(first))
    is_role = evidence and len(first) == 1 and is_plain(first[0]) and first[0].casefold() not in YES_OR_NO
    if not is_role and any(cell in column for cell, column in zip(first, columns, strict=True) if cell):
        return True
    if len(first) > 1:
        return False
    if first[0].casefold() in NOT_AVAILABLE or (
        first[0].casefold() in YES_OR_NO and "false" in map(str.casefold, columns[0])
    ):
        return True
    if (evidence and is_plain(first[0])) or (columns[0] and all(map(looks_numeric, columns[0]))):
        return False
    others_repeat = len(columns[0]) >= 10 and min(Counter(columns[0]).values()) > 1
    return not (header_is_usual and (others_repeat or evidence))


def repeats_header(rows: pl.DataFrame, named: bool) -> pl.Series:
    """Marks the rows whose cells are their columns' names, as where files were pasted together."""
    columns, none = [column for column in rows if column.name != ROWS], pl.repeat(False, rows.height, eager=True)
    if (
        not named
        or not all(column.dtype == pl.String for column in columns)
        or not (columns[0] == columns[0].name).any()
    ):
        return none
    names = [column.name for column in columns]
    # Columns may be named after classes.
    if len(columns) == 1 and (not is_plain(names[0]) or names[0].casefold() in YES_OR_NO):
        return none
    if any((column == names[0]).any() for column in columns[1:]):
        return none
    return rows.select(pl.all_horizontal(c.str.strip_chars().eq_missing(c.name) for c in columns)).to_series()


def keeps_empty_rows(header: Header, rows: Sequence[Row], settings: ReadSettings) -> bool:
    """With no other column, an empty row is a missing label or a row of empty sets."""
    width = len(header.names)
    return width == 1 or (settings.has_sets and (width == 2 or _all_hold_sets(rows[header.start :], width)))


def _all_hold_sets(rows: Sequence[Row], width: int) -> bool:
    """Columns of label sets share their words, unlike ids, groups and scores. Flags write the empty set as zeros."""
    columns = [[row[place].strip() for row in rows if place < len(row)] for place in range(width)]
    if {cell for cells in columns for cell in cells} <= {"", "0", "1"}:
        return False
    words = [re.findall(r"[\w.]+", " ".join(cells)) for cells in columns]
    uses = Counter(word for own in words for word in set(own))
    return all(2 * sum(uses[word] > 1 for word in own) >= len(own) for own in words)


def note_header(header: Header, rows: Sequence[Row], name: str, log: Log) -> None:
    above = sum(not is_blank(row) for row in rows[: header.start]) - header.named - header.unit_rows
    if above:
        log.note("title_lines", file=name, lines=above)
    if header.unit_rows:
        log.note("unit_rows", file=name)
    if not header.named:
        log.note("no_header", file=name)
    elif len(header.names) == 1:
        log.note("lone_header", file=name)
