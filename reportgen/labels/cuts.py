"""Bins for a column of numbers or dates: narrow towards both ends, with edges that a person would write."""

from typing import Literal

import numpy as np
import polars as pl

from reportgen.arrays import BLOCK, Bools, Floats, Ints
from reportgen.predictions import Feature
from reportgen.read.dates import stand_in_days

BINS, ROUND_CUTS = 128, 24
_SAMPLE = 200_000
_DAY = 86_400
# Over a shorter span, the time of day counts.
_FEWEST_DAYS = 4


def binned_numbers(
    name: str, numbers: Floats, smallest: int, measure: Literal["length"] | None = None, unit: str | None = None
) -> Feature:
    if np.isinf(numbers).any():
        beyond = 2 * np.abs(numbers[np.isfinite(numbers)]).max(initial=0) + 1
        numbers = numbers.clip(-beyond, beyond)
    cuts = _cuts(numbers, smallest, rounded=True)
    edges = [int(cut) if cut.is_integer() else cut for cut in cuts.tolist()]
    return Feature.of(
        name, _bins(numbers, cuts), len(cuts) + 2, cuts=edges, measure=measure, unit=unit, is_round=_roundest(cuts)
    )


def binned_dates(name: str, times: pl.Series, smallest: int) -> Feature:
    seconds = times.dt.epoch("s").cast(pl.Float64).to_numpy()
    days = seconds // _DAY
    seconds = np.where(np.isin(days, stand_in_days(np.unique(days[np.isfinite(days)]))), np.nan, seconds)
    is_daily = times.dt.date().n_unique() > _FEWEST_DAYS or not np.nansum(seconds % _DAY)
    numbers = seconds // _DAY if is_daily else seconds
    cuts = _cuts(numbers, smallest, rounded=False)
    edges = cuts.astype(np.int64).astype("datetime64[D]" if is_daily else "datetime64[s]").astype(str).tolist()
    return Feature.of(name, _bins(numbers, cuts), len(cuts) + 2, cuts=edges, is_round=_roundest(cuts * 0))


def _cuts(numbers: Floats, smallest: int, rounded: bool) -> Floats:
    """A bin holds what is above one cut and at most the next. Each cut has the `smallest` group on either side."""
    if len(numbers) > _SAMPLE:
        numbers = numbers[np.random.default_rng(0).integers(0, len(numbers), _SAMPLE)]
    known = np.sort(numbers[np.isfinite(numbers)])
    if len(known) < 2 * smallest:
        return np.empty(0)
    ends = np.flatnonzero(known[:-1] < known[1:])
    ends = ends[(ends >= smallest - 1) & (ends < len(known) - smallest)]
    if len(ends) < BINS:
        return np.array([_shortest(known[end], known[end + 1], known[end]) for end in ends]) if rounded else known[ends]
    marks = np.sin(np.pi / 2 * (np.arange(BINS) + 0.5) / BINS) ** 2 * (len(known) - 1)
    marks = marks.astype(int).clip(ends[0], ends[-1] + 1)
    lows, highs = known[marks[:-1]], known[marks[1:]]
    middles = known[(marks[:-1] + marks[1:]) // 2]
    # A value that fills several bins gets a cut on both sides.
    before = np.unique(np.maximum(np.searchsorted(known, highs[lows == highs]) - 1, ends[0]))
    spans = [
        *zip(lows, highs, middles, strict=True),
        *zip(known[before], known[before + 1], known[before], strict=True),
    ]
    return np.unique([_shortest(low, high, near) if rounded else low for low, high, near in spans if low < high])


def _shortest(low: float, high: float, near: float) -> float:
    """The number of fewest digits from `low` to below `high`."""
    for digits in range(17):
        for candidate in (float(f"{value:.{digits}g}") if digits else 0.0 for value in (near, low, (low + high) / 2)):
            if low <= candidate < high and (candidate.is_integer() or not float(low).is_integer()):
                return candidate
    return float(low)


def _roundest(cuts: Floats) -> Bools:
    """The one of fewest digits among each few cuts. If there are few in all, each is as good."""
    mantissas = (f"{abs(cut):e}".partition("e")[0].replace(".", "").rstrip("0") for cut in cuts)
    digits = np.array([len(text) - text.endswith("5") / 2 for text in mantissas])
    run = max(len(cuts) // ROUND_CUTS, 1)
    marks = np.zeros(len(cuts), bool)
    marks[[start + digits[start : start + run].argmin() for start in range(0, len(cuts), run)]] = True
    return marks


def _bins(numbers: Floats, cuts: Floats) -> Ints:
    """Comparing a block with each cut is quicker than a binary search. A missing value is above no cut."""
    bins = (~np.isnan(numbers)).astype(np.uint8)
    for at in range(0, len(numbers), BLOCK):
        block, own = numbers[at : at + BLOCK], bins[at : at + BLOCK]
        for cut in cuts:
            own += (block > cut).view(np.uint8)
    return bins
