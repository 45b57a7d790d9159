"""Differences between two models' scores on the same rows."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from reportgen.metrics.catalog import find_metric
from reportgen.metrics.jackknife import Influence, Spread, mean_influence
from reportgen.metrics.probabilities import row_losses
from reportgen.metrics.sample import Units
from reportgen.metrics.scored import ScoredRows, ScoreFigures

# DeLong's interval covers when its variance rests on this many units.
ENOUGH_FOR_DELONG = 12


def paired_spreads(a: ScoreFigures, b: ScoreFigures) -> dict[str, Spread]:
    """b − a, by metric id. Models that score different rows have no paired difference."""
    if not np.array_equal(a.scored.unscored, b.scored.unscored):
        return {}
    spreads = {
        metric.id: _as_delong(influence - a.influences[metric], b.scored.units)
        for metric, influence in b.influences.items()
        if metric in a.influences
    }
    if all("brier" in figures.metrics for figures in (a, b)) and a.scored.shape == b.scored.shape and b.scored.total:
        spreads |= _loss_differences(a.scored, b.scored)
    return spreads


def paired_limits(metric_id: str, spread: Spread, level: float) -> tuple[Any, Any]:
    """The limits of a difference in any metric, whose bounds follow from the metric's own range."""
    lowest, highest = find_metric(metric_id).range
    return spread.limits(level, (lowest - highest, highest - lowest))


def _as_delong(difference: Influence, units: Units) -> Spread:
    """DeLong's interval, but with the allowance for an unseen unit where few units make up its variance.

    That is so with a tiny class, with an AUC near 1, and with models that differ on few rows.
    """
    spread, squares = difference.spread(units), np.square(difference.effects)
    if spread.variance < 1e-24:
        return spread
    resting_on = np.sum(units.repeat * squares) ** 2 / np.sum(units.repeat * squares**2)
    kept = max((ENOUGH_FOR_DELONG - resting_on) / (ENOUGH_FOR_DELONG - 1), 0) ** 2
    fall, rise = kept * spread.fall, kept * spread.rise
    # DeLong's interval falls short on the side away from 0. On the other, one more unit like those seen is enough.
    like_seen = np.sqrt(kept * squares.max())
    if spread.value > 0:
        fall = min(fall, like_seen)
    elif spread.value < 0:
        rise = min(rise, like_seen)
    return replace(spread, fall=fall, rise=rise)


def _loss_differences(a: ScoredRows, b: ScoredRows) -> dict[str, Spread]:
    before, spreads = row_losses(a), {}
    for metric, after in row_losses(b).items():
        change = after - before[metric]
        # A row not yet seen may differ as much as any that was, in either direction.
        largest = float(np.abs(change).max())
        spreads[metric.id] = mean_influence(b.units, change, -largest, largest).spread(b.units)
    return spreads
