"""Impact ratios: each group's selection rate over the highest among the groups large enough to judge."""

from typing import Any

import numpy as np

from reportgen.arrays import Floats
from reportgen.metrics.catalog import IMPACT_RATIO
from reportgen.metrics.estimates import estimate
from reportgen.metrics.gaps import CANDIDATES
from reportgen.metrics.proportions import corrected
from reportgen.metrics.rates import Rate
from reportgen.results import Estimate


def impact_ratios(rate: Rate, level: float | None) -> list[Estimate]:
    numbers = np.full((len(rate.groups), 3), np.nan)
    if rate.values[rate.judged].any():
        numbers[rate.defined] = np.column_stack(_ratios(rate.among(rate.defined), level))
    return [estimate(IMPACT_RATIO, *three) for three in numbers]


def _ratios(rate: Rate, level: float | None) -> tuple[Floats, Floats, Floats]:
    """The values, and their lower and upper limits."""
    values, judged = rate.values, rate.judged
    best = int(np.where(judged, values, -1).argmax())
    # A group that is compared with itself alone would always pass.
    ratios = np.where(judged & (judged.sum() == 1), np.nan, values / values[best])
    if level is None:
        return ratios, ratios * np.nan, ratios * np.nan
    # Any judged group may truly be the highest: the lower limit takes the worst of them.
    low, high = rate.shares.limits(level)
    rivals = np.flatnonzero(judged)[np.argsort(high[judged])[-CANDIDATES:]]
    lows = _lower_limit(values[:, None], low[:, None], values[rivals], high[rivals])
    lower = np.where(np.arange(len(values))[:, None] == rivals, 1, lows).min(axis=1)
    low, high = rate.shares.limits(corrected(level, int(judged.sum()) - 1))
    with np.errstate(divide="ignore"):
        upper = 1 / _lower_limit(values[best], low[best], values, high)
    return ratios, lower, np.minimum(upper, np.where(judged, 1, 1 / values[best]))


def _lower_limit(top: Any, top_low: Any, bottom: Any, bottom_high: Any) -> Floats:
    """Donner and Zou's limit for a ratio of independent rates, in the form that stays finite at zero."""
    product, near = top * bottom, top_low * (2 * top - top_low)
    root = np.sqrt(np.maximum(product**2 - near * bottom_high * (2 * bottom - bottom_high), 0))
    return np.divide(near, product + root, out=np.zeros_like(root), where=near > 0)
