"""A model's figures in each fold, their spread, and the folds that differ from the others beyond chance."""

import numpy as np
from msgspec.structs import replace
from scipy.special import chdtrc, ndtr, stdtr

from reportgen.arrays import Floats, Ints, distinct
from reportgen.metrics.contrasts import Series, Sums, Tally, error_series, placed_cells, share_series, usual_spread
from reportgen.metrics.groups import split
from reportgen.metrics.measure import Plan, measure
from reportgen.metrics.proportions import normal_quantile
from reportgen.predictions import Grouping, Predictions
from reportgen.results import MISSING_GROUP, POOLED, Estimate, FoldResult, ModelResult, Oddity, Spread

# The chance of singling out a fold falsely: by all its errors, and by one class's.
_OF_ALL_ERRORS, _OF_CLASSES = 0.03, 0.015
# The chance of calling like folds uneven, and how many times the variance of chance that takes.
_OF_UNEVENNESS, _UNEVEN_VARIANCE = 0.001, 2
_MOST_SINGLED_OUT, _FEWEST_OTHERS, _MOST_WITNESSES = 10, 3, 5


def by_fold(model: ModelResult, rows: Predictions, folds: Grouping, plan: Plan) -> ModelResult:
    """The spread leaves out the rows of no fold, and tiny folds, which are pooled."""
    [partition] = split(replace(rows, groups={"fold": folds}), plan.settings.smallest_named, ())
    if rows.copies > 1 and rows.weight_squares is not None:
        # Within a fold, each case occurs once.
        rows = replace(rows, weight_squares=rows.weight_squares / rows.copies)
    if rows.cluster is not None and len(distinct([rows.cluster, folds.codes])[0]) == len(np.unique(folds.codes)):
        # Where one site at a time is left out, a fold's figures are about that site, and its rows are the evidence.
        rows = replace(rows, cluster=None)
    named = [(by["fold"], subset) for by, subset in partition]
    proper = [(name, subset) for name, subset in named if name not in (POOLED, MISSING_GROUP)]
    odd = _oddities(rows, proper, plan.model) if plan.level and len(proper) > 1 else {}
    present, results = {}, []
    for name, own in measure(replace(rows, groups={}), named, plan):
        present[name], n = {label for label, entry in own.classes.items() if entry.support}, own.counts.sample.cells.n
        metrics, classes = (own.metrics, own.classes) if n >= plan.settings.smallest_named else ({}, {})
        counts = {label: replace(entry, metrics={}) for label, entry in classes.items()}
        results.append(FoldResult(name, n, metrics, odd.get(name), classes=counts))
    every = set().union(*present.values())
    lacking = {name: [label for label in rows.labels if label in every - present[name]] for name, _ in proper}
    results = [replace(fold, lacks=lacking.get(fold.name, [])) for fold in results]
    return replace(model, folds=results, fold_spread=_spreads([fold for fold in results if fold.name in lacking]))


def are_uneven(shares: list[Estimate], level: float) -> bool:
    """Cochran's test, with each fold's error taken from its interval on the side of the others."""
    value, low, high = np.array([(own.value, own.low, own.high) for own in shares], float).T
    centre = np.average(value, weights=np.maximum(high - low, 1e-12) ** -2.0)
    errors = np.maximum(np.where(value > centre, value - low, high - value), 1e-12) / normal_quantile(level)
    scatter, free = (((value - centre) / errors) ** 2).sum(), len(shares) - 1
    return bool(scatter >= _UNEVEN_VARIANCE * free and chdtrc(free, scatter) < _OF_UNEVENNESS)


def _spreads(folds: list[FoldResult]) -> dict[str, Spread]:
    spreads = {}
    for name in dict.fromkeys(name for fold in folds for name in fold.metrics):
        given = (fold.metrics[name].value for fold in folds if name in fold.metrics)
        if len(values := np.array([value for value in given if value is not None])) > 1:
            figures = values.mean(), values.std(ddof=1), values.min(), values.max()
            spreads[name] = Spread(len(values), *map(float, figures))
    return spreads


