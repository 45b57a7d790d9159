"""The columns that tell which rows of two files belong together. The same distinct values are the same key."""

from collections.abc import Collection
from itertools import product

import polars as pl

from reportgen.errors import InputError, quoted
from reportgen.loader.column_names import is_id, is_index
from reportgen.loader.numbers import rough_numbers
from reportgen.loader.table import Table
from reportgen.loader.values import as_text

Used = Collection[tuple[Table, str]]
_MOST_KEYS = 4


def tidy_ids(column: pl.Series) -> pl.Series:
    return column.str.strip_chars().str.normalize("NFC").str.strip_suffix(".0")


def possible_keys(table: Table, used: Used) -> list[str]:
    """The unused columns that are named as an id or whose first values never repeat, the likeliest first."""

    def never_repeats(column: pl.Series) -> bool:
        if column.dtype.is_nested() or column.has_nulls() or not as_text(column).is_unique().all():
            return False
        numbers = rough_numbers(column)
        return numbers is None or not (numbers % 1 > 0).any()

    unused = (name for name in table.columns if (table, name) not in used)
    keys = [name for name in unused if is_id(name) or is_index(name) or never_repeats(table.head[name])]
    return sorted(keys, key=lambda name: (not is_id(name), is_index(name)))[:_MOST_KEYS]


def join_columns(tables: list[Table], name: str, used: Used) -> list[str]:
    """Each table's column of this name or, failing that, its key that has the same values."""
    named = next((table for table in tables if table.find(name)), tables[0])
    column = named.require(name, "--id")

    def values(table: Table, key: str) -> pl.Series:
        return tidy_ids(pl.concat([as_text(batch[key]) for batch in table.batches([key])]))

    def counterpart(table: Table) -> str:
        keys = possible_keys(table, used)
        if not keys:
            raise InputError(f"{table.name} has no ids, so it cannot be joined with --id. {table.listing()}")
        if len(keys) > 1:
            known = values(named, column).implode()
            shared = {key: values(table, key).is_in(known).sum() for key in keys}
            keys = [key for key in keys if 2 * shared[key] > max(shared.values())]
            keys = [key for key in keys if not is_index(key)] or keys
            keys = [key for key in keys if is_id(key)] or keys
        return keys[0] if len(keys) == 1 else table.require(name, "--id")

    return [table.find(name) or counterpart(table) for table in tables]


def refuse_another_order(first: Table, left: list[pl.Series], second: Table, right: list[pl.Series]) -> None:
    """Rows pair by position only if no key of the two tables says otherwise."""
    pairs = list(product(left, right))
    equal = [(a.name, b.name) for a, b in pairs if a.equals(b) or tidy_ids(a).equals(tidy_ids(b))]
    for own, other in (pair for pair in pairs if (pair[0].name, pair[1].name) not in equal):
        same_id = first.named and second.find(own.name) == other.name and (is_id(own.name) or is_index(own.name))
        # Row numbers may well be the same numbers as an id that has found its own match.
        matched = any(own.name == a or other.name == b for a, b in equal)
        if not same_id and matched and (is_index(own.name) or is_index(other.name)):
            continue
        ids, others = tidy_ids(own), tidy_ids(other)
        shared, also = ids.filter(ids.is_in(others.implode())), others.filter(others.is_in(ids.implode()))
        is_key = 2 * len(shared) > min(len(ids), len(others)) and shared.is_unique().all()
        fix = f"Join them with --id {own.name!r}"
        if len(ids) != len(others) and (same_id or is_key):
            raise InputError(f"{first.name} has {len(ids):,} rows and {second.name} has {len(others):,}. {fix}.")
        if same_id or (is_key and not shared.equals(also)):
            row = ids.ne_missing(others).arg_true()[0]
            raise InputError(
                f"{first.name} and {second.name} disagree in {quoted(dict.fromkeys([own.name, other.name]))} at row "
                f"{row + 1:,} ({quoted([own[row]])} against {quoted([other[row]])}). {fix}. "
                "If their rows do belong together as they stand, --id none says so."
            )
