"""Folds that differ from the others, or lack a class."""

from collections.abc import Iterator

from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.rule import Findings, Rule, found
from reportgen.results import MISSING_GROUP, POOLED, FoldResult, Oddity, Spread
from reportgen.said import Said, said


def odd_folds(d: Diagnosis) -> list[tuple[str, Oddity]]:
    """Those that differ by enough to matter, the lowest against the others first."""
    odd = [(fold.name, fold.stands_out) for fold in d.model.folds if fold.stands_out and not d.is_unusable]
    notable = [(name, own) for name, own in odd if thresholds.is_notable_fall(max(own.rates), min(own.rates))]
    return sorted(notable, key=lambda entry: entry[1].own - entry[1].others)


def uneven_spread(d: Diagnosis) -> Spread | None:
    """Accuracy's spread, if the folds that do not stand out still differ by far more than their rows explain."""
    spread, sampling = d.model.fold_spread.get("accuracy"), d.results.sampling
    if not spread or not sampling or d.is_unusable:
        return None
    from reportgen.metrics.folds import are_uneven

    aside = {POOLED, MISSING_GROUP, *(name for name, _ in odd_folds(d))}
    shares = [fold.metrics["accuracy"] for fold in d.model.folds if fold.metrics and fold.name not in aside]
    values = [own.or_zero for own in shares if own.low is not None]
    if len(values) < 2 or not thresholds.is_notable_fall(max(values), min(values)):
        return None
    return spread if are_uneven([own for own in shares if own.low is not None], sampling.level) else None


def lacking_folds(d: Diagnosis) -> list[FoldResult]:
    return [fold for fold in d.model.folds if fold.lacks]


def looks_leaked(oddity: Oddity) -> bool:
    has_few_errors = thresholds.LEAKED_ERROR_RATIO * (1 - oddity.own) <= 1 - oddity.others
    return (
        oddity.label is None
        and has_few_errors
        and thresholds.reaches(oddity.own - oddity.others, thresholds.LARGE_FALL)
    )


def fold_headline(d: Diagnosis) -> Said | None:
    for name, oddity in odd_folds(d):
        if oddity.label is None and thresholds.falls_far(oddity.others, oddity.own):
            return said("headline_fold_fails", name=name, own=oddity.own)
    for name, oddity in reversed(odd_folds(d)):
        if looks_leaked(oddity):
            return said("headline_fold_too_good", name=name, oddity=oddity)
    if (spread := uneven_spread(d)) and thresholds.falls_far(spread.highest, spread.lowest):
        return said("headline_folds_differ", spread=spread)
    return None


def fold_sentences(d: Diagnosis) -> Iterator[Said]:
    if spread := d.model.fold_spread.get("accuracy"):
        odd, lacking = [name for name, _ in odd_folds(d)], [fold.name for fold in lacking_folds(d)]
        yield said("over_folds", spread=spread, odd=odd, lacking=lacking, is_uneven=bool(uneven_spread(d)))


def fold_stands_out(d: Diagnosis) -> Findings:
    if odd := odd_folds(d):
        yield found("fold-stands-out", "warning", folds=odd, may_leak=any(looks_leaked(own) for _, own in odd))


def folds_differ(d: Diagnosis) -> Findings:
    if spread := uneven_spread(d):
        yield found("folds-differ", "warning", spread=spread)


def fold_lacks_class(d: Diagnosis) -> Findings:
    if folds := lacking_folds(d):
        yield found("fold-lacks-class", "warning", folds=folds)


def same_cases(d: Diagnosis) -> Findings:
    if d.results.sampling and (copies := d.results.sampling.copies) > 1:
        yield found("same-cases", "note", copies=copies, cases=d.results.n // copies)


RULES: list[Rule] = [fold_stands_out, folds_differ, fold_lacks_class, same_cases]
