"""Findings about release requirements."""

from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.facts import Measured
from reportgen.findings.rule import Findings, Rule, found
from reportgen.results import Requirement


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


RULES: list[Rule] = [requirements]
