"""Intervals for everything that is not a plain share: averages, kappa, MCC, AUC and paired differences.

The jackknife gives a variance and a bias. It cannot see an outcome that has not happened yet, so each
limit also allows for one more unit of the kind that would move the value furthest its way. Clopper and
Pearson's interval is the same idea for a share.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import scipy
from msgspec import Struct
from msgspec.structs import astuple

from reportgen.arrays import Floats, add_up
from reportgen.metrics.expression import Expression, Mean, Scope, subtract
from reportgen.metrics.proportions import small_sample_factor
from reportgen.metrics.sample import FALSE_ALARM, HIT, MISS, OUTCOMES, Entries, Sample, Units
from reportgen.metrics.unseen import class_error_weights, drift_factors

# The share of one unseen unit that each limit allows for.
UNSEEN = 0.75
# The jackknife cannot measure the bias of a class that rests on one unit. Simulated, that leaves about this
# much bias in a mean m, as a multiple of m × (1 − m) × the share of such classes.
UNMEASURED_BIAS = 0.35


class Spread(Struct, frozen=True):
    """A value with its variance, its bias correction, and how far one more unit could move it either way."""

    value: Any
    variance: Any
    fall: Any
    rise: Any
    correction: Any = 0.0
    units: Any = np.inf

    @classmethod
    def stack(cls, spreads: list[Spread]) -> Spread:
        return cls(*(np.array([getattr(spread, name) for spread in spreads]) for name in cls.__struct_fields__))

    def pick(self, index: int) -> Spread:
        return Spread(*(values[index] for values in astuple(self)))

    def limits(self, level: float, bounds: tuple[float, float]) -> tuple[Any, Any]:
        lowest, width = bounds[0], bounds[1] - bounds[0]
        variance = self.variance * small_sample_factor(self.units, level) / width**2
        place, tail = (self.value - lowest) / width, (1 - level) / 2

        def limit(start: Any, pull: Any, push: Any) -> Any:
            """The lower limit of a quantity between 0 and 1, from the beta distribution with these moments."""
            mean = np.clip(start + np.minimum(pull, 0) / width - UNSEEN * push / width, 1e-15, 1 - 1e-15)
            spread = np.maximum(variance + UNSEEN * (push / width) ** 2, 1e-30)
            size = np.clip(mean * (1 - mean) / spread - 1, 0.5, 1e14)
            return scipy.special.betaincinv(mean * size, (1 - mean) * size, tail)

        low = limit(place, self.correction, self.fall)
        high = 1 - limit(1 - place, -self.correction, self.rise)
        return lowest + width * low, lowest + width * high


class Influence(Struct, frozen=True):
    """A value and what each unit adds to it. Two of these over the same units can be subtracted.

    `doubt` is the size of a bias that could not be measured.
    """

    value: float
    effects: Floats
    fall: float
    rise: float
    correction: float = 0.0
    doubt: float = 0.0

    def __sub__(self, other: Influence) -> Influence:
        fall, rise = self.fall + other.rise, self.rise + other.fall
        correction, doubt = self.correction - other.correction, abs(self.doubt - other.doubt)
        return Influence(self.value - other.value, self.effects - other.effects, fall, rise, correction, doubt)

    def spread(self, units: Units) -> Spread:
        centred = self.effects - np.sum(units.repeat * self.effects) / units.total * units.size
        variance = np.sum(units.repeat * centred**2) + self.doubt**2
        factors = drift_factors(units)
        correction = self.correction + (0.0 if factors is None else factors @ centred)
        return Spread(self.value, variance, self.fall, self.rise, correction, units.effective_count)


def mean_influence(units: Units, per_row: Any, lowest: float = 0.0, highest: float = 1.0) -> Influence:
    """The weighted mean of a quantity that lies between `lowest` and `highest` in every row."""
    totals = units.totals(per_row)
    mean = float(np.sum(units.repeat * totals)) / units.total
    step = units.typical_size / (units.total + units.typical_size)
    effects = (totals - mean * units.size) / units.total
    return Influence(mean, effects, (mean - lowest) * step, (highest - mean) * step)


class Shifted(Scope):
    """Evaluates an overall metric once for each of many small changes to the counts.

    A change touches few classes, so each sum over classes is updated instead of redone.
    """

    def __init__(self, base: Scope, changes: Entries, sizes: Floats) -> None:
        super().__init__({"N": subtract(base.values["N"], -sizes)})
        self.base, self.changes, self.length = base, changes, len(sizes)
        self.after = shifted_classes(base, changes)

    def _updated(self, before: Floats, after: Floats) -> Floats:
        change = add_up(self.changes.unit, before[self.changes.label] - after, self.length)
        return subtract(before.sum(), change)

    def total(self, term: Expression) -> Floats:
        return self._updated(self.base.evaluate(term), self.after.evaluate(term))

    def mean_parts(self, mean: Mean) -> tuple[Floats, Floats]:
        top, bottom = map(self._updated, self.base.mean_terms(mean), self.after.mean_terms(mean))
        return top, bottom


def shifted_classes(base: Scope, changes: Entries) -> Scope:
    """The counts of each entry's class after that entry's change."""
    counts = (
        subtract(base.values[name][changes.label], -change)
        for name, change in zip(OUTCOMES, changes.counts, strict=True)
    )
    return Scope(dict(zip(OUTCOMES, counts, strict=True)), skip_undefined=True)


class Jackknife:
    """Influences of a sample's overall metrics, taken from the formulas that declare them."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        # A class that is undefined in this sample need not score 0 in the population.
        self.base = Scope({key: sample.scope.values[key] for key in (*OUTCOMES, "N")}, skip_undefined=True)

    @cached_property
    def _without_each_unit(self) -> Shifted:
        entries = self.sample.entries
        return Shifted(self.base, Entries(entries.unit, entries.label, -entries.counts), -self.sample.units.size)

    @cached_property
    def _with_one_more_unit(self) -> Shifted:
        """For each class a hit, a miss and a false alarm. An error's other side is the smallest class."""
        sample = self.sample
        label = np.flatnonzero(sample.included)
        kinds, labels = np.repeat([HIT, MISS, FALSE_ALARM], len(label)), np.tile(label, 3)
        change = np.arange(len(labels))
        own, others = sample.sizes.unit
        size = np.concatenate([own[label], own[label], others[label]])
        if sample.task.exclusive and len(label) > 1:
            smallest, second = label[
                np.lexsort([*sample.counts[:, label], (sample.counts.sum(axis=0) / own)[label]])[:2]
            ]
            partner = np.where(label == smallest, second, smallest)
            size[2 * len(label) :] = own[partner]
            kinds = np.append(kinds, np.repeat([FALSE_ALARM, MISS], len(label)))
            labels, change = np.append(labels, np.tile(partner, 2)), np.append(change, change[len(label) :])
        alarm, miss = class_error_weights(sample)[:, label]
        size[len(label) :] = np.maximum(size[len(label) :], np.concatenate([miss, alarm]))
        return Shifted(self.base, Entries(change, labels, np.eye(3)[:, kinds] * size[change]), size)

    @cached_property
    def _share_of_lone_classes(self) -> float:
        """Of the classes' true and predicted totals, the share that are about one unit."""
        sample = self.sample
        units = (sample.counts[HIT] + sample.counts[[MISS, FALSE_ALARM]]) / sample.sizes.unit[0]
        return float(((units > 0) & (units < 1.5))[:, sample.included].mean())

    def influence(self, formula: Expression) -> Influence:
        value, centre = float(self.sample.scope.evaluate(formula)), float(self.base.evaluate(formula))
        if np.isnan(centre):
            return Influence(value, np.zeros_like(self.sample.units.size), 1.0, 1.0)
        effects = centre - self._without_each_unit.evaluate(formula)
        effects[np.isnan(effects)] = 0
        moves = self._with_one_more_unit.evaluate(formula) - centre
        fall, rise = -np.fmin.reduce(moves, initial=0), np.fmax.reduce(moves, initial=0)
        correction = centre - value + np.sum(self.sample.units.repeat * effects)
        doubt = UNMEASURED_BIAS * centre * (1 - centre) * self._share_of_lone_classes
        return Influence(value, effects, fall, rise, correction, doubt if isinstance(formula, Mean) else 0.0)
