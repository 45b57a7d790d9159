"""The thresholds that best meet each goal on this data."""

from decimal import Decimal
from typing import Any

import numpy as np

from reportgen.metrics.catalog import f_beta
from reportgen.metrics.estimates import as_counts
from reportgen.metrics.expression import Scope
from reportgen.metrics.ranking import Ranking
from reportgen.metrics.scored import ScoredRows
from reportgen.results import Settings, Threshold


def best_thresholds(scored: ScoredRows, ranking: Ranking, label: str, settings: Settings) -> list[Threshold]:
    """Every goal for a lone class, and only F1 and cost for each of many labels. Rival classes have no thresholds."""
    if not scored.of_one_class and scored.shape != "each label":
        return []
    missed = ranking.positives - ranking.tp
    counts = Scope({"TP": ranking.tp, "FP": ranking.fp, "FN": missed})
    chosen: dict[Any, Any] = {"f1": np.argmax(counts.evaluate(f_beta(1).expression))}
    if scored.of_one_class:
        chosen["f2"] = np.argmax(counts.evaluate(f_beta(2).expression))
        chosen["recall"] = np.argmax(ranking.tp >= (settings.target_recall - 1e-12) * ranking.positives)
        precise = np.flatnonzero(ranking.precision >= settings.target_precision - 1e-12)
        if len(precise):
            chosen["precision"] = precise[-1]
    if settings.miss_cost is not None or settings.alarm_cost is not None:
        miss_cost, alarm_cost = error_costs(settings.miss_cost, settings.alarm_cost)
        cost = miss_cost * missed + alarm_cost * ranking.fp
        chosen["cost"] = np.argmin(cost) if cost.min() <= miss_cost * ranking.positives else None
    return [_at(scored, ranking, goal, label, level) for goal, level in chosen.items()]


def error_costs(miss_cost: float | None, alarm_cost: float | None) -> tuple[float, float]:
    """A cost that is not given is 1."""
    return 1.0 if miss_cost is None else miss_cost, 1.0 if alarm_cost is None else alarm_cost


def _at(scored: ScoredRows, ranking: Ranking, goal: Any, label: str, level: int | None) -> Threshold:
    """With no `level`, nothing is flagged."""
    whole = scored.rows.weight is None
    if level is None:
        return Threshold(goal, label, None, 0, 0, as_counts([ranking.positives], whole)[0])
    threshold = ranking.short_threshold(level)
    if scored.scores.offset:
        threshold = float(Decimal(scored.scores.offset) + Decimal(repr(threshold)))
    tp, fp, fn = as_counts([ranking.tp[level], ranking.fp[level], ranking.positives - ranking.tp[level]], whole)
    return Threshold(goal, label, threshold, tp, fp, fn)
