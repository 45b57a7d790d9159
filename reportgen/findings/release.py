"""Findings about compared models and release requirements."""

from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.facts import Measured
from reportgen.findings.rule import Findings, Rule, found
from reportgen.results import Change, Comparison, Requirement


def ranks_differently(comparison: Comparison) -> bool:
    accuracy, f1 = (round(comparison.metrics[name].or_zero, 12) for name in ("accuracy", comparison.judged_by))
    return accuracy * f1 < 0


def losses(d: Diagnosis, comparison: Comparison) -> dict[str, list[tuple[Change, Measured]]]:
    """The classes and the groups that did worse, those beyond chance first, then the largest loss first."""

    def of(changes: list[Change], metric_id: str) -> list[tuple[Change, Measured]]:
        lost = [change for change in changes if round(change.difference.or_zero, 12) < 0]
        lost.sort(key=lambda change: (not change.worse, change.difference.or_zero))
        return [(change, Measured(d.task.metric(metric_id), change.difference)) for change in lost]

    return {"classes": of(comparison.classes, "f1"), "groups": of(comparison.groups, "accuracy")}


def compared_models(d: Diagnosis) -> Findings:
    for pair in d.comparisons:
        if pair.verdict == "worse":
            yield found("model-worse", "critical", pair=pair)
        if ranks_differently(pair):
            by_accuracy, by_f1 = (pair.b, pair.a) if pair.metrics["accuracy"].or_zero > 0 else (pair.a, pair.b)
            yield found("metrics-disagree", "warning", by_accuracy=by_accuracy, by_f1=by_f1)
        for kind, lost in losses(d, pair).items():
            clear = [(change, size) for change, size in lost if change.worse]
            repeats_verdict = kind == "classes" and pair.verdict == "worse" and len(pair.classes) == 2
            if clear and not repeats_verdict:
                yield found(f"{kind}-got-worse", "warning", "got_worse", pair=pair, metric=clear[0][1], losses=clear)


def weakest_figure(d: Diagnosis, requirement: Requirement) -> Measured:
    label = requirement.label or d.class_of(requirement.metric)
    return Measured(d.task.metric(requirement.metric), requirement.weakest, label)


def requirements(d: Diagnosis) -> Findings:
    strict = d.results.settings.strict
    for requirement in d.results.requirements:
        if not requirement.met:
            yield found(
                "requirement-not-met", "critical", requirement=requirement, figure=weakest_figure(d, requirement)
            )
        elif not requirement.certain and d.results.sampling:
            yield found(
                "requirement-uncertain", "critical" if strict else "warning", rule=requirement.rule, strict=strict
            )


RULES: list[Rule] = [requirements, compared_models]
