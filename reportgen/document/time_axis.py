"""A chart's axis of time."""

import math
from datetime import date

from reportgen.document.blocks import Ticks
from reportgen.results import Moment
from reportgen.wording.moments import moment

_MOST_STEPS = 4
_DAYS, _MONTHS = (1, 2, 3, 7, 14), (1, 2, 3, 4, 6, 12, 24, 36, 60, 120, 240, 300, 360, 600, 1200, 6000, 30_000)


class TimeAxis:
    """Places run from 0 at the first tick to 1 at the last."""

    def __init__(self, first: Moment, last: Moment) -> None:
        low, high = _number(first), _number(last)
        ticks = _date_ticks(int(low), int(high)) if isinstance(first, str) else _number_ticks(low, high)
        self.low, self.length = ticks[0][0], ticks[-1][0] - ticks[0][0]
        self.ticks: Ticks = [((at - self.low) / self.length, name) for at, name in ticks]

    def place(self, *moments: Moment) -> float:
        """Of a moment, or of the middle between two."""
        return min((sum(map(_number, moments)) / len(moments) - self.low) / self.length, 1.0)


def _number(at: Moment) -> float:
    return date.fromisoformat(at).toordinal() if isinstance(at, str) else at


def _number_ticks(low: float, high: float) -> Ticks:
    scale = 10.0 ** math.floor(math.log10((high - low) / _MOST_STEPS or 1))
    scale = max(scale, float(low % 1 == high % 1 == 0))
    sizes = (scale * size for size in (1, 2, 2.5 if scale > 1 else 2, 5, 10, 20))
    step = next(size for size in sizes if math.ceil(high / size) - math.floor(low / size) <= _MOST_STEPS)
    first = math.floor(low / step)
    return [(step * i, moment(step * i)) for i in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _date_ticks(low: int, high: int) -> Ticks:
    for step in (step for step in _DAYS if high - low <= _MOST_STEPS * step):
        days = [min(day, date.max.toordinal()) for day in range(low, high + step, step)]
        return [(day, moment(str(date.fromordinal(day))).rpartition(" ")[0]) for day in days]
    start, end = date.fromordinal(low), date.fromordinal(high)
    first, last = 12 * start.year + start.month - 1, 12 * end.year + end.month - (end.day == 1)
    # Years are short enough for one more.
    step = next(step for step in _MONTHS if math.ceil(last / step) - first // step <= _MOST_STEPS + (step >= 12))
    months = (min(max(month, 12), 12 * 9999) for month in range(first // step * step, last + step, step))
    dates = [date(month // 12, month % 12 + 1, 1) for month in months]
    return [(at.toordinal(), moment(str(at), "month" if step < 12 else "year")) for at in dates]
