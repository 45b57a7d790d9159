"""Delimited text files."""

import io
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from reportgen.exceptions import InputError
from reportgen.files import reading
from reportgen.read.dialect import ONE_COLUMN, SNIFFED_ROWS, find_separator, first_rows, is_drawn
from reportgen.read.header import SEARCHED_ROWS, find_header, is_blank, keeps_empty_rows, note_header
from reportgen.read.log import Log
from reportgen.read.table import HEAD_ROWS, Batches, Grid, Table, no_data, with_counts
from reportgen.read.text_blocks import cell_too_long, line_blocks
from reportgen.read.text_rows import RowParser
from reportgen.read.totals import without_totals
from reportgen.read.values import LONGEST_CELL, looks_numeric
from reportgen.settings import ReadSettings


def _first_lines(path: Path, name: str, settings: ReadSettings, log: Log, most: int | None) -> list[str]:
    log.applied.add("separator")
    lines: list[bytes] = []
    for block, _ in line_blocks(path, name, settings.encoding, log):
        lines += islice(io.BytesIO(block), most)
        if most and len(lines) >= min(most, 2 * SEARCHED_ROWS):
            break
    if b"".join(lines[:2]).count(b"\0") > 1:
        raise InputError(f"{name} is not a text table. Give it the extension of its format, or name its --encoding.")
    with reading(path):
        return [line.decode() for line in lines]


def text_grid(path: Path, name: str, settings: ReadSettings, log: Log) -> Grid:
    """Every cell of a file, as for a confusion matrix."""
    lines = _first_lines(path, name, settings, log, None)
    rows = first_rows(lines, find_separator(lines[:30], settings), None)[0]
    framed = is_drawn(lines) and all(line.lstrip().startswith("|") for line in lines if line.count("|") > 1)
    return [row[1:-1] if framed and len(row) > 2 else row for row in rows]


def text_table(path: Path, name: str, settings: ReadSettings, log: Log) -> Table:
    lines = _first_lines(path, name, settings, log, 3 * SNIFFED_ROWS)
    separator = find_separator(lines, settings)
    rows, starts = first_rows(lines, separator)
    if all(map(is_blank, rows)):
        raise cell_too_long(name) if any(len(line) > LONGEST_CELL for line in lines) else no_data(name)
    if any(line.upper().startswith("@RELATION") for line in lines[:SNIFFED_ROWS]):
        raise InputError(f"{name} is an ARFF file, which reportgen does not read. Save it as CSV with a header.")
    header = find_header(rows, settings, header_is_usual=".txt" not in path.suffixes)
    note_header(header, rows, name, log)
    if separator not in (",", ONE_COLUMN):
        log.note("separator", file=name, character=separator)
    parser = RowParser(name, header.names, separator, keeps_empty_rows(header, rows, settings), is_drawn(lines))
    # Without a header, blank lines at the top of a single column are rows like any other.
    has_top = header.named or len(header.names) > 1 or any(map(any, rows[: header.start]))
    return TextTable(path, parser, starts[header.start] if has_top else 0, header.named, settings, log)


class TextTable(Table):
    """`skipped_lines` stand above the first row of data."""

    def __init__(
        self, path: Path, parser: RowParser, skipped_lines: int, named: bool, settings: ReadSettings, log: Log
    ) -> None:
        self.path, self.parser, self.skipped_lines = path, parser, skipped_lines
        self.name, self.settings, self.log = parser.name, settings, log
        super().__init__(parser.name, self._first_rows(), named)

    def _first_rows(self) -> pl.DataFrame:
        head = pl.DataFrame(schema=dict.fromkeys(self.parser.columns, pl.String))
        for batch in self.batches(head.columns):
            if (head := pl.concat([head, batch])).height >= HEAD_ROWS:
                break
        return head.head(HEAD_ROWS)

    def batches(self, columns: Sequence[str], numeric: Collection[str] = (), merge: bool = False) -> Batches:
        line, unfinished = 1, b""
        for block, is_last in line_blocks(self.path, self.name, self.settings.encoding, self.log):
            data = unfinished + block
            while line <= self.skipped_lines and data:
                data, line = data.partition(b"\n")[2], line + 1
            with reading(self.path):
                # The last row may hold totals or be cut off, so the last block is read in order and as text.
                parsed = self.parser.merged(data, numeric) if merge and data and not is_last else None
                merge = parsed is not None and 4 * parsed.frame.height < parsed.lines
                frame, lines, unfinished = parsed or self.parser.parse(data, () if is_last else numeric, line, is_last)
            line += lines
            if is_last:
                frame = self._finish(frame, data, line - 1)
            yield with_counts(frame, columns)

    def _finish(self, frame: pl.DataFrame, data: bytes, last_line: int) -> pl.DataFrame:
        if frame.width == 1 and not self.settings.has_sets:
            filled = frame.to_series().is_not_null().arg_true()
            frame = frame.head(filled[-1] + 1 if len(filled) else 0)
        if frame.height > 1 and not data.endswith((b"\n", b'"')):
            self._refuse_cut_label(frame.to_series(-1), last_line)
        return without_totals(frame, self.name, self.log)

    def _refuse_cut_label(self, column: pl.Series, line: int) -> None:
        """A last cell that is only the start of a repeated value, with no line end after it, was cut off."""
        last, earlier = (column[-1] or "").strip(), column.head(-1).str.strip_chars()
        if not last or looks_numeric(last) or (earlier == last).any():
            return
        longer = earlier.filter(earlier.str.starts_with(last) & ~earlier.str.contains(r"[|;,]"))
        if len(longer) > longer.n_unique():
            raise InputError(
                f"{self.name} seems cut off: line {line} ends in {last!r}, the start of {longer[0]!r}, with no line "
                "end. Copy the file again or, if it is whole, end its last line."
            )
