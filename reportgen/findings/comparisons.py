"""Compared models: the answer that leads the verdict, and the findings."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.facts import Measured
from reportgen.findings.rule import Findings, Rule, found
from reportgen.metrics.catalog import COST
from reportgen.metrics.judge import judge_of_models
from reportgen.results import Change, Comparison, Estimate, ModelResult, Severity
from reportgen.rounding import printed_gap
from reportgen.said import Said, said


class Shift(NamedTuple):
    """A count of errors in the other model and in the audited one."""

    before: float
    after: float
    size: float
    is_more: bool


class Errors(NamedTuple):
    """Where there are `blanks`, the `alarms` are all errors on the other class."""

    name: str
    cases: float
    misses: Shift
    alarms: Shift
    blanks: bool


def _model(d: Diagnosis, name: str) -> ModelResult:
    return next(model for model in d.results.models if model.name == name)


def figure_of(d: Diagnosis, model: ModelResult, metric_id: str) -> Measured:
    """A model's own figure. Its cost is that of all its errors."""
    if metric_id != COST.id:
        return Measured(d.task.metric(metric_id), model.metrics[metric_id], d.class_of(metric_id))
    entry = model.classes[str(d.positive)]
    return Measured(COST, Estimate(d.cost(entry.fn, entry.fp + entry.unanswered), None, None))


def _both(d: Diagnosis, pair: Comparison, metric_id: str) -> dict[str, Measured]:
    return {"before": figure_of(d, _model(d, pair.a), metric_id), "after": figure_of(d, d.model, metric_id)}


def is_at_our_threshold(d: Diagnosis, pair: Comparison) -> bool:
    return "roc_auc" in pair.metrics and any(_model(d, name).threshold_is_default for name in (pair.a, pair.b))


def errors(d: Diagnosis, pair: Comparison) -> Errors | None:
    """With two classes, where the predictions are the models' own."""
    if d.positive is None or is_at_our_threshold(d, pair):
        return None
    other = next(name for name in d.model.classes if name != d.positive)
    counts = [(_model(d, pair.a).classes[name].fn, d.model.classes[name].fn) for name in (d.positive, other)]
    shifts = (Shift(before, after, abs(after - before), after > before) for before, after in counts)
    blanks = any(_model(d, name).classes[d.positive].unanswered for name in (pair.a, pair.b))
    return Errors(d.positive, d.model.classes[d.positive].support, next(shifts), next(shifts), blanks)


def ranking_metric(d: Diagnosis) -> str:
    if not d.results.settings.judge_by:
        if all(is_at_our_threshold(d, pair) for pair in d.comparisons):
            return "roc_auc"
        if all(COST.id in pair.metrics for pair in d.comparisons):
            return COST.id
    unanswered = max(_alone(d, model).unanswered for model in d.results.models) / d.total
    return judge_of_models(d.task, d.results.settings, d.judge_id, unanswered)


def _alone(d: Diagnosis, model: ModelResult) -> Diagnosis:
    return Diagnosis(replace(d.results, models=[model], comparisons=[]))


def inverted_rivals(d: Diagnosis) -> list[str]:
    rivals = [_alone(d, model) for model in d.results.models[:-1]]
    return [own.model.name for own in rivals if own.inverted or own.renaming or own.scores_inverted]


def ranking(d: Diagnosis) -> list[tuple[str, Measured]]:
    """The best first. A tie goes to the model that wins more of its pairs."""
    figures = [(model.name, figure_of(d, model, ranking_metric(d))) for model in d.results.models]
    sign = -1 if figures[0][1].metric.higher_is_better else 1

    def place(entry: tuple[str, Measured]) -> tuple[bool, float, int]:
        name, estimate = entry[0], entry[1].estimate
        return estimate.value is None, round(sign * estimate.or_zero, 12), -len(_outdone_by(d, name))

    return sorted(figures, key=place)


def _outdone_by(d: Diagnosis, name: str) -> set[str]:
    pairs = d.results.comparisons
    return {p.a for p in pairs if (p.b, p.verdict) == (name, "better")} | {
        p.b for p in pairs if (p.a, p.verdict) == (name, "worse")
    }


