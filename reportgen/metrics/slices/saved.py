"""The slices as the results hold them."""

import numpy as np
from msgspec.structs import replace

from reportgen.metrics.figures import Figures
from reportgen.metrics.slices import conditions
from reportgen.metrics.slices.questions import MOST_CLASSES
from reportgen.metrics.slices.scan import Proven, Scanner
from reportgen.predictions import Feature, Predictions
from reportgen.results import Condition, Estimate, Scan, Settings, Slice

# A class is scarce in a slice where its odds are under this share of those in all the rows.
SCARCE = 0.5


def with_slices(figures: Figures, rows: Predictions, settings: Settings) -> Figures:
    """The claims about the audited model share one allowance of false ones."""
    assert rows.features is not None
    models = figures.models
    last, place = len(models) - 1, {model.name: position for position, model in enumerate(models)}
    scanners = [Scanner(rows, model, None, settings, 1 / len(models)) for model in range(len(models))]
    models = [replace(model, slices=_slices(scanner)) for model, scanner in zip(models, scanners, strict=True)]
    comparisons = [
        replace(pair, slices=_slices(Scanner(rows, last, place[pair.a], settings, 1 / len(models))))
        if place[pair.b] == last
        else pair
        for pair in figures.comparisons
    ]
    key = scanners[-1].key
    is_repeated = key is not None and not key.is_given
    scan = Scan(
        n=rows.n,
        columns=list(dict.fromkeys(feature.column for feature in rows.features.searched)),
        set_aside=rows.features.set_aside,
        most_classes=MOST_CLASSES if len(scanners[-1].questions) > MOST_CLASSES else None,
        has_more=scanners[-1].has_more,
        repeats=[*filter(None, [key.column])] if key and is_repeated else None,
    )
    return figures._replace(models=models, comparisons=comparisons, scan=scan)


def _slices(scanner: Scanner) -> list[Slice]:
    """Worst first: by the excess that is certain. Any model misses more of a class where it is scarce."""
    found = [_slice(scanner, proven) for proven in scanner.slices]
    return sorted(found, key=lambda own: (own.is_scarce, own.expected - own.error_rate.at_least))


def _slice(scanner: Scanner, proven: Proven) -> Slice:
    question, everything = proven.question, scanner.everything
    outcomes = scanner.outcomes(question, scanner.model)
    inside = scanner.inside(outcomes, proven.rows)
    own, trials = (
        outcomes.take(inside),
        scanner.trials(outcomes, proven.rows, outcomes.chances(scanner.strata), scanner.strata),
    )
    mass, wrong = float(own.mass.sum()), float(own.mass @ own.wrong)
    if scanner.rival is None:
        expected = own.mass @ outcomes.chances(scanner.strata)[inside]
    else:
        expected = own.mass @ scanner.outcomes(question, scanner.rival).wrong[inside]
    rate, (low, high) = min(wrong / mass, 1.0), trials.limits(proven.needed)
    here, overall = mass / everything.mass[proven.rows].sum(), outcomes.mass.sum() / everything.mass.sum()
    return Slice(
        conditions=[_condition(scanner.features[own.feature], own) for own in proven.conditions],
        label=None if question.label is None else scanner.rows.labels[question.label],
        n=round(own.cases.sum()),
        errors=round(own.cases[own.wrong].sum()),
        error_rate=Estimate(rate, float(min(low, rate)), float(max(high, rate))),
        expected=float(expected / mass),
        kind=question.kind,
        share_of_rows=float(mass / outcomes.mass.sum()),
        share_of_errors=min(wrong / float(outcomes.mass @ outcomes.wrong), 1.0),
        base_rates=None if question.label is None else (float(here), float(overall)),
        is_scarce=bool(here * (1 - overall) < SCARCE * overall * (1 - here)),
    )


def _condition(feature: Feature, found: conditions.Condition) -> Condition:
    if feature.cuts is None:
        present = np.flatnonzero(np.bincount(feature.codes)).tolist()
        others = [own for own in present if own not in found.bins]
        is_shorter = 0 < len(others) < len(found.bins) - 1 and max(others) < len(feature.values)
        return Condition(
            feature.column,
            values=[feature.values[own] for own in found.bins],
            other_than=[feature.values[own] for own in others] if is_shorter else None,
        )
    first, last, cuts = found.bins[0], found.bins[-1], feature.cuts
    if first > len(cuts):
        return Condition(feature.column, values=[None])
    above, at_most = cuts[first - 1] if first else None, cuts[last] if last < len(cuts) else None
    return Condition(feature.column, above=above, at_most=at_most, measure=feature.measure)
