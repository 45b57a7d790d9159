"""Excel and OpenDocument workbooks."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from reportgen.exceptions import InputError, quoted
from reportgen.files import reading
from reportgen.read.dialect import SNIFFED_ROWS
from reportgen.read.header import SEARCHED_ROWS, find_header, is_blank, keeps_empty_rows, note_header
from reportgen.read.log import Log
from reportgen.read.sheet_size import check_area, refuse_far_cells
from reportgen.read.table import FrameTable, Grid, Table, no_data
from reportgen.read.totals import without_totals
from reportgen.read.values import cell_text, looks_numeric
from reportgen.settings import ReadSettings


class Sheet(NamedTuple):
    """`merged` holds each merged range of the grid, as its rows and its columns."""

    grid: Grid
    merged: list[tuple[range, range]]


def read_sheet(path: Path, name: str, settings: ReadSettings, log: Log) -> Sheet:
    log.applied.add("sheet")
    try:
        with reading(path), CalamineWorkbook.from_path(path) as book:
            sheets = {title: _load(book, path, name, title) for title in _candidates(book, name, settings)}
            fit = {
                title: _fit(_texts(sheet.to_python(nrows=SNIFFED_ROWS)), settings) for title, sheet in sheets.items()
            }
            best = [title for title in fit if fit[title] == max(fit.values())]
            if not max(fit.values(), default=0):
                raise no_data(name)
            if len(best) > 1:
                raise InputError(
                    f"{name} has several sheets that could hold the data: {quoted(best)}. Pick one with --sheet."
                )
            if len(book.sheet_names) > 1:
                log.note("sheet", file=name, title=best[0])
            sheet = sheets[best[0]]
            top, left = sheet.start or (0, 0)
            merged = [
                (range(first[0] - top, last[0] - top + 1), range(first[1] - left, last[1] - left + 1))
                for first, last in (sheet.merged_cell_ranges if _tells_merges(path) else ())
            ]
            return Sheet(_texts(sheet.to_python()), merged)
    except CalamineError as error:
        raise InputError(f"Cannot read {name}: it is damaged, protected or not a workbook ({error}).") from None


def _tells_merges(path: Path) -> bool:
    return path.suffix.lower() != ".ods"


def _load(book: CalamineWorkbook, path: Path, name: str, title: str) -> CalamineSheet:
    refuse_far_cells(path, name, title)
    sheet = book.get_sheet_by_name(title, load_merged_cells=_tells_merges(path))
    # No format packs a filled cell into much less than a byte.
    check_area(name, title, sheet.height, sheet.width, 10 * path.stat().st_size)
    return sheet


def _candidates(book: CalamineWorkbook, name: str, settings: ReadSettings) -> list[str]:
    """A hidden sheet is read only when it is named."""
    wanted, titles = settings.sheet, book.sheet_names
    if wanted is None:
        return [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    found = [title for title in titles if title.casefold() == wanted.casefold()]
    found = found or [title for number, title in enumerate(titles, 1) if str(number) == wanted]
    if not found:
        raise InputError(f"{name} has no sheet {wanted!r}. Give --sheet one of {quoted(titles)}.")
    return found


def _texts(rows: Sequence[Sequence[object]]) -> Grid:
    return [[cell if type(cell) is str else cell_text(cell) or "" for cell in row] for row in rows]


def _fit(rows: Grid, settings: ReadSettings) -> int:
    if all(map(is_blank, rows)):
        return 0
    if settings.matrix:
        return 1 + (sum(sum(map(looks_numeric, row)) > 1 for row in rows) > 1)
    return 1 + find_header(rows[:SNIFFED_ROWS], settings).evidence


def sheet_table(path: Path, name: str, settings: ReadSettings, log: Log) -> Table:
    grid, merged = read_sheet(path, name, settings, log)
    header = find_header(grid[:SNIFFED_ROWS], settings)
    note_header(header, grid, name, log)
    uses = Counter(chain.from_iterable(grid) if merged else ())
    for down, across in merged:
        # A merged cell shows one value for all its rows and columns.
        if header.start <= down.start < len(grid) and 0 <= across.start < len(grid[0]):
            value = grid[down.start][across.start]
            for row in grid[down.start : down.stop]:
                # Text across columns is a remark, unless it is a label of other rows. A number is never there twice.
                width = len(across) if uses[value] > 1 and not looks_numeric(value) else 1
                row[across.start : across.start + width] = [value] * width
    keeps_empty = keeps_empty_rows(header, grid[:SEARCHED_ROWS], settings)
    rows = [row for row in grid[header.start :] if keeps_empty or not is_blank(row)]
    columns = {
        column: pl.Series([row[position] or None for row in rows], dtype=pl.String)
        for position, column in enumerate(header.names)
    }
    return FrameTable(name, without_totals(pl.DataFrame(columns), name, log), header.named)
