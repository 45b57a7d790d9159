"""How likely a slice's errors are by chance, and the error rates that they leave possible."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, log_ndtr, logit, stdtr

from reportgen.arrays import Floats, add_up, distinct

_STEPS, _WIDEST_SHIFT, _SURE = 32, 40.0, 1e-12
# Trials whose weights and odds agree this closely are taken together.
_ROUNDING = 0.03


class Trials(NamedTuple):
    """Independent trials: `repeat` of them have this `weight` and these log `odds` of going wrong.

    `wrong` is the weight of those that did. `freedom` is finite where their independence rests on an estimate.
    """

    weight: Floats
    odds: Floats
    repeat: Floats
    wrong: float
    freedom: float

    @classmethod
    def of(cls, weight: Floats, chance: Floats, repeat: Floats, wrong: float, freedom: float) -> "Trials":
        odds = logit(chance.clip(_SURE, 1 - _SURE))
        steps = [((part - part.min()) / _ROUNDING).astype(np.intp) for part in (np.log(weight), odds)]
        kind = distinct(steps)[1]
        repeats, mass, expected = (add_up(kind, part) for part in (repeat, repeat * weight, repeat * weight * chance))
        scale = mass @ (mass / repeats) / mass.sum()
        odds = logit((expected / mass).clip(_SURE, 1 - _SURE))
        return cls(mass / repeats / scale, odds, repeats, wrong / scale, freedom)

    @property
    def total(self) -> float:
        return float(self.weight @ self.repeat)

    @property
    def rate(self) -> float:
        return min(self.wrong / self.total, 1.0)

    @property
    def expected(self) -> float:
        return (self.weight * self.repeat) @ expit(self.odds) / self.total

    def surprise(self) -> float:
        """The negative logarithm of the chance of so many errors.

        The signed root of Chernoff's exponent, half a trial earlier, is close to normal far into the tail.
        """
        root = math.sqrt(2 * self._exponent(self.wrong - 0.5))
        if self.freedom < math.inf:
            return -math.log(max(stdtr(self.freedom, -root), 1e-300))
        return -float(log_ndtr(-root))

    def limits(self, surprise: float) -> tuple[float, float]:
        """The lowest and the highest rate under which the errors are no more surprising than this."""
        mirrored = self._replace(odds=-self.odds, wrong=max(self.total - self.wrong, 0))
        return min(self._lowest(surprise), self.rate), max(1 - mirrored._lowest(surprise), self.rate)

    def _lowest(self, surprise: float) -> float:
        low, high = -_WIDEST_SHIFT, _WIDEST_SHIFT
        for _ in range(_STEPS):
            middle = (low + high) / 2
            is_too_low = self._replace(odds=self.odds + middle).surprise() > surprise
            low, high = (middle, high) if is_too_low else (low, middle)
        return round(self._replace(odds=self.odds + low).expected, 7)

    def _exponent(self, wrong: float) -> float:
        """Any tilt gives a valid bound. The best makes `wrong` the mean."""
        mass, low, high = self.weight * self.repeat, 0.0, 1.0
        if wrong <= mass @ expit(self.odds):
            return 0.0
        while mass @ expit(self.odds + high * self.weight) < wrong and high < 1e4:
            low, high = high, 2 * high
        for _ in range(_STEPS // 2):
            middle = (low + high) / 2
            low, high = (middle, high) if mass @ expit(self.odds + middle * self.weight) < wrong else (low, middle)
        cumulant = self.repeat @ (log_expit(-self.odds) - log_expit(-self.odds - low * self.weight))
        return max(low * wrong - cumulant, 0.0)
