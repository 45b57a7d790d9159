"""Intervals for a share of the form good ÷ (good + bad): every rate, and every F-score."""

from functools import cache
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
import scipy
from msgspec import Struct

from reportgen.arrays import Floats, add_up
from reportgen.metrics.catalog import Metric
from reportgen.metrics.expression import Operation, Scope
from reportgen.metrics.sample import OUTCOMES, Entries, Sample, Sizes, Units
from reportgen.metrics.unseen import class_error_weights, drift_factors

# Wilson's interval covers too little when either side has fewer events than this.
EXACT_BELOW = 10


def normal_quantile(level: float) -> float:
    return float(scipy.special.ndtri(0.5 + level / 2))


def corrected(level: float, comparisons: int) -> float:
    """Bonferroni's level for each of several intervals that must all hold."""
    return 1 - (1 - level) / max(comparisons, 1)


def lowest_difference(difference: Any, first_down: Any, second_up: Any) -> Any:
    """Newcombe's lower limit, from how far two independent intervals reach. Swapped, it is minus the upper one."""
    return difference - np.hypot(first_down, second_up)


def small_sample_factor(units: Any, level: float) -> Any:
    """How much a variance estimated from few clusters must grow: (t ÷ z)²."""
    return (scipy.special.stdtrit(np.maximum(units - 1, 1), 0.5 + level / 2) / normal_quantile(level)) ** 2


def binomial_limits(good: Floats, bad: Floats, level: float) -> tuple[Floats, Floats]:
    """Wilson's interval, or Clopper and Pearson's at small counts. Counts may be fractional."""
    z, total = normal_quantile(level), good + bad
    with np.errstate(divide="ignore", invalid="ignore"):
        centre = (good + z**2 / 2) / (total + z**2)
        half = z * np.sqrt(good * bad / total + z**2 / 4) / (total + z**2)
    low, high = centre - half, centre + half
    exact = (np.minimum(good, bad) < EXACT_BELOW - 1e-6) & (total > 0)
    if exact.any():
        # The beta quantile is slow, and small counts repeat.
        pairs, position = np.unique(good[exact] + 1j * bad[exact], return_inverse=True)
        x, y, tail = pairs.real, pairs.imag, (1 - level) / 2
        low[exact] = np.where(x > 0, scipy.special.betaincinv(x, y + 1, tail), 0)[position]
        high[exact] = np.where(y > 0, 1 - scipy.special.betaincinv(y, x + 1, tail), 1)[position]
    return low, high


class Shares(NamedTuple):
    """Shares restated as numbers of independent events. A good event weighs `odds_scale` bad ones."""

    good: Floats
    bad: Floats
    odds_scale: Floats

    def limits(self, level: float) -> tuple[Floats, Floats]:
        low, high = (
            self.odds_scale * p / (self.odds_scale * p + (1 - p)) for p in binomial_limits(self.good, self.bad, level)
        )
        return low, high


class Side(NamedTuple):
    """The good or the bad side of a share: its total, the sum of its squares over the units, and how much
    a typical unit, the heaviest kind of row and the lightest could add to it."""

    total: Floats
    squares: Floats
    unit: Any
    heaviest_row: Any
    lightest_row: Any

    @property
    def event_size(self) -> Floats:
        """How much weight arrives at once. A few events say little about that, so one that is unseen is allowed for."""
        with np.errstate(divide="ignore", invalid="ignore"):
            seen = np.where((self.total > 0) & (self.squares > 0), self.squares / self.total, self.unit)
        with_unit = (self.total + self.unit) / (self.total / seen + 1)
        with_row = (self.squares + self.heaviest_row**2) / (self.total + self.heaviest_row)
        return np.maximum(seen, np.maximum(with_unit, with_row))


def _shares(good: Side, bad: Side, products: Floats) -> Shares:
    """Match the variance of the log odds. `products` sums good × bad over the units."""
    good_size, bad_size = good.event_size, bad.event_size
    with np.errstate(divide="ignore", invalid="ignore"):
        apart = good_size / good.total + bad_size / bad.total
        # A unit that holds both outcomes steadies their ratio, though never beyond what independent rows would.
        together = apart - 2 * products / (good.total * bad.total)
        independent = good.lightest_row / good.total + bad.lightest_row / bad.total
        gain = np.where(products > 0, np.maximum(apart / np.maximum(together, independent), 1), 1)
    return Shares(gain * good.total / good_size, gain * bad.total / bad_size, good_size / bad_size)


def unit_shares(units: Units, good: Floats, bad: Floats, heaviest_row: float = 0) -> Shares:
    """One share, from each unit's weight of good and of bad outcomes."""

    def total(values: Floats) -> Floats:
        return np.sum(units.repeat * values, keepdims=True)

    sizes = units.typical_size, max(heaviest_row, units.row_weight), units.row_weight
    good_side, bad_side = (Side(total(side), total(side**2), *sizes) for side in (good, bad))
    return _shares(good_side, bad_side, total(good * bad))


def _drift(good: Any, bad: Any, drifting_good: Any, drifting_bad: Any) -> Any:
    """A share's drift, from its two sides and their sums over the units times `drift_factors`."""
    return (bad * drifting_good - good * drifting_bad) / np.maximum(good + bad, 1e-100) ** 2


def unit_drift(units: Units, good: Floats, bad: Floats) -> float:
    factors = drift_factors(units)
    return 0.0 if factors is None else float(_drift(good.sum(), bad.sum(), factors @ good, factors @ bad))


