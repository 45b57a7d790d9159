"""What the first screen says: can the model be trusted, where does it fail, and how sure is that."""

from collections.abc import Iterator
from typing import NamedTuple

from reportgen.findings import thresholds
from reportgen.findings.answer import comparison_headline, comparison_sentences
from reportgen.findings.baseline import baseline_headline, baseline_sentences
from reportgen.findings.calibration import is_miscalibrated
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.facts import Measured
from reportgen.findings.folds import fold_headline, fold_sentences
from reportgen.findings.groups import group_headline, group_sentences, ranking_headline
from reportgen.findings.headlines import doubt_of_data, lack_of_skill, own_headline
from reportgen.findings.pairs import errors
from reportgen.findings.release import is_open_though_unchanged
from reportgen.findings.slices import slice_headline, slice_sentences
from reportgen.findings.thresholds import reaches
from reportgen.findings.time import improvement_headline, time_headline, time_sentences, worsening_headline
from reportgen.rounding import printed_gap
from reportgen.said import Said, said


class Verdict(NamedTuple):
    """Macros of `wording/verdict`. The headline fits a subject line; the others are paragraphs."""

    headline: list[Said]
    comparison: list[Said]
    model: list[Said]
    further: list[Said]


def verdict(d: Diagnosis) -> Verdict:
    """The headline is the gravest thing that applies. A failed requirement goes before any."""
    unmet = [said("fails_requirements", count=len(d.results.unmet))] if d.results.unmet else []
    requirements = list(_requirements(d))
    if d.is_unusable:
        return Verdict([*unmet, *doubt_of_data(d)], [], [_unusable(d)], requirements)
    headline = (
        [*doubt_of_data(d)]
        or _of_comparison(d)
        or [ranking_headline(d) or lack_of_skill(d) or _since_baseline(d) or _failing_part(d) or own_headline(d)]
    )
    comparison, model = list(comparison_sentences(d)) if d.comparisons else [], _of_model(d)
    if not d.perfect:
        (comparison if _speaks_of_f1(comparison) else model).append(said("what_f1_is", is_mean=d.lead_id == "macro_f1"))
    where = [*time_sentences(d, headline), *group_sentences(d), *slice_sentences(d, headline), *fold_sentences(d)]
    return Verdict([*unmet, *headline], comparison, model, [*baseline_sentences(d, headline), *where, *requirements])


def _of_comparison(d: Diagnosis) -> list[Said]:
    """Beating another model is no all-clear for one that is worse than the baseline."""
    headline = comparison_headline(d)
    fall = baseline_headline(d, "yet_worse_since") if len(headline) == 1 else None
    return [*headline, fall] if fall else headline


def _since_baseline(d: Diagnosis) -> Said | None:
    """The baseline is compared with the pooled figures, which may not describe the model as it is now."""
    fall = baseline_headline(d)
    return fall and (worsening_headline(d) or improvement_headline(d) or fall)


def _failing_part(d: Diagnosis) -> Said | None:
    return group_headline(d) or time_headline(d) or slice_headline(d) or fold_headline(d) or improvement_headline(d)


def _speaks_of_f1(sentences: list[Said]) -> bool:
    figures = (fact for sentence in sentences for fact in sentence.facts.values() if isinstance(fact, Measured))
    return any(figure.metric.beta for figure in figures)


def _unusable(d: Diagnosis) -> Said:
    if d.one_class:
        return said("one_class", focus=d.focus)
    if d.inverted:
        return said("inverted", swapped=d.swapped_accuracy)
    return said("mixed_up" if d.renaming else "scores_inverted")


def _of_model(d: Diagnosis) -> list[Said]:
    if d.perfect:
        doubts = [said("luck"), said("leak")] if d.sampled else []
        return [said("perfect" if d.task.exclusive else "exact_match"), *doubts]
    if d.threshold_misfits:
        return [*_of_scores(d), said("at_our_threshold", threshold=d.model.threshold)]
    ours = [said("threshold_is_ours", threshold=d.model.threshold)] if d.model.threshold_is_default else []
    if not d.task.exclusive:
        accuracy = said("label_accuracy", share=d.label_accuracy, no_skill=d.share_of_absent_labels)
        weakness = [_weakness(d)] if d.true_classes and d.focus.counts.fn + d.focus.counts.fp else []
        return [*ours, accuracy, said("exact_match"), *weakness, _advice(d)]
    if d.comparisons:
        # The comparison has given the misses and false alarms of two classes.
        is_said = len(d.comparisons) == 1 and errors(d, d.comparisons[0])
        return [said("accuracy_of", name=d.model.name), *([] if is_said else [_weakness(d)]), _advice(d)]
    is_hollow = d.misleads and d.beats_baseline and d.baseline >= 1 - 2 * thresholds.RARE_CLASS
    return [
        *ours,
        said("accuracy_but_baseline" if is_hollow else "accuracy_and_baseline"),
        _weakness(d),
        *_cost(d),
        _advice(d),
    ]


