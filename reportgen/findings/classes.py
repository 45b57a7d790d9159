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


def unanswered(d: Diagnosis) -> Findings:
    if d.unanswered:
        yield found(
            "missing-predictions", "warning", count=d.unanswered, total=d.total, invalid=d.model.invalid_answers
        )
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
