"""Differences between two models on the same rows. They are paired, so rows on which both agree add no noise."""

import numpy as np

from reportgen.arrays import Floats, add_up, distinct
from reportgen.metrics.catalog import F1, Metric
from reportgen.metrics.counts import CountMetrics
from reportgen.metrics.expression import Operation, Scope
from reportgen.metrics.jackknife import Influence, Spread, mean_influence, shifted_classes
from reportgen.metrics.ordinal import ordinal_influence
from reportgen.metrics.sample import OUTCOMES, Entries, Sample, Units, rows_right
from reportgen.metrics.scored import ScoreFigures
from reportgen.predictions import NO_PREDICTION, Predictions


def count_difference(metric: Metric, a: CountMetrics, b: CountMetrics) -> Spread | None:
    """b − a in a metric of the predicted labels. None where either has no value."""
    return _difference(_influence(metric, a), _influence(metric, b), a.sample.units)


def class_difference(metric: Metric, a: Sample, b: Sample, label: int) -> Spread | None:
    """b − a in a share of any one class, where each row has one."""
    return _difference(_share_influence(metric, a, label), _share_influence(metric, b, label), a.units)


def _difference(before: Influence | None, after: Influence | None, units: Units) -> Spread | None:
    return (after - before).spread(units) if before and after and not np.isnan(after.value - before.value) else None


def _influence(metric: Metric, counts: CountMetrics) -> Influence | None:
    if metric.interval == "class share":
        return _share_influence(metric, counts.sample, counts.sample.cells.positive)
    return ordinal_influence(counts.sample, metric) if metric.interval == "ordinal" else counts.influence(metric)


def _outcomes(sample: Sample, label: int | None) -> Scope:
    """Each cell's outcome for one class, as 0 or 1."""
    true, said = sample.cells.truth == label, sample.predicted == label
    blank = sample.predicted == NO_PREDICTION
    outcomes = {"TP": true & said, "FP": ~true & said, "FN": true & ~said, "TN": ~true & ~said & ~blank}
    outcomes["unanswered"] = ~true & blank
    return Scope({name: cells.astype(float) for name, cells in outcomes.items()})


def _share_influence(metric: Metric, sample: Sample, label: int | None) -> Influence | None:
    assert isinstance(metric.expression, Operation)
    units, outcomes = sample.units, _outcomes(sample, label)
    part, whole = (units.totals(outcomes.evaluate(side)) for side in (metric.expression.left, metric.expression.right))
    if not (total := float(np.sum(units.repeat * whole))):
        return None
    value, unit = float(np.sum(units.repeat * part)) / total, float(np.sum(units.repeat * whole**2)) / total
    step = unit / (total + unit)
    return Influence(value, (part - value * whole) / total, value * step, (1 - value) * step)


def cost_difference(a: Sample, b: Sample, miss_cost: float, alarm_cost: float) -> Spread:
    """In the mean cost of a row, as a share of the larger cost. No answer costs as much as a wrong one."""
    is_true = a.cells.truth == a.cells.positive
    before, after = (np.where(is_true, miss_cost, alarm_cost) * ~sample.right for sample in (a, b))
    return mean_influence(a.units, (after - before) / (max(miss_cost, alarm_cost) or 1), -1, 1).spread(a.units)


def accuracy_difference(rows: Predictions, a: int, b: int) -> Spread:
    units = Units.of(rows)
    return mean_influence(units, rows_right(rows, b).astype(float) - rows_right(rows, a), -1, 1).spread(units)


def f1_differences(first: Sample, second: Sample) -> Spread:
    """Of every class at once."""

    def f1(scope: Scope) -> Floats:
        return np.nan_to_num(scope.evaluate(F1.expression))

    def parts(sample: Sample) -> tuple[Floats, Floats, Floats, Floats]:
        """Each class's F1, each entry's effect on it, and its fall with one more miss and rise with one more hit."""
        value, entries = f1(sample.scope), sample.entries
        without = f1(shifted_classes(sample.scope, Entries(entries.unit, entries.label, -entries.counts)))
        counts, unit = dict(zip(OUTCOMES, sample.counts, strict=True)), sample.sizes.unit[0]
        missed, hit = (f1(Scope(counts | {name: counts[name] + unit})) for name in ("FN", "TP"))
        return value, value[entries.label] - without, value - missed, hit - value

    (value_a, effects_a, fall_a, rise_a), (value_b, effects_b, fall_b, rise_b) = parts(first), parts(second)
    unit = np.concatenate([first.entries.unit, second.entries.unit])
    label = np.concatenate([first.entries.label, second.entries.label])
    example, pair = distinct([unit, label])
    effects = add_up(pair, np.concatenate([-effects_a, effects_b]))
    variance = add_up(label[example], first.units.repeat[unit[example]] * effects**2, first.classes)
    units = np.full(first.classes, first.units.effective_count)
    return Spread(value_b - value_a, variance, fall_b + rise_a, rise_b + fall_a, np.zeros(first.classes), units)


def least_cost_difference(
    a: ScoreFigures, b: ScoreFigures, model_a: int, model_b: int, costs: tuple[float, float]
) -> Spread:
    """As `cost_difference`, but a model that has no threshold of its own gets its cheapest."""
    before, after = (_row_costs(own, model, costs) for own, model in ((a, model_a), (b, model_b)))
    units = b.scored.units
    return mean_influence(units, (after - before) / (max(costs) or 1), -1, 1).spread(units)


def _row_costs(figures: ScoreFigures, model: int, costs: tuple[float, float]) -> Floats:
    scored = figures.scored
    rows, (column,) = scored.rows, scored.averaged_columns
    is_true, is_wrong = scored.is_true(column), scored.predicted != rows.truth
    if rows.models[model].cut.is_default:
        cheapest = next(choice for choice in figures.thresholds if choice.goal == "cost")
        order = np.argsort(-scored.values[column], kind="stable")
        taken = np.cumsum(np.ones(len(order)) if rows.mass is None else rows.mass[order])
        is_flagged = np.zeros(len(order), bool)
        is_flagged[order] = taken <= (cheapest.tp + cheapest.fp) * (1 + 1e-12)
        is_wrong = is_flagged != is_true
    return np.where(is_true, *costs) * is_wrong
