"""Whether stated probabilities come true: the reliability bins and the expected calibration error."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from reportgen.arrays import Bools, Floats, Ints, add_up
from reportgen.metrics.catalog import ECE
from reportgen.metrics.estimates import estimate
from reportgen.metrics.proportions import binomial_limits, normal_quantile, small_sample_factor
from reportgen.metrics.sample import Units
from reportgen.predictions import Predictions
from reportgen.results import CalibrationBin, Estimate


class Claims(NamedTuple):
    """A probability that was stated for each of the rows, and whether it came true."""

    rows: Predictions
    stated: Floats
    happened: Bools


class Calibration(Struct, frozen=True):
    """Totals for each bin. Of two rows of totals, the second is for the claims that came true."""

    weight: Floats
    stated: Floats
    weight_squares: Floats
    variance: Floats
    units: Units | None
    residuals: Floats

    @property
    def _unit_variance(self) -> Floats:
        return self.units.repeat @ self.residuals**2 if self.units else np.zeros_like(self.variance)

    @property
    def sum_of_gaps(self) -> float:
        return float(np.abs(self.weight[1] - self.stated.sum(axis=0)).sum())

    def error(self, level: float | None, units: float) -> Estimate:
        """Noise alone opens a gap in every bin, so the lower limit discounts that too."""
        total = self.weight.sum()
        value = self.sum_of_gaps / total
        if level is None:
            return estimate(ECE, value)
        unseen = self.weight_squares.sum() / total
        variance = np.maximum(self.variance, self._unit_variance) * small_sample_factor(units, level)
        signs = np.sign(self.weight[1] - self.stated.sum(axis=0))
        across_bins = self.units.repeat @ (self.residuals @ signs) ** 2 if self.units else 0
        margin = normal_quantile(level) * np.sqrt(max(variance.sum(), across_bins) + unseen**2) / total
        noise = np.sqrt(2 / np.pi * variance).sum() / total
        return estimate(ECE, value, max(value - noise - margin, 0), min(value + margin, 1))

    def occupied_bins(self, level: float | None) -> list[CalibrationBin]:
        used = self.weight.any(axis=0)
        weight = self.weight.sum(axis=0)[used]
        inflation = np.maximum(self._unit_variance[used] / np.maximum(self.variance[used], 1e-300), 1)
        bad, good = self.weight[:, used] * weight / (self.weight_squares.sum(axis=0)[used] * inflation)
        low, high = binomial_limits(good, bad, level) if level else (good * np.nan, good * np.nan)
        columns = zip(weight, self.stated.sum(axis=0)[used], self.weight[1, used], low, high, strict=True)
        return [
            CalibrationBin(float(size), float(stated / size), estimate(ECE, happened / size, *limits))
            for size, stated, happened, *limits in columns
        ]


def calibrate(claims: Iterable[Claims], bins: int, units: Units | None) -> Calibration:
    """Bins have equal width, and are closed on the right.

    `units` is needed where one unit holds several claims: a cluster's rows, or a row's labels. Each of the
    `claims` must then be of every row.
    """
    weights, stated_totals, weight_squares = np.zeros((3, 2, bins))
    variance, residuals = np.zeros(bins), np.zeros((len(units.size) if units else 0, bins))
    for rows, stated, happened in claims:
        place = np.maximum((stated * bins - 1e-12).astype(np.intp), 0)
        key = place + bins * happened
        squares = rows.mass if rows.weight_squares is None else rows.weight_squares
        weight, first = _by_outcome(key, None, rows.mass, bins), _by_outcome(key, stated, rows.mass, bins)
        weights += weight
        stated_totals += first
        if rows.weight is not None:
            weight, first = _by_outcome(key, None, squares, bins), _by_outcome(key, stated, squares, bins)
        second = _by_outcome(key, stated * stated, squares, bins).sum(axis=0)
        weight_squares += weight
        # The larger of the noise that the model's own claims imply and the noise that was seen.
        variance += np.maximum(first.sum(axis=0) - second, second - 2 * first[1] + weight[1])
        if units:
            unit = np.arange(len(place)) if units.unit is None else units.unit
            np.add.at(residuals.reshape(-1), unit * bins + place, (happened - stated) * units.share)
    return Calibration(weights, stated_totals, weight_squares, variance, units, residuals)


def _by_outcome(key: Ints, values: Floats | None, weights: Floats | None, bins: int) -> Floats:
    weighted = weights if values is None else values if weights is None else values * weights
    return add_up(key, weighted, 2 * bins).reshape(2, bins)
