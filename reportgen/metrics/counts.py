"""The metrics that need only counts: for each class, and overall."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from reportgen.arrays import Bools, Floats, add_up, distinct
from reportgen.metrics import catalog
from reportgen.metrics.catalog import Metric
from reportgen.metrics.estimates import as_counts, estimate, from_shares, from_spread
from reportgen.metrics.jackknife import Influence, Jackknife, mean_influence
from reportgen.metrics.proportions import ClassMoments, Shares, unit_drift, unit_shares, with_drift
from reportgen.metrics.sample import FALSE_ALARM, HIT, MISS, Sample
from reportgen.predictions import NO_PREDICTION
from reportgen.results import Cell, ClassResult, Estimate


class CountMetrics:
    """Estimates for one sample. With no `level` there are no intervals."""

    def __init__(self, sample: Sample, level: float | None) -> None:
        self.sample, self.level = sample, level
        self.jackknife = Jackknife(sample)

    @cached_property
    def moments(self) -> ClassMoments:
        return ClassMoments.of(self.sample)

    @cached_property
    def pooled_moments(self) -> ClassMoments:
        return ClassMoments.pooled(self.sample)

    @cached_property
    def accuracy_shares(self) -> Shares:
        return self._row_shares(self.sample.right)

    @cached_property
    def _accuracy_drift(self) -> float:
        units, right = self.sample.units, self.sample.right
        return unit_drift(units, units.totals(right), units.totals(~right))

    def _row_shares(self, good: Bools) -> Shares:
        # Weights often follow the class, and the next error may fall in the heaviest.
        units, heaviest = self.sample.units, self.sample.sizes.row[0].max()
        return unit_shares(units, units.totals(good), units.totals(~good), heaviest)

    def _class_figures(self, metrics: list[Metric]) -> Floats:
        """Value, lower and upper limit, by class and metric. NaN stands for none."""
        if not metrics:
            return np.empty((self.sample.classes, 0, 3))
        values = np.array([self.sample.scope.evaluate(metric.symbol) for metric in metrics])
        low = high = np.full_like(values, np.nan)
        if self.level is not None:
            low, high = with_drift(*self.moments.shares(metrics).limits(self.level), self.moments.drifts(metrics))
        return np.array([values, low, high]).T

    def classes(self, metrics: list[Metric], listed: Sequence[int]) -> dict[str, ClassResult]:
        """The `listed` classes, the positive one, and those that occur in this sample."""
        sample = self.sample
        shown = sample.included.copy()
        shown[list(listed)] = True
        if sample.cells.positive is not None:
            shown[sample.cells.positive] = True
        tp, fp, fn = sample.counts
        rows = sample.row_counts[HIT] + sample.row_counts[MISS]
        table = np.array([tp + fn, tp, fp, fn, sample.true_negatives, sample.unanswered]).T[shown]
        columns = zip(
            np.flatnonzero(shown),
            as_counts(table, sample.is_whole),
            as_counts(rows[shown], not (rows % 1).any()),
            self._class_figures(metrics)[shown].tolist(),
            strict=True,
        )
        return {
            sample.cells.labels[label]: ClassResult(
                support,
                hits,
                alarms,
                misses,
                rest,
                true_rows,
                {metric.id: estimate(metric, *three) for metric, three in zip(metrics, figures, strict=True)},
                unanswered,
            )
            for label, (support, hits, alarms, misses, rest, unanswered), true_rows, figures in columns
        }

    def overall(self, metric: Metric) -> Estimate:
        sample, units = self.sample, self.sample.units
        value = float(sample.scope.evaluate(metric.expression))
        if self.level is None or np.isnan(value):
            return estimate(metric, value)
        match metric.interval:
            case "right rows":
                shares, drift = self.accuracy_shares, self._accuracy_drift
            case "wrong rows":
                shares, drift = self._row_shares(~sample.right), -self._accuracy_drift
            case "wrong decisions":
                wrong = self._wrong_decisions
                sides = units.totals(wrong), units.totals(sample.classes - wrong)
                shares, drift = unit_shares(units, *sides), unit_drift(units, *sides)
            case "pooled share":
                shares, drift = self._pooled_shares(metric)
            case _:
                return from_spread(metric, self.influence(metric).spread(units), self.level)
        return from_shares(metric, value, shares, self.level, drift)

    def _pooled_shares(self, metric: Metric) -> tuple[Shares, float]:
        """Where each miss is another class's false alarm, a pooled share is accuracy under another name."""
        assert metric.base is not None
        all_answered = NO_PREDICTION not in self.sample.predicted
        if self.sample.task.exclusive and (all_answered or metric.base is catalog.RECALL):
            return self.accuracy_shares, self._accuracy_drift
        return self.pooled_moments.shares([metric.base]), self.pooled_moments.drifts([metric.base]).item()

    @property
    def _wrong_decisions(self) -> Floats:
        sample = self.sample
        return np.where(sample.is_blank, sample.classes, sample.per_row[FALSE_ALARM] + sample.per_row[MISS])

    def influence(self, metric: Metric) -> Influence:
        if metric.interval == "wrong decisions":
            return mean_influence(self.sample.units, self._wrong_decisions / self.sample.classes)
        if metric.interval == "right rows":
            return mean_influence(self.sample.units, self.sample.right)
        if metric.interval == "row F1":
            return mean_influence(self.sample.units, self.sample.row_f1)
        return self.jackknife.influence(metric.expression)

    def confusion(self) -> list[Cell]:
        sample = self.sample
        if not sample.task.exclusive:
            return []
        labels = sample.cells.labels
        example, cell = distinct([sample.cells.truth, sample.predicted])
        counts = as_counts(add_up(cell, sample.mass), sample.is_whole)
        pairs = zip(sample.cells.truth[example].tolist(), sample.predicted[example].tolist(), counts, strict=True)
        return [
            (labels[true], None if said == NO_PREDICTION else labels[said], count)
            for true, said, count in pairs
            if count
        ]
