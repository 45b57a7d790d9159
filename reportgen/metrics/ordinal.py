"""Kappa for ordered classes, where a near miss costs less than a far one."""

import numpy as np

from reportgen.arrays import Floats, Ints, add_up
from reportgen.metrics.catalog import ORDINAL_KAPPAS, Metric
from reportgen.metrics.estimates import estimate, from_spread
from reportgen.metrics.expression import Scope
from reportgen.metrics.jackknife import Influence
from reportgen.metrics.sample import Sample, Units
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
    """Rows without a prediction have no distance, and are left out."""
    answered = (sample.predicted != NO_PREDICTION) & (sample.mass > 0)
    if not answered.any():
        return estimate(metric, np.nan)
    cells, power = sample.cells.take(answered), _POWERS[metric]
    means, cost, chance_part = ordinal_costs(cells.truth, sample.predicted[answered], sample.mass[answered], power)
    value = float(means.evaluate(metric.expression))
    if np.isnan(value):
        return estimate(metric, value)
    units, chance = Units.of(cells), means.values["chance_cost"]
    effects = units.totals((1 - value) * (chance_part - chance) - cost) / (chance * units.total)
    step, worst = units.typical_size, (sample.classes - 1) ** power
    fall = step * worst / (chance * units.total + step * worst)
    rise = (1 - value) * step * chance_part.max() / (chance * units.total + step * chance_part.max())
    return from_spread(metric, Influence(value, effects, fall, rise).spread(units), level)
