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


def _fails_badly(d: Diagnosis, own: Slice) -> bool:
    """As a group does. A search finds some tiny corner in any model, and a threshold of ours is not its fault."""
    rate = own.error_rate
    return (
        not own.is_scarce
        and not d.threshold_misfits
        and reaches(own.share_of_rows, thresholds.FAILING_SLICE_SIZE)
        and rate.or_zero > 1 - thresholds.FAILING_GROUP
        and reaches(rate.or_zero - own.expected, thresholds.FAILING_GROUP_GAP)
        and reaches(rate.at_least - own.expected, thresholds.FAILING_GROUP_FOR_CERTAIN)
    )


def _failing(d: Diagnosis) -> Slice | None:
    return next((own for own in weak_slices(d) if _fails_badly(d, own)), None)


def slice_headline(d: Diagnosis) -> Said | None:
    """A whole headline, where a slice fails badly and the whole looks fine."""
    looks_fine = not (d.misleads or d.weak_classes or d.never_predicted)
    return said("headline_slice_fails", worst=worst) if looks_fine and (worst := _failing(d)) else None


def slice_sentences(d: Diagnosis, headline: list[Said]) -> Iterator[Said]:
    """A finding has the figures."""
    scan, slices = d.results.scan, weak_slices(d)
    if slices and slice_headline(d) not in headline:
        yield said("weakest_slice", worst=slices[0], times=slices[0].error_rate.or_zero / slices[0].expected)
    elif scan and scan.columns and not slices and not d.perfect and not regressions(d):
        yield said("no_weak_slice", columns=len(scan.columns))
    for pair in regressions(d):
        yield said("worse_in_slice", new=pair.b, old=pair.a, worst=pair.slices[0])


def weak(d: Diagnosis) -> Findings:
    if slices := weak_slices(d):
        severity: Severity = "critical" if _failing(d) else "note" if slices[0].is_slight else "warning"
        yield found("weak-slice", severity, worst=_failing(d) or slices[0], more=len(slices) - 1)
    for pair in regressions(d):
        facts = {"new": pair.b, "old": pair.a, "worst": pair.slices[0], "more": len(pair.slices) - 1}
        yield found("weak-slice", "warning", "worse_in_slice", **facts)


RULES: list[Rule] = [weak]