def _cost(d: Diagnosis) -> Iterator[Said]:
    if d.costs and not d.costs_more_than_no_model:
        yield said("its_cost", own=d.costs[0], of_none=d.costs[1], of_all=d.costs[2])


def _of_scores(d: Diagnosis) -> Iterator[Said]:
    yield said("ranking", auc=d.figure("roc_auc"), name=d.model.scores and d.model.scores.label)
    if "ece" in d.metrics and d.sampled and not is_miscalibrated(d):
        yield said("calibrated")


def _effects_cancel(d: Diagnosis) -> bool:
    """Whether class sizes open a gap that precision then closes."""
    size_effect = abs(d.accuracy.or_zero - d.metrics["balanced_accuracy"].or_zero)
    return d.lead_id == "macro_f1" and reaches(size_effect, 2 * thresholds.DISAGREEMENT)


def _advice(d: Diagnosis) -> Said:
    """Which figure to quote. None is endorsed unless it clearly beats what no skill would give."""
    no_skill = d.model.baselines[d.lead_id]
    facts = {"no_skill": no_skill, "by_flagging_all": d.lead_id == "f1" or not d.task.exclusive}
    if d.judge_id != d.lead_id:
        figure = d.figure(d.judge_id)
        if d.results.settings.judge_by:
            return said("quote_asked", figure=figure, no_skill=d.model.baselines.get(d.judge_id))
        return said("quote_ordinal", figure=figure)
    if d.too_few_rows:
        return said("quote_intervals")
    if d.task.exclusive and d.gap < 0 and reaches(d.unanswered / d.total, thresholds.DISAGREEMENT):
        return said("quote_answered")
    if d.lacks_skill or d.has_little_skill:
        return said("quote_no_skill", **facts)
    if round(d.lead.at_least - no_skill, 12) <= 0:
        return said("quote_f1_with_no_skill", **facts, is_below=d.lead.or_zero <= no_skill, misleads=d.misleads)
    closeness = {"gap": printed_gap(d.accuracy.or_zero, d.lead.or_zero), "is_below": d.gap > 0}
    if not d.task.exclusive:
        return said("quote_macro_f1")
    if d.comparisons or d.results.settings.has_costs:
        # A misleading gap has a finding, which gives its size.
        return said("f1_alone") if d.misleads else said("f1_beside_accuracy", **closeness)
    if d.misleads:
        return said("quote_f1")
    if d.accuracy.at_least <= d.baseline:
        return said("quote_f1_alone")
    if d.understates:
        return said("quote_both")
    if reaches(d.gap, thresholds.DISAGREEMENT):
        return said("quote_accuracy")
    if _effects_cancel(d):
        return said("quote_classes", **closeness)
    return said("quote_weak_classes" if d.weak_classes or d.never_predicted else "quote_either", **closeness)


def _weakness(d: Diagnosis) -> Said:
    """The focus class's commoner kind of error first."""
    name, entry = d.focus.name, d.focus.counts
    if d.constant_answer and d.constant_answer != name:
        return said("constant_answer", answer=d.constant_answer, focus=d.focus)
    chosen_as = "positive" if d.lead_id == "f1" else "weakest" if name == d.weakest_first[0] else "clearly weakest"
    if not entry.predicted:
        return said("never_predicts", focus=d.focus, chosen_as=chosen_as)
    if d.mostly_misses:
        return said("mostly_misses", focus=d.focus, chosen_as=chosen_as)
    is_low = 0 < d.focus.precision.estimate.or_zero < thresholds.LOW_PRECISION
    return said("mostly_false_alarms", focus=d.focus, chosen_as=chosen_as, is_low=is_low)


def _requirements(d: Diagnosis) -> Iterator[Said]:
    rules = d.results.requirements
    met = len(rules) - len(d.results.unmet)
    is_lenient = d.results.sampling and not d.results.settings.strict
    doubted = [rule for rule in rules if is_lenient and rule.met and not rule.certain]
    uncertain = sum(not is_open_though_unchanged(d, rule) for rule in doubted)
    if len(rules) == 1:
        yield said("one_requirement", is_met=bool(met), is_uncertain=bool(uncertain))
    elif rules:
        yield said("requirements", met=met, count=len(rules), uncertain=uncertain)
    if gone := {str(part): part for rule in rules for part in rule.gone}:
        yield said("unchecked", gone=list(gone.values()))
