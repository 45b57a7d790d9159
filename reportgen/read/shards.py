"""Several files as one table, with no row counted twice."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

import polars as pl

from reportgen.exceptions import InputError
from reportgen.read.column_names import best_named, is_id, is_index, name_key
from reportgen.read.table import HEAD_ROWS, Batches, Table, rows_in, with_counts
from reportgen.read.values import as_text

# Two files of labels alone may begin alike by chance, until this many rows differ from the row before.
_TELLING_CHANGES = 12
_MOST_SEARCHED = 100


class PartitionTable(Table):
    """A file with the columns that its folders name."""

    def __init__(self, table: Table, values: Mapping[str, str | None]) -> None:
        self.table = table
        self.added = {
            name: pl.lit(value, pl.String).alias(name) for name, value in values.items() if not table.find(name)
        }
        super().__init__(table.name, table.head.with_columns(*self.added.values()), table.named)

    def batches(self, columns: Sequence[str], numeric: Collection[str] = (), merge: bool = False) -> Batches:
        own = [column for column in columns if column not in self.added]
        for batch in self.table.batches(own or self.columns[:1], numeric, merge):
            yield with_counts(batch.with_columns(*self.added.values()), columns)


class StackedTable(Table):
    """Shards of one data set. Columns are matched by name."""

    def __init__(self, shards: Sequence[Table], has_ids: bool) -> None:
        self.shards, self._has_ids = shards, has_ids
        first = next((shard for shard in shards if shard.head.height), shards[0])
        super().__init__(f"{first.name} and {len(shards) - 1} more", _head(first, shards), first.named)
        self.is_whole = False
        shared = set.intersection(*({name_key(name) for name in shard.columns} for shard in shards))
        self._compared = [name for name in self.columns if name_key(name) in shared and not is_index(name)]
        self._sizes_checked = not self._compared
        if self._compared:
            self._refuse_the_same_start()

    def batches(self, columns: Sequence[str], numeric: Collection[str] = (), merge: bool = False) -> Batches:
        sizes = [0] * len(self.shards)
        for position, shard in enumerate(self.shards):
            own = _own_names(shard, columns)
            for batch in shard.batches(list(own), [name for name in own if own[name] in numeric], merge):
                sizes[position] += rows_in(batch)
                yield batch.rename(own)
        if not self._sizes_checked:
            self._sizes_checked = True
            self._refuse_a_merge(sizes)

    def _hashes(self, shard: Table, rows: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
        texts = [as_text(rows[name]).alias(str(i)) for i, name in enumerate(_own_names(shard, columns))]
        return pl.DataFrame(texts).hash_rows()

    def _refuse_the_same_start(self) -> None:
        """A copy, a merged file or another model's file holds the first rows of a shard again."""
        ids = [name for name in self._compared if self._has_ids and is_id(name)]
        filled = sorted((shard for shard in self.shards if shard.head.height > 2), key=lambda s: -s.head.height)
        # Shards may number their rows alike, but they do not also have the same truth under the same numbers.
        for columns in (self._compared, [*ids, *best_named(self._compared, "truth")]) if ids else (self._compared,):
            by_first_row: dict[int, list[tuple[Table, pl.Series]]] = {}
            for shard in filled:
                rows = self._hashes(shard, shard.head, columns)
                distinct = rows.n_unique() == len(rows) and (bool(ids) or len(rows) > _TELLING_CHANGES)
                telling = distinct or (rows != rows.shift()).sum() >= _TELLING_CHANGES
                for other, longer in by_first_row.get(rows[0], ()) if telling else ():
                    in_a_run = rows.to_numpy().tobytes() in longer.to_numpy().tobytes()
                    if in_a_run or (distinct and rows.is_in(longer.implode()).all()):
                        raise _counted_twice(other, shard) if columns is self._compared else _same_ids(other, shard)
                # Rows that repeat are in every shard, so among many shards only their starts are compared.
                for row in set(rows if distinct or len(filled) <= _MOST_SEARCHED else rows[:1]):
                    by_first_row.setdefault(row, []).append((shard, rows))

    def _refuse_a_merge(self, sizes: list[int]) -> None:
        """A file as long as all the others together is compared with them, in whatever order its rows are."""
        if 2 * max(sizes) != sum(sizes) or max(sizes) < 4 or (len(sizes) == 2 and max(sizes) <= _TELLING_CHANGES):
            return

        def fingerprint(shard: Table) -> int:
            batches = shard.batches(list(_own_names(shard, self._compared)))
            return sum(int((self._hashes(shard, batch, self._compared) // (1 << 24)).sum()) for batch in batches)

        merged = self.shards[sizes.index(max(sizes))]
        parts = [shard for shard in self.shards if shard is not merged]
        # Two folds of labels alone may well have the same counts.
        telling = len(parts) > 1 or self._hashes(merged, merged.head, self._compared).is_unique().all()
        if telling and fingerprint(merged) == sum(map(fingerprint, parts)):
            raise _counted_twice(merged, parts[0])


def _head(first: Table, shards: Sequence[Table]) -> pl.DataFrame:
    """The first rows, which a short first shard does not hold alone."""
    head = first.head
    for shard in shards[shards.index(first) + 1 :]:
        if head.height >= HEAD_ROWS or shard.columns != first.columns:
            break
        with suppress(pl.exceptions.PolarsError):
            head = pl.concat([head, shard.head], how="vertical_relaxed")
    return head.head(HEAD_ROWS)


def _own_names(shard: Table, columns: Sequence[str]) -> dict[str, str]:
    own = {shard.find(column) or "": column for column in columns}
    if "" in own:
        raise InputError(
            f"{shard.name} lacks the column {own['']!r}, so it is not a shard of the same data set. "
            f"{shard.listing()} For truth in its own file use --truth-file."
        )
    return own


def _counted_twice(whole: Table, part: Table) -> InputError:
    return InputError(
        f"{whole.name} repeats the rows of {part.name}, so they would count twice. "
        "Name only the shards, or only the file that holds them all."
    )


def _same_ids(first: Table, second: Table) -> InputError:
    return InputError(
        f"{first.name} and {second.name} hold the same ids, so their cases would count twice. "
        "To compare two models, use reportgen compare. If each file numbers its own rows, add --id none."
    )
