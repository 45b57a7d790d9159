"""The difference between two estimates of which only the intervals are known: Newcombe's method."""

from functools import cache

from reportgen.metrics.catalog import Metric
from reportgen.metrics.proportions import corrected, lowest_difference, normal_quantile
from reportgen.results import Estimate


@cache
def stretch_for(level: float, comparisons: int) -> float:
    """How many times as wide an interval must be to hold among so many."""
    return normal_quantile(corrected(level, comparisons)) / normal_quantile(level)


def undefined_change(before: Estimate, after: Estimate, whose: str) -> Estimate | None:
    if after.value is None:
        return after
    return Estimate(None, None, None, f"{whose}, {before.reason}") if before.value is None else None


def unpaired(metric: Metric, before: Estimate, after: Estimate, scale: float = 1.0) -> Estimate:
    """`scale` brings the earlier interval to the level of the later one."""
    old, new = before.or_zero, after.or_zero
    # Equal shares of other counts may differ in their last bit.
    change = round(new - old, 14) + 0.0
    if before.low is None or after.low is None:
        return Estimate(change, None, None)
    low = float(lowest_difference(change, new - after.at_least, scale * (before.at_most - old)))
    high = -float(lowest_difference(-change, scale * (old - before.at_least), after.at_most - new))
    width = max(metric.range[1] - metric.range[0], abs(change))
    return Estimate(change, max(low, -width), min(high + 0.0, width))


def ends(before: Estimate, after: Estimate) -> tuple[float, float] | None:
    return None if before.value is None or after.value is None else (before.value, after.value)
