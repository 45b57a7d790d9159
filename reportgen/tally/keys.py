"""The columns that tell which rows of two files belong together. The same distinct values are the same key."""

from collections.abc import Collection
from itertools import product

import polars as pl

from reportgen.exceptions import InputError, quoted, shell_word
from reportgen.read.column_names import is_id, is_index, meaning
from reportgen.read.numbers import any_fraction, rough_numbers
from reportgen.read.table import Table
from reportgen.read.values import as_text

Used = Collection[tuple[Table, str]]
_MOST_KEYS = 4


def tidy_ids(column: pl.Series) -> pl.Series:
    return column.str.strip_chars().str.normalize("NFC").str.strip_suffix(".0")


def possible_keys(table: Table, used: Used) -> list[str]:
    """The unused columns that are named as an id or whose first values never repeat, the likeliest first."""

    def never_repeats(column: pl.Series) -> bool:
        is_filled = not column.dtype.is_nested() and not column.has_nulls()
        return is_filled and as_text(column).is_unique().all() and not any_fraction(rough_numbers(column))

    unused = (name for name in table.columns if (table, name) not in used)
    keys = [name for name in unused if is_id(name) or is_index(name) or never_repeats(table.head[name])]
    return sorted(keys, key=lambda name: (not is_id(name), is_index(name)))[:_MOST_KEYS]


def shared_columns(table: Table, other: Table, used: Used) -> list[str]:
    """Unused columns of one name in both tables. Though their values repeat, they show if the rows are in one order."""
    names = (name for name in table.columns if table.named and name in other.columns)
    unused = [name for name in names if (table, name) not in used and (other, name) not in used]
    return [name for name in unused if meaning(name) is None and not table.head[name].dtype.is_nested()][:_MOST_KEYS]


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
        # Row numbers and ranks may well be the same numbers as an id that has found its own match.
        matches = [(a, b) for a, b in equal if own.name == a or other.name == b]
        if (
            not same_id
            and matches
            and (is_index(own.name) or is_index(other.name) or any(a == b and is_id(a) for a, b in matches))
        ):
            continue
        ids, others = tidy_ids(own), tidy_ids(other)
        fix = f"Join them with --id {shell_word(own.name)}"
        if not same_id and not matches and not ids.head(100).is_in(others.implode()).any():
            ids, others = _stems(ids), _stems(others)
            fix = "Write the ids alike in both, and join them with --id"
        shared, also = ids.filter(ids.is_in(others.implode())), others.filter(others.is_in(ids.implode()))
        is_key = 2 * len(shared) > min(len(ids), len(others)) and shared.is_unique().all()
        if not is_key and own.name == other.name and len(ids) == len(others) and ids.sort().equals(others.sort()):
            is_key, fix = True, "Sort both alike, or join them with --id on a column that tells all rows apart"
        if len(ids) != len(others) and (same_id or is_key):
            raise InputError(f"{first.name} has {len(ids):,} rows and {second.name} has {len(others):,}. {fix}.")
        if same_id and is_index(own.name) and len(shared) < len(ids) and any(map(_counts_up, (ids, others))):
            raise InputError(
                f"One of {first.name} and {second.name} numbers its rows afresh, and the other keeps an older index, "
                "so they cannot be joined. If their rows belong together as they stand, add --id none."
            )
        if same_id or (is_key and not shared.equals(also)):
            row = ids.ne_missing(others).arg_true()[0]
            raise InputError(
                f"{first.name} and {second.name} disagree in {quoted(dict.fromkeys([own.name, other.name]))} at row "
                f"{row + 1:,} ({quoted([own[row]])} against {quoted([other[row]])}). {fix}. "
                "If their rows do belong together as they stand, --id none says so."
            )


def _counts_up(ids: pl.Series) -> bool:
    return ids.cast(pl.Int64, strict=False).diff().slice(1).eq_missing(1).all()


def _stems(ids: pl.Series) -> pl.Series:
    """Ids less their folder, extension, letter case and leading zeros."""
    return (
        ids.str.to_lowercase().str.replace_all(r"^.*[/\\]|\.[a-z]\w{1,3}$", "").str.replace(r"(^|\D)0+(\d)", "${1}${2}")
    )
