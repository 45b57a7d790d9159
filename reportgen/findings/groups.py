"""Findings about groups."""

from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.phrases import be, class_name
from reportgen.findings.rule import Found, Rule, finding
from reportgen.results import POOLED, Estimate, Gap, Group, ModelResult
from reportgen.rounding import percent
from reportgen.text import capital, group_name

MOST_GAP_FINDINGS = 3
# Groups may truly differ in how common a class is, so a gap in errors says more than one in selections.
_LEAST_TELLING = "demographic_parity"


def _end_groups(model: ModelResult, gap: Gap) -> list[Group]:
    return [next(group for group in model.groups if group.by == by) for by in (gap.highest, gap.lowest)]


def gap_ends(model: ModelResult, gap: Gap) -> list[Estimate]:
    """The highest and the lowest rate."""
    return [(group.classes[gap.label] if gap.label else group).metrics[gap.metric] for group in _end_groups(model, gap)]


def _base_rates(d: Diagnosis, gap: Gap) -> str:
    entries = [group.classes[gap.label or ""] for group in _end_groups(d.model, gap)]
    highest, lowest = (percent(entry.support / (entry.support + entry.fp + entry.tn)) for entry in entries)
    return f"In truth the class makes up {lowest} and {highest} of those groups."


def gap_subject(d: Diagnosis, gap: Gap) -> str:
    return d.say.metric(gap.metric).name + (f" for {class_name(gap.label)}" if gap.label else "")


def telling_gaps(model: ModelResult) -> list[Gap]:
    """For each set of columns, its surest gap beyond chance. An intersection adds one only if no column of it did."""
    real = [gap for gap in model.gaps if gap.significant and gap.id != "equalised_odds"]
    chosen: dict[frozenset[str], Gap] = {}
    for gap in sorted(real, key=lambda gap: (len(gap.highest), gap.id == _LEAST_TELLING, -gap.difference.at_least)):
        if not any(columns <= gap.highest.keys() for columns in chosen):
            chosen[frozenset(gap.highest)] = gap
    return list(chosen.values())[:MOST_GAP_FINDINGS]


def gaps(d: Diagnosis) -> Found:
    for gap in telling_gaps(d.model):
        highest, lowest = gap_ends(d.model, gap)
        yield finding(
            "group-gap",
            "warning",
            f"{capital(gap_subject(d, gap))} is {percent(lowest.or_zero)} in one group ({group_name(gap.lowest)}) and",
            f"{percent(highest.or_zero)} in another ({group_name(gap.highest)}),",
            f"a gap of {d.say.sure_change(gap.metric, gap.difference, sign=False)}.",
            _base_rates(d, gap) if gap.id == _LEAST_TELLING else "Chance alone does not explain it.",
        )


def small_groups(d: Diagnosis) -> Found:
    named = [group for group in d.model.groups if POOLED not in group.by.values()]
    small, pooled = sum(group.too_small for group in named), len(named) < len(d.model.groups)
    if small:
        yield finding(
            "small-groups",
            "note",
            f"{small:,} of the {len(named):,} {'named ' * pooled}groups {be(small)} too small to judge,",
            f"{'as are the tiny ones that were pooled, ' * pooled}so a gap there would go unseen.",
        )
    elif pooled:
        yield finding("small-groups", "note", "Tiny groups were pooled and not judged, so a gap there would go unseen.")


RULES: list[Rule] = [gaps, small_groups]
