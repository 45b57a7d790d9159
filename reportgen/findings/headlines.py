"""The headlines about one model. They speak of cases and errors, since their reader may not know F1."""

from collections.abc import Iterator

from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.said import Said, said


def doubt_of_data(d: Diagnosis) -> Iterator[Said]:
    if d.one_class:
        yield said("headline_one_class")
    elif d.inverted:
        yield said("headline_inverted")
    elif d.renaming:
        yield said("headline_mixed_up")
    elif d.is_unusable:
        yield said("headline_scores_inverted")
    elif d.too_few_rows and not d.threshold_misfits and not any(p.verdict != "cannot tell" for p in d.comparisons):
        yield said("headline_too_little_data")


def lack_of_skill(d: Diagnosis) -> Said | None:
    """And the cases in which skill only seems to be lacking, because of the threshold or for want of cases."""
    if d.threshold_misfits or (d.ranks_well and (d.lacks_skill or d.has_little_skill)):
        facts = {"focus": d.focus, "mostly_misses": d.mostly_misses, "is_ours": d.threshold_misfits}
        return said("headline_threshold", auc=d.figure("roc_auc"), is_good=d.ranks_well, **facts)
    if d.lacks_skill and not d.task.exclusive:
        return said("headline_no_skill_in_labels")
    if d.lacks_skill and not d.beats_baseline:
        return said("headline_no_skill", is_worse=d.accuracy.at_most < d.baseline)
    if d.lacks_skill:
        has_few_cases = d.positive and min(entry.rows for entry in d.true_classes.values()) < thresholds.FEW_ROWS
        return said("headline_too_little_data" if has_few_cases else "headline_unclear_skill")
    return said("headline_little_skill", is_coin=len(d.true_classes) == 2) if d.has_little_skill else None


def own_headline(d: Diagnosis) -> Said:
    if d.perfect:
        return said("headline_perfect", count=d.results.n)
    if d.task.exclusive and 2 * d.unanswered > d.total * (1 - d.accuracy.or_zero):
        return said("headline_unanswered", count=d.unanswered, total=d.total)
    lagging = len({*d.weak_classes, *d.never_predicted})
    if d.results.settings.judge_by and d.judge_id != "accuracy":
        return said("headline_asked", figure=d.figure(d.judge_id), focus=d.focus, mostly_misses=d.mostly_misses)
    if d.judge_id == "kappa_quadratic":
        return said("headline_ordinal", kappa=d.figure(d.judge_id), lagging=lagging)
    if not d.task.exclusive:
        found, right = (d.figure(name) for name in ("micro_recall", "micro_precision"))
        return said("headline_label_sets", found=found, right=right, lagging=lagging)
    if len(d.classes) > 2 and lagging > 1:
        return said("headline_lagging", lagging=lagging, count=len(d.true_classes))
    is_hidden = d.misleads or bool(lagging)
    if len(d.classes) > 2 and not is_hidden:
        if min(entry.rows for entry in d.true_classes.values()) < thresholds.FEW_ROWS:
            return said("headline_mean_recall", recall=d.figure("balanced_accuracy"))
        return said("headline_lowest_recall", recall=min(e.metrics["recall"].or_zero for e in d.true_classes.values()))
    return said("headline_misses" if d.mostly_misses else "headline_false_alarms", focus=d.focus, is_hidden=is_hidden)
