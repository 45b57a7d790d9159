"""Logistic recalibration (Cox, 1958): the line that leads from the stated log odds to the observed ones.

Calibrated probabilities lie on the line with intercept 0 and slope 1.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import scipy

from reportgen.arrays import BLOCK, Bools, Floats, add_up
from reportgen.metrics.calibration import Calibration, Claims
from reportgen.metrics.catalog import (
    CALIBRATION_INTERCEPT,
    CALIBRATION_METRICS,
    CALIBRATION_SLOPE,
    OBSERVED_EXPECTED,
    Metric,
)
from reportgen.metrics.estimates import estimate
from reportgen.metrics.proportions import binomial_limits, normal_quantile, small_sample_factor, with_drift
from reportgen.metrics.sample import Units
from reportgen.metrics.unseen import drift_factors
from reportgen.results import Estimate, Recalibration

# Beyond these log odds a probability is 0 or 1 but for rounding. It has no place on the line.
SUREST = 36
# Many claims are merged in steps this fine of their log odds, which moves the line by about a millionth.
STEPS = 256
# The line is described at the probabilities that have this share of the evidence below them.
EXAMPLES_AT = (0.1, 0.9)
_MOST_ROUNDS = 100


class Points(NamedTuple):
    """Claims, or batches of nearly equal ones, with their sums of weights and of squared weights."""

    log_odds: Floats
    happened: Bools
    weight: Floats
    squares: Floats

    @property
    def design(self) -> Floats:
        return np.array([np.ones_like(self.log_odds), self.log_odds])

    def deviance(self, log_odds: Floats) -> float:
        return 2 * float(np.sum(self.weight * np.logaddexp(0, np.where(self.happened, -log_odds, log_odds))))

    @property
    def outcomes_overlap(self) -> bool:
        """Where a threshold parts the two outcomes, a steeper line always fits better."""
        yes, no = self.log_odds[self.happened], self.log_odds[~self.happened]
        return bool(len(yes) and len(no) and yes.min() < no.max() - 1e-9 and no.min() < yes.max() - 1e-9)


class Noise(NamedTuple):
    """Of the two sums of residuals that the line sets to 0: estimates of their covariance, their drift towards a
    larger cluster, and the number of units behind both, which is infinite for plain rows."""

    covariances: list[Floats]
    drift: Floats
    units: float

    def variance(self, gradient: Floats, level: float) -> float:
        largest = max(gradient @ covariance @ gradient for covariance in self.covariances)
        return float(max(largest, 0) * small_sample_factor(self.units - 1, level))

    def wald(self, metric: Metric, value: float, gradient: Floats, level: float | None) -> Estimate:
        """`gradient` leads from the two sums to the value."""
        if level is None:
            return estimate(metric, value)
        margin, drift = normal_quantile(level) * np.sqrt(self.variance(gradient, level)), gradient @ self.drift
        return estimate(metric, value, value - margin + min(drift, 0), value + margin + max(drift, 0))

    def p_value(self, gain: float, inverse: Floats) -> float:
        """The likelihood-ratio test of a `gain` in deviance, with Rao and Scott's correction for the design."""
        effects = max((inverse @ covariance for covariance in self.covariances), key=np.trace)
        total = float(np.trace(effects))
        freedom = total**2 / float(np.trace(effects @ effects))
        if np.isinf(self.units):
            # The tail of chi-squared with two degrees of freedom.
            return float(np.exp(-gain * freedom / total / 2))
        return float(scipy.special.fdtrc(freedom, freedom * max(self.units - 2, 0.5), gain / total))


