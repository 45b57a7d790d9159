"""A column that says how many cases each row stands for. One that looks so is never passed over in silence."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from reportgen.exceptions import InputError, shell_word
from reportgen.layout.evidence import Evidence
from reportgen.layout.fields import Field, Layout
from reportgen.read.column_names import is_count, is_id, is_index, says_count
from reportgen.read.log import Log
from reportgen.read.shards import StackedTable
from reportgen.read.table import Table, rows_in
from reportgen.read.values import as_text
from reportgen.settings import LayoutSettings

_WHOLE_NUMBER = r"^\s*\d+([.,' ]\d{3})*([.,]0+|(\.\d+)?[eE]\+?\d+)?\s*$"
# A table of counts lists each combination once, unless several were pasted together.
_MOSTLY_DISTINCT = 0.75
# More unused columns than this, or more numbers among them, are features.
_MOST_KEYS, _MOST_AMOUNTS = 20, 4


def recognised_count(tables: Sequence[Table], layout: Layout, settings: LayoutSettings, log: Log) -> Field | None:
    """The count column, where nothing else could be meant. Where something could, an error that names --count."""
    used = {column for field in layout.fields for column in field.columns}
    shards = [shard for table in tables for shard in (table.shards if isinstance(table, StackedTable) else [table])]
    for shard in shards:
        unused = [
            name for name in shard.columns if name not in used and not is_index(name) and shard.head[name].count()
        ]
        if not unused:
            continue
        head = Evidence(shard, settings)
        is_narrow = len(unused) <= _MOST_KEYS
        named = [name for name in unused if shard.named and (is_count(name) if is_narrow else says_count(name))]
        if not (named := [name for name in named if _may_count(head, name)]):
            if is_narrow and len(tables) == 1 and not layout.weight and _has_few_scores(head, layout):
                _refuse_a_tally(head, unused, used)
            continue
        keys = [name for name in shard.columns if name not in named and (name in used or name in unused)]
        distinct = _share_of_distinct_rows(shard, keys)
        if distinct == 1 and len(tables) == 1 and unused == named[:1] and tables[0].find(named[0]):
            log.note("count_recognised", column=named[0])
            return Field(tables[0], (named[0],), "counts")
        alone = says_count(named[0]) and not any(head.numbers(name) is not None for name in unused if name not in named)
        if distinct > _MOSTLY_DISTINCT or alone:
            raise _ask(head, named[0])
        log.note("count_passed_over", column=named[0])
        return None
    return None


def _ask(head: Evidence, column: str) -> InputError:
    # Thousands marks look like fractions, until the column is read as counts.
    is_whole = not head.has_fractions(column) or as_text(head.rows[column]).str.contains(_WHOLE_NUMBER).all()
    option = "--count" if is_whole and not _may_be_shares(head, column) else "--weight"
    return InputError(
        f"The column {column!r} of {head.table.name} may say how many cases each row stands for. "
        f"Add {option} {shell_word(column)} if it does, or --count none if it does not."
    )


def _may_be_shares(head: Evidence, column: str) -> bool:
    total = float(np.nansum(head.matrix([column])))
    return head.has_fractions(column) and (says_count(column) or abs(total - 1) < 0.01 or abs(total - 100) < 1)


def _may_count(head: Evidence, column: str) -> bool:
    """Mostly whole numbers, so that a bad cell is reported and does not turn counts into a column to pass over."""
    if head.rows[column].dtype.is_nested():
        return False
    cells = as_text(head.rows[column]).drop_nulls()
    return 2 * cells.str.contains(_WHOLE_NUMBER).sum() >= head.rows.height


def _numbers_the_rows(head: Evidence, column: str) -> bool:
    (numbers,) = head.matrix([column])
    steps = np.diff(np.sort(numbers) if np.nanmin(numbers) <= 1 else numbers)
    return bool((steps == 1).all()) or head.has_only_flags(column)


def _has_few_scores(head: Evidence, layout: Layout) -> bool:
    """Cases are counted by score only where scores repeat."""
    return all(
        field.table is head.table and head.rows[field.columns[0]].n_unique() <= _MOSTLY_DISTINCT * head.rows.height
        for field in layout.score_fields
    )


def _refuse_a_tally(head: Evidence, unused: list[str], used: set[str]) -> None:
    amounts = [name for name in unused if not is_id(name) and (_may_count(head, name) or _may_be_shares(head, name))]
    amounts = [name for name in amounts if not _numbers_the_rows(head, name)]
    if 0 < len(amounts) <= _MOST_AMOUNTS and _is_tally(head, amounts, used):
        raise _ask(head, amounts[0])


def _is_tally(head: Evidence, amounts: list[str], used: set[str]) -> bool:
    """Whether numbers stand beside combinations of labels: each about once, and many of all that could be."""
    columns = [name for name in head.table.columns if name not in amounts and not is_index(name)]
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
