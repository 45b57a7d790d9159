"""The periods that the figures are shown by: of the calendar, or round ranges of plain numbers."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.exceptions import InputError
from reportgen.predictions import Times
from reportgen.results import Moment

MOST_PERIODS = 2000
# A chosen period is the shortest that makes no more than these, of this many rows on average unless they are few.
_MOST_CHOSEN, _WANTED_ROWS, _FEW_PERIODS = 40, 100, 6
_DAYS = {"day": 1, "week": 7}
_MONTHS = {"month": 1, "quarter": 3, "year": 12, "5 years": 60, "decade": 120, "century": 1200}
# 1 January 1970 was a Thursday, and weeks start on Monday.
_MONDAY = -3


class Calendar(NamedTuple):
    """Each period's first and last tick, and each tick's period. `unit` is None for plain numbers."""

    unit: str | None
    starts: Floats
    ends: Floats
    period: Ints


def moment(times: Times, tick: float) -> Moment:
    if times.are_dates:
        return str(np.datetime64(int(tick), "D"))
    return int(tick) if tick % 1 == 0 and abs(tick) < 2**53 else float(f"{tick:.14g}")


def last_of(times: Times, tick: float) -> float:
    """The last number that was rounded down to a tick, or the last day of the period that a date stands for."""
    if times.are_dates and (own := _own_unit(times)):
        return float(own.ends[np.searchsorted(own.starts, tick, "right") - 1])
    return tick + times.step - (times.step >= 1)


def _own_unit(times: Times) -> Calendar | None:
    """Dates that are each the first day of a week, a month or the like stand for those."""
    longest_first = (_of_dates(times, unit) for unit in reversed([*_DAYS, *_MONTHS]) if len(times.ticks) > 1)
    return next((unit for unit in longest_first if np.array_equal(unit.starts, times.ticks)), None)


def calendar(times: Times, asked: str | None, rows: int) -> Calendar:
    most = min(max(rows // _WANTED_ROWS, _FEW_PERIODS), _MOST_CHOSEN)
    choices: Iterator[Calendar]
    if times.are_dates:
        units, own = [*_DAYS, *_MONTHS], _own_unit(times)
        choices = (
            _of_dates(times, unit)
            for unit in ([asked] if asked else units[units.index(own.unit or "") if own else 0 :])
        )
    elif asked is None or (asked == "year" and times.step == 1 and 1000 <= times.ticks[0] <= times.ticks[-1] < 3000):
        choices = (_of_numbers(times, width) for width in ([0.0] if asked else _widths(times)))
    else:
        raise InputError("--period applies only to dates, and the --time column holds plain numbers. Leave it out.")
    for chosen in choices:
        if len(chosen.starts) <= most:
            break
    if len(chosen.starts) > MOST_PERIODS:
        raise InputError(
            f"--period {asked} makes {len(chosen.starts):,} periods, and the limit is {MOST_PERIODS:,}. "
            "Give a longer period, or leave it out. Changes are dated to the day either way."
        )
    return chosen


def _of_dates(times: Times, unit: str) -> Calendar:
    days = times.ticks.astype(np.int64)
    if unit in _DAYS:
        firsts, period = np.unique(times.ticks - (days - _MONDAY) % _DAYS[unit], return_inverse=True)
        return Calendar(unit, firsts, firsts + _DAYS[unit] - 1, period)
    months = days.astype("M8[D]").astype("M8[M]").astype(np.int64)
    first, period = np.unique(months - (months + 12 * 1970) % _MONTHS[unit], return_inverse=True)
    starts, following = (own.astype("M8[M]").astype("M8[D]").astype(float) for own in (first, first + _MONTHS[unit]))
    return Calendar(unit, starts, following - 1, period)


def _widths(times: Times) -> list[float]:
    gaps = np.diff(times.ticks)
    powers = range(math.floor(math.log10(gaps.min())), math.ceil(math.log10(gaps.sum())) + 1) if len(gaps) else ()
    return [0.0, *(width for power in powers for size in (1, 2, 5) if (width := size * 10.0**power) >= times.step)]


def _of_numbers(times: Times, width: float) -> Calendar:
    """A range is named by the first and the last number in it."""
    ranges = np.floor(times.ticks / width + 1e-9) if width else times.ticks
    _, first, period = np.unique(ranges, return_index=True, return_inverse=True)
    last = times.ticks[np.append(first[1:], len(ranges)) - 1]
    return Calendar(None, times.ticks[first], np.array([last_of(times, tick) for tick in last]), period)
