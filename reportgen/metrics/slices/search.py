"""A beam search for the conditions under which errors most exceed what is expected. It proposes, and proves nothing."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics.slices.conditions import Condition, best_condition
from reportgen.predictions import Feature

BEAM = 8
# The share of the false claims that goes to slices of one, two and three conditions.
_DEPTH_SHARES = (0.3, 0.35, 0.35)
Conditions = tuple[Condition, ...]


class Proposal(NamedTuple):
    worth: float
    conditions: Conditions


def cost(conditions: Conditions, features: int) -> float:
    """The negative logarithm of a slice's share of the false claims."""
    return _cost_of_columns(len(conditions), features) + sum(own.cost for own in conditions)


def _cost_of_columns(depth: int, features: int) -> float:
    return math.log(math.comb(features, depth) / _DEPTH_SHARES[depth - 1])


def members(conditions: Conditions, features: list[Feature]) -> Ints:
    rows = np.flatnonzero(conditions[0].holds(features, slice(None)))
    for condition in conditions[1:]:
        rows = rows[condition.holds(features, rows)]
    return rows


class Search:
    """Over some `rows`, each with a `mass`, whether it is `wrong`, and the `chance` that it would be.

    Masses are in independent rows, and a slice needs at least the `fewest`.
    """

    def __init__(
        self, features: list[Feature], rows: Ints, mass: Floats, wrong: Bools, chance: Floats, fewest: float
    ) -> None:
        # With the wrong rows first, their histogram is that of a prefix.
        order = np.argsort(~wrong, kind="stable")
        self.features = [replace(feature, codes=feature.codes[rows[order]]) for feature in features]
        self.mass, self.expected, self.wrong = mass[order], (mass * chance)[order], int(wrong.sum())
        self.fewest = fewest

    def proposals(self, start: Conditions | None = None) -> list[Proposal]:
        """The best first."""
        seen: list[Proposal] = []
        beam = [Proposal(0, ())]
        for _ in _DEPTH_SHARES:
            beam = _best(wider for own in beam for wider in self._extended(own.conditions, self._free(own.conditions)))
            seen += beam
        return _best(self.refitted(own) for own in _best(seen)[: BEAM // 2])

    def refitted(self, proposal: Proposal) -> Proposal:
        """Each condition chosen anew, given the others, until none changes."""
        while True:
            before = proposal
            for position in [own.feature for own in before.conditions]:
                others = tuple(own for own in proposal.conditions if own.feature != position)
                proposal = max([proposal, *self._extended(others, [position])], key=lambda own: round(own.worth, 9))
            if proposal is before:
                return proposal

    def _free(self, conditions: Conditions) -> list[int]:
        used = {self.features[own.feature].column for own in conditions}
        return [position for position, feature in enumerate(self.features) if feature.column not in used]

    def _extended(self, conditions: Conditions, positions: list[int]) -> Iterable[Proposal]:
        if not positions:
            return
        rows = members(conditions, self.features) if conditions else np.arange(len(self.mass))
        mass, expected, wrong = self.mass[rows], self.expected[rows], np.searchsorted(rows, self.wrong)
        spent = _cost_of_columns(len(conditions) + 1, len(self.features)) + sum(own.cost for own in conditions)
        for position in positions:
            feature = self.features[position]
            codes = feature.codes.take(rows).astype(np.intp)
            parts = (codes, mass), (codes[:wrong], mass[:wrong]), (codes, expected)
            sums = np.array([np.bincount(*part, feature.size) for part in parts], float)
            worth, condition = best_condition(position, feature, sums, self.fewest)
            if worth > -np.inf:
                yield Proposal(worth - spent, tuple(sorted([*conditions, condition], key=lambda own: own.feature)))


def _best(proposals: Iterable[Proposal]) -> list[Proposal]:
    distinct = {own.conditions: own for own in proposals}
    return sorted(distinct.values(), key=lambda own: -round(own.worth, 9))[:BEAM]
