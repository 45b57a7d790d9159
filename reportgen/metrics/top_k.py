"""How often the true class is among the k highest scores."""

import numpy as np

from reportgen.metrics.catalog import Metric
from reportgen.metrics.estimates import from_shares
from reportgen.metrics.proportions import unit_shares
from reportgen.metrics.scored import ScoredRows, ScoreFigures


def top_k_figures(scored: ScoredRows, by_k: dict[int, Metric], level: float | None) -> ScoreFigures:
    own, of_truth = scored.column_of(scored.rows.truth), scored.score_of(scored.rows.truth)
    ahead = np.zeros(len(own), np.int32)
    for column, values in enumerate(scored.values):
        # As in scikit-learn, a tie goes to the later class.
        ahead += (values > of_truth) | ((values == of_truth) & (column > own))
    commonest = np.cumsum(np.sort(scored.class_shares)[::-1])
    units, metrics, baselines = scored.units, {}, {}
    for k, metric in by_k.items():
        within, beyond = units.totals(ahead < k), units.totals(ahead >= k)
        value = min(np.sum(units.repeat * within) / units.total, 1)
        metrics[metric.id] = from_shares(metric, value, unit_shares(units, within, beyond), level)
        baselines[metric.id] = min(commonest[:k][-1], 1)
    return ScoreFigures(scored, metrics, baselines=baselines)
