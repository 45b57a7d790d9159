"""The lists in a column, whether they are real or printed as text."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import polars as pl

from reportgen.exceptions import SET_MARK
from reportgen.read.set_text import printed_members
from reportgen.read.values import as_text

_NUMBER = r"-?\d+\.?\d*(?:[eE][+-]?\d+)?|nan|NaN"
_PRINTED_NUMBERS = rf"^\s*\[\s*(?:{_NUMBER})(?:[,\s]+(?:{_NUMBER}))*\s*\]\s*$"
_PRINTED_VALUE = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^,{}\[\]]*)"""


class Lists(NamedTuple):
    """The lists in a column or, with a `key`, the values of that key in its printed records."""

    column: str
    key: str | None = None

    def read(self, batch: pl.DataFrame) -> pl.Series:
        cells = batch[self.column]
        if isinstance(cells.dtype, pl.List | pl.Array):
            return cells.arr.to_list() if isinstance(cells.dtype, pl.Array) else cells
        cells = as_text(cells).str.strip_chars()
        if self.key:
            pattern = rf"""["']{self.key}["']\s*:\s*(?:np\.\w+\()?({_PRINTED_VALUE})"""
            return cells.str.extract_all(pattern).list.eval(pl.element().str.extract(pattern).str.strip_chars("\"') "))
        if not cells.str.starts_with(SET_MARK).any():
            if cells.str.contains(_PRINTED_NUMBERS).all():
                return cells.str.extract_all(_NUMBER)
            texts = [cell and SET_MARK.join(printed_members(cell) if cell[0] == "[" else [cell]) for cell in cells]
            cells = pl.Series(texts, dtype=pl.String)
        return cells.str.strip_prefix(SET_MARK).replace("", None).str.split(SET_MARK)


class Spread(NamedTuple):
    """New columns, and how they are made from a batch. They take the place of the `replaced` lists."""

    names: list[str]
    sources: list[Lists]
    make: Callable[..., Sequence[pl.Series]]
    replaced: Collection[str] = ()


def lists_in(column: pl.Series) -> dict[str, Lists]:
    if isinstance(column.dtype, pl.List | pl.Array):
        return {} if column.dtype.inner.is_nested() else {column.name: Lists(column.name)}
    first = column.drop_nulls().first() if column.dtype == pl.String else None
    if not isinstance(first, str) or not first.lstrip().startswith((SET_MARK, "[", "{")):
        return {}
    if re.match(r"""\s*\[*\s*\{\s*["']\w+["']\s*:""", first):
        keys = dict.fromkeys(re.findall(r"""["'](\w+)["']\s*:""", first.partition("}")[0]))
        return {f"{column.name}.{key}": Lists(column.name, key) for key in keys}
    # A set, which ends in the mark, has no order to spread by.
    is_list = column.str.contains(rf"(?s)^{SET_MARK}(?:.*[^{SET_MARK}])?$|^\s*\[.*\]\s*$")
    return {column.name: Lists(column.name)} if is_list.all() else {}


def members_of(lists: pl.Series) -> pl.Series:
    return lists.filter(lists.list.len() > 0).explode()


def numbers_in(lists: pl.Series) -> pl.Series | None:
    members = members_of(lists)
    if members.dtype == pl.String:
        members = members.replace({"True": "1", "False": "0", "": None})
    elif not (members.dtype.is_numeric() or members.dtype == pl.Boolean):
        return None
    numbers = members.cast(pl.Float64, strict=False)
    return numbers if len(numbers) and numbers.count() == members.count() else None
