"""Splitting a block of delimited text into rows.

Polars parses it first. It pads a short row without a word and names no line, so a block that is not
plainly regular is read again by Python's csv module, which settles it or names the line.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

import polars as pl

from reportgen.exceptions import InputError
from reportgen.read.header import is_blank, is_rule
from reportgen.read.quoting import SELDOM_QUOTED, QuoteError, records
from reportgen.read.table import ROWS
from reportgen.read.text_blocks import cell_too_long, count_of
from reportgen.read.totals import is_total
from reportgen.read.values import LONGEST_CELL, looks_numeric

_EMPHASIS = re.compile(r"^(\*\*|`)(.+)\1$")


class Parsed(NamedTuple):
    """`unfinished` is the start of a row that goes on in the next block."""

    frame: pl.DataFrame
    lines: int
    unfinished: bytes = b""


class RowParser(NamedTuple):
    name: str
    columns: list[str]
    separator: str
    keeps_empty_rows: bool
    is_drawn: bool

    def merged(self, data: bytes, numeric: Collection[str]) -> Parsed | None:
        """Each distinct line once, with its count. Counting whole lines is faster than splitting them."""
        if hasattr(pl, "scan_lines"):
            lines = pl.scan_lines(data)
        elif b"\0" not in data:
            # A quarter slower, for the Polars that Colab has.
            lines = pl.scan_csv(data, has_header=False, separator="\0", quote_char=None, schema={"line": pl.String})
        else:
            return None
        tally = lines.group_by("line").len().collect().fill_null("")
        text = tally["line"].str.join("\n").item().encode() + b"\n"
        whole_rows = b'"' not in text or not (tally["line"].str.count_matches('"', literal=True) % 2).sum()
        frame = self._regular_rows(text, numeric, tally["len"]) if whole_rows else None
        return None if frame is None else Parsed(frame, int(tally["len"].sum()))

    def parse(self, data: bytes, numeric: Collection[str], first_line: int, is_last: bool) -> Parsed:
        frame = self._regular_rows(data, numeric)
        if frame is None and numeric:
            frame = self._regular_rows(data, ())
        if frame is None:
            return self._careful_rows(data, first_line, is_last)
        return Parsed(frame, count_of(b"\n", data) + (not data.endswith(b"\n")))

    def _regular_rows(
        self, data: bytes, numeric: Collection[str], repeats: pl.Series | None = None
    ) -> pl.DataFrame | None:
        if self.separator == " " or self.is_drawn or data.startswith(b"\n") or b"```" in data[-20:]:
            return None
        schema = {column: pl.Float64 if column in numeric else pl.String for column in self.columns}
        try:
            frame = pl.read_csv(data, has_header=False, separator=self.separator, schema=schema)
        except pl.exceptions.PolarsError:
            return None
        texts, has_quotes = pl.col(pl.String), b'"' in data
        if has_quotes or _may_hold_long_line(data):
            # Polars keeps the quotes of a cell that starts with a space.
            irregular = (texts.str.len_bytes() > LONGEST_CELL) | (texts.str.starts_with(" ") & texts.str.ends_with('"'))
            # Stray quotes swallow lines, each of which brings the separators of a whole row.
            breaks = texts.str.count_matches("\n", literal=True)
            if has_quotes and count_of(b"\n", data) > frame.height - (not data.endswith(b"\n")):
                separators = texts.str.count_matches(self.separator, literal=True)
                fewest = 0 if self.separator in SELDOM_QUOTED else 1
                irregular |= (breaks > fewest) & (separators == breaks * (frame.width - 1))
            if frame.select(irregular.any()).to_numpy().any():
                return None
        filled = None
        if frame.to_series(-1).has_nulls():
            # Polars refuses long rows, so the right number of separators proves that none is short.
            inside = (
                frame.select(texts.str.count_matches(self.separator, literal=True).sum()).to_numpy().sum()
                if has_quotes
                else 0
            )
            if count_of(self.separator.encode(), data) - inside != frame.height * (frame.width - 1):
                return None
            if not self.keeps_empty_rows:
                filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        frame = frame if repeats is None else frame.with_columns(repeats.alias(ROWS))
        return frame if filled is None else frame.filter(filled)

    def _careful_rows(self, data: bytes, first_line: int, is_last: bool) -> Parsed:
        lines = [line.decode() for line in data.splitlines(keepends=True)]
        width, rows, done = len(self.columns), [], 0
        try:
            for row, end in records(lines, self.separator, width, is_last):
                if self.is_drawn:
                    row = [_EMPHASIS.sub(r"\2", cell.strip()) for cell in row]
                if self.is_drawn and (not row or _is_drawing(lines[done], self.separator)):
                    pass
                elif not is_blank(row):
                    rows.append(row if len(row) == width else self._fitted(row, first_line + done))
                elif self.keeps_empty_rows and max(len(row), 1) == width:
                    rows.append([""] * width)
                done = end
        except QuoteError as fault:
            if fault.cause == "long":
                raise cell_too_long(self.name, f" on line {first_line + fault.line}") from None
            cause = "runs over lines that look like rows" if fault.cause == "swallows" else "is not closed properly"
            raise InputError(
                f"{self.name}, line {first_line + fault.line}: a quoted cell {cause}. The file may "
                'be cut off; if not, close the quote, and double any quote inside a cell ("").'
            ) from None
        cells = zip(*rows, strict=True) if rows else [()] * width
        columns = [
            pl.Series(name, column, pl.String).replace("", None)
            for name, column in zip(self.columns, cells, strict=True)
        ]
        return Parsed(pl.DataFrame(columns), done, "".join(lines[done:]).encode())

    def _fitted(self, row: list[str], line: int) -> list[str]:
        width = len(self.columns)
        if is_blank(row[width:]) and (len(row) > width or (is_total(row[0]) and all(map(looks_numeric, row[1:])))):
            return (row + [""] * width)[:width]
        fix = "Complete or delete that line. If it is the last, the file may be cut off."
        if len(row) > width:
            fix = "Put quotes around a cell that holds the separator."
        cells = f"{len(row)} cell{'s' * (len(row) > 1)}"
        raise InputError(f"{self.name}, line {line}: found {cells} where the table has {width}. {fix}")


def _is_drawing(line: str, separator: str) -> bool:
    """A rule, or text beside a drawn table, such as a database's count of rows. `| - | - |` is a row."""
    return separator not in line or (is_rule(line) and not re.fullmatch(r"(\| +[-+] +)+\|\s*", line))


def _may_hold_long_line(data: bytes) -> bool:
    step = LONGEST_CELL // 2
    return any(data.find(b"\n", start, start + step) < 0 for start in range(0, len(data) - step, step))
