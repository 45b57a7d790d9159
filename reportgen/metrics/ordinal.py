"""Kappa for ordered classes, where a near miss costs less than a far one."""

import numpy as np

from reportgen.arrays import Floats, Ints, add_up
from reportgen.metrics.catalog import ORDINAL_KAPPAS, Metric
from reportgen.metrics.estimates import estimate, from_spread
from reportgen.metrics.expression import Scope
from reportgen.metrics.jackknife import Influence
from reportgen.metrics.sample import Sample
from reportgen.predictions import NO_PREDICTION
from reportgen.results import Estimate

_POWERS = {metric: power for power, metric in ORDINAL_KAPPAS.items()}


def _mean_cost(shares: Floats, power: int) -> Floats:
    """For each position, the mean cost of its distance to a class drawn with these shares."""
    place = np.arange(len(shares))
    mean = np.sum(shares * place)
    if power == 2:
        return (place - mean) ** 2 + np.sum(shares * (place - mean) ** 2)
    return place * (2 * np.cumsum(shares) - 1) + mean - 2 * np.cumsum(shares * place)


def ordinal_costs(truth: Ints, predicted: Ints, mass: Floats, power: int) -> tuple[Scope, Floats, Floats]:
    """The mean observed and chance costs, then each cell's own cost and its part in the chance cost."""
    share, classes = mass / mass.sum(), max(truth.max(), predicted.max()) + 1
    cost = np.abs(truth.astype(float) - predicted) ** power
    from_truth = _mean_cost(add_up(predicted, share, classes), power)[truth]
    from_prediction = _mean_cost(add_up(truth, share, classes), power)[predicted]
    chance = np.sum(share * from_truth)
    means = {"observed_cost": np.sum(share * cost), "chance_cost": chance * (chance > 1e-12)}
    return Scope(means), cost, from_truth + from_prediction


def ordinal_kappa(sample: Sample, metric: Metric, level: float | None) -> Estimate:
    influence = ordinal_influence(sample, metric)
    return from_spread(metric, influence.spread(sample.units), level) if influence else estimate(metric, np.nan)


def ordinal_influence(sample: Sample, metric: Metric) -> Influence | None:
    """Rows without a prediction have no distance, and are left out."""
    answered = (sample.predicted != NO_PREDICTION) & (sample.mass > 0)
    if not answered.any():
        return None
    truth, mass, power = sample.cells.truth[answered], sample.mass[answered], _POWERS[metric]
    means, cost, chance_part = ordinal_costs(truth, sample.predicted[answered], mass, power)
    value, chance = float(means.evaluate(metric.expression)), means.values["chance_cost"]
    if np.isnan(value):
        return None
    effects, scale = np.zeros(len(answered)), chance * mass.sum()
    effects[answered] = ((1 - value) * (chance_part - chance) - cost) / scale
    step, worst = sample.units.typical_size, (sample.classes - 1) ** power
    fall = step * worst / (scale + step * worst)
    rise = (1 - value) * step * chance_part.max() / (scale + step * chance_part.max())
    return Influence(value, sample.units.totals(effects), fall, rise)
