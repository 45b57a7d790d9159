"""Impact ratios: each group's selection rate over the reference group's, or else over the highest."""

from typing import Any

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.metrics.catalog import IMPACT_RATIO
from reportgen.metrics.estimates import estimate
from reportgen.metrics.gaps import CANDIDATES
from reportgen.metrics.proportions import Shares, corrected
from reportgen.metrics.rates import Rate
from reportgen.results import Estimate


def impact_ratios(rate: Rate, level: float | None) -> list[Estimate]:
    roles, numbers = rate.roles, np.full((len(rate.values), 3), np.nan)
    # The groups that may be the standard.
    leads = roles.judged & roles.can_lead if roles.reference is None else np.arange(len(numbers)) == roles.reference
    if rate.values[leads].any():
        numbers = np.column_stack(_ratios(rate.values, rate.shares, leads, roles.reference is not None, level))
        # A group that is compared with itself alone would always pass.
        numbers[leads & ((leads | roles.judged).sum() == 1)] = np.nan
    return [estimate(IMPACT_RATIO, *three) for three in numbers]


def _ratios(
    values: Floats, shares: Shares, leads: Bools, is_given: bool, level: float | None
) -> tuple[Floats, Floats, Floats]:
    """The values, and their lower and upper limits."""
    best = int(np.where(leads, values, -1).argmax())
    ratios = values / values[best]
    if level is None:
        return ratios, ratios * np.nan, ratios * np.nan
    # Any of the leads may truly be the highest: the lower limit takes the worst of them.
    low, high = shares.limits(level)
    rivals = np.flatnonzero(leads)[np.argsort(high[leads])[-CANDIDATES:]]
    lows = _lower_limit(values[:, None], low[:, None], values[rivals], high[rivals])
    lower = np.where(np.arange(len(values))[:, None] == rivals, 1, lows).min(axis=1)
    low, high = shares.limits(corrected(level, int(leads.sum()) - 1))
    with np.errstate(divide="ignore"):
        upper = 1 / _lower_limit(values[best], low[best], values, high)
    most = 1 / max(low[best] if is_given else values[best], 1e-12)
    return ratios, lower, np.minimum(upper, np.where(leads, 1, most))


def _lower_limit(top: Any, top_low: Any, bottom: Any, bottom_high: Any) -> Floats:
    """Donner and Zou's limit for a ratio of independent rates, in the form that stays finite at zero."""
    product, near = top * bottom, top_low * (2 * top - top_low)
    root = np.sqrt(np.maximum(product**2 - near * bottom_high * (2 * bottom - bottom_high), 0))
    return np.divide(near, product + root, out=np.zeros_like(root), where=near > 0)