def in_order(d: Diagnosis) -> list[Comparison]:
    """The audited model's pairs, the strongest rival first."""
    names = [name for name, _ in ranking(d)]
    return sorted(d.comparisons, key=lambda pair: names.index(pair.a))


def comparison_headline(d: Diagnosis) -> list[Said]:
    """Empty where there is no answer that today's rules would stand by."""
    if not d.comparisons or d.comparisons[0].by_f1_alone:
        return []
    if names := inverted_rivals(d):
        return [said("rival_inverted", names=names)]
    headline = answer(d, d.comparisons[0]) if len(d.comparisons) == 1 else _answer_among_several(d)
    is_hollow = d.lacks_skill and not d.threshold_misfits and any(pair.verdict == "better" for pair in d.comparisons)
    return [headline, *([said("yet_no_skill", name=d.model.name)] if is_hollow else [])]


def _needs_threshold(d: Diagnosis, pair: Comparison) -> list[str]:
    """The models whose default threshold stands in the way of an answer."""
    is_open = pair.verdict == "cannot tell" and "roc_auc" not in pair.metrics and not d.results.settings.judge_by
    return [name for name in (pair.a, pair.b) if is_open and _model(d, name).threshold_is_default]


def answer(d: Diagnosis, pair: Comparison) -> Said:
    own = errors(d, pair)
    if names := _needs_threshold(d, pair):
        return said("needs_threshold", pair=pair, names=names)
    if pair.verdict == "cannot tell":
        is_same = not pair.fixed + pair.broken and not any(round(c.or_zero, 12) for c in pair.metrics.values())
        return said("no_difference" if is_same else "cannot_tell", pair=pair)
    if pair.verdict == "trade-off":
        return said("trade_off", pair=pair, errors=own)
    if pair.judged_by == COST.id:
        return said("by_cost", pair=pair, **_both(d, pair, COST.id))
    if own and not d.results.settings.judge_by and not d.task.metric(pair.judged_by).needs_scores:
        return said("by_errors", pair=pair, errors=own)
    how = {"roc_auc": "by_ranking", "brier": "by_probabilities"}.get(pair.judged_by, "by_metric")
    return said(how, pair=pair, **_both(d, pair, pair.judged_by))


