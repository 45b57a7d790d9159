"""The wrong rows as a CSV file in which a spreadsheet finds no formula, and as a pandas frame."""

import re
from typing import Any

import polars as pl

from reportgen.exceptions import written
from reportgen.read.values import as_text

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?%?", re.ASCII)


def cell_texts(column: pl.Series) -> list[str]:
    return [written(text or "") for text in as_text(column)]


def _inert(text: str) -> str:
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if re.search('[",;\t\r\n]', text) else text


def render_csv(table: pl.DataFrame) -> bytes:
    rows = [table.columns, *zip(*map(cell_texts, table), strict=True)]
    text = "".join(",".join(map(_inert, row)) + "\r\n" for row in rows)
    # Excel needs the mark to see that a file is UTF-8.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def as_pandas(table: pl.DataFrame) -> Any:
    """Column by column, since Polars' own conversion needs PyArrow."""
    import pandas as pd

    def values(column: pl.Series) -> Any:
        if column.dtype.is_integer() and column.has_nulls():
            return pd.array(column.to_list(), "Int64")
        if column.dtype == pl.String:
            return pd.Series([text and written(text) for text in column], dtype=None if column.count() else object)
        return column.to_numpy() if column.dtype.is_numeric() else column.to_list()

    return pd.DataFrame({column.name: values(column) for column in table})
