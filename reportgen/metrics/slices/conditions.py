"""The conditions that one column offers, and the best of them for a histogram of errors.

Every condition has a cost, the negative logarithm of its share of the false claims. A column's shares sum to at most 1.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, rel_entr

from reportgen.arrays import Bools, Floats
from reportgen.predictions import Feature

# Ranges and sets are proposed for errors that are this many times those of the rows around them.
_RATIOS = np.array([[1.1], [1.3], [1.7], [2.4], [4.0]])
_ONE_SIDED, _RANGE, _MISSING, _PRESENT = 0.7, 0.2, 0.08, 0.02


class Condition(NamedTuple):
    feature: int
    bins: tuple[int, ...] | range
    cost: float

    def holds(self, features: list[Feature], rows: np.ndarray | slice) -> Bools:
        feature = features[self.feature]
        allowed = np.zeros(feature.size, bool)
        allowed.put(self.bins, True)
        return allowed.take(feature.codes[rows])


def evidence(sums: Floats) -> Floats:
    """The log-likelihood ratio for an excess of errors. `sums` stacks the rows, the errors and the expected errors."""
    rows, errors, expected = sums
    right, expected_right = np.maximum(rows - errors, 0), np.maximum(rows - expected, 1e-9)
    ratio = rel_entr(errors, np.maximum(expected, 1e-9)) + rel_entr(right, expected_right)
    return np.where(errors > expected, ratio, 0.0)


def best_condition(position: int, feature: Feature, sums: Floats, fewest: float) -> tuple[float, Condition]:
    """With its evidence less its cost. `sums` has a column for each of the feature's bins."""
    ratio = max(sums[1].sum() / max(sums[2].sum(), 1e-9), 1)
    gains = sums[1] - ratio * _RATIOS * sums[2]
    worth, bins, cost = (_best_set if feature.cuts is None else _best_range)(sums, gains, fewest)
    return worth, Condition(position, bins, cost)


def _worth(sums: Floats, costs: Floats, fewest: float) -> Floats:
    return np.where(sums[0] >= fewest, evidence(sums) - costs, -np.inf)


def _best_range(sums: Floats, gains: Floats, fewest: float) -> tuple[float, range, float]:
    """The last bin holds the missing values."""
    bins = sums.shape[1] - 1
    cuts = max(bins - 1, 1)
    rising = np.zeros((len(gains), bins + 1))
    np.cumsum(gains[:, :-1], axis=1, out=rising[:, 1:])
    ends = (rising - np.minimum.accumulate(rising, axis=1)).argmax(axis=1)
    starts = [own[: end + 1].argmin() for own, end in zip(rising, ends, strict=True)]
    inner = np.arange(1, bins)
    first = np.concatenate([np.zeros_like(inner), inner, starts, [bins, 0]])
    last = np.concatenate([inner, np.full_like(inner, bins), ends, [bins + 1, bins]])
    shares = [_ONE_SIDED / (2 * cuts), _RANGE / max(math.comb(cuts, 2), 1), _MISSING, _PRESENT]
    costs = np.repeat(-np.log(shares), [2 * len(inner), len(gains), 1, 1])
    below = np.zeros((3, bins + 2))
    np.cumsum(sums, axis=1, out=below[:, 1:])
    worth = _worth(below[:, last] - below[:, first], costs, fewest)
    best = worth.argmax()
    return worth[best], range(first[best], last[best]), costs[best]


def _best_set(sums: Floats, gains: Floats, fewest: float) -> tuple[float, tuple[int, ...], float]:
    """The last bin holds the values that may not be named."""
    values = sums.shape[1] - 1
    present = np.flatnonzero(sums[0, :-1])
    if not len(present):
        return -np.inf, (), 0.0
    order = present[np.argsort(-gains[:, present], axis=1, kind="stable")]
    sizes = np.arange(1, values + 1)
    # Half goes to single values, a sixth to pairs, and so on.
    shares = 1 / (sizes * (sizes + 1)) * (values + 1) / values
    costs = (gammaln(values + 1) - gammaln(sizes + 1) - gammaln(values - sizes + 1) - np.log(shares))[: len(present)]
    worth = _worth(np.cumsum(sums[:, order], axis=2), costs, fewest)
    row, size = np.unravel_index(worth.argmax(), worth.shape)
    return worth[row, size], tuple(sorted(order[row, : size + 1].tolist())), costs[size]
