"""The answer to a comparison, as macros of `wording/verdict/comparisons.j2`."""

from collections.abc import Iterator

from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.facts import Measured
from reportgen.findings.pairs import (
    against_the_verdict,
    before_and_after,
    errors,
    in_order,
    inverted_rivals,
    is_at_our_threshold,
    needs_threshold,
    ranking,
    ranking_metric,
    standing,
)
from reportgen.findings.slices import worse_somewhere
from reportgen.findings.time import reversal
from reportgen.metrics.catalog import COST
from reportgen.results import Comparison
from reportgen.rounding import printed_gap
from reportgen.said import Said, said


def comparison_headline(d: Diagnosis) -> list[Said]:
    """Empty where there is no answer that today's rules would stand by."""
    if not d.comparisons or d.comparisons[0].by_f1_alone:
        return []
    if names := inverted_rivals(d):
        return [said("rival_inverted", names=names)]
    headline = answer(d, d.comparisons[0]) if len(d.comparisons) == 1 else _answer_among_several(d)
    is_hollow = d.lacks_skill and not d.threshold_misfits
    if d.costs_more_than_no_model:
        return [headline, said("yet_too_dear", name=d.model.name)]
    return [
        headline,
        *([said("yet_no_skill", name=d.model.name)] if is_hollow else (reversal(d) or worse_somewhere(d))),
    ]


def answer(d: Diagnosis, pair: Comparison) -> Said:
    own = errors(d, pair)
    if names := needs_threshold(d, pair):
        return said("needs_threshold", pair=pair, names=names)
    if pair.verdict == "cannot tell":
        is_same = not pair.fixed + pair.broken and not any(round(c.or_zero, 12) for c in pair.metrics.values())
        return said("no_difference" if is_same else "cannot_tell", pair=pair)
    if pair.verdict == "trade-off":
        return said("trade_off", pair=pair, errors=own) if own else said("curves_cross", pair=pair)
    if pair.judged_by == COST.id:
        return said("by_cost", pair=pair, **before_and_after(d, pair, COST.id))
    if own and not d.results.settings.judge_by and not d.task.metric(pair.judged_by).needs_scores:
        return said("by_errors", pair=pair, errors=own)
    how = {"roc_auc": "by_ranking", "brier": "by_probabilities"}.get(pair.judged_by, "by_metric")
    return said(how, pair=pair, **before_and_after(d, pair, pair.judged_by))


def _answer_among_several(d: Diagnosis) -> Said:
    name, count, best = d.model.name, len(d.results.models), ranking(d)[0][0]
    pairs = in_order(d)
    rivals = {
        outcome: [pair.a for pair in pairs if pair.verdict == outcome]
        for outcome in ("worse", "trade-off", "cannot tell")
    }
    if rivals["worse"]:
        is_contested = any(best in (pair.a, pair.b) and pair.verdict == "trade-off" for pair in d.results.comparisons)
        rival = rivals["worse"][0]
        return said("behind", name=name, rival=rival, count=count, is_best=rival == best and not is_contested)
    if rivals["trade-off"]:
        return said("no_best", name=name, rivals=rivals["trade-off"], count=count)
    if rivals["cannot tell"] and best in rivals["cannot tell"]:
        return said("narrow_lead", best=best, rivals=[name], count=count)
    if rivals["cannot tell"]:
        return said(
            "narrow_lead" if best == name else "too_close", best=name, rivals=rivals["cannot tell"], count=count
        )
    return said("best", name=name, count=count)


def comparison_sentences(d: Diagnosis) -> Iterator[Said]:
    pairs = in_order(d)
    if pairs[0].by_f1_alone:
        yield said("earlier_answer")
        yield from evidence(d, pairs[0])
        return
    if inverted_rivals(d):
        return
    if len(pairs) == 1:
        yield from evidence(d, pairs[0])
        return
    order = ranking(d)
    yield said("order", figure=order[0][1], models=order)
    outcomes = [(o, [p.a for p in pairs if p.verdict == o]) for o in ("worse", "trade-off", "cannot tell", "better")]
    yield said("against_several", name=d.model.name, outcomes=[entry for entry in outcomes if entry[1]])
    for pair in [pair for pair in pairs if pair.verdict == "trade-off"][:1]:
        yield from evidence(d, pair)
    for pair in (pair for pair in pairs if pair.verdict in ("better", "worse")):
        if d.task.metric(pair.judged_by).needs_scores and pair.judged_by != ranking_metric(d):
            yield said("rests_on", pair=pair, **before_and_after(d, pair, pair.judged_by))
        for name in against_the_verdict(d, pair):
            yield said("goes_the_other_way", pair=pair, **before_and_after(d, pair, name))


def evidence(d: Diagnosis, pair: Comparison) -> Iterator[Said]:
    """Why the answer is what it is, and what it leaves out."""
    own, judge = errors(d, pair), pair.judged_by
    if pair.verdict == "trade-off" and own:
        yield said("break_even", pair=pair, errors=own)
    elif pair.verdict == "trade-off":
        auc, precision = (before_and_after(d, pair, name) for name in ("roc_auc", "average_precision"))
        yield said("which_end", pair=pair, auc=auc, precision=precision)
    elif needs_threshold(d, pair):
        yield said("no_common_ground")
    elif (
        own
        and pair.verdict == "cannot tell"
        and not (d.results.settings.judge_by or d.results.settings.has_costs or pair.by_f1_alone)
    ):
        yield said("neither_error_is_clear")
    elif judge in pair.metrics and not pair.by_f1_alone:
        change = Measured(d.task.metric(judge), pair.metrics[judge], d.class_of(judge))
        gap = printed_gap(*(figure.estimate.or_zero for figure in before_and_after(d, pair, judge).values()))
        is_rounded = judge != COST.id and gap != printed_gap(change.estimate.or_zero, 0)
        yield said("judged", pair=pair, change=change, is_rounded=is_rounded, is_corrected=len(d.comparisons) > 1)
    if COST.id in pair.metrics and judge != COST.id and not d.results.settings.judge_by:
        yield said("costs_are_close", **before_and_after(d, pair, COST.id))
    if COST.id in pair.metrics and is_at_our_threshold(d, pair):
        yield said("at_cheapest")
    if own and (own.misses.size or own.alarms.size):
        yield said("error_counts", pair=pair, errors=own)
    for name, sentence in (("roc_auc", "ranks"), ("brier", "probabilities")):
        if name != judge and name in pair.metrics:
            yield said(sentence, pair=pair, standing=standing(d, pair, name), **before_and_after(d, pair, name))
