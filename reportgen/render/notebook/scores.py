"""The counts behind the curves, thresholds and calibration."""

from typing import Any

from reportgen.document.per_class import shown_classes
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.scores import at_threshold
from reportgen.metrics.catalog import F1, PRECISION, RECALL
from reportgen.render.notebook.parts import Stated, distinct, stated, tidy
from reportgen.results import Curve, Estimate, ScoreResult, Threshold
from reportgen.text import plain
from reportgen.wording.sentences import Sentences


def _curve_counts(d: Diagnosis, scores: ScoreResult, curve: Curve) -> dict[str, list[float]]:
    """The results keep rates, which the numbers of cases turn back into counts."""
    entry = d.model.classes[curve.label]
    sums = scores.sums if scores.label == curve.label else {}
    cases, others = sums.get("positives", entry.support), sums.get("negatives", entry.others)
    points = [(recall * cases, rate * others) for rate, recall in curve.roc]

    def count(value: float) -> float:
        return tidy(float(f"{value:.6g}")) if d.results.weighted else round(value)

    found, alarms = zip(*sorted({(count(tp), count(fp)) for tp, fp in points}), strict=True)
    return {"TP": list(found), "FP": list(alarms)}


def _outcome(choice: Threshold) -> Stated:
    values = {metric.id: at_threshold(metric, choice) for metric in (RECALL, PRECISION, F1)}
    return stated({name: Estimate(v if v == v else None, None, None) for name, v in values.items()}, values)


def score_facts(d: Diagnosis, say: Sentences, scores: ScoreResult) -> tuple[dict[str, Any], dict[str, Any]]:
    """What the cells are filled with, and the figures that they are checked against."""
    settings, shown, words = d.results.settings, set(shown_classes(d)), say.of("scores")
    choices = [own for own in scores.thresholds if scores.label or (own.label in shown and own.goal in ("f1", "cost"))]

    def name(choice: Threshold) -> str:
        threshold = words.flag_nothing() if choice.threshold is None else repr(choice.threshold)
        goal, label = words.goal(choice.goal, settings), None if scores.label else choice.label
        return plain(say.choice(label, goal, threshold, choice.threshold is not None))

    named = dict(zip(distinct(map(name, choices)), choices, strict=True))
    facts = {
        "curves": {curve.label: _curve_counts(d, scores, curve) for curve in scores.curves},
        "thresholds": [[name, tidy(own.tp), tidy(own.fp), tidy(own.fn)] for name, own in named.items()],
        "threshold_columns": ["FN", "FP", "recall", "precision", "f1", *["cost"] * settings.has_costs],
        "scored_label": scores.label,
        "current": plain(words.current()),
        "costs": [tidy(cost) for cost in settings.costs],
        "bins": [
            [round(own.stated, 4), tidy(own.weight), tidy(float(f"{own.weight * own.observed.or_zero:.12g}"))]
            for own in scores.calibration
        ],
    }
    reported = {
        "thresholds": {name: _outcome(own) for name, own in named.items()},
        "bins": {
            f"bin {at}": stated({"observed": own.observed}, ["observed"])
            for at, own in enumerate(scores.calibration, 1)
        },
    }
    return facts, reported
