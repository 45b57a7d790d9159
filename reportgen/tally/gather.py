"""Reading the chosen columns. Without scores, equal rows are merged batch by batch, so memory stays flat."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from reportgen.exceptions import SET_MARK
from reportgen.layout.fields import Field, Layout
from reportgen.read.header import repeats_header
from reportgen.read.log import Log
from reportgen.read.numbers import Marks, as_numbers, decimal_marks
from reportgen.read.table import MEAN_SQUARE, ROWS, Batches, Table, one_ahead, rows_in
from reportgen.read.values import as_text
from reportgen.tally.derived import binned, flagged_sets, stepped
from reportgen.tally.features import Carrier
from reportgen.tally.limits import (
    MOST_CLASSES,
    MOST_GROUP_VALUES,
    check_amounts,
    too_many_classes,
    too_many_group_values,
)

WEIGHT, SQUARES = "weight", "weight_squares"
# Rows of no weight are kept apart from the others, so that they can be counted as left out.
WEIGHED = "weighed"
_MERGE_AT, _SMALL_BATCH = 500_000, 1_000


def kept_key(position: int) -> str:
    return f"kept_{position}"


class Gatherer:
    """Brings the audit's columns into one frame. Each field has a key of its own, so users' names cannot clash.

    If `numbered`, no rows are merged as they are read, and each has its position in each table under a key of `places`.
    """

    def __init__(self, layout: Layout, log: Log, set_delimiters: bool, numbered: bool = False) -> None:
        self.layout, self.log, self.set_delimiters = layout, log, set_delimiters
        fields = [*layout.fields, *filter(None, [layout.repeats])]
        self.keys = {field: f"f{position}" for position, field in enumerate(fields)}
        self.texts = {field: key for field, key in self.keys.items() if field.kind not in ("numbers", "counts")}
        tables = dict.fromkeys(field.table for field in layout.fields if numbered)
        self.places = {table: f"place_{position}" for position, table in enumerate(tables)}
        # A mapping of our own leaves the caller's global categories alone.
        self._types = {key: pl.Categorical(pl.Categories.random()) for key in self.texts.values()}
        self._marks: dict[Table, dict[str, Marks]] = {}
        self.features = {field: Carrier(field, f"feature_{position}") for position, field in enumerate(layout.features)}
        self.may_merge = not layout.score_fields and not layout.features and not layout.repeats

    def score_keys(self, field: Field) -> list[str]:
        return [f"{self.keys[field]}_{position}" for position in range(len(field.columns))]

    def batches(self, table: Table, merge: bool = False, keep: Sequence[str] = ()) -> Batches:
        """A table's fields under their keys, with the columns in `keep` as they are."""
        fields = [field for field in self.keys if field.table is table]
        carriers = [carrier for field, carrier in self.features.items() if field.table is table]
        named = [*(column for field in fields for column in field.columns), *(own.column for own in carriers)]
        columns = list(dict.fromkeys([*named, *keep]))
        texts = {column for field in fields if field.kind != "numbers" for column in field.columns}
        texts |= {own.column for own in carriers if not own.looks_numeric}
        rows, start = 0, 0
        for batch in one_ahead(table.batches(columns, set(columns) - texts - set(keep), merge and not self.places)):
            first, start = start, start + batch.height
            if (headers := repeats_header(batch, table.named)).any():
                self.log.leave_out("it repeats the header", rows_in(batch.filter(headers)))
                batch = batch.filter(~headers)
            parts = [part for field in fields for part in self._convert(field, batch)]
            parts += [part for own in carriers for part in own.parts(batch[own.column])]
            parts += [batch[name].cast(pl.Float64) for name in (ROWS, MEAN_SQUARE) if name in batch.columns]
            parts += [as_text(batch[column]).alias(kept_key(position)) for position, column in enumerate(keep)]
            if self.places:
                parts.append(pl.int_range(first, start, eager=True).filter(~headers).alias(self.places[table]))
            rows += rows_in(batch)
            self.log.progress(f"Reading {table.name}: {rows:,} rows")
            yield pl.DataFrame(parts)

    def _convert(self, field: Field, batch: pl.DataFrame) -> list[pl.Series]:
        key, first = self.keys[field], batch[field.columns[0]]
        if field.kind in ("numbers", "counts"):
            numbers = (self._numbers(field, batch[column]) for column in field.columns)
            return [column.alias(name) for column, name in zip(numbers, self.score_keys(field), strict=True)]
        if field.kind == "copies":
            return [pl.DataFrame([as_text(batch[name]) for name in field.columns]).hash_rows().alias(key)]
        if field.kind == "indicators":
            return [flagged_sets(field, batch).alias(key)]
        if field.kind == "time" and field.clock.kind == "written":
            from reportgen.read.dates import as_days

            return [as_days(first).alias(key)]
        if field.kind == "time":
            return [stepped(self._numbers(field, first), field.clock.step).alias(key)]
        if field.edges:
            return [binned(field, self._numbers(field, first)).alias(key)]
        return [(as_text(first) if first.dtype.is_nested() or first.dtype == pl.Object else first).alias(key)]

    def _numbers(self, field: Field, column: pl.Series) -> pl.Series:
        return as_numbers(column, field.kind == "counts", lambda: self._marks_in(field.table)[column.name])

    def _marks_in(self, table: Table) -> dict[str, Marks]:
        """How each column writes its numbers, from a pass of its own once a comma turns up."""
        if table not in self._marks:
            own = (field for field in self.keys if field.table is table)
            fields = [field for field in own if field not in self.texts or field.edges or field.kind == "time"]
            marks: dict[str, Marks] = {column: {} for field in fields for column in field.columns}
            for batch in table.batches(list(marks)):
                marks = {column: decimal_marks(batch[column]) | known for column, known in marks.items()}
            self._marks[table] = marks
        return self._marks[table]

    def with_weights(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Replace the count and weight columns by sums that can be added up."""
        rows: Any = batch[ROWS] if ROWS in batch.columns else 1.0
        for field in filter(None, (self.layout.count, self.layout.weight)):
            (key,) = self.score_keys(field)
            # A row without a truth is left out, so it needs no weight.
            values = batch[key].zip_with(batch[self.keys[self.layout.truth]].is_not_null(), batch[key].fill_null(1))
            check_amounts(field, values)
            if field.kind == "counts":
                rows = values * rows
                batch = batch.drop(key).with_columns(rows.alias(ROWS))
            else:
                squares = batch[MEAN_SQUARE].fill_null(1) if MEAN_SQUARE in batch.columns else values * values
                batch = batch.drop(key, MEAN_SQUARE, strict=False).with_columns(
                    (values * rows).alias(WEIGHT), (squares * rows).alias(SQUARES), (values > 0).alias(WEIGHED)
                )
        return batch

    def merged(self, batch: pl.DataFrame) -> pl.DataFrame:
        keys, sums = ([WEIGHED], [WEIGHT, SQUARES]) if self.layout.weight else ([], [])
        rows = pl.col(ROWS).sum() if ROWS in batch.columns else pl.len().cast(pl.Float64)
        return batch.group_by(*self.texts.values(), *keys).agg(rows.alias(ROWS), *(pl.col(name).sum() for name in sums))

    def as_categories(self, batch: pl.DataFrame) -> pl.DataFrame:
        present = {field: key for field, key in self.texts.items() if key in batch.columns}
        batch = batch.with_columns(_categories(batch[key], self._types[key]) for key in present.values())
        self._check_limits(batch, present)
        return batch

    def _check_limits(self, batch: pl.DataFrame, fields: dict[Field, str]) -> None:
        for field, key in fields.items():
            limit = MOST_GROUP_VALUES if field.kind in ("group", "fold") else MOST_CLASSES
            if (
                field.kind not in ("group", "fold", "labels")
                or batch.height <= limit
                or batch[key].n_unique() <= limit + 1
            ):
                continue
            values = batch[key].unique().drop_nulls().cast(pl.String)
            if field.kind != "labels":
                raise too_many_group_values(field)
            if not self.set_delimiters and not values.str.contains(f"[{SET_MARK}\\[]").any():
                raise too_many_classes(field, values)

    def read(self, batches: Batches) -> pl.DataFrame:
        parts: list[pl.DataFrame] = []
        held, limit = 0, _MERGE_AT
        merge = self.may_merge
        for batch in map(self.with_weights, batches):
            # A small batch can wait for the next merge of them all, once it says how many rows it stands for.
            can_wait = ROWS in batch.columns and batch.height < _SMALL_BATCH and not self.layout.weight
            parts.append(self.as_categories(self.merged(batch) if merge and not can_wait else batch))
            held += parts[-1].height
            if merge and held > limit:
                parts = [self.merged(pl.concat(parts, how="diagonal"))]
                self._check_limits(parts[0], self.texts)
                held, limit = parts[0].height, max(limit, 4 * parts[0].height)
        frame = pl.concat(parts, how="diagonal", rechunk=False)
        # Sorted, so that sums of weights do not depend on the order in which threads finished.
        return self.merged(frame).sort(list(self.texts.values())) if merge else frame


def _categories(column: pl.Series, dtype: pl.Categorical) -> pl.Series:
    if column.dtype == dtype:
        return column
    if len(column) > 10_000 and (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        # Writing each distinct number as text once is much faster than writing them all.
        distinct = column.unique()
        return column.replace_strict(distinct, as_text(distinct).cast(dtype), return_dtype=dtype)
    return as_text(column).cast(dtype)
