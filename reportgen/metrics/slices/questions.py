"""What is searched for: errors in all the rows and in each class, against what each row's truth leads one to expect."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Bools, Ints, add_up
from reportgen.metrics.class_mix import FEWEST_ROWS_OF_A_SET, share
from reportgen.metrics.sample import FALSE_ALARM, HIT, MISS, Sample, rows_right
from reportgen.predictions import Predictions
from reportgen.results import ErrorKind

MOST_CLASSES = 20
# Of the false claims. The classes divide the rest.
SHARE_OF_ALL_ROWS = 0.7
_LEVELS_OF_DIFFICULTY = 30


class Question(NamedTuple):
    kind: ErrorKind
    label: int | None
    share: float

    def asked_of(self, rows: Predictions) -> Bools:
        if self.label is None:
            return np.ones(len(rows.truth), bool)
        return rows.has_label(rows.truth, self.label) == (self.kind == "misses")

    def wrong(self, rows: Predictions, model: int) -> Bools:
        """Among the rows that it is asked of."""
        if self.label is None:
            return ~rows_right(rows, model)
        return rows.has_label(rows.models[model].predicted, self.label) != (self.kind == "misses")


def questions(whole: Sample, smallest: int) -> Iterator[Question]:
    """The classes with most errors. With one class a row, a false alarm is another class's miss."""
    support = whole.row_counts[HIT] + whole.row_counts[MISS]
    kinds: list[tuple[ErrorKind, int, np.ndarray]] = [("misses", MISS, support)]
    if not whole.task.exclusive:
        kinds.append(("false_alarms", FALSE_ALARM, whole.cells.n - support))
    errors = {
        (kind, label): whole.row_counts[outcome, label]
        for kind, outcome, rows in kinds
        for label in np.flatnonzero((rows > smallest) & (whole.row_counts[outcome] > 0)).tolist()
    }
    chosen = sorted(errors, key=lambda key: -errors[key])[:MOST_CLASSES]
    yield Question("errors", None, SHARE_OF_ALL_ROWS)
    if not whole.task.exclusive or (support > 0).sum() > 1:
        yield from (Question(kind, label, (1 - SHARE_OF_ALL_ROWS) / len(chosen)) for kind, label in chosen)


def strata_by_difficulty(rows: Predictions, whole: Sample) -> Ints:
    """A row's true class or set. A rare set would be compared with itself, so it joins those that are as hard."""
    if rows.sets is None:
        return rows.truth.astype(np.intp)
    codes = np.arange(len(rows.sets.offsets) - 1)
    owner, member = rows.sets.expand(codes)
    support = whole.counts[HIT] + whole.counts[MISS]
    found = share(whole.counts[HIT], support)
    cleared = 1 - share(whole.counts[FALSE_ALARM], whole.total - support)
    ease = add_up(owner, np.log((found + 1e-3) / (cleared + 1e-3))[member], len(codes))
    is_rare = add_up(rows.truth, rows.count, len(codes)) < FEWEST_ROWS_OF_A_SET
    if not len(rare := ease[rows.truth[is_rare[rows.truth]]]):
        return rows.truth.astype(np.intp)
    levels = min(_LEVELS_OF_DIFFICULTY, len(rare) // FEWEST_ROWS_OF_A_SET + 1)
    edges = np.quantile(rare, np.arange(1, levels) / levels, method="lower")
    return np.where(is_rare, len(codes) + np.searchsorted(edges, ease), codes)[rows.truth]
