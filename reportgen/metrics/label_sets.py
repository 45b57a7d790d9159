"""Counts that only a multi-label task has."""

import numpy as np

from reportgen.arrays import add_up, distinct, expand_runs
from reportgen.metrics.estimates import as_counts
from reportgen.metrics.sample import FALSE_ALARM, MISS, Sample
from reportgen.results import Cell, Overlap

MOST_SWAPS = 100
# A row with more pairs of errors than this says nothing about any one pair, and would cost their product.
MOST_PAIRS_IN_A_ROW = 100


def overlaps(sample: Sample) -> list[Overlap]:
    assert sample.cells.sets is not None
    traits = np.vstack([sample.per_row, sample.predicted != sample.cells.sets.no_prediction]).astype(np.intp)
    example, kind = distinct(list(traits))
    rows = zip(traits.T[example].tolist(), as_counts(add_up(kind, sample.mass), sample.is_whole), strict=True)
    return [Overlap(tp, fp, fn, count, bool(answered)) for (tp, fp, fn, answered), count in rows]


def passed_over(overlaps: list[Overlap]) -> float:
    """The rows that have too many errors for `swaps`."""
    return sum(row.count for row in overlaps if row.fp * row.fn > MOST_PAIRS_IN_A_ROW)


def swaps(sample: Sample) -> list[Cell]:
    """The commonest pairs of a missed label and a wrongly added one in the same row."""
    alarms = sample.per_row[FALSE_ALARM].astype(np.intp)
    telling = alarms * sample.per_row[MISS] <= MOST_PAIRS_IN_A_ROW
    missed = np.flatnonzero((sample.kind == MISS) & telling[sample.cell])
    cell = sample.cell[missed]
    miss, alarm = expand_runs((np.cumsum(alarms) - alarms)[cell], alarms[cell])
    true, said = sample.label[missed][miss], sample.label[sample.kind == FALSE_ALARM][alarm]
    example, pair = distinct([true, said])
    totals = add_up(pair, sample.mass[cell[miss]])
    order = np.argsort(-totals, kind="stable")[:MOST_SWAPS]
    labels = sample.cells.labels
    return [
        (labels[true[row]], labels[said[row]], count)
        for row, count in zip(example[order], as_counts(totals[order], sample.is_whole), strict=True)
    ]
