"""The largest gaps between groups, and which of them are more than chance."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import Floats, Ints
from reportgen.metrics import catalog
from reportgen.metrics.catalog import Metric
from reportgen.metrics.estimates import estimate
from reportgen.metrics.proportions import corrected
from reportgen.metrics.rates import Rate
from reportgen.results import Gap

GAP_IDS: dict[Metric, Any] = {
    catalog.ACCURACY: "accuracy",
    catalog.SELECTION_RATE: "demographic_parity",
    catalog.RECALL: "equal_opportunity",
    catalog.FALSE_POSITIVE_RATE: "predictive_equality",
}
# A group's rate is compared only if it rests on this many rows.
FEWEST_ROWS_FOR_A_RATE = 10
# Only groups with extreme limits can set a gap's interval, so the search over pairs stops at this many.
CANDIDATES = 100


def find_gaps(partitions: list[list[Rate]], level: float | None, smallest_group: int) -> list[Gap]:
    fewest_rows = min(FEWEST_ROWS_FOR_A_RATE, smallest_group)
    compared = [[rate.among(rate.judged & (rate.rows >= fewest_rows)) for rate in rates] for rates in partitions]
    all_pairs = sum(rate.pairs for rates in compared for rate in rates)
    gaps: list[Gap] = []
    for rates in compared:
        own = {(rate.metric, rate.label): _gap(rate, level, all_pairs) for rate in rates if rate.pairs}
        gaps += own.values()
        for (metric, label), gap in own.items():
            if metric is catalog.RECALL and (false_alarms := own.get((catalog.FALSE_POSITIVE_RATE, label))):
                gaps.append(_equalised_odds([gap, false_alarms]))
    return gaps


def _gap(rate: Rate, level: float | None, all_pairs: int) -> Gap:
    highest, lowest = int(rate.values.argmax()), int(rate.values[::-1].argmin())
    limits, significant = (np.nan, np.nan), False
    if level is not None:
        # Picking the widest pair inflates the gap, so only its lower limit needs the correction.
        limits = _gap_limits(rate, corrected(level, rate.pairs))[0], _gap_limits(rate, level)[1]
        significant = _gap_limits(rate, corrected(level, all_pairs))[0] > 0
    difference = estimate(rate.metric, np.ptp(rate.values), *limits)
    ends = rate.groups[highest].by, rate.groups[-1 - lowest].by
    return Gap(GAP_IDS[rate.metric], rate.metric.id, rate.label, *ends, difference, significant, all_pairs)


def _gap_limits(rate: Rate, level: float) -> tuple[float, float]:
    """The largest lower and upper limit of any pair's difference, by Newcombe's method."""
    low, high = rate.shares.limits(level)
    down, up = rate.values - low, high - rate.values

    def largest(top: Ints, bottom: Ints, sign: int, top_margin: Floats, bottom_margin: Floats) -> float:
        top, bottom = top[-CANDIDATES:, None], bottom[:CANDIDATES]
        limit = rate.values[top] - rate.values[bottom] + sign * np.hypot(top_margin[top], bottom_margin[bottom])
        return float(np.max(limit, where=top != bottom, initial=0))

    by_low, by_high = np.argsort(low), np.argsort(high)
    return largest(by_low, by_high, -1, down, up), min(largest(by_high, by_low, 1, up, down), 1)


def _equalised_odds(parts: list[Gap]) -> Gap:
    """The larger of the gaps in recall and in false positive rate."""
    wider = max(parts, key=lambda gap: gap.difference.or_zero)
    difference = wider.difference
    if difference.low is not None:
        low = max(gap.difference.at_least for gap in parts)
        difference = replace(difference, low=low, high=max(gap.difference.at_most for gap in parts))
    return replace(wider, id="equalised_odds", difference=difference, significant=any(gap.significant for gap in parts))
