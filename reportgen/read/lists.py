"""Columns of lists as plain columns: the rows of a matrix, scores by label, or the item that an option names."""

import re
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
import polars as pl

from reportgen.exceptions import InputError, quoted
from reportgen.read.column_names import item_name
from reportgen.read.columns import transposed
from reportgen.read.list_cells import Lists, Spread, lists_in, numbers_in
from reportgen.read.numbers import any_fraction
from reportgen.read.ranked_lists import belong_together, by_label
from reportgen.read.table import SAMPLE_ROWS, Batches, Summary, Table
from reportgen.read.values import as_text
from reportgen.settings import ReadSettings

_POSITION = re.compile(r"\.(\d+)(?=\.|$)|\[(\d+)\]")


def with_lists_spread(table: Table, settings: ReadSettings) -> Table:
    lists = {name: source for column in table.head for name, source in lists_in(column).items()}
    if not lists:
        return table
    heads = {name: source.read(table.head) for name, source in lists.items()}
    numbers = {name: found for name, head in heads.items() if (found := numbers_in(head)) is not None}
    spreads, paired = [], set()
    for scores in (name for name, values in numbers.items() if any_fraction(values)):
        if labels := next((name for name in heads if belong_together(name, scores, heads, numbers)), None):
            spreads.append(by_label(labels, scores, lists, heads[labels], table.name))
            paired |= {labels, scores}
    for name, values in numbers.items():
        if name not in paired and (width := _matrix_width(table, lists[name], heads[name], values)):
            names = [item_name(name, position) for position in range(width)] if width > 1 else [name]
            make = partial(_matrix, width=width, where=f"Column {name!r} of {table.name}")
            spreads.append(Spread(names, [lists[name]], make, [name]))
    made = {name for spread in spreads for name in spread.names}
    for spec in dict.fromkeys(settings.item_specs):
        at, name = _POSITION.search(spec), _POSITION.sub("", spec, 1)
        if at and name in lists and not table.find(spec) and item_name(name, at[1] or at[2]) not in made:
            spreads.append(Spread([spec], [lists[name]], partial(_item, position=int(at[1] or at[2]))))
    return _SpreadTable(table, spreads) if spreads else table


def _matrix_width(table: Table, source: Lists, head: pl.Series, values: pl.Series) -> int:
    """Lists of one length are columns if they hold scores or 0/1 flags. Otherwise they are label sets."""
    widths = set(head.list.len().drop_nulls())
    if len(widths) != 1 or (source.key and widths != {1}):
        return 0
    if not any_fraction(values):
        if widths != {1} and not values.is_in([0.0, 1.0]).all():
            return 0
        # Sets of numbered labels may begin like flags.
        for batch in () if table.is_whole or max(widths) > 2 else table.batches([source.column]):
            widths.update(source.read(batch).list.len().drop_nulls().unique())
    return widths.pop() if len(widths) == 1 else 0


def _matrix(lists: pl.Series, width: int, where: str) -> list[pl.Series]:
    numbers = numbers_in(lists) if lists.count() else pl.Series(dtype=pl.Float64)
    if numbers is None or (lists.list.len() != width).any():
        odd = next(row for row in lists.drop_nulls() if len(row) != width or numbers_in(row.implode()) is None)
        raise InputError(
            f"{where} holds lists of {width} numbers, but also {quoted(as_text(odd.implode()))}. Correct that cell."
        )
    matrix = numbers.to_numpy().reshape(-1, width)
    if lists.has_nulls():
        matrix, filled = np.full((len(lists), width), np.nan), matrix
        matrix[lists.is_not_null().to_numpy()] = filled
    # Single precision is kept, since it decides whether a score reaches a threshold.
    dtype = pl.Float32 if lists.dtype == pl.List(pl.Float32) else pl.Float64
    return [pl.Series(column, dtype=dtype) for column in transposed(matrix)]


def _item(lists: pl.Series, position: int) -> list[pl.Series]:
    return [lists.list.get(position, null_on_oob=True)]


class _SpreadTable(Table):
    def __init__(self, table: Table, spreads: list[Spread]) -> None:
        self.table, self.on_cluster, self.features = table, table.on_cluster, table.features
        self.has_model_inputs = table.has_model_inputs
        self.owner = {name: spread for spread in spreads for name in spread.names}
        replaced = {name for spread in spreads for name in spread.replaced}
        replaced |= {source.column for spread in spreads for source in spread.sources if source.key}
        names: list[str] = []
        for column in table.columns:
            names += [column] * (column not in replaced)
            names += [name for spread in spreads if spread.sources[-1].column == column for name in spread.names]
        names = list(dict.fromkeys(names))
        super().__init__(table.name, self._spread(table.head, names)[names], table.named)
        self.is_whole = table.is_whole

    def _sources(self, columns: Sequence[str]) -> list[str]:
        own = ([s.column for s in self.owner[name].sources] if name in self.owner else [name] for name in columns)
        return list(dict.fromkeys(name for names in own for name in names))

    def _spread(self, batch: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        spreads = {id(self.owner[name]): self.owner[name] for name in columns if name in self.owner}
        made = (
            part.alias(name)
            for spread in spreads.values()
            for part, name in zip(spread.make(*(s.read(batch) for s in spread.sources)), spread.names, strict=True)
        )
        return batch.with_columns(made)

    def batches(self, columns: Sequence[str], numeric: Collection[str] = (), merge: bool = False) -> Batches:
        plain = [column for column in numeric if column not in self.owner]
        return (self._spread(batch, columns) for batch in self.table.batches(self._sources(columns), plain, merge))

    def sample(self, columns: Sequence[str], size: int = SAMPLE_ROWS) -> pl.DataFrame:
        return self._spread(self.table.sample(self._sources(columns), size), columns)

    def plan(self, summary: Summary) -> None:
        self.table.plan(summary)
