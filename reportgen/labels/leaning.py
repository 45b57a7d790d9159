"""Which class a score goes with, as the rows' labels show it."""

import math
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from reportgen.arrays import Bools, Floats, Ints, add_up, look_up
from reportgen.labels.classes import places

# This many rows, from all over the data, tell as well as all of them.
_ENOUGH_ROWS, _ENOUGH_CELLS = 20_000, 2_000_000


class Side(Struct, frozen=True):
    """Each row's class, as an index into `labels`. None is no prediction. A row may stand for `count` cases.

    A row of no cases has no say in what the scores mean.
    """

    labels: list[str | None]
    codes: Ints
    count: Floats | None = None

    def rows_of(self, label: str) -> Bools:
        found = np.zeros(len(self.codes), bool)
        for code in (code for code, own in enumerate(self.labels) if own == label):
            found |= self.codes == code
        return found

    def counted(self, rows: Ints) -> Ints:
        return rows if self.count is None else rows[self.count[rows] > 0]

    def is_mostly(self, label: str) -> bool:
        return bool(np.average(self.rows_of(label), weights=self.count) > 0.5)

    def occurring(self) -> list[str]:
        rows = add_up(self.codes, None, len(self.labels))
        return list(dict.fromkeys(label for label, count in zip(self.labels, rows, strict=True) if label and count))

    def coded(self, classes: list[str]) -> Ints:
        return look_up(places(self.labels, classes), self.codes)

    def some_rows(self, values: Floats) -> Ints:
        """Rows from all over the data that have a class and all their scores."""
        rows = _thinned(self.counted(np.arange(len(self.codes))), max(_ENOUGH_CELLS // len(values), 5 * len(values)))
        answered = np.array([label is not None for label in self.labels])[self.codes[rows]]
        return rows[answered & ~np.isnan(values[:, rows]).any(axis=0)]


class Leaning(NamedTuple):
    """The class whose rows have the higher scores. `auc` is the share of pairs of rows in which that is so."""

    label: str
    auc: float
    sizes: tuple[float, float]

    @property
    def is_clear(self) -> bool:
        """Whether it is so in every pair, or by more than chance gives one time in twenty."""
        first, second = self.sizes
        return self.auc == 1 or self.auc - 0.5 > 1.64 * math.sqrt((first + second + 1) / (12 * first * second))

    @property
    def is_sure(self) -> bool:
        """Whether both classes have so many rows that chance would part them less than once in a thousand times."""
        fewer, more = (round(min(size, 100)) for size in sorted(self.sizes))
        return fewer > 2 and math.comb(fewer + more, fewer) > 2000


def _thinned(rows: Ints, most: int) -> Ints:
    return rows if len(rows) <= most else rows[np.sort(np.random.default_rng(0).integers(len(rows), size=most))]


def leaning(values: Floats, side: Side, classes: list[str]) -> Leaning | None:
    """None unless there are two classes, and both have rows with a score."""
    if len(classes) != 2:
        return None
    scores, weights = [], []
    for label in classes:
        rows = _thinned(side.counted(np.flatnonzero(side.rows_of(label))), _ENOUGH_ROWS)
        rows = rows[np.argsort(values[rows])][: np.count_nonzero(~np.isnan(values[rows]))]
        if not len(rows):
            return None
        scores.append(values[rows])
        weights.append(np.ones(len(rows)) if side.count is None else side.count[rows])
    running = np.concatenate([[0], np.cumsum(weights[0])])
    beaten = running[np.searchsorted(scores[0], scores[1])] + running[np.searchsorted(scores[0], scores[1], "right")]
    sizes = float(running[-1]), float(weights[1].sum())
    auc = float(beaten @ weights[1]) / (2 * sizes[0] * sizes[1])
    return Leaning(classes[auc > 0.5], max(auc, 1 - auc), sizes)


def top_columns(values: Floats, side: Side, exactly: bool = True) -> dict[int, str]:
    """The class of the rows in which each column is highest. Empty unless each has its own, in all or most rows."""
    rows = side.some_rows(values)
    chosen = values[:, rows]
    alone = (chosen == chosen.max(axis=0, initial=-np.inf)).sum(axis=0) == 1
    names = {label: place for place, label in enumerate(dict.fromkeys(side.labels))}
    codes = np.array([names[label] for label in side.labels])[side.codes[rows[alone]]]
    pairs, uses = np.unique(chosen[:, alone].argmax(axis=0) * len(names) + codes, return_counts=True)
    labels = list(names)
    found = {
        int(pair) // len(names): labels[int(pair) % len(names)] or "" for pair in pairs[np.argsort(uses, kind="stable")]
    }
    is_matching = len(set(found.values())) == len(found) and (len(pairs) == len(found) or not exactly)
    return found if is_matching else {}
