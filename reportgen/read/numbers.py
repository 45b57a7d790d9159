"""Columns as numbers, however people typed them."""

import math
from collections.abc import Callable, Iterable

import polars as pl

from reportgen.exceptions import InputError, quoted
from reportgen.read.values import NOT_AVAILABLE, YES_OR_NO, as_text

_GROUPED = r"^-?[1-9]\d{0,2}(?:%s\d{3})+$"
# What a cell can show of its column's way of writing numbers. Three digits after one mark may be either.
_SIGNS = {
    "comma": r"^[^,]*,(?:\d{0,2}|\d{4,}|\d+e.*)$|^[+-]?(?:0?|\d{4,}|[^,]*\.\d{3}),\d+$",
    "point": r"^[^.]*\.(?:\d{0,2}|\d{4,}|\d+e.*)$|^[+-]?(?:0?|\d{4,}|[^.]*,\d{3})\.\d+$|,.*,",
    "unclear point": r"^-?[1-9]\d{0,2}\.\d{3}$",
}
# How far beyond 0 or 1 arithmetic in low precision may have carried a probability.
OVERSHOOT = 1e-3
_WORDS = dict.fromkeys(["", "-", "–", *NOT_AVAILABLE]) | YES_OR_NO
Marks = dict[str, str]


def decimal_marks(column: pl.Series) -> Marks:
    """The signs that a column's cells show, each with an example."""
    digits = _plain(as_text(column)).str.strip_suffix("%")
    found = {sign: digits.filter(digits.str.contains(pattern)) for sign, pattern in _SIGNS.items()}
    return {sign: cells[0] for sign, cells in found.items() if len(cells)}


def as_numbers(column: pl.Series, whole: bool = False, marks: Callable[[], Marks] | None = None) -> pl.Series:
    """A column as float64, with null for a missing cell. `whole` says that it holds counts.

    For a batch, `marks` gives those of the whole column, so that every batch reads a comma alike.
    """
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null):
        return _nan_as_missing(column.cast(pl.Float64))
    text = as_text(column)
    numbers = text.cast(pl.Float64, strict=False)
    if whole:
        _refuse_ambiguous(text.name, text.filter(text.str.strip_chars().str.contains(_GROUPED % r"\.")))
    if numbers.null_count() > text.null_count():
        numbers = _typed_numbers(text, whole, marks or (lambda: decimal_marks(text)))
    return _nan_as_missing(numbers)


def _nan_as_missing(numbers: pl.Series) -> pl.Series:
    # The sum is the quickest test, which matters across thousands of columns.
    return numbers.fill_nan(None) if math.isnan(numbers.sum()) else numbers


def _plain(text: pl.Series) -> pl.Series:
    return text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\s']", "").str.replace("−", "-")


def _typed_numbers(text: pl.Series, whole: bool, marks: Callable[[], Marks]) -> pl.Series:
    """Numbers as people type them: padded, with a decimal comma, with thousands marks or in percent."""
    plain = _plain(text).replace(_WORDS)
    digits = plain.str.strip_suffix("%")
    if digits.str.contains(",", literal=True).any():
        shown = marks()
        unclear = digits.str.contains(r"^-?[1-9]\d{0,2},\d{3}$")
        if "comma" in shown and "point" not in shown and "unclear point" in shown:
            _refuse_ambiguous(text.name, [shown["unclear point"]])
        if ("comma" in shown) == ("point" in shown) and not whole:
            _refuse_ambiguous(text.name, text.filter(unclear))
        decimal = digits.str.contains(_SIGNS["comma"]) | (unclear & ("comma" in shown and not whole))
        grouped = digits.str.contains(r"^[+-]?\d+(?:,\d{2,3})+(?:\.\d*)?$")
        digits = (
            digits.str.replace_all(r"\.", "")
            .str.replace(",", ".")
            .zip_with(decimal, digits.str.replace_all(",", "").zip_with(grouped, digits))
        )
    numbers = digits.cast(pl.Float64, strict=False)
    unreadable = text.filter(numbers.is_null() & plain.is_not_null())
    if len(unreadable):
        raise InputError(
            f"Column {text.name!r} should hold numbers, but has {quoted(unreadable[:1])}. Correct that cell."
        )
    return numbers.zip_with(~plain.str.ends_with("%"), numbers / 100)


def _refuse_ambiguous(column: str, suspects: Iterable[str]) -> None:
    for cell in suspects:
        raise InputError(
            f"Column {column!r} has {cell!r}, which may be thousands or a decimal. "
            "Save the numbers with a decimal point and without thousands marks."
        )


def any_fraction(numbers: pl.Series | None) -> bool:
    return numbers is not None and (numbers % 1 > 0).any()


def rough_numbers(column: pl.Series) -> pl.Series | None:
    """Numbers good enough to tell what a column is for, or None if most of its cells are something else.

    Most, so that one bad cell is reported later and does not hide the column's role.
    """
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        numbers, filled = as_numbers(column), 0
    elif column.dtype.is_nested() or column.dtype.is_temporal():
        return None
    else:
        text = as_text(column)
        numbers, filled = text.cast(pl.Float64, strict=False).fill_nan(None), text.count()
        if numbers.count() < filled and text.str.len_bytes().median() < 40:  # type: ignore[operator]
            plain = _plain(text).replace(_WORDS)
            digits = plain.str.replace_all(r"[.,](\d{3}[.,])", "$1").str.replace(",", ".")
            numbers, filled = digits.str.strip_suffix("%").cast(pl.Float64, strict=False), plain.count()
            numbers = numbers.zip_with(~plain.str.ends_with("%"), numbers / 100)
    return numbers if 2 * numbers.count() > filled else None
