"""Logistic recalibration (Cox, 1958): the line that leads from the stated log odds to the observed ones.

Calibrated probabilities lie on the line with intercept 0 and slope 1.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import scipy

from reportgen.arrays import BLOCK, Bools, Floats, add_up
from reportgen.metrics.calibration import Calibration, Claims
from reportgen.metrics.catalog import CALIBRATION_INTERCEPT, CALIBRATION_SLOPE, OBSERVED_EXPECTED, Metric
from reportgen.metrics.estimates import estimate
from reportgen.metrics.proportions import binomial_limits, normal_quantile, small_sample_factor
from reportgen.metrics.sample import Units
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


def recalibrate(
    claims: Callable[[], Iterable[Claims]], count: int, binned: Calibration, level: float | None, units: float
) -> tuple[dict[str, Estimate], Recalibration | None]:
    """`claims` gives the `count` claims afresh on each call. `units` is the effective number of independent ones."""
    every = _points(claims(), merged=count > BLOCK)
    is_sure = np.abs(every.log_odds) > SUREST - 1e-6
    points = Points._make(column[~is_sure] for column in every)
    design, shifted = points.design, np.zeros(2)
    metrics = {metric.id: estimate(metric, np.nan) for metric in (CALIBRATION_SLOPE, CALIBRATION_INTERCEPT)}
    if points.happened.all() or not points.happened.any():
        metrics[OBSERVED_EXPECTED.id] = _observed_expected(binned, 0.0, level)
        return metrics, _of_one_outcome(points, binned, level)

    shifted[:1] = _fit(points, design[:1], np.zeros(1))
    has_slope = points.outcomes_overlap
    change = _fit(points, design, shifted) if has_slope else shifted
    fitted = points.log_odds + change @ design
    information = _moments(design, points.weight * _slope_of_expit(fitted))
    noises = _noises(points, fitted)
    if binned.units:
        noises.append(_noise_of_units(claims(), change, binned.units))
    # Only weights and clusters make the variances uncertain.
    is_plain = len(noises) == 1
    widening = 1.0 if is_plain or level is None else float(small_sample_factor(units - 1, level))

    def wald(metric: Metric, value: float, variance: float) -> Estimate:
        margin = np.nan if level is None else normal_quantile(level) * np.sqrt(variance * widening)
        return estimate(metric, value, value - margin, value + margin)

    of_total = max(noise[0, 0] for noise in noises)
    steepness = np.sum(points.weight * _slope_of_expit(points.log_odds + shifted[0]))
    metrics[CALIBRATION_INTERCEPT.id] = wald(CALIBRATION_INTERCEPT, shifted[0], of_total / steepness**2)
    # The observed total also varies with the claims of 0 or 1 that failed, and by at least one row.
    failed = every.squares[is_sure & (every.happened != (every.log_odds > 0))].sum()
    of_observed = max(of_total + failed, (every.squares.sum() / every.weight.sum()) ** 2)
    metrics[OBSERVED_EXPECTED.id] = _observed_expected(binned, of_observed * widening, level)
    inverse = np.linalg.pinv(information) if has_slope else np.diag([1 / information[0, 0], 0])
    if has_slope:
        variance = max(inverse[1] @ noise @ inverse[1] for noise in noises)
        metrics[CALIBRATION_SLOPE.id] = wald(CALIBRATION_SLOPE, 1 + change[1], variance)
    gain = max(points.deviance(points.log_odds) - points.deviance(fitted), 0)
    effects = max((inverse @ noise for noise in noises), key=np.trace)
    p = None if level is None else _p_value(gain, effects, np.inf if is_plain else units)
    return metrics, Recalibration(p, _examples(points, fitted))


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


def _residuals(happened: Bools, log_odds: Floats) -> Floats:
    sign = np.where(happened, 1.0, -1.0)
    return sign * scipy.special.expit(-sign * log_odds)


def _noises(points: Points, fitted: Floats) -> list[Floats]:
    """Estimates of the covariance of the summed residuals, for independent claims. The largest is used."""
    design, implied = points.design, points.weight * _slope_of_expit(fitted)
    if np.array_equal(points.weight, points.squares):
        return [_moments(design, implied)]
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
    return [
        _moments(design, implied * (if_so * (1 - chance) + if_not * chance)),
        _moments(design, points.squares * _residuals(points.happened, fitted) ** 2),
    ]


def _noise_of_units(claims: Iterable[Claims], change: Floats, units: Units) -> Floats:
    sums = np.zeros((2, len(units.share)))
    for _, stated, happened in claims:
        log_odds = np.clip(_log_odds(stated), -SUREST, SUREST)
        residuals = happened - scipy.special.expit(change[0] + (1 + change[1]) * log_odds)
        residuals *= np.abs(log_odds) < SUREST
        sums[0] += residuals
        sums[1] += residuals * log_odds
    return _moments(np.array([units.totals(row) for row in sums]), units.repeat)


def _p_value(gain: float, effects: Floats, units: float) -> float:
    """The likelihood-ratio test, with Rao and Scott's correction for the design `effects` of weights and clusters."""
    total, squares = float(np.trace(effects)), float(np.trace(effects @ effects))
    freedom = total**2 / squares
    if np.isinf(units):
        return float(np.exp(-gain * freedom / total / 2))
    return float(scipy.special.fdtrc(freedom, freedom * max(units - 2, 0.5), gain / total))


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


def _observed_expected(binned: Calibration, variance: float, level: float | None) -> Estimate:
    """The interval is that of the observed share, on as many events as give its total this `variance`."""
    bad, good = binned.weight.sum(axis=1)
    expected, total = binned.stated.sum(), good + bad
    if expected < 1e-100 * total:
        return estimate(OBSERVED_EXPECTED, np.nan)
    if level is None:
        return estimate(OBSERVED_EXPECTED, good / expected)
    size = variance * total / (good * bad) if variance else _claims_that_move_together(binned)
    low, high = binomial_limits(np.array([good / size]), np.array([bad / size]), level)
    return estimate(OBSERVED_EXPECTED, good / expected, low[0] * total / expected, high[0] * total / expected)
