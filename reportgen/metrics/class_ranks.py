"""The ranking of each class that has a score, and the mean over the classes."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from reportgen.arrays import Floats
from reportgen.metrics.catalog import AVERAGE_PRECISION, ROC_AUC, Metric
from reportgen.metrics.estimates import estimate, from_spread
from reportgen.metrics.jackknife import Influence, Spread
from reportgen.metrics.ranking import Ranking
from reportgen.metrics.scored import ScoredRows, ScoreFigures
from reportgen.metrics.thresholds import best_thresholds
from reportgen.results import Curve, Settings, Threshold

MOST_CURVES = 6


class _Summary(NamedTuple):
    """What is kept of a class's ranking, which is itself as large as the rows."""

    label: str
    sums: dict[str, float]
    spreads: dict[Metric, Spread]


def rank_figures(
    scored: ScoredRows, metrics: Sequence[Metric], settings: Settings, level: float | None
) -> ScoreFigures:
    undefined = {metric.id: estimate(metric, np.nan) for metric in metrics}
    by_class = dict.fromkeys(scored.labels.values(), undefined)
    averaged: list[_Summary] = []
    effects: dict[Metric, Any] = {}
    weakest: list[tuple[float, int, Curve]] = []
    thresholds: list[Threshold] = []
    for column, label in scored.labels.items():
        ranking = Ranking(scored.values[column], scored.is_true(column), scored.rows.mass)
        if not ranking.defined:
            continue
        spreads = {}
        for metric, spread, of_units in _spreads(scored, ranking, column, metrics):
            spreads[metric] = spread
            if of_units is not None and column in scored.averaged_columns:
                effects[metric] = effects[metric] + of_units if metric in effects else of_units
        by_class[label] = {metric.id: from_spread(metric, spread, level) for metric, spread in spreads.items()}
        if column in scored.averaged_columns:
            averaged.append(_Summary(label, ranking.sums, spreads))
            thresholds += best_thresholds(scored, ranking, label, settings)
            auc = ranking.value(ROC_AUC)
            if len(weakest) < MOST_CURVES or auc < weakest[-1][0]:
                weakest = sorted([*weakest, (auc, scored.scores.classes[column], ranking.curve(label))])[:MOST_CURVES]
    if not averaged:
        return ScoreFigures(scored, undefined, by_class)

    influences = {metric: _mean([one.spreads[metric] for one in averaged], effects[metric]) for metric in effects}
    if scored.of_one_class:
        overall = by_class[averaged[0].label]
    else:
        overall = {m.id: from_spread(m, influences[m].spread(scored.units), level) for m in metrics}
    share = np.mean([one.sums["positives"] / scored.total for one in averaged])
    tied = np.mean([one.sums["tied_pairs"] / (one.sums["positives"] * one.sums["negatives"]) for one in averaged])
    return ScoreFigures(
        scored,
        metrics=overall,
        by_class=by_class,
        baselines={ROC_AUC.id: 0.5, AVERAGE_PRECISION.id: float(share)},
        influences=influences,
        curves=[curve for _, _, curve in sorted(weakest, key=lambda kept: kept[1])],
        thresholds=thresholds,
        auc_error_bound=float(tied) / 2 if scored.scores.binned else None,
        sums=averaged[0].sums if scored.of_one_class else {},
        label=averaged[0].label if scored.of_one_class else None,
    )


def _spreads(
    scored: ScoredRows, ranking: Ranking, column: int, metrics: Sequence[Metric]
) -> Iterator[tuple[Metric, Spread, Floats | None]]:
    """Each metric's spread, and what each unit adds to it.

    Tracing effects back to units is slow, so it is done only for weights, clusters, means and comparisons.
    """
    traced = not scored.of_one_class or len(scored.rows.models) > 1 or not scored.plain
    slots = ranking.slots(scored.values[column], scored.is_true(column)) if traced else None
    unit_sizes = scored.unit_sizes(column)
    for metric in metrics:
        value, effects = ranking.value(metric), ranking.effects(metric, *unit_sizes)
        margins = effects.fall, effects.rise, effects.correction
        of_rows = None if slots is None else effects.table[slots]
        if of_rows is None or scored.plain:
            yield metric, Spread(value, ranking.variance(effects), *margins, scored.unit_count), of_rows
        else:
            of_units = scored.units.totals(of_rows)
            yield metric, Influence(value, of_units, *margins).spread(scored.units), of_units


def _mean(spreads: list[Spread], summed_effects: Floats) -> Influence:
    each, count = Spread.stack(spreads), len(spreads)
    fall, rise = each.fall.max() / count, each.rise.max() / count
    return Influence(each.value.mean(), summed_effects / count, fall, rise, each.correction.mean())
