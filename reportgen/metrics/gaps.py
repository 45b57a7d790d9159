"""The gaps between groups, and which of them are more than chance."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics.estimates import estimate
from reportgen.metrics.proportions import corrected, lowest_difference
from reportgen.metrics.rates import ADJUSTED, Rate
from reportgen.results import Gap, GapPair

# A rate that rests on fewer rows is compared only where its evidence is decisive.
FEWEST_ROWS_FOR_A_RATE = 10
# Only groups with extreme values or limits can have a gap's ends, so the search over pairs stops at this many.
CANDIDATES = 100
# A large group's rate rests on this share of the rows of the second largest's.
LARGE_SHARE = 0.2
# Small groups and screened classes are tested this many times as strictly as their number asks.
DECISIVE = 2


class Tests(NamedTuple):
    """The numbers of comparisons that a test allows for: between firm rates, and wherever else."""

    firm: int
    decisive: int


def find_gaps(partitions: list[list[Rate]], level: float | None, smallest_group: int) -> list[Gap]:
    compared = [[_Pairs(rate, level, smallest_group) for rate in rates] for rates in partitions]
    # An adjusted rate takes the place of its plain twin, which raises no warning.
    firm = sum(sum({own.rate.measure[1:3]: own.firm_pairs for own in rates}.values()) for rates in compared)
    others = sum(own.all_pairs - own.firm_pairs for rates in compared for own in rates)
    tests = Tests(firm, DECISIVE * (firm + others))
    gaps: list[Gap] = []
    for rates in compared:
        found = {(gap.id, gap.label): gap for own in rates if (gap := own.gap(tests))}
        gaps += found.values()
        for (gap_id, label), gap in found.items():
            if gap_id == "equal_opportunity" and (false_alarms := found.get(("predictive_equality", label))):
                gaps.append(_equalised_odds([gap, false_alarms]))
    return gaps


def _equalised_odds(parts: list[Gap]) -> Gap:
    """The wider of the gaps in recall and in false positive rate, with that gap's own answer."""
    wider = max(parts, key=lambda gap: gap.difference.or_zero)
    difference = wider.difference
    if difference.high is not None:
        difference = replace(difference, high=max(gap.difference.at_most for gap in parts))
    return replace(wider, id="equalised_odds", difference=difference, also_worse=[], further=[])


def is_enough(rate: Rate, smallest_group: int) -> Bools:
    """The groups in which a rate is compared whatever the evidence."""
    return rate.defined & rate.roles.judged & (rate.rows >= min(FEWEST_ROWS_FOR_A_RATE, smallest_group))


