"""What the verdict and the findings say about groups."""

from collections.abc import Iterator

from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.group_gaps import (
    Contrast,
    base_class,
    below_references,
    clear_gaps,
    contrast,
    every_gap,
    weakest,
)
from reportgen.findings.group_likeness import errors_say_little, likeness, uncompared
from reportgen.findings.group_ranking import RankingGap, ranking_gaps
from reportgen.findings.rule import Findings, Rule, found
from reportgen.findings.thresholds import reaches
from reportgen.results import POOLED, Severity
from reportgen.said import Said, said


def group_headline(d: Diagnosis) -> Said | None:
    """A whole headline, where a group fails badly."""
    clear = clear_gaps(d)
    return said("headline_group_fails", worst=clear[0][0]) if clear and clear[0][0].fails_badly else None


def ranking_headline(d: Diagnosis) -> Said | None:
    """A whole headline, where the scores fail in a group. No threshold mends that, so it goes before any."""
    return next((said("headline_group_unranked", gap=gap) for gap in ranking_gaps(d) if gap.fails_badly), None)


def group_sentences(d: Diagnosis) -> Iterator[Said]:
    """Which columns have a gap, and which group is the weakest. A finding has the figures of a clear gap."""
    clear, worst, rankings = [own[0] for own in clear_gaps(d)], weakest(d), _telling_rankings(d)
    if rankings:
        yield said("groups_rank_worse", groups=[by for own in rankings for by in (own.worse, *own.also_worse)])
    if clear:
        columns = sorted((list(own.columns) for own in clear), key=len)
        yield said("groups_differ", columns=columns, slightly=clear[0].is_slight)
    is_wide = worst is not None and reaches(worst.gap.difference.or_zero, thresholds.SLIGHT_GAP)
    if worst and worst.gap.significant and not worst.fails_badly and not worst.is_slight:
        yield said("weakest_group", worst=worst)
    elif worst and not worst.gap.significant and is_wide:
        yield said("weakest_group_unproven", worst=worst)
    if clear:
        for reference, worse in below_references(d):
            if (len(reference) == 1 and worse) or any(own.columns == tuple(reference) for own in clear):
                yield said("below_reference", reference=reference, worse=worse)
    elif d.sampled and d.model.gaps and not d.is_unusable:
        yield from _without_a_gap(d, may_reassure=not is_wide and not rankings)


def _without_a_gap(d: Diagnosis, may_reassure: bool) -> Iterator[Said]:
    if errors_say_little(d):
        yield said("group_errors_say_little", is_our_threshold=d.threshold_misfits)
        return
    if may_reassure and (alike := likeness(d)):
        yield said("groups_alike", alike=alike, has_scores=d.model.scores is not None)
    if lacking := uncompared(d):
        yield said("rates_not_compared", lacking=lacking)


def _telling_rankings(d: Diagnosis) -> list[RankingGap]:
    """Those that are grave, or are in a column whose errors show no gap."""
    told = {own[0].columns for own in clear_gaps(d)}
    return [gap for gap in ranking_gaps(d) if gap.fails_badly or tuple(gap.worse) not in told]


def rankings(d: Diagnosis) -> Findings:
    for gap in ranking_gaps(d):
        severity: Severity = "warning" if gap in _telling_rankings(d) else "note"
        yield found("group-ranking", "critical" if gap.fails_badly else severity, gap=gap)


def gaps(d: Diagnosis) -> Findings:
    for worst, *rest in clear_gaps(d):
        # Each rate once. Accuracy only sums up the classes.
        others = {(worst.gap.metric, worst.gap.label): worst}
        for own in rest:
            is_new_group = own.worse.by not in [worst.worse.by, *worst.gap.also_worse]
            if own.gap.metric != "accuracy" or (is_new_group and d.task.id != "binary"):
                others.setdefault((own.gap.metric, own.gap.label), own)
        yield found(
            "group-gap",
            "critical" if worst.fails_badly else "note" if worst.is_slight else "warning",
            worst=worst,
            large=_among_large_groups(d, worst),
            others=[(own, worst) for own in list(others.values())[1:]],
        )


def _among_large_groups(d: Diagnosis, worst: Contrast) -> Contrast | None:
    """Where a small group widens the gap."""
    same = worst.gap.id, worst.gap.label, worst.columns
    large = [gap for gap in every_gap(d) if gap.pair == "large" and (gap.id, gap.label, tuple(gap.highest)) == same]
    return contrast(d, large[0]) if large and large[0].difference.or_zero < worst.gap.difference.or_zero else None


def base_rates(d: Diagnosis) -> Findings:
    """A column whose groups differ in accuracy or selection rate, but in the errors of no class."""
    told = {own[0].columns for own in clear_gaps(d)}
    plain = [gap for gap in every_gap(d) if gap.significant and gap.id in ("accuracy", "demographic_parity")]
    for gap in sorted(plain, key=lambda gap: (gap.id != "accuracy", -gap.difference.at_least)):
        if len(columns := tuple(gap.highest)) == 1 and columns not in told:
            told.add(columns)
            yield found("base-rates-differ", "note", plain=contrast(d, gap), name=base_class(d, gap))


def small_groups(d: Diagnosis) -> Findings:
    groups = [] if d.is_unusable else d.model.groups
    named = [group for group in groups if POOLED not in group.by.values()]
    small, has_pool = sum(group.too_small for group in named), len(named) < len(groups)
    if small:
        yield found("small-groups", "note", small=small, count=len(named), has_pool=has_pool)
    elif has_pool:
        yield found("small-groups", "note", "pooled_groups")


RULES: list[Rule] = [rankings, gaps, base_rates, small_groups]
