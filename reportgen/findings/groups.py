"""Findings about groups."""

from collections.abc import Iterator

from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.facts import Measured
from reportgen.findings.rule import Findings, Rule, found
from reportgen.results import POOLED, Gap, Group, ModelResult
from reportgen.said import Said, said

MOST_GAP_FINDINGS = 3
# Groups may truly differ in how common a class is, so a gap in errors says more than one in selections.
IN_SELECTIONS = "demographic_parity"


def _end_groups(model: ModelResult, gap: Gap) -> list[Group]:
    return [next(group for group in model.groups if group.by == by) for by in (gap.highest, gap.lowest)]


def gap_ends(model: ModelResult, gap: Gap) -> list[float]:
    """The highest and the lowest rate."""
    owners = [group.classes[gap.label] if gap.label else group for group in _end_groups(model, gap)]
    return [owner.metrics[gap.metric].or_zero for owner in owners]


def _base_rates(model: ModelResult, gap: Gap) -> list[float]:
    entries = [group.classes[gap.label or ""] for group in _end_groups(model, gap)]
    return [entry.support / (entry.support + entry.fp + entry.tn) for entry in entries]


def gap_size(d: Diagnosis, gap: Gap) -> Measured:
    return Measured(d.task.metric(gap.metric), gap.difference, gap.label)


def telling_gaps(model: ModelResult) -> list[Gap]:
    """For each set of columns, its surest gap beyond chance. An intersection adds one only if no column of it did."""
    real = [gap for gap in model.gaps if gap.significant and gap.id != "equalised_odds"]
    chosen: dict[frozenset[str], Gap] = {}
    for gap in sorted(real, key=lambda gap: (len(gap.highest), gap.id == IN_SELECTIONS, -gap.difference.at_least)):
        if not any(columns <= gap.highest.keys() for columns in chosen):
            chosen[frozenset(gap.highest)] = gap
    return list(chosen.values())[:MOST_GAP_FINDINGS]


def group_headline(d: Diagnosis) -> Said | None:
    """A whole headline, where a group fails badly."""
    return None


def group_sentences(d: Diagnosis) -> Iterator[Said]:
    if gaps := telling_gaps(d.model):
        only_selections = all(gap.id == IN_SELECTIONS for gap in gaps)
        yield said("groups_differ", columns=[list(gap.highest) for gap in gaps], only_selections=only_selections)


def gaps(d: Diagnosis) -> Findings:
    for gap in telling_gaps(d.model):
        highest, lowest = gap_ends(d.model, gap)
        shares = _base_rates(d.model, gap) if gap.id == IN_SELECTIONS else None
        yield found(
            "group-gap", "warning", gap=gap, size=gap_size(d, gap), highest=highest, lowest=lowest, base_rates=shares
        )


def small_groups(d: Diagnosis) -> Findings:
    named = [group for group in d.model.groups if POOLED not in group.by.values()]
    small, has_pool = sum(group.too_small for group in named), len(named) < len(d.model.groups)
    if small:
        yield found("small-groups", "note", small=small, count=len(named), has_pool=has_pool)
    elif has_pool:
        yield found("small-groups", "note", "pooled_groups")


RULES: list[Rule] = [gaps, small_groups]
