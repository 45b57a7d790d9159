"""A model's outcomes, arranged by the independent units that were sampled.

A unit is a row, or a cluster of rows. Equal units are stored once, with how often they repeat, so that
one set of interval methods serves plain rows, weights, label sets and clusters alike.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from reportgen.arrays import Bools, Floats, Ints, add_up, distinct
from reportgen.metrics.expression import Scope, subtract
from reportgen.metrics.task import task_of
from reportgen.predictions import NO_PREDICTION, Predictions

OUTCOMES = ("TP", "FP", "FN")
HIT, FALSE_ALARM, MISS = range(3)


class Units(Struct, frozen=True, dict=True):
    """Each unit has the weight `size` and occurs `repeat` times. An entry adds `share` to its `unit`."""

    unit: Ints | None
    share: Floats
    size: Floats
    repeat: Floats
    row_weight: float

    @classmethod
    def of(cls, predictions: Predictions) -> "Units":
        mass = np.ones(len(predictions.truth)) if predictions.mass is None else predictions.mass
        squares = mass if predictions.weight_squares is None else predictions.weight_squares
        row_weight = float(squares.sum() / mass.sum()) if mass.any() else 1.0
        if predictions.cluster is not None:
            unit = distinct([predictions.cluster])[1]
            size = add_up(unit, mass)
            return cls(unit, mass, size, (size > 0).astype(float), row_weight)
        # These match an entry's sum of weights and its sum of squares, which is all that a variance needs.
        size = np.divide(squares, mass, out=np.zeros_like(mass), where=mass > 0)
        return cls(None, size, size, np.divide(mass, size, out=np.zeros_like(mass), where=mass > 0), row_weight)

    def totals(self, per_row: Floats | Bools) -> Floats:
        """The weighted sum of a row's quantity within each unit."""
        weighted = per_row * self.share
        return weighted if self.unit is None else add_up(self.unit, weighted, len(self.size))

    @cached_property
    def total(self) -> float:
        return float(np.sum(self.size * self.repeat))

    @cached_property
    def typical_size(self) -> float:
        return float(np.sum(self.size**2 * self.repeat)) / self.total if self.total else 1.0

    @property
    def effective_count(self) -> float:
        """Kish's effective number of units."""
        return self.total / self.typical_size


class Entries(Struct, frozen=True):
    """What each unit adds to each class that it touches: rows of `counts` are TP, FP and FN.

    `blank` is the part of FN that has no answer, if any row has none.
    """

    unit: Ints
    label: Ints
    counts: Floats
    blank: Floats | None = None


class Sizes(NamedTuple):
    """For each class, the typical weight that one unit and that one row bring: of the class, and of the others."""

    unit: Floats
    row: Floats


def outcomes(cells: Predictions, predicted: Ints) -> tuple[Ints, Ints, Ints]:
    """The cell, the class and the kind of every hit, false alarm and miss."""
    if cells.sets is None:
        true_cell: Ints = np.arange(len(cells.truth))
        true_label = cells.truth
        found = cells.truth == predicted
        alarm_cell: Ints = np.flatnonzero(~found & (predicted != NO_PREDICTION))
        alarm_label = predicted[alarm_cell]
    else:
        true_cell, true_label = cells.sets.expand(cells.truth)
        said_cell, said_label = cells.sets.expand(predicted)
        true_key = true_cell * len(cells.labels) + true_label
        said_key = said_cell * len(cells.labels) + said_label
        found, wrong = _among(true_key, said_key), ~_among(said_key, true_key)
        alarm_cell, alarm_label = said_cell[wrong], said_label[wrong]
    kind = np.concatenate([np.where(found, HIT, MISS), np.full(len(alarm_cell), FALSE_ALARM)])
    return (
        np.concatenate([true_cell, alarm_cell]),
        np.concatenate([true_label, alarm_label]).astype(np.intp),
        kind,
    )


def rows_right(cells: Predictions, model: int) -> Bools:
    """Equal label sets share a code, so this serves both kinds of task."""
    return cells.truth == cells.models[model].predicted


def _among(keys: Ints, sorted_keys: Ints) -> Bools:
    return np.append(sorted_keys, -1)[np.searchsorted(sorted_keys, keys)] == keys


