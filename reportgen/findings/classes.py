"""Findings about single classes, and about rows that have none."""

from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.rule import Findings, Rule, found


def never_predicted(d: Diagnosis) -> Findings:
    if (names := d.never_predicted) and not (d.is_unusable or d.model.threshold_is_default):
        is_convincing = any(d.classes[name].rows >= thresholds.FEW_ROWS for name in names) or not d.sampled
        missed = sum(d.classes[name].support for name in names)
        yield found("class-never-predicted", "critical" if is_convincing else "warning", names=names, missed=missed)
    elif names and not d.is_unusable and not d.task.exclusive:
        yield found("class-never-predicted", "note", "below_our_threshold", names=names)


def weak_classes(d: Diagnosis) -> Findings:
    named = {*d.never_predicted, *([d.focus.name] if d.misleads and len(d.classes) == 2 else [])}
    weak = [(name, d.classes[name].metrics["f1"].or_zero) for name in d.weak_classes if name not in named]
    if weak and not (d.is_unusable or d.threshold_misfits):
        yield found("weak-classes", "warning", pooled=d.metrics["micro_f1"].or_zero, weak=weak)


def _hardest_hit(d: Diagnosis) -> tuple[str, float, float] | None:
    """The class that lacks answers far more often than the others: its name, those rows and its misses."""
    blanks = {true: count for true, predicted, count in d.model.confusion if predicted is None}
    many = [name for name, count in blanks.items() if count >= thresholds.TOO_FEW_FOR_INTERVALS]
    for name in sorted(many, key=lambda name: -blanks[name] / d.classes[name].support)[:1]:
        entry = d.classes[name]
        if blanks[name] * entry.others > thresholds.UNEVEN_BLANKS * entry.support * (d.unanswered - blanks[name]):
            return name, blanks[name], entry.fn
    return None


def unanswered(d: Diagnosis) -> Findings:
    if d.unanswered:
        counts = {"count": d.unanswered, "total": d.total, "invalid": d.model.invalid_answers}
        yield found("missing-predictions", "warning", **counts, hardest_hit=_hardest_hit(d))
    for other in (model for model in d.results.models[:-1] if model.invalid_answers):
        yield found(
            "missing-predictions", "warning", "rival_in_free_text", name=other.name, count=other.invalid_answers
        )


def never_true(d: Diagnosis) -> Findings:
    if (names := d.only_predicted) and d.true_classes and not d.one_class:
        yield found("class-never-true", "note", names=names, others=len(d.true_classes), f1=d.mean_f1_of_true_classes)


def empty_sets(d: Diagnosis) -> Findings:
    if d.empty_rows:
        f1, rest = d.metrics["samples_f1"].or_zero, d.total - d.empty_rows
        without = f1 * d.total / rest if rest > 1e-9 * d.total else None
        yield found("empty-label-sets", "note", count=d.empty_rows, f1=f1, without=without)


RULES: list[Rule] = [never_predicted, weak_classes, unanswered, never_true, empty_sets]