def recalibrate(
    claims: Callable[[], Iterable[Claims]], count: int, binned: Calibration, level: float | None, units: float
) -> tuple[dict[str, Estimate], Recalibration | None]:
    """`claims` gives the `count` claims afresh on each call. `units` is the effective number of independent ones."""
    every = _points(claims(), merged=count > BLOCK)
    is_sure = np.abs(every.log_odds) > SUREST - 1e-6
    points = Points._make(column[~is_sure] for column in every)
    metrics = {metric.id: estimate(metric, np.nan) for metric in CALIBRATION_METRICS}
    if points.happened.all() or not points.happened.any():
        metrics[OBSERVED_EXPECTED.id] = _observed_expected(binned, 0.0, 0.0, level)
        return metrics, _of_one_outcome(points, binned, level)

    design, has_slope = points.design, points.outcomes_overlap
    [intercept] = _fit(points, design[:1], np.zeros(1))
    change = _fit(points, design, np.array([intercept, 0])) if has_slope else np.array([intercept, 0])
    fitted = points.log_odds + change @ design
    information = _moments(design, points.weight * _slope_of_expit(fitted))
    inverse = np.linalg.pinv(information if has_slope else information * [[1, 0], [0, 0]]).astype(float)
    noise = _noise_of_claims(points, fitted, units)
    if binned.units:
        noise = _with_units(noise, claims(), change, binned.units)

    total = np.array([1.0, 0.0])
    steepness = np.sum(points.weight * _slope_of_expit(points.log_odds + intercept))
    metrics[CALIBRATION_INTERCEPT.id] = noise.wald(CALIBRATION_INTERCEPT, intercept, total / steepness, level)
    if has_slope:
        metrics[CALIBRATION_SLOPE.id] = noise.wald(CALIBRATION_SLOPE, 1 + change[1], inverse[1], level)
    # The observed total also varies with the claims of 0 or 1 that failed, and by at least one row.
    failed = every.squares[is_sure & (every.happened != (every.log_odds > 0))].sum()
    variance = (
        max(noise.variance(total, level) + failed, (every.squares.sum() / every.weight.sum()) ** 2) if level else 0
    )
    metrics[OBSERVED_EXPECTED.id] = _observed_expected(binned, variance, noise.drift[0], level)
    best = fitted if has_slope else _steepest(points)
    # Small samples often part the outcomes by chance, so only half of what an endless slope gains is counted.
    gain = max(points.deviance(points.log_odds) - (points.deviance(fitted) + points.deviance(best)) / 2, 0)
    return metrics, Recalibration(noise.p_value(gain, inverse) if level else None, _examples(points, best))


