"""Findings about release requirements."""

from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.facts import Measured
from reportgen.findings.rule import Findings, Rule, found
from reportgen.metrics.gate.rules import parse_rule
from reportgen.results import Requirement, Severity
from reportgen.rounding import rounded


def weakest_figure(d: Diagnosis, requirement: Requirement) -> Measured:
    label = requirement.label or d.class_of(requirement.metric)
    return Measured(d.task.metric(requirement.metric), requirement.weakest, label)


def places_needed(d: Diagnosis, requirement: Requirement) -> int:
    """A change that only just fails must not be printed as one that passes."""
    rule, size = parse_rule(requirement.rule, d.task), requirement.weakest.or_zero
    return next((places for places in range(3, 9) if rule.holds(float(rounded(size, places))) == rule.holds(size)), 9)


def requirements(d: Diagnosis) -> Findings:
    strict = d.results.settings.strict
    for requirement in d.results.requirements:
        if not requirement.met:
            yield found(
                "requirement-not-met",
                "critical",
                requirement=requirement,
                figure=weakest_figure(d, requirement),
                places=places_needed(d, requirement),
            )
        elif not requirement.certain and d.results.sampling:
            severity: Severity = "critical" if strict else "warning"
            if _is_open_for_want_of_pairs(requirement):
                figure = weakest_figure(d, requirement)
                yield found(
                    "requirement-uncertain",
                    severity,
                    "change_uncertain",
                    rule=requirement,
                    figure=figure,
                    strict=strict,
                )
            else:
                yield found("requirement-uncertain", severity, rule=requirement.rule, strict=strict)


def _is_open_for_want_of_pairs(requirement: Requirement) -> bool:
    is_one_change = requirement.kind == "change" and requirement.checked == 1
    return is_one_change and not requirement.paired and not requirement.by and requirement.weakest.low is not None


RULES: list[Rule] = [requirements]
