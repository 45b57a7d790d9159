"""Turning values and limits into the estimates that are reported."""

import math
from typing import Any

import numpy as np

from reportgen.metrics.catalog import Metric
from reportgen.metrics.jackknife import Spread
from reportgen.metrics.proportions import Shares, with_drift
from reportgen.results import Estimate


def estimate(metric: Metric, value: Any, low: Any = math.nan, high: Any = math.nan) -> Estimate:
    """NaN marks an undefined value, or no interval. An interval always holds its own estimate."""
    if math.isnan(value):
        return Estimate(None, None, None, metric.undefined)
    # Sums of weights can overshoot by their last bit. Differences and ratios may lie further out.
    value = 1.0 if 1 < value < 1 + 1e-12 else value
    if math.isnan(low) or math.isnan(high):
        return Estimate(float(value), None, None)
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))


def from_spread(metric: Metric, spread: Spread, level: float | None) -> Estimate:
    if level is None:
        return estimate(metric, spread.value)
    return estimate(metric, spread.value, *spread.limits(level, metric.range))


def from_shares(metric: Metric, value: Any, shares: Shares, level: float | None, drift: Any = 0.0) -> Estimate:
    if level is None:
        return estimate(metric, value)
    return estimate(metric, value, *(limit.item() for limit in with_drift(*shares.limits(level), drift)))


def as_counts(values: Any, whole: bool) -> list[Any]:
    """Counts for the results: integers, unless they are sums of weights."""
    return (np.rint(values).astype(np.int64) if whole else np.asarray(values, float)).tolist()
