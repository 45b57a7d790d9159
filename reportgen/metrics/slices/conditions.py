"""The conditions that columns offer, and each column's best for a histogram of errors.

Every condition has a cost, the negative logarithm of its share of the false claims. A column's shares sum to at most 1.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, rel_entr

from reportgen import results
from reportgen.arrays import Bools, Floats
from reportgen.predictions import Feature, Subset

# Ranges and sets are proposed for errors that are this many times those of the rows around them.
_RATIOS = np.array([1.1, 1.3, 1.7, 2.4, 4.0])[:, None]
_ONE_SIDED, _RANGE, _MISSING, _PRESENT = 0.8, 0.14, 0.05, 0.01
# Of the share of a column's cuts, this much goes to the round ones, which are near enough to most true edges.
_ROUND = 0.6
# A range of more than this share of the rows singles out little, and gets the second times the usual share.
_MOST_ROWS, _FOR_MOST_ROWS = 0.75, 0.15


class Condition(NamedTuple):
    feature: int
    bins: tuple[int, ...] | range
    cost: float

    def holds(self, features: list[Feature], rows: Subset) -> Bools:
        feature = features[self.feature]
        codes = feature.codes[rows]
        if isinstance(self.bins, range):
            return (codes >= self.bins[0]) & (codes <= self.bins[-1])
        return np.isin(np.arange(feature.size), self.bins, kind="table").take(codes)

    def saved(self, features: list[Feature]) -> results.Condition:
        feature = features[self.feature]
        if (cuts := feature.cuts) is None:
            others = [own for own in np.flatnonzero(feature.shares).tolist() if own not in self.bins]
            values, other_than = ([feature.values[own - 1] for own in bins] for bins in (self.bins, others))
            is_shorter = 0 < len(others) < len(values) - 1 and 0 not in others
            return results.Condition(feature.column, values, other_than=other_than if is_shorter else None)
        if not self.bins[0]:
            return results.Condition(feature.column, [None])
        edges = [None, *cuts, None]
        return results.Condition(
            feature.column,
            None,
            edges[self.bins[0] - 1],
            edges[self.bins[-1]],
            measure=feature.measure,
            unit=feature.unit,
        )


# For each column, the evidence for its best condition less that one's cost. And the condition, by the column's place.
Offer = tuple[Floats, Callable[[int], Condition]]


def evidence(sums: Floats) -> Floats:
    """The log-likelihood ratio for an excess of errors. `sums` stacks the rows, the errors and the expected errors."""
    rows, errors, expected = sums
    right, expected_right = np.maximum(rows - errors, 0), np.maximum(rows - expected, 1e-9)
    ratio = rel_entr(errors, np.maximum(expected, 1e-9)) + rel_entr(right, expected_right)
    return np.where(errors > expected, ratio, 0.0)


def _worth(sums: Floats, costs: Floats, fewest: float) -> Floats:
    """Rounded, so that the first of equal conditions wins on every machine."""
    return np.where(sums[0] >= fewest, evidence(sums) - costs, -np.inf).round(7)


def _gains(sums: Floats) -> Floats:
    """For each column, ratio and bin: the errors beyond that many times the expected."""
    around = max(sums[1, 0].sum() / max(sums[2, 0].sum(), 1e-9), 1)
    return sums[1, :, None] - around * _RATIOS * sums[2, :, None]


class Ranges:
    """Ordered columns side by side, padded to one `width`."""

    def __init__(self, positions: list[int], features: list[Feature]) -> None:
        self.positions, self.sizes = positions, [features[position].size for position in positions]
        self.width = max(self.sizes)
        # At the upper edge of each bin. The ends of a column are no cuts.
        self.of_cuts, below, above = np.full((3, len(positions), self.width), np.inf)
        for place, feature in enumerate(features[position] for position in positions):
            if feature.is_round is not None and (cuts := len(feature.is_round)):
                shares = _ROUND * feature.is_round / feature.is_round.sum() + (1 - _ROUND) / cuts
                reach = np.cumsum(feature.shares[1 : cuts + 1]) / feature.shares[1:].sum()
                sides = shares * np.where(np.array([reach, 1 - reach]) > _MOST_ROWS, _FOR_MOST_ROWS, 1)
                self.of_cuts[place, 1 : cuts + 1] = -np.log(shares)
                below[place, 1 : cuts + 1], above[place, 1 : cuts + 1] = -np.log(_ONE_SIDED * sides / sides.sum())
        self.costs = np.hstack([below, above, np.tile(-np.log([_MISSING, _PRESENT]), (len(positions), 1))])

    def offer(self, sums: Floats, fewest: float) -> Offer:
        below = np.cumsum(sums, axis=2) - sums[:, :, :1]
        rising, column = np.cumsum(_gains(sums), axis=2), np.arange(len(self.positions))[:, None]
        ends = (rising - np.minimum.accumulate(rising, axis=2)).argmax(axis=2)
        starts = np.where(np.arange(self.width) <= ends[:, :, None], rising, np.inf).argmin(axis=2)
        of_ranges = self.of_cuts[column, starts] + self.of_cuts[column, ends] - np.log(2 * _RANGE)
        present, between = below[:, :, -1:], below[:, column, ends] - below[:, column, starts]
        costs = np.hstack([self.costs, of_ranges])
        worth = _worth(
            np.concatenate([below, present - below, sums[:, :, :1], present, between], axis=2), costs, fewest
        )

        def condition(place: int) -> Condition:
            best, size = int(worth[place].argmax()), self.sizes[place]
            if best < 2 * self.width:
                bins = range(1, best + 1) if best < self.width else range(best - self.width + 1, size)
            else:
                inner = (range(start + 1, end + 1) for start, end in zip(starts[place], ends[place], strict=True))
                bins = [range(1), range(1, size), *inner][best - 2 * self.width]
            return Condition(self.positions[place], bins, costs[place, best])

        return worth.max(axis=1), condition


class Sets:
    """Columns of categories side by side, padded to one `width`."""

    def __init__(self, positions: list[int], features: list[Feature]) -> None:
        self.positions, self.width = positions, max(features[position].size for position in positions)
        values = np.array([[np.count_nonzero(features[position].shares[1:])] for position in positions])
        has_unnamed = np.array([[features[position].shares[0] > 0] for position in positions])
        sizes = np.arange(1, self.width)
        ways = gammaln(values + 1) - gammaln(sizes + 1) - gammaln(np.maximum(values - sizes, 0) + 1)
        shares = np.where(sizes < values + has_unnamed, sizes**-2.0, 0)
        with np.errstate(divide="ignore"):
            self.costs = ways - np.log(shares / np.maximum(shares.sum(axis=1, keepdims=True), 1))

    def offer(self, sums: Floats, fewest: float) -> Offer:
        is_present, column = sums[0, :, 1:] > 0, np.arange(len(self.positions))[:, None, None]
        losses = np.where(is_present[:, None], -_gains(sums)[:, :, 1:].round(7), np.inf)
        order = np.argsort(losses, axis=2, kind="stable") + 1
        costs = np.where(np.arange(self.width - 1) < is_present.sum(axis=1)[:, None], self.costs, np.inf)
        worth = _worth(np.cumsum(sums[:, column, order], axis=3), costs[:, None], fewest)

        def condition(place: int) -> Condition:
            ratio, last = np.unravel_index(worth[place].argmax(), worth[place].shape)
            bins = tuple(sorted(order[place, ratio, : last + 1].tolist()))
            return Condition(self.positions[place], bins, costs[place, last])

        return worth.max(axis=(1, 2)), condition


def shelves(positions: list[int], features: list[Feature]) -> list[Ranges | Sets]:
    """Columns of one kind and of similar size are worked together, since each call to NumPy has its price."""
    alike: dict[tuple[bool, int], list[int]] = {}
    for position in positions:
        feature = features[position]
        alike.setdefault((feature.cuts is None, max(feature.size, 32).bit_length() // 2), []).append(position)
    return [(Sets if is_set else Ranges)(own, features) for (is_set, _), own in alike.items()]
