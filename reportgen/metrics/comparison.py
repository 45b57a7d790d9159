"""Two models on the same rows."""

from collections.abc import Mapping

import numpy as np
import scipy

from reportgen.exceptions import InputError
from reportgen.metrics import catalog
from reportgen.metrics.catalog import COST, F1, Metric
from reportgen.metrics.decision import Decision, Evidence, Gain, decide
from reportgen.metrics.estimates import estimate
from reportgen.metrics.jackknife import Spread
from reportgen.metrics.judge import judge_of_labels, judge_of_models, main_f1
from reportgen.metrics.measure import Measurement
from reportgen.metrics.paired import (
    accuracy_difference,
    cost_difference,
    count_difference,
    f1_differences,
    least_cost_difference,
)
from reportgen.metrics.paired_scores import paired_limits, paired_spreads
from reportgen.metrics.proportions import corrected
from reportgen.predictions import NO_PREDICTION, Predictions
from reportgen.results import Change, Comparison, Estimate, Settings

DIFFERENCES = (-1.0, 1.0)


def mcnemar(fixed: int, broken: int) -> float:
    """The exact two-sided p-value."""
    fewer, more = sorted((fixed, broken))
    return 1.0 if fewer == more else min(2 * float(scipy.special.betainc(more, fewer + 1, 0.5)), 1.0)


def compare(
    a: Measurement, b: Measurement, groups: list[tuple[dict[str, str], Predictions]], settings: Settings
) -> Comparison:
    """The verdict allows for the pairs that are reported: the audited model against each of the others."""
    first, second, level = a.counts.sample, b.counts.sample, b.counts.level
    cells, task, pairs = first.cells, first.task, len(first.cells.models) - 1
    is_two_sided = task.id == "binary" and cells.positive is not None and len(cells.labels) == 2
    f1 = main_f1(float(first.class_shares[cells.positive]) if is_two_sided else None)
    unanswered = max(first.mass[own.predicted == NO_PREDICTION].sum() for own in cells.models) / first.total
    judge = task.metric(judge_of_models(task, settings, judge_of_labels(task, settings, b.metrics, f1), unanswered))
    by_class = f1_differences(first, second)
    spreads = _differences(a, b, judge, by_class, is_two_sided)
    has_costs = is_two_sided and settings.has_costs
    costs = settings.costs
    is_ours = cells.models[first.model].cut.is_default, cells.models[second.model].cut.is_default
    if has_costs and any(is_ours) and a.scores and b.scores and "roc_auc" in spreads:
        spreads[COST.id] = least_cost_difference(a.scores, b.scores, first.model, second.model, costs)
    elif has_costs:
        spreads[COST.id] = cost_difference(first, second, *costs)

    saved = None
    if is_two_sided:
        misses, alarms = (cells.labels[cells.positive == own] for own in (1, 0))
        saved = a.classes[misses].fn - b.classes[misses].fn, a.classes[alarms].fn - b.classes[alarms].fn
    decision = Decision("cannot tell", judge.id)
    if level is not None:
        gains = {name: _gain(task.metric(name), spread, level, pairs) for name, spread in spreads.items()}
        decision = decide(Evidence(gains, judge.id, bool(settings.judge_by), is_ours, saved))

    fixed, broken = (round(first.count[x.right & ~y.right].sum()) for x, y in ((second, first), (first, second)))
    by_group = Spread.stack([accuracy_difference(rows, first.model, second.model) for _, rows in groups])
    return Comparison(
        a=cells.models[first.model].name,
        b=cells.models[second.model].name,
        mcnemar_p=mcnemar(fixed, broken),
        fixed=fixed,
        broken=broken,
        verdict=decision.verdict,
        judged_by=decision.judged_by,
        metrics=_estimates(spreads, level, max(costs)),
        classes=[
            Change(label, None, *judged)
            for label, judged in zip(cells.labels, _judged(by_class, level, pairs * len(cells.labels)), strict=True)
        ],
        groups=[
            Change(None, by, *judged)
            for (by, _), judged in zip(groups, _judged(by_group, level, pairs * len(groups)), strict=True)
        ],
        by_f1_alone=False,
        break_even=-saved[1] / saved[0] if saved and decision.verdict == "trade-off" and not any(is_ours) else None,
    )


def _differences(
    a: Measurement, b: Measurement, judge: Metric, by_class: Spread, is_two_sided: bool
) -> dict[str, Spread]:
    sample = a.counts.sample

    def of_counts(*metrics: Metric) -> dict[str, Spread]:
        return {m.id: spread for m in metrics if (spread := count_difference(m, a.counts, b.counts))}

    spreads = of_counts(*sample.task.compared)
    if sample.cells.positive is not None:
        spreads[F1.id] = by_class.pick(sample.cells.positive)
    if is_two_sided:
        spreads |= of_counts(catalog.RECALL, catalog.find_metric("specificity"))
    if a.scores and b.scores:
        spreads |= paired_spreads(a.scores, b.scores)
    if judge.id not in spreads and not judge.needs_scores and all(judge.id in own.metrics for own in (a, b)):
        spreads |= of_counts(judge)
    if judge.id not in spreads and judge.needs_scores:
        raise InputError(
            f"--judge-by {judge.id} cannot decide this comparison. Of the score metrics, roc_auc, average_precision, "
            "brier and log_loss can, where every model has them for the same rows."
        )
    return spreads


def _gain(metric: Metric, spread: Spread, level: float, pairs: int) -> Gain:
    def is_clear(looks: int) -> bool:
        low, high = paired_limits(metric.id, spread, corrected(level, pairs * looks))
        return bool(min(low, spread.value) > 0 or max(high, spread.value) < 0)

    return Gain(spread.value if metric.higher_is_better else -spread.value, is_clear)


def _estimates(spreads: Mapping[str, Spread], level: float | None, larger_cost: float) -> dict[str, Estimate]:
    estimates = {}
    for name, spread in spreads.items():
        limits = () if level is None else paired_limits(name, spread, level)
        scale = larger_cost if name == COST.id else 1
        estimates[name] = estimate(F1, *(scale * number for number in (spread.value, *limits)))
    return estimates


def _judged(spread: Spread, level: float | None, comparisons: int) -> list[tuple[Estimate, bool]]:
    """Each difference, and whether it is a loss beyond chance among so many comparisons."""
    values = np.atleast_1d(spread.value)
    low = high = strict_high = np.full(len(values), np.nan)
    if level is not None:
        low, high = np.atleast_1d(*spread.limits(level, DIFFERENCES))
        strict_high = np.atleast_1d(spread.limits(corrected(level, comparisons), DIFFERENCES)[1])
    columns = zip(values, low, high, strict_high < 0, strict=True)
    return [(estimate(F1, *numbers), bool(worse)) for *numbers, worse in columns]
