"""Findings about compared models and release requirements."""

from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.phrases import class_name
from reportgen.findings.rule import Found, Rule, finding
from reportgen.results import Change, Comparison, Requirement
from reportgen.text import group_name, label, listing


def ranks_differently(comparison: Comparison) -> bool:
    accuracy, f1 = (round(comparison.metrics[name].or_zero, 12) for name in ("accuracy", comparison.judged_by))
    return accuracy * f1 < 0


def change_subject(change: Change) -> str:
    return group_name(change.by) if change.by else label(change.label or "")


def compared_models(d: Diagnosis) -> Found:
    for comparison in d.comparisons:
        old, new = label(comparison.a), label(comparison.b)
        if comparison.verdict == "worse":
            yield finding(
                "model-worse",
                "critical",
                f"{new} is worse than {old} on {d.lead_name}. It breaks {comparison.broken:,} of the rows and fixes "
                f"{comparison.fixed:,}.",
            )
        if ranks_differently(comparison):
            by_accuracy, by_f1 = (new, old) if comparison.metrics["accuracy"].or_zero > 0 else (old, new)
            yield finding(
                "metrics-disagree",
                "warning",
                f"The metrics rank the models differently: {by_accuracy} has the higher {d.say.name('accuracy')}, and "
                f"{by_f1} the higher {d.lead_name}.",
            )
        for kind, metric_id, changes in (
            ("classes", "f1", comparison.classes),
            ("groups", "accuracy", comparison.groups),
        ):
            worse = sorted((change for change in changes if change.worse), key=lambda change: change.difference.or_zero)
            if worse and not (kind == "classes" and comparison.verdict == "worse" and len(changes) == 2):
                losses = [
                    f"{change_subject(change)} ({d.say.change(metric_id, change.difference)[0]})" for change in worse
                ]
                yield finding(
                    f"{kind}-got-worse",
                    "warning",
                    f"From {old} to {new}, {d.say.metric(metric_id).name} falls by more than chance for "
                    f"{listing(losses)}.",
                )


def weakest_subject(d: Diagnosis, requirement: Requirement) -> str:
    name = d.say.name(requirement.metric)
    if requirement.label is not None:
        name = f"{d.say.metric(requirement.metric).name} for {class_name(requirement.label)}"
    return name + (f" in {group_name(requirement.by)}" if requirement.by else "")


def requirements(d: Diagnosis) -> Found:
    for requirement in d.results.requirements:
        weakest = requirement.weakest
        if not requirement.met:
            because = f", because {weakest.reason}" if weakest.value is None else ""
            yield finding(
                "requirement-not-met",
                "critical",
                f"The requirement {label(requirement.rule)} is not met:",
                f"{weakest_subject(d, requirement)} is {d.say.value(requirement.metric, weakest)}{because}.",
            )
        elif not requirement.certain and d.results.sampling:
            yield finding(
                "requirement-uncertain",
                "critical" if d.results.settings.strict else "warning",
                f"The requirement {label(requirement.rule)} is met on this sample, "
                "but there is too little data to be sure of it"
                + (", which this audit demands." if d.results.settings.strict else "."),
            )


RULES: list[Rule] = [requirements, compared_models]
