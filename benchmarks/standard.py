"""The usual methods, written apart from the product, and how it fares beside them on the same samples."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import statsmodels.api as sm
from msgspec import structs
from scipy.special import logit
from scipy.stats import chi2, norm, rankdata

from benchmarks.populations import Population
from benchmarks.simulation import LEVEL, figures
from reportgen.predictions import Predictions

Z = norm.ppf(0.5 + LEVEL / 2)
Limits = tuple[float, float]


def delong(rows: Predictions) -> Limits:
    """The second model's AUC less the first's."""
    positive = rows.truth == 1

    def placements(scores):
        ranks = rankdata(scores)
        return [(ranks[side] - rankdata(scores[side])) / (~side).sum() for side in (positive, ~positive)]

    first, second = (placements(model.scores.values[0]) for model in rows.models)
    changes = [after - before for before, after in zip(first, second, strict=True)]
    margin = Z * np.sqrt(sum(change.var(ddof=1) / len(change) for change in changes))
    return changes[0].mean() - margin, changes[0].mean() + margin


def _sandwich(rows: Predictions, values: np.ndarray) -> Limits:
    weight = np.ones(len(values)) if rows.weight is None else rows.weight
    mean = np.average(values, weights=weight)
    residuals = weight * (values - mean)
    if rows.cluster is not None:
        residuals = np.bincount(rows.cluster, residuals)
    margin = Z * np.sqrt(len(residuals) * residuals.var(ddof=1)) / weight.sum()
    return mean - margin, mean + margin


def sandwich_of_accuracy(rows: Predictions) -> Limits:
    return _sandwich(rows, rows.truth == rows.models[0].predicted)


def sandwich_of_recall(rows: Predictions) -> Limits:
    return sandwich_of_accuracy(rows.take(rows.truth == 1))


def paired_wald(rows: Predictions) -> Limits:
    first, second = (rows.truth == model.predicted for model in rows.models)
    return _sandwich(rows, second.astype(float) - first)


def recalibration_test(rows: Predictions) -> float:
    """The p-value of the likelihood-ratio test, for plain rows of two classes."""
    stated = logit(rows.models[0].scores.values[0])
    model = sm.GLM(rows.truth, sm.add_constant(stated), sm.families.Binomial())
    return chi2.sf(2 * (model.fit().llf - model.loglike(np.array([0.0, 1.0]))), 2)


class Contest(NamedTuple):
    figure: str
    method: Callable[[Predictions], Limits]
    population: Population


class Record(NamedTuple):
    """`power` is the share of intervals that exclude 0."""

    coverage: float
    width: float
    power: float


def beside_standard(contest: Contest, samples: int) -> tuple[Record, Record]:
    """The product's record, then the standard method's."""
    figure, method, population = contest
    true = figures(structs.replace(population.everyone, cluster=None), population, None)[figure][0]
    random, seen = np.random.default_rng(population.seed + 1), []
    for _ in range(samples):
        sample = population.draw(random)
        seen.append([figures(sample, population, LEVEL)[figure][1:], method(sample)])
    ours, theirs = (
        Record(np.mean((low <= true) & (true <= high)), np.mean(high - low), np.mean((low > 0) | (high < 0)))
        for low, high in np.moveaxis(seen, 0, -1)
    )
    return ours, theirs


def standard_claim_rate(claim: str, population: Population, samples: int) -> float | None:
    """On the samples of `claim_rate`, where a standard test applies as it stands."""
    is_plain = population.classes == 2 and not (population.weights or population.cluster_size)
    if claim != "miscalibrated" or not is_plain:
        return None
    random = np.random.default_rng(population.seed + 1)
    return float(np.mean([recalibration_test(population.draw(random)) < 1 - LEVEL for _ in range(samples)]))
