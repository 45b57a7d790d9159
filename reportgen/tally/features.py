"""Carrying the columns of a scan through the count. Of a long text, only its length and a hash are kept."""

import polars as pl

from reportgen.arrays import Floats
from reportgen.exceptions import SET_MARK
from reportgen.layout.fields import Field
from reportgen.read.column_names import is_version
from reportgen.read.dates import as_dates
from reportgen.read.quantities import CODE, are_versions
from reportgen.read.table import HEAD_ROWS
from reportgen.read.values import NOT_AVAILABLE, as_text

_LONGEST_KEPT, _SHORTENED = 100, "\ufdd3"


class Carrier:
    """A column may come as numbers in one batch and as text in another, so each batch fills one of three parts."""

    def __init__(self, field: Field, key: str) -> None:
        (self.column,), self.categories = field.columns, pl.Categorical(pl.Categories.random())
        kinds = {f"{key}_number": pl.Float64(), f"{key}_time": pl.Datetime("us"), f"{key}_text": self.categories}
        # All batches share these for the parts that they do not fill.
        self._empty = pl.DataFrame(schema=kinds)
        head = field.table.head.get_column(self.column, default=None)
        self.is_text = is_version(field.names[0])
        self.looks_numeric = (
            not self.is_text and head is not None and head.dtype == pl.String and _plain_numbers(head, []) is not None
        )

    def parts(self, column: pl.Series) -> list[pl.Series]:
        filled = self._converted(column)
        if self._empty.height < len(column):
            self._empty = self._empty.clear(2 * len(column))
        return [
            filled.alias(part.name) if filled.dtype == part.dtype else part.head(len(column)) for part in self._empty
        ]

    def _converted(self, column: pl.Series) -> pl.Series:
        # In double precision, a single-precision 0.1 would be over 0.1.
        if column.dtype.is_numeric() and column.dtype != pl.Float32:
            return column.cast(pl.Float64).fill_nan(None)
        if column.dtype in (pl.Date, pl.Datetime) and (times := as_dates(column)) is not None:
            return times
        if column.dtype == pl.Duration:
            return ((column.dt.total_milliseconds() / 864e5).cast(pl.Decimal(38, 9)).cast(pl.String) + " days").cast(
                self.categories
            )
        if column.dtype.is_nested():
            return pl.repeat(SET_MARK, len(column), eager=True).cast(self.categories)
        text = as_text(column)
        numbers = (
            _plain_numbers(text, ["", *NOT_AVAILABLE])
            if not self.is_text and text.head(9).cast(pl.Float64, strict=False).count()
            else None
        )
        return _shortened(text).cast(self.categories) if numbers is None else numbers

    def whole(self, frame: pl.DataFrame) -> pl.Series:
        """The one part that is filled, or else all of them as text."""
        filled = [part for part in frame[self._empty.columns] if part.count()] or [frame[self._empty.columns[0]]]
        if len(filled) == 1:
            return filled[0]
        return pl.select(pl.coalesce(map(as_text, filled))).to_series().cast(self.categories)


def _plain_numbers(text: pl.Series, missing: list[str]) -> pl.Series | None:
    numbers = text.cast(pl.Float64, strict=False)
    others = text.filter(numbers.is_null()).drop_nulls()
    is_plain = (
        numbers.count()
        and not are_versions(text.head(HEAD_ROWS))
        and others.str.to_lowercase().is_in(missing).all()
        and not text.str.contains(CODE).any()
    )
    return numbers.fill_nan(None) if is_plain else None


def _shortened(text: pl.Series) -> pl.Series:
    if not (is_long := text.str.len_bytes() > _LONGEST_KEPT).any():
        return text
    stand_ins = _SHORTENED + text.str.strip_chars().str.len_chars().cast(pl.String) + " " + text.hash().cast(pl.String)
    return stand_ins.zip_with(is_long & ~text.str.starts_with(SET_MARK), text)


def text_lengths(texts: pl.Series) -> Floats:
    """In characters, before any was shortened."""
    stated = texts.str.extract(rf"^{_SHORTENED}(\d+) ").cast(pl.Float64)
    return stated.fill_null(texts.str.len_chars()).fill_null(0).to_numpy()
