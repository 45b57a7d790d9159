"""What the first screen says: can the model be trusted, where does it fail, and how sure is that."""

from collections.abc import Iterator
from typing import NamedTuple

from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.facts import Measured
from reportgen.findings.groups import group_sentences
from reportgen.findings.thresholds import reaches
from reportgen.rounding import printed_gap
from reportgen.said import Said, said


class Verdict(NamedTuple):
    """Macros of `wording/verdict.j2`. `headline` fits a subject line; `further` answers other questions."""

    headline: list[Said]
    evidence: list[Said]
    further: list[Said]


def verdict(d: Diagnosis) -> Verdict:
    headline, *evidence = _of_classes(d) if d.task.exclusive else _of_label_sets(d)
    unmet = [said("fails_requirements", count=len(d.results.unmet))] if d.results.unmet else []
    return Verdict([*unmet, headline], evidence, [*_comparison(d), *group_sentences(d), *_requirements(d)])


def _of_classes(d: Diagnosis) -> list[Said]:
    if d.one_class:
        return [said("headline_one_class"), said("one_class", focus=d.focus)]
    if d.inverted:
        return [said("headline_inverted"), said("inverted", swapped=d.swapped_accuracy)]
    if d.perfect:
        doubts = [said("luck"), said("leak")] if d.sampled else []
        return [said("headline_perfect", count=d.results.n), said("perfect"), *doubts]
    is_hollow = d.misleads and d.beats_baseline and d.baseline >= 1 - 2 * thresholds.RARE_CLASS
    return [
        _headline(d),
        said("accuracy_but_baseline" if is_hollow else "accuracy_and_baseline"),
        _weakness(d),
        _advice(d),
    ]


def _headline(d: Diagnosis) -> Said:
    entry = d.focus.counts
    if not d.beats_baseline and not d.shows_skill:
        return said("headline_no_skill")
    if d.too_few_rows:
        return said("headline_too_little_data")
    if d.misleads and len(d.classes) == 2 and entry.fn >= entry.fp:
        return said("headline_misses", focus=d.focus)
    if d.misleads and len(d.classes) == 2 and entry.tp:
        return said("headline_false_alarms", focus=d.focus)
    if d.misleads:
        return said("headline_f1_lower")
    if d.understates:
        return said("headline_f1_higher")
    agrees = abs(d.gap) < thresholds.DISAGREEMENT and not _effects_cancel(d)
    return said("headline_both", agrees=agrees, weak=len(d.weak_classes))


def _effects_cancel(d: Diagnosis) -> bool:
    """Whether class sizes open a gap that precision then closes."""
    size_effect = abs(d.accuracy.or_zero - d.metrics["balanced_accuracy"].or_zero)
    return d.lead_id == "macro_f1" and reaches(size_effect, 2 * thresholds.DISAGREEMENT)


def _advice(d: Diagnosis) -> Said:
    """Which figure to quote."""
    if d.too_few_rows:
        return said("quote_intervals")
    if d.misleads:
        return said("quote_f1")
    if not d.beats_baseline and not d.shows_skill:
        return said("quote_no_skill")
    if d.understates:
        return said("quote_both")
    if reaches(d.gap, thresholds.DISAGREEMENT):
        return said("quote_accuracy")
    closeness = {"gap": printed_gap(d.accuracy.or_zero, d.lead.or_zero), "is_below": d.gap > 0}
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
    error = "mostly_misses" if entry.fn >= entry.fp and entry.fn else "mostly_false_alarms"
    return said(error, focus=d.focus, chosen_as=chosen_as)


def _of_label_sets(d: Diagnosis) -> list[Said]:
    if d.perfect:
        return [said("headline_perfect", count=d.results.n), said("exact_match"), said("leak")]
    return [
        said("headline_label_sets", count=len(d.classes)),
        said("label_accuracy", share=d.label_accuracy, no_skill=d.share_of_absent_labels),
        said("exact_match"),
        *([_weakness(d)] if d.true_classes and d.focus.counts.fn + d.focus.counts.fp else []),
        said("quote_macro_f1"),
    ]


def _comparison(d: Diagnosis) -> Iterator[Said]:
    if len(d.comparisons) == 1:
        (pair,) = d.comparisons
        change = Measured(d.task.metric(pair.judged_by), pair.metrics[pair.judged_by])
        yield said("cannot_tell" if pair.verdict == "cannot tell" else "better_or_worse", pair=pair, change=change)
    elif d.comparisons:
        rivals = {
            outcome: [pair.a for pair in d.comparisons if pair.verdict == outcome]
            for outcome in ("better", "worse", "cannot tell")
        }
        yield said("against_several", name=d.model.name, outcomes=[entry for entry in rivals.items() if entry[1]])


def _requirements(d: Diagnosis) -> Iterator[Said]:
    rules = d.results.requirements
    met = len(rules) - len(d.results.unmet)
    is_lenient = d.results.sampling and not d.results.settings.strict
    uncertain = sum(rule.met and not rule.certain for rule in rules) if is_lenient else 0
    if len(rules) == 1:
        yield said("one_requirement", is_met=bool(met), is_uncertain=bool(uncertain))
    elif rules:
        yield said("requirements", met=met, count=len(rules), uncertain=uncertain)
