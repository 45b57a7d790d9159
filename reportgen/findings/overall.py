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


def _pays_off(d: Diagnosis) -> bool:
    """Whether the model, at the costs given, beats both flagging nothing and flagging everything."""
    return bool(d.costs and d.shows_skill and d.costs[0] < min(d.costs[1:]))


def cost(d: Diagnosis) -> Findings:
    if d.costs and d.costs_more_than_no_model and not d.is_unusable:
        severity: Severity = "critical" if d.costs[0] >= thresholds.FAR_DEARER * min(d.costs) else "warning"
        yield found("not-worth-its-cost", severity, least=min(d.costs), flags_all=d.costs[2] < d.costs[1])


def skill(d: Diagnosis) -> Findings:
    if d.is_unusable or d.threshold_misfits:
        return
    kappa = d.figure("kappa")
    if d.has_little_skill:
        recall, guessing = d.figure("balanced_accuracy"), d.model.baselines["balanced_accuracy"]
        yield found("little-skill", "warning", recall=recall, guessing=guessing)
    elif not d.beats_baseline and d.model.threshold_is_default and not d.is_cut_by_us and not d.shows_skill:
        yield found("no-better-than-baseline", "critical", "scores_lack_skill", auc=d.figure("roc_auc"))
    elif not d.beats_baseline and not _pays_off(d):
        yield found(
            "no-better-than-baseline",
            "warning" if d.shows_skill or d.is_cut_by_us or d.too_few_rows else "critical",
            is_worse=round(d.accuracy.or_zero - d.baseline, 12) < 0,
            shows_skill=d.shows_skill,
            is_constant=bool(d.constant_answer),
            kappa=d.figure(d.judge_id) if d.judge_id == "kappa_quadratic" else kappa,
        )
    elif d.accuracy.at_least <= d.baseline and not d.shows_skill:
        is_settled = kappa.estimate.at_most < thresholds.LITTLE_SKILL and not d.is_cut_by_us
        yield found("not-clearly-better", "critical" if is_settled else "warning")


def accuracy_misleads(d: Diagnosis) -> Findings:
    if d.is_unusable or d.threshold_misfits or not d.misleads:
        return
    is_severe = reaches(d.gap, thresholds.SEVERE_DISAGREEMENT) and d.lead.at_most < d.accuracy.or_zero
    severity: Severity = "critical" if is_severe and not (d.is_cut_by_us or _pays_off(d)) else "warning"
    gap = printed_gap(d.accuracy.or_zero, d.lead.or_zero)
    if len(d.classes) > 2:
        below = [e for e in d.classes.values() if round(e.metrics["f1"].or_zero - d.accuracy.or_zero, 12) < 0]
        share = sum(entry.support for entry in below) / d.total
        facts: dict[str, object] = {"gap": gap, "below": len(below), "classes": len(d.classes), "share": share}
        yield found("accuracy-misleads", severity, "accuracy_misleads_over_classes", **facts)
    elif (share := d.focus.counts.support / d.total) < thresholds.RARE_CLASS and d.mostly_misses:
        yield found("accuracy-misleads", severity, gap=gap, name=d.focus.name, share=share)
    else:
        name, errors = d.positive or d.focus.name, sum(entry.fn for entry in d.classes.values())
        kinds = {"misses": d.model.classes[name].fn, "false alarms": d.model.classes[name].fp, "blank": d.unanswered}
        kind = max(kinds, key=kinds.__getitem__)
        facts = {"gap": gap, "name": name, "kind": kind, "count": kinds[kind], "errors": errors}
        yield found("accuracy-misleads", severity, "accuracy_hides_errors", **facts)


def f1_flatters(d: Diagnosis) -> Findings:
    if d.positive is None or d.lead_id == "f1" or d.is_unusable or d.threshold_misfits:
        return
    if reaches(d.metrics["f1"].or_zero - d.lead.or_zero, thresholds.DISAGREEMENT):
        yield found("f1-flatters", "warning", f1=d.figure("f1"), no_skill=d.model.baselines["f1"])


def every_label_baseline(d: Diagnosis) -> Findings:
    f1, no_skill = d.figure("micro_f1"), d.model.baselines["micro_f1"]
    if d.lacks_skill and not (d.is_unusable or d.threshold_misfits):
        yield found("no-better-than-baseline", "critical", "no_better_than_every_label", f1=f1, no_skill=no_skill)


def sparse_labels(d: Diagnosis) -> Findings:
    gap = d.label_accuracy - d.lead.or_zero
    if reaches(gap, thresholds.DISAGREEMENT) and d.labels_are_sparse:
        yield found(
            "accuracy-misleads",
            "warning" if reaches(gap, thresholds.SEVERE_DISAGREEMENT) and not d.threshold_misfits else "note",
            "label_accuracy_misleads",
            gap=printed_gap(d.label_accuracy, d.lead.or_zero),
        )


RULES: list[Rule] = [mixed_up_labels, cost, skill, accuracy_misleads, f1_flatters]
RULES_FOR_LABEL_SETS: list[Rule] = [every_label_baseline, sparse_labels]
