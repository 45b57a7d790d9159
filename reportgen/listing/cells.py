"""The ids and the columns of --show, for the listed rows alone."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from reportgen.layout.fields import Layout, select, select_in_first
from reportgen.options import NO_COLUMN
from reportgen.read.column_names import is_id, names_cases, names_people
from reportgen.read.table import Table
from reportgen.read.values import as_text
from reportgen.tally.keys import join_columns


class Column(NamedTuple):
    """`table` is the one in the layout, whose positions are known. `source` holds the column, in its file's rows."""

    table: Table
    name: str
    source: Table


def _file(table: Table) -> Table:
    """A table in the layout may hold only some rows and columns of its file."""
    return table.taken_from[0] if table.taken_from else table


def _tables(layout: Layout) -> list[Table]:
    """The truth's table first."""
    return list(dict.fromkeys(field.table for field in layout.fields))


def id_column(layout: Layout, asked: str | None) -> Column | None:
    """The one that --id names or else, of the unused ones named as ids, the likeliest to name one row."""
    tables, used = _tables(layout), {(field.table, name) for field in layout.fields for name in field.columns}
    if asked and asked != NO_COLUMN:
        return Column(tables[0], join_columns(list(map(_file, tables)), asked, used)[0], _file(tables[0]))
    unused = (Column(own, name, _file(own)) for own in tables for name in _file(own).columns if (own, name) not in used)
    ids = [own for own in unused if names_cases(own.name) or (is_id(own.name) and not _repeats(own))]
    return min(ids, key=lambda own: (_repeats(own), names_people(own.name)), default=None)


def _repeats(column: Column) -> bool:
    return as_text(column.source.head[column.name]).is_duplicated().any()


def count_column(layout: Layout) -> list[Column]:
    """Without it, a row of a thousand cases would look like one."""
    return [Column(field.table, field.columns[0], _file(field.table)) for field in filter(None, [layout.count])]


def shown_columns(layout: Layout, specs: Iterable[str]) -> list[Column]:
    """Each from the first table that has it."""
    return list(dict.fromkeys(column for spec in specs for column in _named(_tables(layout), spec)))


def given_columns(layout: Layout, data: Table, values: Table, specs: Iterable[str]) -> list[Column]:
    """Those whose `values` were passed beside the `data`."""
    table = next((table for table in _tables(layout) if _file(table) is data), layout.truth.table)
    return [Column(table, name, values) for spec in specs for name in select(values, spec, "show=")]


def _named(tables: list[Table], spec: str) -> list[Column]:
    position, names = select_in_first(list(map(_file, tables)), spec, "--show")
    return [Column(tables[position], name, _file(tables[position])) for name in names]


def places_in_file(table: Table, places: pl.Series) -> pl.Series:
    return table.taken_from[1].gather(places) if table.taken_from else places


def fetch(columns: Sequence[Column], rows: pl.DataFrame, keys: Mapping[Table, str]) -> list[pl.Series]:
    """`rows` has its positions in each table under that table's key. A row that a join did not find has none."""
    found: dict[Column, pl.Series] = {}
    for table, source in dict.fromkeys((column.table, column.source) for column in columns):
        names = [column.name for column in columns if column.source is source]
        places = places_in_file(table, rows[keys[table]])
        wanted = places.drop_nulls().unique().sort()
        cells = source.rows_at(wanted, names) if len(wanted) else source.head[names].clear()
        cells = cells[(places.rank("dense") - 1).cast(pl.UInt32)]
        found |= {Column(table, name, source): cells[name] for name in names}
    return [found[column] for column in columns]
