"""Rows that go wrong together count as fewer, whether or not anyone said that they belong together."""

import math
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Bools, Floats, Ints, add_up, association, distinct
from reportgen.metrics.class_mix import share
from reportgen.metrics.slices.tail import Trials
from reportgen.predictions import COPIES_AGREE, MOST_COPIES, Predictions

# Unasked, rows are taken to err together from this many standard errors, and with at least this many units.
EVIDENT, FEWEST_UNITS = 2.5, 15
_TRIAL_ROWS = 60_000


class Outcomes(NamedTuple):
    """Some entries of the predictions. `mass` and `squares` are sums of weights over an entry's `cases` rows."""

    rows: Ints
    cases: Floats
    mass: Floats
    squares: Floats
    wrong: Bools

    def take(self, chosen: Ints | Bools) -> "Outcomes":
        return Outcomes(*(part[chosen] for part in self))  # type: ignore[arg-type]

    def chances(self, strata: Ints) -> Floats:
        """For each entry, the error rate of its stratum."""
        own = strata[self.rows]
        return share(add_up(own, self.mass * self.wrong), add_up(own, self.mass))[own]


class Key(NamedTuple):
    """Rows with the same `unit` may err together, at most `limit` at a time. `column` is None for all the columns."""

    column: str | None
    unit: Ints
    limit: float = math.inf
    is_given: bool = False


class Dependence(NamedTuple):
    """The `correlation` of two errors in a unit, how much that `inflates` a variance, and the units that show it."""

    correlation: float = 0.0
    inflates: float = 1.0
    units: int = 0
    is_evident: bool = False


def measure_dependence(key: Key | None, outcomes: Outcomes, strata: Ints) -> Dependence:
    if key is None or not len(outcomes.rows):
        return Dependence()
    unit, chance = key.unit[outcomes.rows], outcomes.chances(strata)
    excess, spread = outcomes.wrong - chance, np.sqrt(chance * (1 - chance))
    squares = add_up(unit, outcomes.squares)
    # Each unit has an equal say, so that one large unit cannot vouch for itself.
    say = share((add_up(unit, outcomes.cases) > 1).astype(float), squares)
    seen, full = (
        (add_up(unit, outcomes.mass * part) ** 2 - add_up(unit, outcomes.squares * part**2)) * say
        for part in (excess, spread)
    )
    units = int((full > 1e-12).sum())
    if units < (2 if key.is_given else FEWEST_UNITS):
        return Dependence(1.0, 1.0, 0) if key.is_given else Dependence()
    correlation = seen.sum() / full.sum()
    # The variance of the sum, as it would be between independent rows or, if that is more, as the units show it.
    usual = 2 * full @ share(add_up(unit, outcomes.squares * spread**2) * say, add_up(unit, outcomes.cases))
    error = math.sqrt(max(usual, ((seen - correlation * full) ** 2).sum()))
    if correlation <= 0:
        return Dependence()
    inflates = 1 + seen @ squares / (outcomes.squares @ spread**2)
    return Dependence(
        min(correlation, 1.0), float(np.clip(inflates, 1, key.limit)), units, seen.sum() > EVIDENT * error
    )


def trials(key: Key | None, dependence: Dependence, outcomes: Outcomes, chance: Floats) -> Trials:
    """A unit's rows act as blocks that are each right or wrong as one."""
    wrong, mass, squares = float(outcomes.mass @ outcomes.wrong), outcomes.mass, outcomes.squares
    if key is None or not dependence.correlation:
        return Trials.of(squares / mass, chance, mass**2 / squares, wrong, math.inf)
    unit = distinct([key.unit[outcomes.rows]])[1]
    mass, squares, expected = (add_up(unit, part) for part in (mass, squares, mass * chance))
    rows, correlation = mass**2 / squares, dependence.correlation
    # Where the values are few, a unit is many cases with their copies, and the inflation is the better guide.
    block = np.maximum(1 + (rows - 1) * correlation, dependence.inflates if key.limit < math.inf else 1)
    block = np.minimum(block, np.minimum(rows, key.limit))
    # Satterthwaite's degrees of freedom. The correlation cannot be more than 1, so near that its error is harmless.
    doubt = min(1 - mass.sum() / (block @ mass), 1 - correlation)
    freedom = max(dependence.units - 1, 1) / doubt**2 if doubt > 0.05 else math.inf
    return Trials.of(mass * block / rows, expected / mass, rows / block, wrong, freedom)


def choose_key(rows: Predictions, outcomes: Outcomes, strata: Ints) -> Key | None:
    """The clusters, or else whichever shared value makes rows err together most."""
    assert rows.features is not None
    if rows.cluster is not None:
        return Key(None, rows.cluster, is_given=True)
    keys = [_profile(rows, outcomes), *(Key(column, unit) for column, unit in rows.features.keys.items())]
    step = math.ceil(len(outcomes.rows) / _TRIAL_ROWS)

    def inflation(key: Key) -> float:
        """In a sample of whole units."""
        part = outcomes if key.limit < math.inf else outcomes.take(np.flatnonzero(key.unit % step == 0))
        found = measure_dependence(key, part, strata)
        return found.inflates if found.is_evident else 1

    inflations = list(map(inflation, keys))
    # Copies also agree in each single column, where they are mixed with other rows by chance.
    are_copies = keys[0].limit == math.inf and inflations[0] > max(1, 0.85 * max(inflations))
    return keys[0 if are_copies else int(np.argmax(inflations))] if max(inflations) > 1 else None


def _profile(rows: Predictions, outcomes: Outcomes) -> Key:
    """Rows that agree in every searched column."""
    assert rows.features is not None
    unit = rows.features.profile
    size = add_up(unit, outcomes.cases)
    shared = np.flatnonzero(size[unit] > 1)
    if not len(shared):
        return Key(None, unit)
    count, truth = outcomes.cases[shared], rows.truth[shared]
    if (size > 1).sum() >= 4 * FEWEST_UNITS and association(unit[shared], truth, count) >= COPIES_AGREE:
        return Key(None, unit)
    # If each case had many copies, few outcomes would occur just once or twice.
    smallest = np.quantile(add_up(distinct([unit[shared], truth, outcomes.wrong[shared]])[1], count), 0.25)
    return Key(None, unit, min(2 * float(smallest), MOST_COPIES))
