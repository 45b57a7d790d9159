"""Where in time some series change, how sure each place is, and whether a change is a step or a drift."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats
from reportgen.metrics.change_tests import at_cut, best_step_and_spell, block_edges, worst_moment
from reportgen.metrics.contrasts import Series, Sums, Tally
from reportgen.results import Shape

# The chance of a false claim that each test may spend. Together with the class mix's they come to 4.5%.
OF_ALL_ERRORS, OF_CLASSES, OF_MIX = 0.025, 0.012, 0.008
_FOR_STEPS, _FOR_SPELLS, _FOR_MOMENTS = 0.75, 0.15, 0.1
MOST_CHANGES = 20
# Squared z: to keep a cut once its neighbours are known, to name a class, and to prefer one reading to another.
_KEPT, _NAMED, _BETTER, _FAR_BETTER = 9, 9, 4, 8
# What a cut gains from being free to choose its place.
_OF_A_CUT = 6


class Turn(NamedTuple):
    """Places. The stretch before runs from `start` up to `cuts[0]`, and the one after from `cuts[-1]` up to `stop`."""

    start: int
    cuts: list[int]
    stop: int
    at: int
    earliest: int
    latest: int
    shape: Shape
    labels: list[int]
    is_of_class: bool


def find_turns(series: list[Series], chances: list[float], places: int, level: float) -> list[Turn]:
    """Split at the clearest change and search the parts. Then settle each cut between its neighbours."""
    owners, parts = dict[int, Series](), [(0, places)]
    rows = np.append(0, np.cumsum(np.bincount(series[0].places, series[0].cells.count, places)))
    while parts and len(owners) < MOST_CHANGES:
        start, stop = parts.pop(0)
        share = (rows[stop] - rows[start]) / rows[places]
        if found := _clearest(series, [share * chance for chance in chances], start, stop):
            owners |= dict.fromkeys(found[1], found[0])
            parts += pairwise([start, *found[1], stop])
    runs = _drifts_joined(_settled(owners, places), places)
    bounds = [[0], *runs, [places]]
    return [_turn(series, bounds[i][-1], cuts, bounds[i + 2][0], level) for i, cuts in enumerate(runs)]


def _clearest(series: list[Series], chances: list[float], start: int, stop: int) -> tuple[Series, list[int]] | None:
    found, known_noise = [], 1.0
    for own, chance in zip(series, chances, strict=True):
        tally = Tally(own, start, stop)
        step, spell, noise = best_step_and_spell(tally, known_noise)
        tried = [(step, _FOR_STEPS), (spell, _FOR_SPELLS)]
        if own is series[0]:
            known_noise, tried = noise, [*tried, (worst_moment(tally), _FOR_MOMENTS)]
        found += [(candidate.p / chance / part, candidate.cuts, own) for candidate, part in tried]
    odds, cuts, own = min(found, key=lambda entry: entry[0])
    if odds >= 1:
        return None
    bounds = [start, *(start + cut for cut in cuts), stop]
    for position in [1] if len(cuts) == 1 else [1, 2, 1]:
        bounds[position] = _moved(own, *bounds[position - 1 : position + 2])
    return own, bounds[1:-1]


def _profile(tally: Tally, cut: int) -> Floats:
    """The gain of a step at each place, in the direction of the one at this cut."""
    before = Sums(*tally.running)
    return tally.gain(before) * (before.excess * before.excess[cut] > 0)


def _moved(series: Series, start: int, cut: int, stop: int) -> int:
    gains = _profile(Tally(series, start, stop), cut - start)
    return start + int(np.argmax(gains)) if gains.any() else cut


def _settled(owners: dict[int, Series], places: int) -> list[tuple[int, Series]]:
    cuts, series = [0, *sorted(owners), places], [owners[cut] for cut in sorted(owners)]
    while series:
        strengths = []
        for i, own in enumerate(series):
            start, cut, stop = cuts[i : i + 3]
            cuts[i + 1] = _moved(own, start, cut, stop)
            strengths.append(at_cut(Tally(own, start, stop), cuts[i + 1] - start).strength.item())
        if len(series) == 1 or min(strengths) >= _KEPT:
            break
        weakest = int(np.argmin(strengths))
        del cuts[weakest + 1], series[weakest]
    return list(zip(cuts[1:-1], series, strict=True))


class _Fits(NamedTuple):
    """The gains of steps at given cuts, of the best slope between two levels, and of the best long one."""

    steps: float
    slope: float
    long_slope: float
    ends: tuple[int, int]
    is_one_way: bool


def _fits(tally: Tally, cuts: list[int]) -> _Fits:
    noise = min(at_cut(tally, cut).noise.item() for cut in cuts)
    scale = float(tally.total.room / max(float(tally.total.variance), 1e-300)) / noise
    pieces = Sums(*tally.blocks(np.array([0, *cuts, tally.by_place.shape[1]])))
    levels = np.divide(pieces.excess, pieces.room, out=np.zeros_like(pieces.room), where=pieces.room > 0)
    edges = block_edges(tally, tuple(cuts))
    blocks, place = Sums(*tally.blocks(edges)), Sums(*tally.running).rows[edges] / tally.total.rows
    first, last = np.triu_indices(len(edges), 1)
    length = np.maximum(place[last] - place[first], 1e-12)
    slopes = np.clip(((place[1:] + place[:-1]) / 2 - place[first, None]) / length[:, None], 0, 1)
    slopes -= (slopes @ tally.share(blocks))[:, None]
    gains = (
        scale * (slopes @ blocks.excess) ** 2 / np.maximum(slopes**2 @ blocks.room, 1e-9 * tally.total.room + 1e-300)
    )
    # Of the slopes that fit about as well, the longest claims least.
    best = int(np.argmax(length * (gains >= gains.max() - _BETTER)))
    ends, is_one_way = (int(edges[first[best]]), int(edges[last[best]])), len(set(np.diff(levels) > 0)) == 1
    return _Fits(scale * float(levels @ pieces.excess), gains.max(), gains[length >= 0.5].max(), ends, is_one_way)


def _drifts_joined(found: list[tuple[int, Series]], places: int) -> list[list[int]]:
    """Steps in one direction that a slope explains as well are one drift. The longest run is tried first."""
    bounds = [0, *(cut for cut, _ in found), places]

    def is_drift(first: int, last: int) -> bool:
        start, *cuts, stop = bounds[first : last + 2]
        owners = {own.label: own for _, own in found[first:last]}.values()
        fits = (_fits(Tally(own, start, stop), [cut - start for cut in cuts]) for own in owners)
        return all(own.is_one_way and own.slope >= own.steps - _OF_A_CUT * len(cuts) for own in fits)

    runs, first = [], 0
    while first < len(found):
        last = next((last for last in range(len(found), first + 1, -1) if is_drift(first, last)), first + 1)
        runs.append(bounds[first + 1 : last + 1])
        first = last
    return runs


def _turn(series: list[Series], start: int, cuts: list[int], stop: int, level: float) -> Turn:
    middle = cuts[len(cuts) // 2] - start
    evidence = [at_cut(Tally(own, start, stop), middle) for own in series]
    strengths = np.array([own.strength.item() for own in evidence])
    # One class is the cause only if it shows the change clearly better than all errors do.
    lead = int(np.argmax(strengths + [_BETTER * (own.label is None) for own in series]))
    named = [series[i].label for i in np.argsort(-strengths, kind="stable") if i == lead or strengths[i] >= _NAMED]
    tally = Tally(series[lead], start, stop)
    gains, fits = _profile(tally, middle) / evidence[lead].noise, _fits(tally, [cut - start for cut in cuts])
    # Siegmund's likelihood region for the place of a step.
    likely = [middle, *np.flatnonzero((gains > 0) & (gains >= gains.max() + 2 * math.log(1 - math.sqrt(level))))]
    shape = "gradual" if len(cuts) > 1 else "step" if stop - start <= 3 else _shape(fits)
    if shape == "gradual":
        likely = [fits.ends[0], fits.ends[1] - 1, cuts[0] - start, cuts[-1] - start]
    earliest, latest = min(likely), max(likely)
    # A step in the course of a day leaves that day between the two levels.
    if cuts[-1] - cuts[0] == 1:
        shape, middle, earliest, latest = "step", middle - 1, middle - 1, middle
    elif shape == "gradual" and latest - earliest <= 1:
        shape = "step"
    at, first, last = (start + int(place) for place in (middle, earliest, latest))
    labels = [label for label in named if label is not None]
    return Turn(start, cuts, stop, at, first, last, shape, labels, series[lead].label is not None)


def _shape(fits: _Fits) -> Shape:
    if fits.long_slope >= fits.steps + _BETTER / 2 or fits.slope >= fits.steps + _FAR_BETTER:
        return "gradual"
    return "step" if fits.steps >= fits.long_slope + _BETTER else "unclear"