def with_drift(low: Any, high: Any, drift: Any) -> tuple[Any, Any]:
    """Only the limit that a share drifts towards is moved."""
    return np.maximum(low + np.minimum(drift, 0), 0), np.minimum(high + np.maximum(drift, 0), 1)


@cache
def _coefficients(metric: Metric) -> Floats:
    """What one TP, FP, FN, TN and unanswered row each add to the good and to the bad side of a ratio."""
    ratio = metric.expression
    assert isinstance(ratio, Operation) and ratio.operator == "/"
    basis = Scope(dict(zip((*OUTCOMES, "TN", "unanswered"), np.eye(5), strict=True)))
    top = basis.evaluate(ratio.left)
    return np.array([top, basis.evaluate(ratio.right) - top])


# The five counts of a class, from a unit's TP, FP, FN and misses without an answer, its size and all its weight without
# an answer. The last two counts are what remains, which spares an entry for every class that a unit leaves alone.
_FROM_PARTS = np.vstack([np.eye(6)[:3], [-1, -1, -1, 1, 1, -1], [0, 0, 0, -1, 0, 1]])


def _products(units: Units, entries: Entries, classes: int, blank: Floats | None = None) -> Floats:
    """For each class, the sums of products of (TP, FP, FN, TN, unanswered) over the units."""
    of_class, of_unit = dict(enumerate(entries.counts)), {4: units.size}
    if entries.blank is not None and blank is not None:
        of_class[3], of_unit[5] = entries.blank, blank
    repeat, parts = units.repeat[entries.unit], of_class | {i: part[entries.unit] for i, part in of_unit.items()}
    sums = np.zeros((classes, 6, 6))
    for i, j in combinations_with_replacement(parts, 2):
        if i in of_unit:
            sums[:, i, j] = sums[:, j, i] = np.sum(of_unit[i] * of_unit[j] * units.repeat)
        else:
            sums[:, i, j] = sums[:, j, i] = add_up(entries.label, repeat * parts[i] * parts[j], classes)
    products = _FROM_PARTS @ sums @ _FROM_PARTS.T
    return np.where(products < 1e-13 * sums[:, 4:5, 4:5], 0, products)


def _drifting(units: Units, entries: Entries, classes: int, blank: Floats | None = None) -> Floats:
    """The five counts of each class, with each unit's part times its drift factor."""
    parts = np.zeros((6, classes))
    if (factors := drift_factors(units)) is not None:
        own = [*entries.counts] if entries.blank is None else [*entries.counts, entries.blank]
        parts[: len(own)] = [add_up(entries.label, factors[entries.unit] * part, classes) for part in own]
        parts[4], parts[5] = factors @ units.size, 0 if blank is None else factors @ blank
    return _FROM_PARTS @ parts


class ClassMoments(Struct, frozen=True):
    """All that the interval of any share of a class's counts needs."""

    products: Floats
    counts: Floats
    sizes: Sizes
    drifting: Floats
    # What one more false alarm, and one more miss, may weigh.
    error_weights: Floats

    @classmethod
    def of(cls, sample: Sample) -> "ClassMoments":
        counts = np.vstack([sample.counts, sample.true_negatives, sample.unanswered])
        parts = sample.units, sample.entries, sample.classes, sample.units.totals(sample.is_blank)
        return cls(_products(*parts), counts, sample.sizes, _drifting(*parts), class_error_weights(sample))

    @classmethod
    def pooled(cls, sample: Sample) -> "ClassMoments":
        """All classes as one, for the micro averages, which use no TN."""
        counts = np.array([sample.units.totals(row) for row in sample.per_row])
        unit = np.arange(counts.shape[1])
        totals = np.append(sample.counts.sum(axis=1), [0, 0])[:, None]
        units = sample.units
        sizes = Sizes(np.full((2, 1), units.typical_size), np.full((2, 1), units.row_weight))
        parts = units, Entries(unit, np.zeros_like(unit), counts), 1
        return cls(_products(*parts), totals, sizes, _drifting(*parts), np.zeros((2, 1)))

    def drifts(self, metrics: list[Metric]) -> Floats:
        good, bad = np.stack([_coefficients(metric) for metric in metrics], axis=1)
        return _drift(good @ self.counts, bad @ self.counts, good @ self.drifting, bad @ self.drifting)

    def shares(self, metrics: list[Metric]) -> Shares:
        """One row for each metric and one column for each class."""
        good, bad = np.stack([_coefficients(metric) for metric in metrics], axis=1)
        flat = self.products.reshape(-1, 25).T

        def product(left: Floats, right: Floats) -> Floats:
            return (left[:, :, None] * right[:, None, :]).reshape(-1, 25) @ flat

        def side(coefficients: Floats) -> Side:
            # TP and FN are rows of the class; the rest are rows of the others.
            unit, row = (coefficients[:, :, None] * sizes[[0, 1, 0, 1, 1]] for sizes in self.sizes)
            lightest = np.where(row > 0, row, np.inf).min(axis=1)
            return Side(
                coefficients @ self.counts,
                product(coefficients, coefficients),
                unit.max(axis=1),
                np.maximum(row.max(axis=1), (coefficients[:, 1:3, None] * self.error_weights).max(axis=1)),
                lightest,
            )

        return _shares(side(good), side(bad), product(good, bad))
