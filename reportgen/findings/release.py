"""Findings about release requirements."""

from reportgen.findings.baseline import compared_metric, differences, is_unchanged
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.facts import Measured
from reportgen.findings.rule import Findings, Rule, found
from reportgen.metrics.gate.rules import parse_rule
from reportgen.results import Requirement, Severity
from reportgen.rounding import rounded


def weakest_figure(d: Diagnosis, requirement: Requirement) -> Measured:
    label = requirement.label or d.class_of(requirement.metric)
    return Measured(compared_metric(d, requirement.metric, requirement.left_out), requirement.weakest, label)


def places_needed(d: Diagnosis, requirement: Requirement) -> int:
    """A change that only just fails must not be printed as one that passes."""
    rule, size = parse_rule(requirement.rule, d.task), requirement.weakest.or_zero
    return next((places for places in range(3, 9) if rule.holds(float(rounded(size, places))) == rule.holds(size)), 9)


def requirements(d: Diagnosis) -> Findings:
    for requirement in d.results.requirements:
        if not requirement.met:
            yield found(
                "requirement-not-met",
                "critical",
                requirement=requirement,
                figure=weakest_figure(d, requirement),
                places=places_needed(d, requirement),
            )
    yield from _uncertain(d)


def _uncertain(d: Diagnosis) -> Findings:
    """Rules that are uncertain for want of a paired test share one finding."""
    strict, unchanged, unpaired = d.results.settings.strict, [], []
    severity: Severity = "critical" if strict else "warning"
    for rule in (rule for rule in d.results.requirements if rule.met and not rule.certain and d.results.sampling):
        if rule.gone or rule.small_group:
            yield found("requirement-uncertain", severity, "requirement_in_doubt", rule=rule, strict=strict)
        elif is_open_though_unchanged(d, rule):
            unchanged.append(rule.rule)
        elif _is_open_for_want_of_pairs(rule):
            unpaired.append((rule, weakest_figure(d, rule)))
        else:
            yield found("requirement-uncertain", severity, rule=rule.rule, strict=strict)
    if unchanged:
        lesser: Severity = "critical" if strict else "note"
        yield found("requirement-uncertain", lesser, "unchanged_uncertain", rules=unchanged, strict=strict)
    if unpaired:
        yield found("requirement-uncertain", severity, "change_uncertain", changes=unpaired, strict=strict)


def is_open_though_unchanged(d: Diagnosis, requirement: Requirement) -> bool:
    baseline = d.results.baseline
    if not baseline or requirement.kind != "change" or len(d.results.models) > 1:
        return False
    return is_unchanged(baseline) and not differences(d, baseline)


def _is_open_for_want_of_pairs(requirement: Requirement) -> bool:
    is_one_change = requirement.kind == "change" and requirement.checked == 1
    return is_one_change and not requirement.paired and not requirement.by and requirement.weakest.low is not None


RULES: list[Rule] = [requirements]