def _answer_among_several(d: Diagnosis) -> Said:
    name, count, best = d.model.name, len(d.results.models), ranking(d)[0][0]
    rivals = {
        outcome: [pair.a for pair in in_order(d) if pair.verdict == outcome]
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
    for pair in [pair for pair in pairs if pair.break_even is not None][:1]:
        yield from evidence(d, pair)
    for pair in (pair for pair in pairs if pair.verdict in ("better", "worse")):
        if d.task.metric(pair.judged_by).needs_scores and pair.judged_by != ranking_metric(d):
            yield said("rests_on", pair=pair, **_both(d, pair, pair.judged_by))
        for name in _against_the_verdict(d, pair):
            yield said("goes_the_other_way", pair=pair, **_both(d, pair, name))


def _against_the_verdict(d: Diagnosis, pair: Comparison) -> list[str]:
    opposite = "worse" if pair.verdict == "better" else "better"
    return [name for name in ("roc_auc", "brier") if name in pair.metrics and _standing(d, pair, name) == opposite]


def evidence(d: Diagnosis, pair: Comparison) -> Iterator[Said]:
    """Why the answer is what it is, and what it leaves out."""
    own, judge = errors(d, pair), pair.judged_by
    if pair.verdict == "trade-off":
        yield said("break_even", pair=pair, errors=own)
    elif _needs_threshold(d, pair):
        yield said("no_common_ground")
    elif own and pair.verdict == "cannot tell" and not (d.results.settings.judge_by or d.has_costs or pair.by_f1_alone):
        yield said("neither_error_is_clear")
    elif judge in pair.metrics and not pair.by_f1_alone:
        change = Measured(d.task.metric(judge), pair.metrics[judge], d.class_of(judge))
        gap = printed_gap(*(figure.estimate.or_zero for figure in _both(d, pair, judge).values()))
        is_rounded = judge != COST.id and gap != printed_gap(change.estimate.or_zero, 0)
        yield said("judged", pair=pair, change=change, is_rounded=is_rounded, is_corrected=len(d.comparisons) > 1)
    if own and (own.misses.size or own.alarms.size):
        yield said("error_counts", pair=pair, errors=own)
    for name, sentence in (("roc_auc", "ranks"), ("brier", "probabilities")):
        if name != judge and name in pair.metrics:
            yield said(sentence, pair=pair, standing=_standing(d, pair, name), **_both(d, pair, name))


def _standing(d: Diagnosis, pair: Comparison, metric_id: str) -> str:
    change = pair.metrics[metric_id]
    if not round(change.or_zero, 12):
        return "same"
    if (pair.verdict == "cannot tell" and not pair.by_f1_alone) or change.at_least <= 0 <= change.at_most:
        return "unclear"
    return "better" if (change.or_zero > 0) == d.task.metric(metric_id).higher_is_better else "worse"


def losses(d: Diagnosis, comparison: Comparison) -> dict[str, list[tuple[Change, Measured]]]:
    """The classes and the groups that did worse, those beyond chance first, then the largest loss first."""

    def of(changes: list[Change], metric_id: str) -> list[tuple[Change, Measured]]:
        lost = [change for change in changes if round(change.difference.or_zero, 12) < 0]
        lost.sort(key=lambda change: (not change.worse, change.difference.or_zero))
        return [(change, Measured(d.task.metric(metric_id), change.difference)) for change in lost]

    return {"classes": of(comparison.classes, "f1"), "groups": of(comparison.groups, "accuracy")}


def worse_model(d: Diagnosis) -> Findings:
    if not d.comparisons or d.is_unusable:
        return
    if names := inverted_rivals(d):
        yield found("other-model-looks-inverted", "critical", names=names)
    elif lost := [pair for pair in in_order(d) if pair.verdict == "worse"]:
        # Rows count alike here, so they are no reason where costs or scores decided.
        by_rows = lost[0].broken > lost[0].fixed and not is_at_our_threshold(d, lost[0])
        severity: Severity = "warning" if all(_against_the_verdict(d, pair) for pair in lost) else "critical"
        yield found("model-worse", severity, rivals=[pair.a for pair in lost], pair=lost[0], by_rows=by_rows)


def hidden_losses(d: Diagnosis) -> Findings:
    """What the answer does not show. Each kind of loss is given once, against the strongest rival that shows it."""
    if not d.comparisons or d.is_unusable or inverted_rivals(d):
        return
    pairs = [pair for pair in in_order(d) if not is_at_our_threshold(d, pair) and not _needs_threshold(d, pair)]
    given = set()
    for finding in (finding for pair in pairs for finding in _losses_against(d, pair)):
        if finding.id not in given:
            given.add(finding.id)
            yield finding


def _losses_against(d: Diagnosis, pair: Comparison) -> Findings:
    is_weighed = pair.verdict == "trade-off" or COST.id in pair.metrics
    accuracy, f1 = (round(pair.metrics[name].or_zero, 12) for name in ("accuracy", d.lead_id))
    if accuracy * f1 < 0:
        by_accuracy, by_f1 = (pair.b, pair.a) if accuracy > 0 else (pair.a, pair.b)
        severity: Severity = "note" if is_weighed or pair.verdict == "cannot tell" else "warning"
        yield found("metrics-disagree", severity, by_accuracy=by_accuracy, by_f1=by_f1)
    for kind, lost in losses(d, pair).items():
        clear = [(change, size) for change, size in lost if change.worse]
        # With two classes, the verdict has already given the misses and the false alarms.
        if clear and not (kind == "classes" and d.positive):
            # Accuracy that is given up on purpose falls in every group.
            severity = "note" if is_weighed and accuracy < 0 and len(lost) == len(pair.groups) else "warning"
            yield found(f"{kind}-got-worse", severity, "got_worse", pair=pair, metric=clear[0][1], losses=clear)


RULES: list[Rule] = [worse_model, hidden_losses]
