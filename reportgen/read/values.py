"""Single cells and whole columns as text, whatever type they came in."""

import math
import re
import unicodedata
from typing import Any

import polars as pl

from reportgen.exceptions import SET_MARK

LONGEST_CELL = 1_000_000
NOT_AVAILABLE = frozenset({"na", "n/a", "null", "nan", "none", "<na>", "#n/a", "#div/0!", "#value!", "#ref!", "#num!"})
YES_OR_NO = {"true": "1", "false": "0", "yes": "1", "no": "0"}
NUMERIC = re.compile(r"[+\-−]?(?:\d[\d.,' \u00a0\u202f]*|[.,]\d+)(?:[eE][+-]?\d+)?%?")
_TERMINAL_COLOURS = re.compile(r"\x1b\[[\d;]*m")


def tidy(text: str) -> str:
    """Trimmed and NFC-normalised, without the invisible padding that exports leave."""
    if not text.isprintable():
        text = (
            _TERMINAL_COLOURS.sub("", text).replace("\u00a0", " ").replace("\r\n", "\n").strip().strip("\0\ufeff\u200b")
        )
    return unicodedata.normalize("NFC", text.strip())


def looks_numeric(text: str) -> bool:
    return NUMERIC.fullmatch(text.strip()) is not None


def cell_text(value: Any) -> str | None:
    """A Python value as the text that a CSV file would hold."""
    if value is None or isinstance(value, str):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float):
        return None if math.isnan(value) else str(int(value)) if value.is_integer() else repr(value)
    if isinstance(value, list | tuple):
        return SET_MARK + SET_MARK.join(cell_text(item) or "" for item in value)
    if isinstance(value, set | frozenset):
        # The empty last member tells a set from a list, whose order may matter.
        return SET_MARK + "".join(sorted(f"{cell_text(item) or ''}{SET_MARK}" for item in value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)


def as_text(column: pl.Series) -> pl.Series:
    """A column as `cell_text` would write it."""
    if isinstance(column.dtype, pl.List | pl.Array):
        lists = column.arr.to_list() if isinstance(column.dtype, pl.Array) else column
        if column.dtype.inner == pl.String or column.dtype.inner.is_integer():
            joined = lists.list.eval(pl.element().cast(pl.String).fill_null("")).list.join(SET_MARK)
            return (SET_MARK + joined).alias(column.name)
    elif column.dtype == pl.Boolean:
        return column.cast(pl.String).str.to_titlecase()
    elif column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    elif not column.dtype.is_nested() and column.dtype not in (pl.Object, pl.Binary, pl.Duration):
        return column.cast(pl.String)
    return pl.Series(column.name, [cell_text(value) for value in column.to_list()], pl.String)


def natural_key(text: str) -> list[int | str]:
    """Sorts part-2 before part-10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]{1,18})", text.casefold()))]
