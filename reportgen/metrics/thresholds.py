"""The thresholds that best meet each goal on this data."""

from decimal import Decimal
from typing import Any

import numpy as np
from msgspec.structs import replace

from reportgen.metrics.catalog import f_beta
from reportgen.metrics.estimates import as_counts
from reportgen.metrics.expression import Scope
from reportgen.metrics.ranking import Ranking
from reportgen.results import Settings, Threshold


def best_thresholds(ranking: Ranking, label: str, settings: Settings, whole: bool, f1_only: bool) -> list[Threshold]:
    missed = ranking.positives - ranking.tp
    counts = Scope({"TP": ranking.tp, "FP": ranking.fp, "FN": missed})
    chosen: dict[Any, Any] = {"f1": np.argmax(counts.evaluate(f_beta(1).expression))}
    if not f1_only:
        chosen["f2"] = np.argmax(counts.evaluate(f_beta(2).expression))
        chosen["recall"] = np.argmax(ranking.tp >= (settings.target_recall - 1e-12) * ranking.positives)
        precise = np.flatnonzero(ranking.precision >= settings.target_precision - 1e-12)
        if len(precise):
            chosen["precision"] = precise[-1]
    thresholds = [_at(ranking, goal, label, int(level), whole) for goal, level in chosen.items()]
    if settings.miss_cost is not None or settings.alarm_cost is not None:
        miss_cost, alarm_cost = error_costs(settings.miss_cost, settings.alarm_cost)
        cost = miss_cost * missed + alarm_cost * ranking.fp
        if cost.min() <= miss_cost * ranking.positives:
            thresholds.append(_at(ranking, "cost", label, int(np.argmin(cost)), whole))
        else:
            thresholds.append(Threshold("cost", label, None, 0, 0, as_counts([ranking.positives], whole)[0]))
    return thresholds


def shifted(choice: Threshold, offset: float) -> Threshold:
    if choice.threshold is None or not offset:
        return choice
    return replace(choice, threshold=float(Decimal(offset) + Decimal(repr(choice.threshold))))


def error_costs(miss_cost: float | None, alarm_cost: float | None) -> tuple[float, float]:
    """A cost that is not given is 1."""
    return 1.0 if miss_cost is None else miss_cost, 1.0 if alarm_cost is None else alarm_cost


def _at(ranking: Ranking, goal: Any, label: str, level: int, whole: bool) -> Threshold:
    tp, fp, fn = as_counts([ranking.tp[level], ranking.fp[level], ranking.positives - ranking.tp[level]], whole)
    return Threshold(goal, label, ranking.short_threshold(level), tp, fp, fn)
