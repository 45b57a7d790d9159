"""Two models on the same rows. Differences are paired, so rows on which they agree add no noise."""

import numpy as np
import scipy

from reportgen.arrays import Floats, add_up, distinct
from reportgen.metrics.baselines import lead_for_share
from reportgen.metrics.catalog import F1, MACRO_F1
from reportgen.metrics.estimates import estimate
from reportgen.metrics.expression import Scope
from reportgen.metrics.jackknife import Spread, mean_influence, shifted_classes
from reportgen.metrics.measure import Measurement
from reportgen.metrics.proportions import corrected
from reportgen.metrics.sample import OUTCOMES, Entries, Sample, Units, rows_right
from reportgen.metrics.task import BINARY
from reportgen.predictions import Predictions
from reportgen.results import Change, Comparison, Estimate, Verdict

DIFFERENCES = (-1.0, 1.0)


def mcnemar(fixed: int, broken: int) -> float:
    """The exact two-sided p-value."""
    fewer, more = sorted((fixed, broken))
    return 1.0 if fewer == more else min(2 * float(scipy.special.betainc(more, fewer + 1, 0.5)), 1.0)


def compare(a: Measurement, b: Measurement, groups: list[tuple[dict[str, str], Predictions]], pairs: int) -> Comparison:
    """`pairs` is the number of model pairs that are judged, which the verdict allows for."""
    first, second, level = a.counts.sample, b.counts.sample, b.counts.level
    cells = first.cells
    spreads = {m.id: (b.counts.influence(m) - a.counts.influence(m)).spread(first.units) for m in first.task.compared}
    by_class = _f1_differences(first, second)
    if cells.positive is not None:
        spreads[F1.id] = by_class.pick(cells.positive)
    if a.scores and b.scores and np.array_equal(a.scores.scored.unscored, b.scores.scored.unscored):
        for metric, influence in b.scores.influences.items():
            if metric in a.scores.influences:
                spreads[metric.id] = (influence - a.scores.influences[metric]).spread(b.scores.scored.units)

    judged_by = _lead_metric(first)
    verdict: Verdict = "cannot tell"
    if level is not None:
        low, high = spreads[judged_by].limits(corrected(level, pairs), DIFFERENCES)
        verdict = "better" if low > 0 else "worse" if high < 0 else verdict
    fixed, broken = (round(first.count[x.right & ~y.right].sum()) for x, y in ((second, first), (first, second)))
    by_group = Spread.stack([_accuracy_difference(rows, first.model, second.model) for _, rows in groups])
    return Comparison(
        a=cells.models[first.model].name,
        b=cells.models[second.model].name,
        mcnemar_p=mcnemar(fixed, broken),
        fixed=fixed,
        broken=broken,
        verdict=verdict,
        judged_by=judged_by,
        metrics={name: _judged(spread, level, 1)[0][0] for name, spread in spreads.items()},
        classes=[
            Change(label, None, *judged)
            for label, judged in zip(cells.labels, _judged(by_class, level, pairs * len(cells.labels)), strict=True)
        ],
        groups=[
            Change(None, by, *judged)
            for (by, _), judged in zip(groups, _judged(by_group, level, pairs * len(groups)), strict=True)
        ],
    )


def _lead_metric(sample: Sample) -> str:
    """The F1 to judge a model by. It depends on the truth alone, so no result can steer the choice."""
    if sample.task is not BINARY or sample.cells.positive is None:
        return MACRO_F1.id
    return lead_for_share(sample.class_shares[sample.cells.positive])


def _judged(spread: Spread, level: float | None, comparisons: int) -> list[tuple[Estimate, bool]]:
    """Each difference, and whether it is a loss beyond chance among so many comparisons."""
    values = np.atleast_1d(spread.value)
    low = high = strict_high = np.full(len(values), np.nan)
    if level is not None:
        low, high = np.atleast_1d(*spread.limits(level, DIFFERENCES))
        strict_high = np.atleast_1d(spread.limits(corrected(level, comparisons), DIFFERENCES)[1])
    columns = zip(values, low, high, strict_high < 0, strict=True)
    return [(estimate(F1, *numbers), bool(worse)) for *numbers, worse in columns]


def _accuracy_difference(rows: Predictions, a: int, b: int) -> Spread:
    units = Units.of(rows)
    return mean_influence(units, rows_right(rows, b).astype(float) - rows_right(rows, a), -1, 1).spread(units)


def _f1_differences(first: Sample, second: Sample) -> Spread:
    def f1(scope: Scope) -> Floats:
        return np.nan_to_num(scope.evaluate(F1.expression))

    def parts(sample: Sample) -> tuple[Floats, Floats, Floats, Floats]:
        """Each class's F1, each entry's effect on it, and its fall with one more miss and rise with one more hit."""
        value, entries = f1(sample.scope), sample.entries
        without = f1(shifted_classes(sample.scope, Entries(entries.unit, entries.label, -entries.counts)))
        counts, unit = dict(zip(OUTCOMES, sample.counts, strict=True)), sample.sizes.unit[0]
        missed, hit = (f1(Scope(counts | {name: counts[name] + unit})) for name in ("FN", "TP"))
        return value, value[entries.label] - without, value - missed, hit - value

    (value_a, effects_a, fall_a, rise_a), (value_b, effects_b, fall_b, rise_b) = parts(first), parts(second)
    unit = np.concatenate([first.entries.unit, second.entries.unit])
    label = np.concatenate([first.entries.label, second.entries.label])
    example, pair = distinct([unit, label])
    effects = add_up(pair, np.concatenate([-effects_a, effects_b]))
    variance = add_up(label[example], first.units.repeat[unit[example]] * effects**2, first.classes)
    units = np.full(first.classes, first.units.effective_count)
    return Spread(value_b - value_a, variance, fall_b + rise_a, rise_b + fall_a, np.zeros(first.classes), units)
