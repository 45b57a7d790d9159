"""What is known of compared models: their order, their errors and what stands in the way of an answer."""

from typing import NamedTuple

from msgspec.structs import replace

from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.facts import Measured
from reportgen.metrics.catalog import COST
from reportgen.metrics.judge import judge_of_models
from reportgen.results import Change, Comparison, Estimate, ModelResult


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


def model_named(d: Diagnosis, name: str) -> ModelResult:
    return next(model for model in d.results.models if model.name == name)


def figure_of(d: Diagnosis, model: ModelResult, metric_id: str) -> Measured:
    """A model's own figure. Its cost is that of all its errors, at its cheapest threshold if it has none of its own."""
    if metric_id != COST.id:
        return Measured(d.task.metric(metric_id), model.metrics[metric_id], d.class_of(metric_id))
    entry = model.classes[str(d.positive)]
    errors = entry.fn, entry.fp + entry.unanswered
    if model.scores and model.threshold_is_default and all("roc_auc" in pair.metrics for pair in d.comparisons):
        errors = next(((own.fn, own.fp) for own in model.scores.thresholds if own.goal == "cost"), errors)
    return Measured(COST, Estimate(d.results.settings.cost(*errors), None, None))


def before_and_after(d: Diagnosis, pair: Comparison, metric_id: str) -> dict[str, Measured]:
    return {"before": figure_of(d, model_named(d, pair.a), metric_id), "after": figure_of(d, d.model, metric_id)}


def is_at_our_threshold(d: Diagnosis, pair: Comparison) -> bool:
    return "roc_auc" in pair.metrics and any(model_named(d, name).threshold_is_default for name in (pair.a, pair.b))


def errors(d: Diagnosis, pair: Comparison) -> Errors | None:
    """With two classes, where the predictions are the models' own."""
    if d.positive is None or is_at_our_threshold(d, pair):
        return None
    other = next(name for name in d.model.classes if name != d.positive)
    counts = [(model_named(d, pair.a).classes[name].fn, d.model.classes[name].fn) for name in (d.positive, other)]
    shifts = (Shift(before, after, abs(after - before), after > before) for before, after in counts)
    blanks = any(model_named(d, name).classes[d.positive].unanswered for name in (pair.a, pair.b))
    return Errors(d.positive, d.model.classes[d.positive].support, next(shifts), next(shifts), blanks)


def ranking_metric(d: Diagnosis) -> str:
    if not d.results.settings.judge_by:
        if all(COST.id in pair.metrics for pair in d.comparisons):
            return COST.id
        if all(is_at_our_threshold(d, pair) for pair in d.comparisons):
            return "roc_auc"
    unanswered = max(_alone(d, model).unanswered for model in d.results.models) / d.total
    return judge_of_models(d.task, d.results.settings, d.judge_id, unanswered)


def _alone(d: Diagnosis, model: ModelResult) -> Diagnosis:
    return Diagnosis(replace(d.results, models=[model], comparisons=[]))


def inverted_rivals(d: Diagnosis) -> list[str]:
    rivals = [_alone(d, model) for model in d.results.models[:-1]]
    return [own.model.name for own in rivals if own.inverted or own.renaming or own.scores_inverted]


def ranking(d: Diagnosis) -> list[tuple[str, Measured]]:
    """The best first. A tie goes to the model that wins more of its pairs."""
    metric_id = ranking_metric(d)
    figures = [(model.name, figure_of(d, model, metric_id)) for model in d.results.models]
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


def needs_threshold(d: Diagnosis, pair: Comparison) -> list[str]:
    """The models whose default threshold stands in the way of an answer."""
    is_open = pair.verdict == "cannot tell" and "roc_auc" not in pair.metrics and not d.results.settings.judge_by
    return [name for name in (pair.a, pair.b) if is_open and model_named(d, name).threshold_is_default]


def against_the_verdict(d: Diagnosis, pair: Comparison) -> list[str]:
    opposite = "worse" if pair.verdict == "better" else "better"
    return [
        name
        for name in ("roc_auc", "average_precision", "brier")
        if name in pair.metrics and standing(d, pair, name) == opposite
    ]


def standing(d: Diagnosis, pair: Comparison, metric_id: str) -> str:
    change = pair.metrics[metric_id]
    if not round(change.or_zero, 12):
        return "same"
    if change.at_least <= 0 <= change.at_most:
        return "unclear"
    return "better" if (change.or_zero > 0) == d.task.metric(metric_id).higher_is_better else "worse"


def losses(d: Diagnosis, comparison: Comparison) -> dict[str, list[tuple[Change, Measured]]]:
    """The classes and the groups that did worse, those beyond chance first, then the largest loss first."""

    def of(changes: list[Change], metric_id: str) -> list[tuple[Change, Measured]]:
        lost = [change for change in changes if round(change.difference.or_zero, 12) < 0]
        lost.sort(key=lambda change: (not change.worse, change.difference.or_zero))
        return [(change, Measured(d.task.metric(metric_id), change.difference)) for change in lost]

    return {"classes": of(comparison.classes, "f1"), "groups": of(comparison.groups, "accuracy")}
