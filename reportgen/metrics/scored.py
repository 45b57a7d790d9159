"""The rows of one model that have scores, the views of them that the score metrics share, and their figures."""

from functools import cached_property
from typing import Literal

import numpy as np
import scipy
from msgspec import Struct
from msgspec.structs import asdict, replace

from reportgen.arrays import Bools, Floats, Ints, add_up
from reportgen.metrics.catalog import Metric
from reportgen.metrics.jackknife import Influence
from reportgen.metrics.sample import Units
from reportgen.metrics.unseen import error_weights
from reportgen.predictions import NO_PREDICTION, Predictions, Scores
from reportgen.results import CalibrationBin, Curve, Estimate, Recalibration, Threshold

# What a row's scores speak of: its predicted class, all classes at once, the positive class, or each label apart.
Shape = Literal["confidence", "one of many", "yes or no", "each label"]


def _scores(rows: Predictions, model: int) -> Scores:
    scores = rows.models[model].scores
    assert scores is not None
    return scores


def _unscored(scores: Scores) -> Bools:
    return np.logical_or.reduce(np.isnan(scores.values))


def _shape(rows: Predictions, scores: Scores) -> Shape:
    if rows.sets is not None:
        return "each label"
    if scores.kind == "confidence":
        return "confidence"
    is_binary = len(scores.classes) <= 2 and rows.positive is not None
    return "yes or no" if scores.kind == "positive" or is_binary else "one of many"


def _share_one_whole(rows: Predictions, scores: Scores) -> bool:
    """Whether a row's probabilities add up to 1."""
    return scores.kind == "classes" and rows.sets is None


def _softmax(logits: Floats) -> Floats:
    values = np.exp(logits - logits.max(axis=0))
    values /= values.sum(axis=0)
    return values


def are_probabilities(rows: Predictions, model: int) -> bool:
    scores = _scores(rows, model)
    if scores.logits:
        return True
    unscored = _unscored(scores)
    values = scores.values[:, ~unscored] if unscored.any() else scores.values
    if scores.offset + values.min() < 0 or scores.offset + values.max() > 1:
        return False
    # Saved probabilities are often rounded to two places.
    slack = min(0.005 * len(values) + 1e-3, 0.05)
    return not _share_one_whole(rows, scores) or bool(np.abs(values.sum(axis=0) - 1).max() <= slack)


class ScoredRows:
    def __init__(self, predictions: Predictions, model: int, are_probabilities: bool) -> None:
        self.unscored: Bools = _unscored(_scores(predictions, model))
        self.all_rows = predictions
        self.rows = predictions.take(~self.unscored) if self.unscored.any() else predictions
        self.scores, self.predicted = _scores(self.rows, model), self.rows.models[model].predicted
        self.shape, self.are_probabilities = _shape(self.rows, self.scores), are_probabilities
        self.values, self.logits = self.scores.values, self.scores.logits
        if self.logits and _share_one_whole(self.rows, self.scores):
            self.values, self.logits = _softmax(self.values), False
        self.plain = self.rows.mass is None and self.rows.cluster is None

    @property
    def labels(self) -> dict[int, str]:
        """The class of each column, but for those in neither the truth nor the predictions."""
        classes = enumerate(self.scores.classes)
        return {column: self.rows.labels[label] for column, label in classes if label != NO_PREDICTION}

    @cached_property
    def units(self) -> Units:
        return Units.of(self.rows)

    def unit_sizes(self, column: int) -> list[float]:
        """The typical weight that one unit brings to a column's class, and to the others."""
        if self.plain:
            return [1.0, 1.0]
        positive = self.is_true(column)
        sides = (self.units.totals(side) for side in (positive, ~positive))
        sizes = np.array([np.average(side, weights=self.units.repeat * side) for side in sides])
        if self.rows.weight is not None:
            outcome = 2 * ~self.rows.has_label(self.predicted, self.scores.classes[column]) + ~positive
            sums = (add_up(outcome, weights, 4)[:, None] for weights in (self.rows.weight, self.rows.weight_squares))
            sizes = np.maximum(sizes, error_weights(*sums)[::-1, 0])
        return sizes.tolist()

    @property
    def unit_count(self) -> float:
        return len(self.predicted) if self.plain else self.units.effective_count

    @property
    def total(self) -> float:
        return len(self.predicted) if self.plain else self.units.total

    @cached_property
    def averaged_columns(self) -> list[int]:
        """The columns that the overall figures speak of: the positive class's alone in a binary task."""
        if self.shape == "yes or no" and self.rows.positive in self.scores.classes:
            return [self.scores.classes.index(self.rows.positive)]
        return list(range(len(self.values)))

    @property
    def of_one_class(self) -> bool:
        return len(self.averaged_columns) == 1

    def as_probabilities(self, values: Floats) -> Floats:
        """Of some of the `values`, where they `are_probabilities`."""
        if self.logits:
            return scipy.special.expit(values)
        return values + self.scores.offset if self.scores.offset else values

    def is_true(self, column: int) -> Bools:
        return self.rows.has_label(self.rows.truth, self.scores.classes[column])

    @cached_property
    def class_shares(self) -> Floats:
        truth, mass, sets = self.rows.truth, self.rows.mass, self.rows.sets
        if sets is not None:
            row, truth = sets.expand(truth)
            mass = None if mass is None else mass[row]
        return add_up(truth, mass, len(self.rows.labels) + 1)[list(self.scores.classes)] / self.total

    def column_of(self, codes: Ints) -> Ints:
        columns = np.full(len(self.rows.labels) + 1, -1)
        columns[list(self.scores.classes)] = np.arange(len(self.values))
        return columns[codes]

    def score_of(self, codes: Ints) -> Floats:
        """The score that each row gives to the class in `codes`: 0 for a class without a column."""
        column = self.column_of(codes)
        return np.where(column >= 0, self.values[column, np.arange(len(codes))], 0)

    @cached_property
    def top_score(self) -> Floats:
        return self.values.max(axis=0)

    @cached_property
    def top_column(self) -> Ints:
        return (self.values == self.top_score).argmax(axis=0)


class ScoreFigures(Struct, frozen=True):
    """`influences` are for paired differences. The fields from `sums` on are those of a `ScoreResult`."""

    scored: ScoredRows
    metrics: dict[str, Estimate] = {}
    by_class: dict[str, dict[str, Estimate]] = {}
    baselines: dict[str, float] = {}
    influences: dict[Metric, Influence] = {}
    sums: dict[str, float] = {}
    curves: list[Curve] = []
    calibration: list[CalibrationBin] = []
    thresholds: list[Threshold] = []
    auc_error_bound: float | None = None
    label: str | None = None
    recalibration: Recalibration | None = None

    def __or__(self, other: "ScoreFigures") -> "ScoreFigures":
        """Tables are joined. Any other field comes from the one that has it."""
        given = {name: value for name, value in asdict(other).items() if value not in (None, [])}
        joined = {name: getattr(self, name) | value for name, value in given.items() if isinstance(value, dict)}
        return replace(self, **given | joined)