def _log_odds(stated: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(stated / (1 - stated))


def _slope_of_expit(log_odds: Floats) -> Floats:
    """p × (1 − p), exact at both ends."""
    odds = np.exp(-np.abs(log_odds))
    return np.maximum(odds / (1 + odds) ** 2, 1e-100)


def _moments(design: Floats, weights: Floats) -> Floats:
    return np.einsum("in,jn->ij", design * weights, design)


def _points(claims: Iterable[Claims], merged: bool) -> Points:
    length = 2 * (2 * SUREST * STEPS + 1)
    parts, totals = [], np.zeros((3, length if merged else 0))
    for rows, stated, happened in claims:
        log_odds, mass, squares = np.clip(_log_odds(stated), -SUREST, SUREST), rows.mass, rows.weight_squares
        if merged:
            key = ((log_odds + SUREST) * STEPS).astype(np.intp) * 2 + happened
            weight = add_up(key, mass, length)
            totals[0] += add_up(key, log_odds if mass is None else log_odds * mass, length)
            totals[1] += weight
            totals[2] += weight if squares is None else add_up(key, squares, length)
        else:
            mass = np.ones(len(stated)) if mass is None else mass
            parts.append((log_odds, happened, mass, mass if squares is None else squares))
    if merged:
        parts.append((totals[0] / np.maximum(totals[1], 1e-300), np.arange(length) % 2 == 1, totals[1], totals[2]))
    every = Points(*map(np.concatenate, zip(*parts, strict=True)))
    return Points._make(column[every.weight > 0] for column in every)


def _fit(points: Points, design: Floats, start: Floats) -> Floats:
    """The likeliest change to the stated log odds, by Newton's method with steps that are cut until they gain."""
    change, deviance = start, points.deviance(points.log_odds + start @ design)
    for _ in range(_MOST_ROUNDS):
        log_odds = points.log_odds + change @ design
        residuals = points.weight * _residuals(points.happened, log_odds)
        step = np.linalg.pinv(_moments(design, points.weight * _slope_of_expit(log_odds))) @ (design @ residuals)
        reach = np.abs(step @ design).max()
        if reach < 1e-7:
            return change + step
        # Far from the fit the curvature is nearly 0, and the step absurd.
        step *= min(1, (SUREST + np.abs(log_odds).max()) / reach)
        while (reached := points.deviance(log_odds + step @ design)) > deviance * (1 + 1e-12) and step.any():
            step /= 2
        change, deviance = change + step, reached
    return change


def _steepest(points: Points) -> Floats:
    """The log odds that ever steeper lines tend to: each outcome is sure, but for a probability that has both."""
    place = np.unique(points.log_odds.round(8), return_inverse=True)[1]
    came_true = add_up(place, points.weight * points.happened) / add_up(place, points.weight)
    return np.clip(_log_odds(np.minimum(came_true, 1)), -SUREST, SUREST)[place]


def _residuals(happened: Bools, log_odds: Floats) -> Floats:
    sign = np.where(happened, 1.0, -1.0)
    return sign * scipy.special.expit(-sign * log_odds)


def _noise_of_claims(points: Points, fitted: Floats, units: float) -> Noise:
    """As if the claims were independent."""
    design, implied = points.design, points.weight * _slope_of_expit(fitted)
    if np.array_equal(points.weight, points.squares):
        return Noise([_moments(design, implied)], np.zeros(2), np.inf)
    # Weights may follow the outcome, the score or both. Where one outcome is scarce among similar scores,
    # its next row may weigh what the other rows there do.
    band = (points.log_odds + SUREST).astype(np.intp)
    weight, squares = (
        add_up(2 * band + points.happened, column, 4 * SUREST).reshape(-1, 2) + 1e-300
        for column in (points.weight, points.squares)
    )
    usual = (squares.sum(axis=1) / weight.sum(axis=1))[:, None]
    if_not, if_so = ((weight + usual) / (weight / squares * weight + 1))[band].T
    chance = scipy.special.expit(fitted)
    expected = implied * (if_so * (1 - chance) + if_not * chance)
    seen = points.squares * _residuals(points.happened, fitted) ** 2
    return Noise([_moments(design, expected), _moments(design, seen)], np.zeros(2), units)


def _with_units(noise: Noise, claims: Iterable[Claims], change: Floats, units: Units) -> Noise:
    """Adds the sandwich estimate, for claims that share a row or a cluster."""
    sums = np.zeros((2, len(units.share)))
    for _, stated, happened in claims:
        log_odds = np.clip(_log_odds(stated), -SUREST, SUREST)
        residuals = happened - scipy.special.expit(change[0] + (1 + change[1]) * log_odds)
        residuals *= np.abs(log_odds) < SUREST
        sums[0] += residuals
        sums[1] += residuals * log_odds
    of_units, factors = np.array([units.totals(row) for row in sums]), drift_factors(units)
    drift = noise.drift if factors is None else of_units @ factors
    return Noise([*noise.covariances, _moments(of_units, units.repeat)], drift, units.effective_count)


def _of_one_outcome(points: Points, binned: Calibration, level: float | None) -> Recalibration | None:
    """No line fits, and the test is the chance that the model gave to there being no exception."""
    if not len(points.weight):
        return None
    size = _claims_that_move_together(binned)
    p = None if level is None else float(np.exp(-points.deviance(points.log_odds) / size / 2))
    stated = float(np.average(scipy.special.expit(points.log_odds), weights=points.weight))
    return Recalibration(p, [(stated, float(points.happened[0]))])


def _claims_that_move_together(binned: Calibration) -> float:
    """The weight that one unit brings, at the most."""
    total = binned.weight.sum()
    return float(total / binned.units.effective_count if binned.units else binned.weight_squares.sum() / total)


def _examples(points: Points, fitted: Floats) -> list[tuple[float, float]]:
    """A low and a high stated probability, each with the frequency that the line gives it."""
    order = np.argsort(points.log_odds)
    evidence = np.cumsum((points.weight * (_slope_of_expit(points.log_odds) + _slope_of_expit(fitted)))[order])
    chosen = order[np.searchsorted(evidence, (np.array(EXAMPLES_AT) - 1e-9) * evidence[-1])]
    stated, observed = (scipy.special.expit(values[chosen]).tolist() for values in (points.log_odds, fitted))
    return list(zip(stated, observed, strict=True))


def _observed_expected(binned: Calibration, variance: float, drift: float, level: float | None) -> Estimate:
    """The interval is that of the observed share, on as many events as give its total this `variance`."""
    bad, good = binned.weight.sum(axis=1)
    expected, total = binned.stated.sum(), good + bad
    if not round(expected / total, 9):
        return estimate(OBSERVED_EXPECTED, np.nan)
    if level is None:
        return estimate(OBSERVED_EXPECTED, good / expected)
    size = variance * total / (good * bad) if variance else _claims_that_move_together(binned)
    low, high = with_drift(*binomial_limits(np.array([good / size]), np.array([bad / size]), level), drift / total)
    return estimate(OBSERVED_EXPECTED, good / expected, low[0] * total / expected, high[0] * total / expected)
