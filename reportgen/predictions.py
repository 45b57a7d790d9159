"""What the loader hands to the metrics: integer codes, with no trace of files or dataframes."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Bools, Floats, Ints, add_up, distinct, expand_runs

NO_PREDICTION = -1
Subset = Ints | Bools | slice
EVERY_ROW = slice(None)
# Rows repeat if this share of them does. Those with equal values are copies if they agree this well in their truth,
# beyond chance, and else just alike. Where only the errors' spread shows copies, at most so many are assumed.
FEWEST_REPEATS, COPIES_AGREE, MOST_COPIES = 0.02, 0.9, 20


class LabelSets(Struct, frozen=True):
    """The distinct label sets. Set i holds `members[offsets[i]:offsets[i + 1]]`, in rising order.

    The last set is empty and is never a truth: it stands for no prediction.
    """

    offsets: Ints
    members: Ints

    @property
    def no_prediction(self) -> int:
        return len(self.offsets) - 2

    def expand(self, codes: Ints) -> tuple[Ints, Ints]:
        """One (row, label) pair for each label in each row's set."""
        starts = self.offsets[codes]
        row, position = expand_runs(starts, self.offsets[1:][codes] - starts)
        return row, self.members[position]


class Scores(Struct, frozen=True):
    """Scores as given, one row of `values` for each score column. NaN marks a missing one.

    `classes` holds each column's class, or NO_PREDICTION for a class that is in neither label column.
    The score is `offset` plus the value: 1 − p is held as −p, so that tiny probabilities keep their order.
    `given_for` is then the other class, for which the score was given.
    """

    kind: Literal["positive", "classes", "confidence"]
    values: Floats
    classes: tuple[int, ...]
    logits: bool = False
    binned: bool = False
    offset: float = 0.0
    given_for: int | None = None


class Cut(Struct, frozen=True):
    """How predictions were derived from scores: the threshold, if there was just one, and whether nobody chose it."""

    threshold: float | None = None
    is_default: bool = False


class Model(Struct, frozen=True):
    name: str
    predicted: Ints
    scores: Scores | None = None
    cut: Cut = Cut()


class Grouping(Struct, frozen=True):
    values: list[str]
    codes: Ints


class Feature(Struct, frozen=True):
    """A column of a scan, in bins.

    With `cuts`, bin 0 holds the missing values, bin 1 those that are at most the first cut, and so on.
    Otherwise bin 0 holds the values that may not be named, and the others each one of `values`, where None is missing.
    """

    column: str
    codes: Ints
    # Of the entries, in each bin.
    shares: Floats
    cuts: list[Any] | None = None
    values: list[str | None] = []
    measure: Literal["length"] | None = None
    unit: str | None = None
    # For each cut, whether it is the roundest of its neighbours.
    is_round: Bools | None = None

    @property
    def size(self) -> int:
        return len(self.shares)

    @classmethod
    def of(cls, column: str, codes: Ints, size: int, **bins: Any) -> Feature:
        return cls(column, codes, add_up(codes, None, size) / len(codes), **bins)


class Features(Struct, frozen=True):
    """Rows share a number in `profile` if they agree in all that is `searched`, and in `keys` if in that column."""

    searched: list[Feature]
    set_aside: dict[str, Any]
    keys: dict[str, Ints]
    profile: Ints
    # The column of --time, which describes no slice alone, since changes over time are told elsewhere.
    time: str | None = None


class Times(Struct, frozen=True):
    """The distinct times in rising order, as days since 1970 or as numbers that are rounded down to a `step`.

    A row with no time has the code after the last tick's.
    """

    ticks: Floats
    codes: Ints
    are_dates: bool
    step: float


