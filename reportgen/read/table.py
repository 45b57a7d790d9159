"""A table that is read in batches, so that memory need not grow with the file."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import polars as pl

from reportgen.exceptions import InputError, quoted, suggestion
from reportgen.read.column_names import name_key
from reportgen.read.values import as_text

HEAD_ROWS, SAMPLE_ROWS = 1000, 20_000
BATCH_CELLS = 2_000_000
# A batch may carry this column: how many equal rows each of its rows stands for.
ROWS = "\ufdd2rows"
# And this one, where a row's weight is the mean of theirs: the mean of their squared weights.
MEAN_SQUARE = "\ufdd2square"


Batches = Iterator[pl.DataFrame]
Grid = list[list[str]]


class Summary(NamedTuple):
    """The columns that need not be read value by value: scores with their thresholds, a weight, groups with edges,
    and a time with the step that its numbers are rounded down to, or None if it is written as dates.
    """

    scores: dict[str, float]
    weight: str | None
    edges: dict[str, tuple[float, ...]]
    times: dict[str, float | None]


class Table:
    """`head` holds the first rows, which are all of them if `is_whole`."""

    on_cluster = False
    # Columns that were given for a scan alone, by name. They are not among `columns`, so no role is sought in them.
    features: Mapping[str, str] = {}
    has_model_inputs = False
    # If these are some rows of another table: that table, and their positions in it.
    taken_from: "tuple[Table, pl.Series] | None" = None

    def __init__(self, name: str, head: pl.DataFrame, named: bool = True) -> None:
        self.name, self.head, self.named = name, head, named
        self.columns, self.is_whole = head.columns, head.height < HEAD_ROWS

    def batches(self, columns: Sequence[str], numeric: Collection[str] = (), merge: bool = False) -> Batches:
        """`numeric` columns may come back as numbers, and with `merge` equal rows may come back once."""
        raise NotImplementedError

    def sample(self, columns: Sequence[str], size: int = SAMPLE_ROWS) -> pl.DataFrame:
        """Rows from all over the table, with each value of the columns that have few, however rare it is."""
        few = [name for name in columns if as_text(self.head[name]).n_unique() <= 20]
        random, limit, rows, parts = np.random.default_rng(0), 1.0, 0, []
        for batch in self.batches(columns):
            rows += batch.height
            limit, lots = min(size / max(rows, 1), 1), random.random(batch.height)
            for name in few:
                lots[(as_text(batch[name]) if batch[name].dtype.is_nested() else batch[name]).arg_unique()[:50]] = 0
            kept = batch[list(columns)].filter(lots < limit)
            parts.append(
                (pl.DataFrame([part if part.dtype.is_float() else as_text(part) for part in kept]), lots[lots < limit])
            )
        return pl.concat([part.filter(lots < limit) for part, lots in parts], how="vertical_relaxed")

    def first_texts(self, columns: Sequence[str], most: int) -> pl.DataFrame:
        """The first rows, as text. Of a cluster's table, only those that were collected already."""
        parts, rows = [], 0
        for batch in [self.head] if self.is_whole or self.on_cluster else self.batches(columns):
            parts.append(pl.DataFrame([as_text(batch[name].head(most - rows)) for name in columns]))
            if (rows := rows + parts[-1].height) >= most:
                break
        return pl.concat(parts)

    def distinct(self, columns: Sequence[str]) -> pl.DataFrame:
        """Each combination of values that occurs, as text."""
        batches = [self.head] if self.is_whole else self.batches(columns, merge=True)
        return pl.concat(
            pl.DataFrame([as_text(batch[name]) for name in columns]).unique() for batch in batches
        ).unique()

    def rows_at(self, places: pl.Series, columns: Sequence[str]) -> pl.DataFrame:
        """The rows at these rising positions. No others are held."""
        parts, start = [], 0
        for batch in self.batches(columns):
            own = places.filter(places.is_between(start, start + batch.height, closed="left")) - start
            parts.append(_copied(batch[list(columns)][own]))
            if (start := start + batch.height) > places[-1]:
                break
        if any(part.schema != parts[0].schema for part in parts):
            parts = [pl.DataFrame(list(map(as_text, part))) for part in parts]
        return pl.concat(parts)

    def plan(self, summary: "Summary") -> None:
        """Say what the audit needs of the rows, to a table that can leave the rest where it is."""

    def find(self, wanted: str) -> str | None:
        if wanted in self.columns:
            return wanted
        alike = [column for column in self.columns if name_key(column) == name_key(wanted)]
        return alike[0] if len(alike) == 1 else None

    def require(self, wanted: str, option: str) -> str:
        column = self.find(wanted)
        if column is None:
            hint = f" For several, repeat {option}." if "," in wanted else suggestion(wanted, self.columns)
            raise InputError(
                f"{option} names the column {wanted!r}, which {self.name} does not have.{hint} {self.listing()}"
            )
        return column

    def listing(self) -> str:
        if not self.named and len(self.columns) > 1:
            return f"It has no header row, so its columns are numbered from 0: {quoted(self.columns)}."
        return f"Its columns are {quoted(self.columns, 20)}."


class FrameTable(Table):
    """A Polars frame, in memory or scanned from a file."""

    def __init__(self, name: str, frame: pl.DataFrame | pl.LazyFrame, named: bool = True) -> None:
        self.frame = frame
        with polars_errors(name):
            head = frame.head(HEAD_ROWS)
            super().__init__(name, head.collect() if isinstance(head, pl.LazyFrame) else head, named)

    def batches(self, columns: Sequence[str], numeric: Collection[str] = (), merge: bool = False) -> Batches:
        rows = max(BATCH_CELLS // max(len(columns), 4), 50_000)
        with polars_errors(self.name):
            if isinstance(self.frame, pl.DataFrame):
                yield from with_counts(self.frame, columns).iter_slices(rows)
            else:
                chosen = self.frame.select(pl.nth([self.columns.index(column) for column in columns]))
                yield from chosen.collect_batches(chunk_size=rows)


def _copied(rows: pl.DataFrame) -> pl.DataFrame:
    """Chosen texts point into the memory of their whole batch, and would keep it alive."""
    return rows.with_columns(pl.Series(part.name, part.to_list(), pl.String) for part in rows.select(pl.col(pl.String)))


def with_counts(batch: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """These columns, and the one that says how many rows each stands for, if the batch has it."""
    return batch[list(dict.fromkeys([*columns, ROWS] if ROWS in batch.columns else columns))]


def no_data(name: str) -> InputError:
    return InputError(f"{name} is empty. It needs true and predicted labels.")


def rows_in(batch: pl.DataFrame) -> int:
    return int(batch[ROWS].sum()) if ROWS in batch.columns else batch.height


def one_ahead(batches: Batches) -> Batches:
    """Read the next batch in another thread while this one is worked on."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch


def table_grid(table: Table) -> Grid:
    rows = [table.columns] if table.named else []
    for batch in table.batches(table.columns):
        rows += map(list, pl.DataFrame([as_text(column).fill_null("") for column in batch]).rows())
    return rows


@contextmanager
def polars_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"Cannot read {name}: it is damaged, cut off or of another format ({cause}).") from None


def unique_names(names: Iterable[str]) -> list[str]:
    """Number the later columns of a repeated name, and name the unnamed."""
    seen: Counter[str] = Counter()
    unique = []
    for position, given in enumerate(names):
        name = given or f"Unnamed: {position}"
        # Polars takes a name of this form for a pattern.
        name += " " * (name == "*" or (name[0], name[-1]) == ("^", "$"))
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} (repeat {seen[name] - 1})")
    return unique
