"""Bad times that come and go. Several of them look like noise to the search for changes, and so hide each other."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics.change_tests import BLOCKS, FINE_BLOCKS, LEAST_FREEDOM, block_edges, weigh
from reportgen.metrics.contrasts import FEWEST_ROWS, Series, Sums, Tally, usual_spread
from reportgen.predictions import MOST_COPIES, Times

# Days have heavier tails than their median deviation shows, so an exceptional one gets a far smaller chance.
_OF_EXCEPTIONAL, _CHANCE = 0.0003, 0.005
_FEWEST_BLOCKS, _MOST_FREEDOM = 5, 20
# In z: what a block's rows or clusters must show by themselves, and what joins a block to a bad neighbour.
_SEEN, _JOINED = 3, 2
_FEWEST_WEEKS = 4


class Low(NamedTuple):
    """The bad `places`. They are `exceptional` if far beyond how the other times vary, and not only beyond chance."""

    is_exceptional: bool
    evidence: float
    places: Bools
    weekdays: list[int]


def low_times(errors: Series, shares: list[Series], cuts: list[int], times: Times) -> Low | None:
    """Each stretch between the `cuts` has its own level. Blocks of several lengths are tried, and the weekdays."""
    places = len(times.ticks)
    errors = errors.within(0, places)
    stretch = np.searchsorted(cuts, errors.places[errors.among], side="right")
    errors = errors._replace(strata=errors.strata * (len(cuts) + 1) + stretch)
    tally, every = Tally(errors, 0, places), np.arange(places)
    if not tally.total.room:
        return None
    sizes = dict.fromkeys(min(places, blocks) for blocks in (FINE_BLOCKS, BLOCKS, 12))
    scales = [
        every if size == places else np.searchsorted(block_edges(tally, blocks=size), every, side="right") - 1
        for size in sizes
    ]
    floor, found = _repetition(shares, places), []
    by_weekday = (times.ticks.astype(np.intp) + 3) % 7 if times.are_dates else None
    if by_weekday is not None and np.median(np.diff(times.ticks)) == 1 and places >= 7 * _FEWEST_WEEKS:
        scales.append(by_weekday)
    for block in scales:
        is_weekly = block is by_weekday
        z, seen, spread = _standings(errors, block)
        # Seven weekdays cannot show how much days vary.
        of_days = _standings(errors, scales[0])[2] if is_weekly else 1
        freedom = np.clip(len(z) / 3, LEAST_FREEDOM, _MOST_FREEDOM)
        tests = len(z) * len(scales)
        far = z / max(spread, floor, of_days)
        tried = [
            (
                True,
                far,
                (far > -stdtrit(freedom, _OF_EXCEPTIONAL / tests)) & (seen > _SEEN) & (len(z) >= _FEWEST_BLOCKS),
            )
        ]
        if not cuts and len(z) <= BLOCKS:
            tried.append((False, seen / floor, seen / floor > -stdtrit(BLOCKS, _CHANCE / tests)))
        for is_exceptional, height, is_low in tried:
            if is_low.any():
                is_low = (height > _SEEN) if is_weekly else _with_neighbours(is_low, height)
                weekdays = np.flatnonzero(is_low).tolist() if is_weekly else []
                found.append(Low(is_exceptional, float((z[is_low] ** 2 - _SEEN**2).sum()), is_low[block], weekdays))
    return max(found, key=lambda low: low[:2], default=None)


def _repetition(shares: list[Series], places: int) -> float:
    """Rows that repeat make the mix of classes vary as much as the errors. This is the factor in z."""
    if not shares:
        return 1.0
    tally = Tally(shares[0], 0, places)
    edges = block_edges(tally, blocks=FINE_BLOCKS)
    noise = weigh(tally, edges, np.zeros((1, len(edges) - 1), bool)).noise if tally.total.room else np.ones(1)
    return float(np.sqrt(min(noise.item(), MOST_COPIES)))


def _standings(errors: Series, block: Ints) -> tuple[Floats, Floats, float]:
    """Each block's z against the median block, its z against all rows as its units show it, and the usual spread."""
    blocks = int(block.max()) + 1
    tally = Tally(errors._replace(places=block[np.minimum(errors.places, len(block) - 1)]), 0, blocks)
    own = Sums(*tally.by_place)
    seen = tally.seen_spread(np.arange(blocks + 1), np.eye(blocks, dtype=bool), own)
    against_all = np.sign(own.excess) * np.sqrt(np.minimum(tally.gain(own, at_most=1), own.excess**2 / seen))
    used = (own.rows >= FEWEST_ROWS) & (own.room > 1e-9 * tally.total.room)
    z, own = np.zeros(blocks), Sums(*tally.by_place[:, used])
    if not used.any():
        return z, against_all, 1.0
    # On this scale a rate's variance does not depend on its level, which the bad blocks have raised.
    rate, expected = np.clip((own.expected + own.excess) / own.mass, 0, 1), own.expected / own.mass
    shift = np.arcsin(np.sqrt(rate)) - np.arcsin(np.sqrt(expected))
    z[used] = (shift - np.median(shift)) * 2 * own.mass * np.sqrt(expected * (1 - expected) / own.variance)
    return z, against_all, usual_spread(z[used])


def _with_neighbours(is_low: Bools, height: Floats) -> Bools:
    may_join = is_low | (height > max(_JOINED, np.median(height[is_low]) / 2))
    run = np.cumsum(~may_join)
    return may_join & np.isin(run, run[is_low])