class _Pairs:
    """One rate's pairs of groups. Each has a better and a worse end, and a higher selection rate counts as better.

    A rate that judges the model is compared in every pair, so that no choice of reference can hide a failure.
    """

    def __init__(self, rate: Rate, level: float | None, smallest_group: int) -> None:
        self.rate, self.level, measure, reference = rate, level, rate.measure, rate.roles.reference
        self.is_reference = np.arange(len(rate.values)) == reference
        self.is_anchor = self.is_reference & (not measure.is_within_class)
        self.firm = (is_enough(rate, smallest_group) | (rate.defined & self.is_anchor)) & (not measure.is_screened)
        self.eligible = rate.defined if measure.is_within_class and level is not None else self.firm
        self.firm_pairs, self.all_pairs = self._count(self.firm), self._count(self.eligible)
        self.sign = 1 if measure.metric.higher_is_better else -1
        self.merit = self.sign * (rate.values - rate.expected * (measure.id in ADJUSTED))
        second = np.sort(np.append(rate.rows[self.firm], [0, 0]))[-2]
        sizes = np.array([group.n for group in rate.roles.groups])
        is_large = (rate.rows >= LARGE_SHARE * second) & (sizes >= 2 * smallest_group)
        self.large = self.firm & (is_large | self.is_anchor)
        self._margins: dict[int, tuple[Floats, Floats]] = {}

    def _count(self, members: Bools) -> int:
        size = int(members.sum())
        if not self.is_anchor.any():
            return size * (size - 1) // 2
        return size - 1 if members[self.is_anchor].any() else 0

    def margins(self, comparisons: int) -> tuple[Floats, Floats]:
        """How much worse and how much better each group may truly be."""
        if comparisons not in self._margins:
            low = high = np.full_like(self.merit, np.nan)
            if self.level is not None:
                low, high = self.rate.shares.limits(corrected(self.level, comparisons))
            down, up = self.rate.values - low, high - self.rate.values
            self._margins[comparisons] = (down, up) if self.sign > 0 else (up, down)
        return self._margins[comparisons]

    def at_least(self, better: Ints, worse: Ints, comparisons: int) -> Floats:
        down, up = self.margins(comparisons)
        return lowest_difference(self.merit[better] - self.merit[worse], down[better], up[worse])

    def is_clear(self, better: Ints, worse: Ints, tests: Tests) -> Bools:
        is_firm = self.firm[better] & self.firm[worse]
        clear = is_firm & (self.at_least(better, worse, tests.firm) > 0)
        return clear if is_firm.all() else clear | (self.at_least(better, worse, tests.decisive) > 0)

    def candidates(self, tests: Tests) -> tuple[Ints, Ints]:
        """The better and the worse end of each pair that may be reported."""
        members: Ints = np.flatnonzero(self.eligible)
        tops: Ints = members[self.rate.roles.can_lead[members]]
        reference = members[self.is_reference[members]]
        pairs = [_every_pair(reference, members), _every_pair(tops, reference)]
        if not self.is_anchor.any():
            if len(members) > CANDIDATES:
                down, up = self.margins(tests.firm)
                keys = self.merit, self.merit - down, self.merit + up
                tops, members = self._extremes(tops, [-key for key in keys]), self._extremes(members, list(keys))
            pairs.insert(0, _every_pair(tops, members[::-1]))
        better, worse = np.hstack(pairs)
        return better[better != worse], worse[better != worse]

    def _extremes(self, members: Ints, keys: list[Floats]) -> Ints:
        pools = members, members[self.firm[members]], members[self.large[members]]
        return np.unique(np.hstack([pool[np.argsort(key[pool])[: CANDIDATES // 4]] for pool in pools for key in keys]))

    def gap(self, tests: Tests) -> Gap | None:
        """The widest gap. Where a small group sets it, or it hides a clearer one, those stand in `further`.

        So does the gap from the reference group: by preference, that of a group which is clearly worse.
        """
        if not self.all_pairs:
            return None
        better, worse = self.candidates(tests)
        clear, is_firm = self.is_clear(better, worse, tests), self.firm[better] & self.firm[worse]
        sizes = np.round(self.merit[better] - self.merit[worse], 12)
        shown = (clear | is_firm) & (sizes >= 0)
        if not shown.any():
            return None
        pairs = self.firm_pairs if is_firm[shown].all() else self.all_pairs
        # Picking the widest pair inflates the gap, so only its lower limit needs the correction.
        lows, highs = self.at_least(better, worse, pairs), -self.at_least(worse, better, 1)

        def chosen(pair: GapPair, among: Bools, key: Floats) -> tuple[int, Gap]:
            at = int(np.where(among, key, -np.inf).argmax())
            high = highs[shown | is_firm].max() if pair == "widest" else highs[at]
            found = self._gap(better[at], worse[at], lows[at], high, tests if clear[at] else None)
            return at, replace(found, pair=pair, comparisons=tests.firm if is_firm[at] else tests.decisive)

        widest, gap = chosen("widest", shown, sizes)
        further: dict[int, Gap] = {}
        if (large := shown & self.large[better] & self.large[worse]).any() and not large[widest]:
            further.update([chosen("large", large, sizes)])
        if clear.any():
            at, clearest = chosen("clearest", clear, lows)
            if not any(clear[other] and worse[other] == worse[at] for other in (widest, *further)):
                further[at] = clearest
        is_below = self.is_reference[better]
        if (referred := shown & (is_below | self.is_reference[worse])).any():
            at, from_reference = chosen("reference", referred, sizes + 2 * is_below * (1 + clear))
            if at != widest:
                further.setdefault(at, from_reference)
        return replace(gap, further=list(further.values()))

    def _gap(self, better: int, worse: int, low: float, high: float, passed: Tests | None) -> Gap:
        rate, measure, groups = self.rate, self.rate.measure, self.rate.roles.groups
        highest, lowest = (better, worse) if self.sign > 0 else (worse, better)
        size = max(self.merit[better] - self.merit[worse], 0)
        also_worse = []
        if passed and measure.is_within_class:
            rest = np.flatnonzero(self.eligible)
            rest = rest[self.is_clear(np.full_like(rest, better), rest, passed) & (rest != worse)]
            also_worse = [groups[other].by for other in rest[np.argsort(self.merit[rest], kind="stable")]]
        has_expected = measure.id != "equal_opportunity"
        return Gap(
            id=measure.id,
            metric=measure.metric.id,
            label=measure.label,
            highest=groups[highest].by,
            lowest=groups[lowest].by,
            difference=estimate(measure.metric, size, np.maximum(low, 0), np.minimum(high, 1)),
            significant=passed is not None,
            comparisons=0,
            rates=(float(rate.values[highest]), float(rate.values[lowest])),
            expected=(float(rate.expected[highest]), float(rate.expected[lowest])) if has_expected else None,
            also_worse=also_worse,
        )


def _every_pair(first: Ints, second: Ints) -> Ints:
    return np.array([np.repeat(first, len(second)), np.tile(second, len(first))])