def _oddities(rows: Predictions, folds: list[tuple[str, Ints]], model: int) -> dict[str, Oddity]:
    """The clearest first. It is then set aside, or one bad fold would make all others look good."""
    places, found = np.full(len(rows.truth), len(folds)), dict[int, Series]()
    for place, (_, subset) in enumerate(folds):
        places[subset] = place
    cells, places = placed_cells(rows, places)
    series = error_series(cells, places, model)
    # Of two folds, each is the other's mirror image.
    tests = len(folds) if len(folds) > 2 else 1
    whole, shares = series, share_series(cells, places)
    witnesses = [] if cells.cluster is not None else [*series[1:][:_MOST_WITNESSES], *shares[:_MOST_WITNESSES]]
    sums = [Tally(own, 0, len(folds)).by_place for own in witnesses]
    for _ in range(min(len(folds) // 2, _MOST_SINGLED_OUT)):
        tried = [_oddest(own, len(folds)) for own in series]
        chances = [_OF_ALL_ERRORS, *(_OF_CLASSES / (len(series) - 1) for _ in series[1:])]
        passed = [i for i, own in enumerate(tried) if tests * _chance(*own, sums) < chances[i]]
        if not passed:
            break
        # All errors are the plainer reason, unless a class shows it far more clearly.
        reason = max(passed, key=lambda i: tried[i][0] + (i == 0))
        place = tried[reason][1]
        found[place] = whole[reason]
        sums = [own * (np.arange(len(folds)) != place) for own in sums]
        series = [own.only(places[own.among] != place) for own in series]
    usual = [place for place in range(len(folds)) if place not in found]
    return {folds[place][0]: _oddity(own, len(folds), place, usual) for place, own in found.items()}


def _oddest(series: Series, folds: int) -> tuple[float, int]:
    tally = Tally(series, 0, folds)
    inside = Sums(*tally.by_place)
    seen = tally.seen_spread(np.arange(folds + 1), np.eye(folds, dtype=bool), inside)
    # A fold with few errors also shows little variance, so the clusters' effect is taken from all folds.
    inflation = 1 if series.cells.cluster is None else max(seen.sum() / tally.spread(inside).sum(), 1)
    z = np.sqrt(np.minimum(tally.gain(inside, at_most=1) / inflation, inside.excess**2 / seen))
    place = int(np.argmax(z + 1e-6 * (inside.excess > 0)))
    return z[place], place


def _chance(z: float, place: int, witnesses: list[Floats]) -> float:
    """Rows may repeat with nothing to show it, so a fold must also stand out from how the others differ."""
    standings: list[float] = []
    for sums in witnesses:
        others = Sums(*sums[:, (Sums(*sums).variance >= 1e-9) & (np.arange(sums.shape[1]) != place)])
        if (count := len(others.rows)) >= _FEWEST_OTHERS:
            shift = others.excess / others.room
            own = np.abs(shift - np.median(shift)) * others.room / np.sqrt(others.variance)
            # The value at the median says nothing of the spread.
            standings += list(np.sort(own)[count % 2 :] * np.sqrt(count / (count - 1)))
    spread = usual_spread(np.array(standings), 0.7) if standings else 1
    # The nearer the spread is to that of chance, the less it matters how poorly it is known.
    return float(2 * (stdtr(len(standings) / 2 / (1 - spread**-2), -z / spread) if spread > 1 else ndtr(-z)))


def _oddity(series: Series, folds: int, place: int, usual: list[int]) -> Oddity:
    sums = Sums(*Tally(series, 0, folds).by_place)
    wrong, label = sums.expected + sums.excess, None if series.label is None else series.cells.labels[series.label]
    own, others = (float(1 - wrong[part].sum() / max(sums.mass[part].sum(), 1e-300)) for part in ([place], usual))
    return Oddity(label, own, others)