class Predictions(Struct, frozen=True, dict=True):
    """Aligned arrays with one entry for each row, or for each batch of `count` equal rows.

    `truth` and `predicted` index `labels`, or `sets` in a multi-label task. `weight` and `weight_squares`
    are sums over an entry's rows. `invalid` counts, for each model, the rows whose prediction was free text.
    `merged` marks `cells`, and any part of them. `is_guarded` is off where the figures of 0.1.0 are repeated.
    Only the whole has `features`.
    """

    labels: list[str]
    truth: Ints
    models: list[Model]
    positive: int | None = None
    sets: LabelSets | None = None
    count: Floats | None = None
    weight: Floats | None = None
    weight_squares: Floats | None = None
    cluster: Ints | None = None
    groups: dict[str, Grouping] = {}
    original_labels: list[str] | None = None
    invalid: tuple[int, ...] = ()
    merged: bool = False
    is_guarded: bool = True
    times: Times | None = None
    folds: Grouping | None = None
    copies: int = 1
    # Rows that look like one case share a number. Only the tests over time and folds take it for a cluster.
    case: Ints | None = None

    def as_copies(self, copies: int) -> Predictions:
        """If each case occurs so many times, it is as one row of that weight, which is what the variances read."""
        if copies == 1:
            return self
        weight = np.ones(len(self.truth)) if self.mass is None else self.mass
        squares = weight if self.weight_squares is None else self.weight_squares
        return replace(self, weight=weight, weight_squares=copies * squares, copies=copies)

    @property
    def is_weighted(self) -> bool:
        """Whether the weights are more than those that stand for copies."""
        if self.weight is None or self.copies == 1:
            return self.weight is not None
        return bool((self.weight != (1 if self.count is None else self.count)).any())

    features: Features | None = None

    @property
    def mass(self) -> Floats | None:
        """What each entry adds to a count. None stands for ones, which large inputs need not store."""
        return self.count if self.weight is None else self.weight

    @property
    def n(self) -> int:
        return len(self.truth) if self.count is None else round(self.count.sum())

    @property
    def positive_label(self) -> str | None:
        return None if self.positive is None else self.labels[self.positive]

    @property
    def cells(self) -> Predictions:
        """One entry for each distinct combination of truth, predictions, groups and cluster. Scores are dropped.

        From here on, no cost depends on the number of rows.
        """
        return self if self.merged else self._cells

    @cached_property
    def _cells(self) -> Predictions:
        labelled = replace(self, models=[replace(model, scores=None) for model in self.models], times=None, folds=None)
        keys = [self.truth, *(model.predicted for model in self.models)]
        keys += [group.codes for group in self.groups.values()]
        example, cell = distinct(keys if self.cluster is None else [self.cluster, *keys])
        cells = replace(labelled.take(example), count=add_up(cell, self.count, len(example)), merged=True)
        if self.weight is None:
            return cells
        return replace(cells, weight=add_up(cell, self.weight), weight_squares=add_up(cell, self.weight_squares))

    def has_label(self, codes: Ints, label: int) -> Bools:
        sets = self.sets
        if sets is None:
            return codes == label
        holds = np.zeros(len(sets.offsets) - 1, bool)
        holds[np.searchsorted(sets.offsets, np.flatnonzero(sets.members == label), side="right") - 1] = True
        return holds[codes]

    def take(self, rows: Subset) -> Predictions:
        if rows is EVERY_ROW:
            return self

        def pick(array: Any) -> Any:
            return None if array is None else array[rows]

        def pick_scores(scores: Scores | None) -> Scores | None:
            return scores and replace(scores, values=scores.values[:, rows])

        return replace(
            self,
            truth=self.truth[rows],
            models=[replace(own, predicted=own.predicted[rows], scores=pick_scores(own.scores)) for own in self.models],
            count=pick(self.count),
            weight=pick(self.weight),
            weight_squares=pick(self.weight_squares),
            cluster=pick(self.cluster),
            features=None,
            case=None,
            groups={name: Grouping(group.values, group.codes[rows]) for name, group in self.groups.items()},
            times=self.times and replace(self.times, codes=self.times.codes[rows]),
            folds=self.folds and replace(self.folds, codes=self.folds.codes[rows]),
        )
