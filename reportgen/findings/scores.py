"""Findings about scores and probabilities."""

from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.rule import Findings, Rule, found
from reportgen.findings.thresholds import reaches
from reportgen.metrics.catalog import Metric, f_beta
from reportgen.metrics.expression import Scope
from reportgen.results import Threshold
from reportgen.rounding import printed_gap


def at_threshold(metric: Metric, counts: Threshold) -> float:
    return float(Scope({"TP": counts.tp, "FP": counts.fp, "FN": counts.fn}).evaluate(metric.expression))


def looks_tuned(d: Diagnosis, best: list[Threshold]) -> bool:
    """Whether several labels' predictions already reach their best F1, to the places shown."""
    pairs = [(at_threshold(f_beta(1), choice), d.classes[choice.label].metrics["f1"].or_zero) for choice in best]
    return len(pairs) > 2 and not d.perfect and not any(printed_gap(*pair) for pair in pairs)


def direction(d: Diagnosis) -> Findings:
    auc = d.metrics.get("roc_auc")
    if auc and auc.high is not None and auc.high < 0.5 and not d.inverted:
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
    scores = d.model.scores
    if scores is None or not scores.thresholds or scores.n < d.results.n or d.lead_id != "f1" or d.inverted:
        return
    best = next(entry for entry in scores.thresholds if entry.goal == "f1")
    f1 = at_threshold(f_beta(1), best)
    to_beat = max(d.lead.at_most, d.model.baselines["f1"] + thresholds.THRESHOLD_GAIN)
    if reaches(f1 - d.lead.or_zero, thresholds.THRESHOLD_GAIN) and f1 > to_beat:
        yield found("better-threshold", "note", threshold=best.threshold, f1=f1)


RULES: list[Rule] = [direction, contradictions, coverage, better_threshold]
