"""A column that says how many cases each row stands for. One that looks so is never passed over in silence."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from reportgen.errors import InputError, shell_word
from reportgen.loader.column_names import is_count, is_id, is_index, says_count
from reportgen.loader.evidence import Evidence
from reportgen.loader.fields import Field, Layout
from reportgen.loader.log import Log
from reportgen.loader.shards import StackedTable
from reportgen.loader.table import Table, rows_in
from reportgen.loader.values import as_text
from reportgen.options import Options

_WHOLE_NUMBER = r"^\s*\d+([.,' ]\d{3})*([.,]0+|(\.\d+)?[eE]\+?\d+)?\s*$"
# A table of counts lists each combination once, unless several were pasted together.
_MOSTLY_DISTINCT = 0.75


def recognised_count(tables: Sequence[Table], layout: Layout, options: Options, log: Log) -> Field | None:
    """The count column, where nothing else could be meant. Where something could, an error that names --count."""
    used = {column for field in layout.fields for column in field.columns}
    shards = [shard for table in tables for shard in (table.shards if isinstance(table, StackedTable) else [table])]
    for shard in shards:
        unused = [
            name for name in shard.columns if name not in used and not is_index(name) and shard.head[name].count()
        ]
        if not unused:
            continue
        head = Evidence(shard, options)
        whole = [name for name in unused if (is_count(name) or not is_id(name)) and _may_count(head, name)]
        named = [name for name in whole if shard.named and is_count(name)]
        if not named:
            if len(whole) == 1 and len(tables) == 1 and not layout.has_scores and _is_tally(head, whole[0], used):
                raise _ask(whole[0], shard)
            continue
        keys = [name for name in shard.columns if name not in named and (name in used or name in unused)]
        distinct = _share_of_distinct_rows(shard, keys)
        if distinct == 1 and len(tables) == 1 and unused == named[:1] and tables[0].find(named[0]):
            log.note(f"Each row stands for as many cases as the column {named[0]!r} says.")
            return Field(tables[0], (named[0],), "counts")
        alone = says_count(named[0]) and not any(head.numbers(name) is not None for name in unused if name not in named)
        if distinct > _MOSTLY_DISTINCT or alone:
            raise _ask(named[0], shard)
        log.note(f"The column {named[0]!r} was not taken as a count, since rows repeat. --count would use it.")
        return None
    return None


def _ask(column: str, table: Table) -> InputError:
    return InputError(
        f"The column {column!r} of {table.name} may say how many cases each row stands for. "
        f"Add --count {shell_word(column)} if it does, or --count none if it does not."
    )


def _may_count(head: Evidence, column: str) -> bool:
    """Mostly whole numbers, so that a bad cell is reported and does not turn counts into a column to pass over."""
    if head.rows[column].dtype.is_nested():
        return False
    cells = as_text(head.rows[column]).drop_nulls()
    return 2 * cells.str.contains(_WHOLE_NUMBER).sum() >= max(len(cells), 1)


def _is_tally(head: Evidence, column: str, used: set[str]) -> bool:
    """Whether a number stands beside combinations of labels: each about once, and many of all that could be."""
    (numbers,) = head.matrix([column])
    numbers_the_rows = (np.diff(np.sort(numbers)) == 1).all()
    if numbers_the_rows or not (numbers > 1).any():
        return False
    columns = [name for name in head.table.columns if name != column and not is_index(name)]
    keys = [name for name in columns if name in used or head.may_be_labels(name)]
    rows, sizes = head.rows.height, [as_text(head.rows[name]).n_unique() for name in keys]
    if any(size == rows > 2 and name not in used for name, size in zip(keys, sizes, strict=True)):
        return False
    dense = 3 * rows >= math.prod(sizes) or (set(keys) <= used and max(sizes) <= rows / 2)
    return dense and _share_of_distinct_rows(head.table, keys) > _MOSTLY_DISTINCT


def _share_of_distinct_rows(table: Table, columns: list[str]) -> float:
    """Rows with a blank cell may be subtotals, which say nothing here."""

    def share(batches: Iterable[pl.DataFrame]) -> float:
        filled = [batch.drop_nulls(columns) for batch in batches] if columns else []
        rows = sum(map(rows_in, filled))
        hashes = [pl.DataFrame(list(map(as_text, batch[columns]))).hash_rows() for batch in filled]
        return pl.concat(hashes).n_unique() / rows if rows else 0

    # Many repeats among the first rows settle it without reading on.
    first = share([table.head])
    return first if table.is_whole or first <= _MOSTLY_DISTINCT else share(table.batches(columns))
