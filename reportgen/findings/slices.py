"""What the verdict and the findings say about weak slices."""

from collections.abc import Iterator

from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.rule import Findings, Rule, found
from reportgen.findings.thresholds import reaches
from reportgen.results import Comparison, Severity, Slice
from reportgen.said import Said, said


def weak_slices(d: Diagnosis) -> list[Slice]:
    return [] if d.is_unusable else d.model.slices


def regressions(d: Diagnosis) -> list[Comparison]:
    return [] if d.is_unusable else [pair for pair in d.comparisons if pair.slices]


def is_too_small(d: Diagnosis) -> bool:
    """Whether hardly any slice could have enough rows, or clusters, to be named."""
    settings, clusters = d.results.settings, d.results.sampling and d.results.sampling.clusters
    return d.results.n < 2 * settings.min_group or 0 < (clusters or 0) <= settings.smallest_named


def _fails_badly(d: Diagnosis, own: Slice) -> bool:
    """As a group does. A search finds some tiny corner in any model, and a threshold of ours is not its fault."""
    rate, usual = own.error_rate, own.expected if own.label is None else min(own.expected, own.elsewhere)
    return (
        not own.is_explained
        and not d.threshold_misfits
        and reaches(own.share_of_rows, thresholds.FAILING_SLICE_SIZE)
        and rate.or_zero > 1 - thresholds.FAILING_GROUP
        and reaches(rate.or_zero - usual, thresholds.FAILING_GROUP_GAP)
        and reaches(rate.at_least - usual, thresholds.FAILING_GROUP_FOR_CERTAIN)
    )


def _failing(d: Diagnosis) -> Slice | None:
    return next((own for own in weak_slices(d) if _fails_badly(d, own)), None)


def slice_headline(d: Diagnosis) -> Said | None:
    """A whole headline, where a slice fails badly, and the whole looks fine or owes most of those errors to it."""
    worst, looks_fine = _failing(d), not (d.misleads or d.weak_classes or d.never_predicted)
    return (
        said("headline_slice_fails", worst=worst)
        if worst and (looks_fine or worst.share_of_errors > thresholds.MOST_ERRORS)
        else None
    )


def worse_somewhere(d: Diagnosis) -> Iterator[Said]:
    """A clause for the answer to a comparison, unless that is against the model anyway."""
    if all(pair.verdict != "worse" for pair in d.comparisons):
        for pair in regressions(d)[:1]:
            yield said("yet_worse_in_slice", new=pair.b, old=pair.a, worst=pair.slices[0])


def slice_sentences(d: Diagnosis, headline: list[Said]) -> Iterator[Said]:
    """A finding has the counts and the limit."""
    scan, slices = d.results.scan, weak_slices(d)
    told = [pair.slices[0].conditions for pair in regressions(d)]
    if slices and slice_headline(d) not in headline and slices[0].conditions not in told:
        yield said("weakest_slice", worst=slices[0])
    elif scan and not slices and is_too_small(d):
        yield said("too_few_to_search")
    elif scan and not slices and not d.perfect and not regressions(d):
        telling = [name for name, reason in scan.set_aside.items() if reason in ("prediction", "score", "errors")]
        yield said("no_weak_slice", columns=len(scan.columns), set_aside=telling)
    for pair in regressions(d):
        is_named = any(part.id == "yet_worse_in_slice" and part.facts["old"] == pair.a for part in headline)
        yield said("worse_in_slice", new=pair.b, old=pair.a, worst=pair.slices[0], is_named=is_named)


def weak(d: Diagnosis) -> Findings:
    if slices := weak_slices(d):
        failing, is_mild = _failing(d), slices[0].is_slight or slices[0].is_foreseen
        severity: Severity = "critical" if failing else "note" if is_mild else "warning"
        yield found("weak-slice", severity, worst=failing or slices[0], more=len(slices) - 1)
    for pair in regressions(d):
        facts = {"new": pair.b, "old": pair.a, "worst": pair.slices[0], "more": len(pair.slices) - 1}
        yield found("weak-slice", "warning", "worse_in_slice", **facts)


RULES: list[Rule] = [weak]
