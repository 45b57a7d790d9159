"""Edges for a group column that holds a measurement, where no --cut gives them."""

import numpy as np
import polars as pl

from reportgen.arrays import Floats, add_up
from reportgen.exceptions import InputError
from reportgen.layout.fields import Field
from reportgen.read.numbers import any_fraction, as_numbers, decimal_marks, rough_numbers
from reportgen.read.table import ROWS

BINS = 4
# Fewer values, such as doses of 0.5, 1 and 2.5, are groups as they stand.
FEWEST_VALUES = 11


def quantile_edges(field: Field, count: Field | None) -> tuple[float, ...]:
    """The quartiles of a column of fractions, with no more digits than they need. Any other column has no edges."""
    table, name = field.table, field.columns[0]
    if not _may_hold_fractions(table.head[name], table.is_whole):
        return ()
    counts = list(count.columns) if count and count.table is table else []
    try:
        values, rows = _numbers(field, counts)
    except InputError:
        return ()
    if len(values) < FEWEST_VALUES or not (values % 1).any() or not rows.sum() > 0:
        return ()
    below = np.cumsum(rows) - rows
    # A bin includes its lower edge, so none is empty if each edge is a value above the lowest.
    places = np.searchsorted(below, rows.sum() * np.arange(1, BINS) / BINS).clip(1, len(values) - 1)
    slack = rows.sum() / 100
    return tuple(sorted({_rounded(values, below, place, slack) for place in places}))


def _may_hold_fractions(head: pl.Series, is_whole: bool) -> bool:
    """The first rows of a sorted file may all be empty, or 0.0."""
    numbers = rough_numbers(head)
    if any_fraction(numbers):
        return True
    is_decimal = head.dtype.is_float() or (head.dtype == pl.String and head.str.contains(".", literal=True).any())
    return not is_whole and (not head.count() or (numbers is not None and is_decimal))


def _numbers(field: Field, counts: list[str]) -> tuple[Floats, Floats]:
    """Each distinct number, in rising order, and its rows."""
    name = field.columns[0]
    batches = list(field.table.batches(list(dict.fromkeys([name, *counts])), merge=True))
    parts = []
    for batch in batches:
        marks = lambda: {sign: cell for own in batches for sign, cell in decimal_marks(own[name]).items()}  # noqa: E731
        rows = np.ones(batch.height)
        for column in [*counts, *{ROWS} & set(batch.columns)]:
            rows = rows * as_numbers(batch[column], whole=True).fill_null(0).to_numpy()
        parts.append([as_numbers(batch[name], marks=marks).to_numpy(), rows])
    numbers, rows = np.hstack(parts)
    is_known = np.isfinite(numbers) & (rows > 0)
    values, position = np.unique(numbers[is_known], return_inverse=True)
    return values, add_up(position, rows[is_known], len(values))


def _rounded(values: Floats, below: Floats, place: int, slack: float) -> float:
    """The shortest number that moves at most `slack` rows across the edge."""
    for digits in range(1, 16):
        edge = float(f"{values[place]:.{digits}g}")
        moved = int(np.searchsorted(values, edge))
        if 0 < moved < len(values) and abs(below[moved] - below[place]) <= slack:
            return edge
    return float(values[place])
