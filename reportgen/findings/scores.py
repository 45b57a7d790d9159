"""Findings about scores and probabilities."""

import operator
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.rule import Findings, Rule, found
from reportgen.findings.thresholds import reaches
from reportgen.metrics.catalog import Metric, f_beta
from reportgen.metrics.expression import Scope
from reportgen.results import ClassResult, Threshold
from reportgen.rounding import printed_gap


def at_threshold(metric: Metric, counts: Threshold | ClassResult) -> float:
    return float(Scope({"TP": counts.tp, "FP": counts.fp, "FN": counts.fn}).evaluate(metric.expression))


def recommended_thresholds(d: Diagnosis) -> list[Threshold]:
    """One for each class or label that has any: of least cost if costs are given, and else of best F1."""
    scores, auc = d.model.scores, d.metrics.get("roc_auc")
    if scores is None or auc is None or d.is_unusable or auc.at_most < 0.5:
        return []
    if cheapest := [choice for choice in scores.thresholds if choice.goal == "cost"]:
        return cheapest
    best = [choice for choice in scores.thresholds if choice.goal == "f1"]
    # Scores that rank poorly have their best F1 near flagging everything, which is no advice.
    flags_all = all(choice.fp >= thresholds.NEARLY_ALL * d.model.classes[choice.label].others for choice in best)
    return [] if flags_all or auc.at_least <= 0.5 else best


def recommended_threshold(d: Diagnosis) -> Threshold | None:
    """The one threshold to use on a lone class's score."""
    return next(iter(recommended_thresholds(d)), None) if d.model.scores and d.model.scores.label else None


class Advice(NamedTuple):
    """What the recommended thresholds change. Each pair is before and after. Label sets have no one `choice`."""

    choice: Threshold | None
    misses: tuple[float, float]
    alarms: tuple[float, float]
    f1: tuple[float, float]
    cost: tuple[float, float] | None
    gains: bool


def threshold_advice(d: Diagnosis) -> Advice | None:
    if not (choices := {choice.label: choice for choice in recommended_thresholds(d)}):
        return None
    choice, settings = recommended_threshold(d), d.results.settings
    now = {name: d.model.classes[name] for name in (choices if choice else d.model.classes)}
    sides = list(now.values()), [choices.get(name, entry) for name, entry in now.items()]

    def both(figure: Callable[[Threshold | ClassResult], float]) -> tuple[float, float]:
        return sum(map(figure, sides[0])), sum(map(figure, sides[1]))

    f1, cost = both(lambda own: float(np.nan_to_num(at_threshold(f_beta(1), own))) / len(now)), None
    if any(own.goal == "cost" for own in choices.values()):
        cost = both(lambda own: settings.cost(own.fn, own.fp))
    gains = cost[1] < cost[0] * (1 - 1e-9) if cost else f1[1] > f1[0] + 1e-9
    return Advice(choice, both(lambda own: own.fn), both(lambda own: own.fp), f1, cost, gains)


def looks_tuned(d: Diagnosis, best: list[Threshold]) -> bool:
    """Whether several labels' predictions already reach their best F1, to the places shown."""
    pairs = [(at_threshold(f_beta(1), choice), d.classes[choice.label].metrics["f1"].or_zero) for choice in best]
    return len(pairs) > 2 and not d.perfect and not any(printed_gap(*pair) for pair in pairs)


def direction(d: Diagnosis) -> Findings:
    if d.scores_inverted and not d.inverted:
        yield found("scores-look-inverted", "critical", auc=d.figure("roc_auc"))


def contradictions(d: Diagnosis) -> Findings:
    scores = d.model.scores
    if scores and (count := scores.contradictions):
        yield found(
            "scores-contradict-labels",
            "warning" if reaches(count / scores.n, thresholds.MANY_CONTRADICTIONS) else "note",
            count=count,
            is_one_of_many=scores.kind == "classes" and d.results.task == "multiclass",
        )


def coverage(d: Diagnosis) -> Findings:
    scores = d.model.scores
    if scores and (count := d.results.n - scores.n):
        is_many = reaches(count / d.results.n, thresholds.MANY_ROWS_LEFT_OUT)
        yield found("missing-scores", "warning" if is_many else "note", count=count, scored=scores.n)


def better_threshold(d: Diagnosis) -> Findings:
    advice, scores = threshold_advice(d), d.model.scores
    if advice is None or scores is None or not advice.gains or (scores.label and d.positive is None):
        return
    is_default = d.model.threshold_is_default
    # A threshold would leave the rows without a score unanswered, which is no fair way to drop false alarms.
    if scores.n < d.results.n and not is_default and d.model.threshold is None:
        return
    before, after = advice.f1
    is_notable = reaches(after - before, thresholds.THRESHOLD_GAIN)
    if is_default:
        errors_before, errors_after = map(operator.add, advice.misses, advice.alarms)
        is_notable |= d.threshold_misfits or after >= thresholds.THRESHOLD_FACTOR * before
        is_notable |= errors_after <= (1 - thresholds.ERRORS_SPARED) * errors_before
    else:
        to_beat = max(d.lead.at_most, d.model.baselines.get("f1", 0) + thresholds.THRESHOLD_GAIN)
        is_notable &= d.lead_id == "f1" and after > to_beat
    if advice.cost or is_notable:
        yield found("better-threshold", "note", advice=advice, is_default=is_default)


RULES: list[Rule] = [direction, contradictions, coverage, better_threshold]
