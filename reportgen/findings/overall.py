"""Findings about the overall figures."""

from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.rule import Findings, Rule, found
from reportgen.findings.thresholds import reaches
from reportgen.results import Severity
from reportgen.rounding import printed_gap


def mixed_up_labels(d: Diagnosis) -> Findings:
    if d.inverted:
        yield found("predictions-look-inverted", "critical", mcc=d.figure("mcc"))
    elif d.renaming:
        accuracy, renamed = d.renaming
        old, new = next((old, new) for old, new in renamed.items() if old != new)
        yield found("labels-look-mixed-up", "critical", old=old, new=new, renamed_accuracy=accuracy)


def baseline(d: Diagnosis) -> Findings:
    if d.is_unusable:
        return
    if not d.beats_baseline:
        yield found(
            "no-better-than-baseline",
            "warning" if d.shows_skill else "critical",
            is_worse=round(d.accuracy.or_zero - d.baseline, 12) < 0,
            shows_skill=d.shows_skill,
            is_constant=bool(d.constant_answer),
            kappa=d.figure("kappa"),
        )
    elif d.accuracy.at_least <= d.baseline and not d.shows_skill:
        yield found("not-clearly-better", "warning")


def accuracy_misleads(d: Diagnosis) -> Findings:
    if d.inverted or not d.misleads:
        return
    is_severe = reaches(d.gap, thresholds.SEVERE_DISAGREEMENT) and d.lead.at_most < d.accuracy.or_zero
    severity: Severity = "critical" if is_severe else "warning"
    gap = printed_gap(d.accuracy.or_zero, d.lead.or_zero)
    if len(d.classes) == 2:
        entry = d.focus.counts
        share = entry.support / d.total
        is_rare = share < thresholds.RARE_CLASS and entry.fn >= entry.fp
        yield found("accuracy-misleads", severity, gap=gap, name=d.focus.name, share=share, is_rare=is_rare)
    else:
        below = [e for e in d.classes.values() if round(e.metrics["f1"].or_zero - d.accuracy.or_zero, 12) < 0]
        share = sum(entry.support for entry in below) / d.total
        facts = {"gap": gap, "below": len(below), "classes": len(d.classes), "share": share}
        yield found("accuracy-misleads", severity, "accuracy_misleads_over_classes", **facts)


def f1_flatters(d: Diagnosis) -> Findings:
    if d.positive is None or d.lead_id == "f1" or d.one_class or d.inverted:
        return
    if reaches(d.metrics["f1"].or_zero - d.lead.or_zero, thresholds.DISAGREEMENT):
        yield found("f1-flatters", "warning", f1=d.figure("f1"), no_skill=d.model.baselines["f1"])


def every_label_baseline(d: Diagnosis) -> Findings:
    f1, no_skill = d.figure("micro_f1"), d.model.baselines["micro_f1"]
    if not d.perfect and f1.estimate.or_zero <= no_skill:
        yield found("no-better-than-baseline", "critical", "no_better_than_every_label", f1=f1, no_skill=no_skill)


def sparse_labels(d: Diagnosis) -> Findings:
    gap = d.label_accuracy - d.lead.or_zero
    if reaches(gap, thresholds.DISAGREEMENT) and d.labels_are_sparse:
        yield found(
            "accuracy-misleads",
            "warning" if reaches(gap, thresholds.SEVERE_DISAGREEMENT) else "note",
            "label_accuracy_misleads",
            gap=printed_gap(d.label_accuracy, d.lead.or_zero),
        )


RULES: list[Rule] = [mixed_up_labels, baseline, accuracy_misleads, f1_flatters]
RULES_FOR_LABEL_SETS: list[Rule] = [every_label_baseline, sparse_labels]
