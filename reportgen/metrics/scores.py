"""Everything that one model's scores add to an audit."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from reportgen.arrays import Floats
from reportgen.metrics import catalog
from reportgen.metrics.catalog import AVERAGE_PRECISION, ECE, ROC_AUC, Metric
from reportgen.metrics.contradictions import contradictions
from reportgen.metrics.estimates import estimate, from_shares, from_spread
from reportgen.metrics.jackknife import Influence, Spread
from reportgen.metrics.probabilities import Probabilities
from reportgen.metrics.proportions import unit_shares
from reportgen.metrics.ranking import Ranking
from reportgen.metrics.scored import ScoredRows
from reportgen.metrics.thresholds import best_thresholds, shifted
from reportgen.predictions import NO_PREDICTION, Predictions
from reportgen.results import CalibrationBin, Curve, Estimate, ScoreResult, Settings, Threshold

RANK_METRICS = (ROC_AUC, AVERAGE_PRECISION)
MOST_CURVES = 6


class ScoreMetrics:
    def __init__(
        self,
        predictions: Predictions,
        model: int,
        settings: Settings,
        level: float | None,
        top_ks: Iterable[int] = (),
    ) -> None:
        self.scored = scored = ScoredRows(predictions, model)
        self.settings, self.level = settings, level
        self.overall: dict[str, Estimate] = {}
        self.by_class: dict[str, dict[str, Estimate]] = {}
        self.baselines: dict[str, float] = {}
        self.influences: dict[Metric, Influence] = {}
        self._sums: dict[str, float] = {"scored": float(scored.total)}
        self._curves: list[tuple[float, int, Curve]] = []
        self._thresholds: list[Threshold] = []
        self._label: str | None = None
        self._bins: list[CalibrationBin] = []
        self._tied_shares: list[float] = []
        # Both are long runs of NumPy, so a second thread takes one of them off the clock.
        with ThreadPoolExecutor(1) as helper:
            probabilities = helper.submit(Probabilities, scored, settings.bins) if scored.are_probabilities else None
            if scored.scores.kind != "confidence":
                self._rank()
        if probabilities:
            self._calibrate(probabilities.result())
        if scored.one_of_many:
            self._top_k(top_ks)

    def result(self) -> ScoreResult:
        scored = self.scored
        bound = float(np.mean(self._tied_shares)) / 2 if scored.scores.binned and self._tied_shares else None
        curves = [curve for _, _, curve in sorted(self._curves, key=lambda kept: kept[1])]
        return ScoreResult(
            scored.scores.kind,
            scored.are_probabilities,
            scored.rows.n,
            contradictions(scored),
            self._sums,
            curves,
            self._bins,
            self._thresholds,
            bound,
            self._label,
        )

    def _rank(self) -> None:
        scored, shares = self.scored, []
        averaged = set(scored.averaged_columns)
        self.overall |= {metric.id: estimate(metric, np.nan) for metric in RANK_METRICS}
        means = {metric: _MeanOverClasses() for metric in RANK_METRICS}
        for column, label in enumerate(scored.scores.classes):
            if label == NO_PREDICTION:
                continue
            ranking = Ranking(scored.values[column], scored.is_true(column), scored.rows.mass)
            own = self.by_class[scored.rows.labels[label]] = {m.id: estimate(m, np.nan) for m in RANK_METRICS}
            for metric, spread, influence in self._measure(ranking, column) if ranking.defined else ():
                own[metric.id] = from_spread(metric, spread, self.level)
                means[metric].add(influence if column in averaged else None)
            if column in averaged:
                self.overall |= own
            if column in averaged and ranking.defined:
                shares.append(ranking.positives / scored.total)
                self._describe(ranking, label, alone=len(averaged) == 1)
        self.influences = {metric: mean.influence() for metric, mean in means.items() if mean.parts}
        for metric, influence in self.influences.items() if len(averaged) > 1 else ():
            self.overall[metric.id] = from_spread(metric, influence.spread(scored.units), self.level)
        if shares:
            self.baselines |= {ROC_AUC.id: 0.5, AVERAGE_PRECISION.id: float(np.mean(shares))}

    def _measure(self, ranking: Ranking, column: int) -> Iterator[tuple[Metric, Spread, Influence | None]]:
        """Tracing effects back to rows is slow, so it is done only for weights, clusters, means and comparisons."""
        scored = self.scored
        traced = len(scored.averaged_columns) > 1 or len(scored.rows.models) > 1 or not scored.plain
        slots = ranking.slots(scored.values[column], scored.is_true(column)) if traced else None
        unit_sizes = scored.unit_sizes(column)
        for metric in RANK_METRICS:
            value, effects = ranking.value(metric), ranking.effects(metric, *unit_sizes)
            margins, influence = (effects.fall, effects.rise, effects.correction), None
            if slots is not None:
                per_row = ranking.effect_table(effects)[slots]
                influence = Influence(value, per_row if scored.plain else scored.units.totals(per_row), *margins)
            if influence is None or scored.plain:
                yield metric, Spread(value, ranking.variance(effects), *margins, scored.unit_count), influence
            else:
                yield metric, influence.spread(scored.units), influence

    def _describe(self, ranking: Ranking, label: int, alone: bool) -> None:
        """Keep a class's curve if it is among the weakest, and its thresholds where it has its own."""
        rows, auc = self.scored.rows, ranking.value(ROC_AUC)
        name = rows.labels[label]
        self._tied_shares.append(ranking.sums["tied_pairs"] / (ranking.positives * ranking.negatives))
        if len(self._curves) < MOST_CURVES or auc < self._curves[-1][0]:
            self._curves = sorted([*self._curves, (auc, label, ranking.curve(name))], key=lambda kept: kept[:2])
            del self._curves[MOST_CURVES:]
        if alone:
            self._sums |= ranking.sums
            self._label = name
        if alone or rows.sets is not None:
            best = best_thresholds(ranking, name, self.settings, rows.weight is None, f1_only=not alone)
            self._thresholds += [shifted(threshold, self.scored.scores.offset) for threshold in best]

    def _calibrate(self, probabilities: Probabilities) -> None:
        calibration = probabilities.calibration
        decisions = calibration.weight.sum() / self.scored.total
        for metric, spread in probabilities.spreads.items():
            self.overall[metric.id] = from_spread(metric, spread, self.level)
            key = "sum_of_losses" if metric is catalog.LOG_LOSS else "sum_of_squared_errors"
            self._sums[key] = float(spread.value * calibration.weight.sum())
        self.overall[ECE.id] = calibration.error(self.level, self.scored.unit_count)
        self._sums |= {
            "sum_of_bin_gaps": calibration.sum_of_gaps,
            "scored": float(self.scored.total * round(decisions)),
        }
        self._bins = calibration.occupied_bins(self.level)
        self.baselines |= probabilities.baselines()

    def _top_k(self, asked: Iterable[int]) -> None:
        scored = self.scored
        classes, own = len(scored.values), scored.column_of(scored.rows.truth)
        of_truth = scored.score_of(scored.rows.truth)
        ahead = np.zeros(len(own), np.int32)
        for column, values in enumerate(scored.values):
            # As in scikit-learn, a tie goes to the later class.
            ahead += (values > of_truth) | ((values == of_truth) & (column > own))
        largest = np.cumsum(np.sort(scored.class_shares)[::-1])
        for k in sorted({*asked, *(k for k in (2, 5) if k < classes)}):
            metric, units = catalog.top_k_accuracy(k), scored.units
            within, beyond = units.totals(ahead < k), units.totals(ahead >= k)
            value = min(np.sum(units.repeat * within) / units.total, 1)
            self.overall[metric.id] = from_shares(metric, value, unit_shares(units, within, beyond), self.level)
            self.baselines[metric.id] = min(largest[min(k, classes) - 1], 1)


class _MeanOverClasses:
    def __init__(self) -> None:
        self.effects: Floats | None = None
        self.parts: list[tuple[float, float, float, float]] = []

    def add(self, influence: Influence | None) -> None:
        if influence is not None:
            self.effects = influence.effects if self.effects is None else self.effects + influence.effects
            self.parts.append((influence.value, influence.fall, influence.rise, influence.correction))

    def influence(self) -> Influence:
        assert self.effects is not None
        values, falls, rises, corrections = np.array(self.parts).T
        count = len(values)
        return Influence(
            values.mean(), self.effects / count, falls.max() / count, rises.max() / count, corrections.mean()
        )