def _tabulate(index: Ints, kind: Ints, amounts: Floats | None, length: int) -> Floats:
    return add_up(kind * length + index, amounts, len(OUTCOMES) * length).reshape(len(OUTCOMES), length)


class Sample:
    """One model's predictions over cells."""

    def __init__(self, cells: Predictions, model: int) -> None:
        assert cells.count is not None and cells.mass is not None
        self.cells, self.count, self.mass = cells, cells.count, cells.mass
        self.model, self.task, self.predicted = model, task_of(cells), cells.models[model].predicted
        self.classes = len(cells.labels)
        self.units = Units.of(cells)
        self.cell, self.label, self.kind = outcomes(cells, self.predicted)
        self.total = float(self.mass.sum())
        self.counts = _tabulate(self.label, self.kind, self.mass[self.cell], self.classes)
        self.row_counts = _tabulate(self.label, self.kind, self.count[self.cell], self.classes)
        self.per_row = _tabulate(self.cell, self.kind, None, len(self.mass))
        self.right = rows_right(cells, model)
        self.included: Bools = (self.row_counts.sum(axis=0) > 0) | (not self.task.exclusive)
        self.is_whole = not cells.is_weighted and bool((self.mass % 1 == 0).all())

    @property
    def class_shares(self) -> Floats:
        return (self.counts[HIT] + self.counts[MISS]) / self.total

    @cached_property
    def entries(self) -> Entries:
        amounts, unit, label = self.units.share[self.cell], self.cell, self.label
        entry: Ints = np.arange(len(unit))
        if self.units.unit is not None:
            unit = self.units.unit[self.cell]
            example, entry = distinct([unit, label])
            unit, label = unit[example], label[example]
        blank = add_up(entry, amounts * self.is_blank[self.cell], len(unit)) if self.is_blank.any() else None
        return Entries(unit, label, _tabulate(entry, self.kind, amounts, len(unit)), blank)

    @cached_property
    def is_blank(self) -> Bools:
        """The cells with no answer. 0.1.0 took those to clear every class."""
        sets = self.cells.sets
        return (self.predicted == (NO_PREDICTION if sets is None else sets.no_prediction)) & self.cells.is_guarded

    @cached_property
    def unanswered(self) -> Floats:
        """For each class, the weight of the rows that lack it and have no answer."""
        blank = self.is_blank[self.cell]
        own = add_up(self.label[blank], self.mass[self.cell[blank]], self.classes)
        return subtract(self.mass[self.is_blank].sum(), own)

    @cached_property
    def true_negatives(self) -> Floats:
        return subtract(self.total, self.counts.sum(axis=0) + self.unanswered)

    @cached_property
    def sizes(self) -> Sizes:
        units, support = self.units, self.counts[HIT] + self.counts[MISS]
        totals = np.array([support, subtract(self.total, support)])

        def typical(squares: list[Floats], overall: float) -> Floats:
            known = (totals > 0) & (np.array(squares) > 0)
            return np.divide(squares, totals, out=np.full_like(totals, overall), where=known)

        row = np.ones_like(totals)
        if (squares := self.cells.weight_squares) is not None:
            own = add_up(self.label, squares[self.cell] * (self.kind != FALSE_ALARM), self.classes)
            row = typical([own, squares.sum() - own], units.row_weight)
        if units.unit is None:
            return Sizes(row, row)
        entries = self.entries
        part = entries.counts[HIT] + entries.counts[MISS]
        own, mixed = (add_up(entries.label, part * other, self.classes) for other in (part, units.size[entries.unit]))
        return Sizes(typical([own, np.sum(units.size**2) - 2 * mixed + own], units.typical_size), row)

    @cached_property
    def row_f1(self) -> Floats:
        """As in scikit-learn, a row with no true and no predicted label scores 0."""
        hits = 2 * self.per_row[HIT]
        return hits / np.maximum(hits + self.per_row[FALSE_ALARM] + self.per_row[MISS], 1)

    @cached_property
    def scope(self) -> Scope:
        values = dict(zip(OUTCOMES, self.counts, strict=True), TN=self.true_negatives, N=self.total, K=self.classes)
        values.update(exact_rows=self.mass[self.right].sum(), row_f1_sum=np.sum(self.mass * self.row_f1))
        return Scope(values | {"unanswered": self.unanswered}, self.included)
