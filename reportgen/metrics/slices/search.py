"""A beam search for the conditions under which errors most exceed what is expected. It proposes, and proves nothing."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics.slices.conditions import Condition, Ranges, Sets, shelves
from reportgen.predictions import Feature

BEAM = 8
# The share of the false claims that goes to slices of one, two and three conditions.
_DEPTH_SHARES = (0.15, 0.25, 0.6)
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

    def proposals(self) -> list[Proposal]:
        """The best first."""
        seen: list[Proposal] = []
        beam, every = [Proposal(0, ())], shelves(list(range(len(self.features))), self.features)
        for _ in _DEPTH_SHARES[: len(self.features)]:
            beam = _best(wider for own in beam for wider in self._extended(own.conditions, every))
            seen += beam
        return _best(self.refitted(own) for own in _best(seen)[: BEAM // 2])

    def refitted(self, proposal: Proposal) -> Proposal:
        """Each condition chosen anew, given the others, until none changes."""
        settled: set[int] = set()
        while unsettled := [own.feature for own in proposal.conditions if own.feature not in settled]:
            others = tuple(own for own in proposal.conditions if own.feature != unsettled[0])
            for found in self._extended(others, shelves(unsettled[:1], self.features)):
                if found.worth > proposal.worth + 1e-6:
                    proposal, settled = found, set()
            settled.add(unsettled[0])
        return proposal

    def _extended(self, conditions: Conditions, offering: list[Ranges | Sets]) -> Iterator[Proposal]:
        """By a condition on a further column."""
        rows = members(conditions, self.features) if conditions else np.arange(len(self.mass))
        mass, expected, wrong = self.mass[rows], self.expected[rows], np.searchsorted(rows, self.wrong)
        spent = _cost_of_columns(len(conditions) + 1, len(self.features)) + sum(own.cost for own in conditions)
        used = {self.features[own.feature].column for own in conditions}
        for shelf in offering:
            sums = np.empty((3, len(shelf.positions), shelf.width))
            for place, position in enumerate(shelf.positions):
                codes = self.features[position].codes.take(rows).astype(np.intp)
                for kind, part in enumerate([(codes, mass), (codes[:wrong], mass[:wrong]), (codes, expected)]):
                    sums[kind, place] = np.bincount(*part, shelf.width)
            worth, condition = shelf.offer(sums, self.fewest)
            for place in np.argsort(-worth, kind="stable")[: BEAM + len(used)].tolist():
                if worth[place] > -np.inf and self.features[shelf.positions[place]].column not in used:
                    wider = sorted([*conditions, condition(place)], key=lambda own: own.feature)
                    yield Proposal(worth[place] - spent, tuple(wider))


def _best(proposals: Iterable[Proposal]) -> list[Proposal]:
    distinct = {own.conditions: own for own in proposals}
    return sorted(distinct.values(), key=lambda own: -round(own.worth, 5))[:BEAM]
