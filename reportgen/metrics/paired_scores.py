"""Differences between two models' scores on the same rows."""

from typing import Any

import numpy as np

from reportgen.metrics.catalog import find_metric
from reportgen.metrics.jackknife import Spread, mean_influence
from reportgen.metrics.probabilities import row_losses
from reportgen.metrics.scored import ScoredRows, ScoreFigures


def paired_spreads(a: ScoreFigures, b: ScoreFigures) -> dict[str, Spread]:
    """b − a, by metric id. Models that score different rows have no paired difference."""
    if not np.array_equal(a.scored.unscored, b.scored.unscored):
        return {}
    spreads = {
        metric.id: (influence - a.influences[metric]).spread(b.scored.units)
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


def _loss_differences(a: ScoredRows, b: ScoredRows) -> dict[str, Spread]:
    before, spreads = row_losses(a), {}
    for metric, after in row_losses(b).items():
        change = after - before[metric]
        # A row not yet seen may differ as much as any that was, in either direction.
        largest = float(np.abs(change).max())
        spreads[metric.id] = mean_influence(b.units, change, -largest, largest).spread(b.units)
    return spreads
