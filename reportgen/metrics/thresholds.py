"""The thresholds that best meet each goal on this data."""

from decimal import ROUND_FLOOR, Decimal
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
    positives = ranking.positives + _unscored_cases(scored, label)
    missed = positives - ranking.tp
    counts = Scope({"TP": ranking.tp, "FP": ranking.fp, "FN": missed})
    chosen: dict[Any, Any] = {"f1": np.argmax(counts.evaluate(f_beta(1).expression))}
    if scored.of_one_class:
        chosen["f2"] = np.argmax(counts.evaluate(f_beta(2).expression))
        if (sensitive := ranking.tp >= (settings.target_recall - 1e-12) * positives).any():
            chosen["recall"] = np.argmax(sensitive)
        precise = np.flatnonzero(ranking.precision >= settings.target_precision - 1e-12)
        if len(precise):
            chosen["precision"] = precise[-1]
    if settings.has_costs:
        miss_cost, alarm_cost = settings.costs
        cost = miss_cost * missed + alarm_cost * ranking.fp
        chosen["cost"] = np.argmin(cost) if cost.min() <= miss_cost * positives else None
    return [_at(scored, ranking, goal, label, level, positives) for goal, level in chosen.items()]


def _unscored_cases(scored: ScoredRows, label: str) -> float:
    """A case without a score is missed at every threshold."""
    if not scored.unscored.any() or not scored.rows.is_guarded:
        return 0.0
    rows = scored.all_rows.take(scored.unscored)
    has_it = scored.rows.has_label(rows.truth, rows.labels.index(label))
    return float(np.sum(has_it if rows.mass is None else rows.mass[has_it]))


def _at(scored: ScoredRows, ranking: Ranking, goal: Any, label: str, level: int | None, positives: float) -> Threshold:
    """With no `level`, nothing is flagged."""
    whole, other, is_guarded = not scored.rows.is_weighted, scored.scores.given_for, scored.rows.is_guarded
    if level is None:
        return Threshold(goal, label, None, 0, 0, as_counts([positives], whole)[0])
    tp, fp, fn = as_counts([ranking.tp[level], ranking.fp[level], positives - ranking.tp[level]], whole)
    score, below = float(ranking.levels[level]), ranking.next_below(level)
    if other is not None and is_guarded:
        # The values are minus the given scores, so the rows below the level are those that reach the threshold.
        above = -below if below > -np.inf else 0.011 * max(abs(score), 1) - score
        return Threshold(goal, label, _shortest(above, -score), tp, fp, fn, scored.rows.labels[other])
    threshold = _shortest(score, below, is_guarded)
    if scored.scores.offset:
        threshold = float(Decimal(scored.scores.offset) + Decimal(repr(threshold)))
    return Threshold(goal, label, threshold, tp, fp, fn)


def _shortest(score: float, below: float, in_single_precision: bool = True) -> float:
    """The number with the fewest digits that `score` reaches and `below` does not."""
    exact = Decimal(repr(score))
    for digits in range(2, 18):
        short = float(exact.quantize(Decimal(1).scaleb(exact.adjusted() - digits + 1), ROUND_FLOOR))
        with np.errstate(over="ignore"):
            # Scores in single precision are held against the threshold in single precision.
            is_rounded_down = in_single_precision and float(np.float32(short)) == below
        if short > below and not is_rounded_down:
            return short + 0.0
    return score + 0.0
