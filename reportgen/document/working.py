"""Working a formula: the declared symbols, then this data's numbers, then the result."""

import math
from decimal import Decimal
from functools import reduce
from typing import Literal

import numpy as np

from reportgen.document.blocks import Formula
from reportgen.metrics.catalog import LABEL_COUNT, Metric
from reportgen.metrics.expression import Expression, Mean, Number, Scope, Symbol, Total, map_parts
from reportgen.rounding import decimal, rounded
from reportgen.wording.sentences import Sentences

# Sums over more classes than this are given as one number.
MOST_TERMS = 4
FEWEST_PLACES, MOST_PLACES = 3, 12


def in_symbols(expression: Expression) -> Expression:
    """The expression with each mean written out as a sum over a count."""
    if isinstance(expression, Mean):
        if expression.weight is None:
            return Total(expression.term) / LABEL_COUNT
        return Total(expression.weight * expression.term) / Total(expression.weight)
    return map_parts(expression, in_symbols)


class _Substitution:
    def __init__(self, scope: Scope, places: int, spell_out: bool) -> None:
        self.scope, self.places, self.spell_out = scope, places, spell_out
        self.exact = True

    def number(self, value: float) -> Number:
        value = 0.0 if math.isnan(value) else float(value)
        leading_zeros = max(-1 - Decimal(value).adjusted(), 0)
        shown = Decimal(int(value)) if value.is_integer() else rounded(value, self.places + leading_zeros)
        is_exact = math.isclose(shown, value, rel_tol=1e-13)
        self.exact &= is_exact
        return Number(float(shown), f"{shown.normalize() if is_exact else shown:,f}".replace("-", "−"))

    def __call__(self, expression: Expression, label: int | None = None) -> Expression:
        """`label` is the class that a term inside a sum speaks of."""
        match expression:
            case Symbol():
                value = self.scope.evaluate(expression)
                return self.number(value if label is None or not np.ndim(value) else value[label])
            case Total(term):
                return self._sum(term, self.scope.included, self.scope.evaluate(expression))
            case Mean(term, weight):
                top, weights = self.scope.mean_terms(expression)
                if weight is None:
                    return self._sum(term, weights > 0, top.sum()) / self.number(weights.sum())
                return self._sum(weight * term, weights > 0, top.sum()) / self.number(weights.sum())
        return map_parts(expression, lambda part: self(part, label))

    def _sum(self, term: Expression, counted: np.ndarray, total: float) -> Expression:
        labels = np.flatnonzero(counted).tolist()
        if not self.spell_out or not 0 < len(labels) <= MOST_TERMS:
            return self.number(total)
        return reduce(Expression.__add__, (self(term, label) for label in labels))


def explained(say: Sentences, metric: Metric, scope: Scope, spell_out: bool = True) -> Formula:
    return work(say, metric, scope, say.defined(metric), spell_out)


def work(say: Sentences, metric: Metric, scope: Scope, meaning: str = "", spell_out: bool = True) -> Formula:
    """The numbers get as many places as it takes for a reader's calculator to give the printed result."""
    value = float(scope.evaluate(metric.expression))
    result = "undefined" if math.isnan(value) else decimal(value)
    for places in range(FEWEST_PLACES, MOST_PLACES + 1):
        substitution = _Substitution(scope, places, spell_out)
        numbers = substitution(metric.expression)
        recomputed = float(Scope({}).evaluate(numbers))
        if result == ("undefined" if math.isnan(recomputed) else decimal(recomputed)):
            break
    steps: list[tuple[Literal["=", "≈"], Expression]] = [
        ("=", in_symbols(metric.expression)),
        ("=" if substitution.exact else "≈", numbers),
    ]
    if math.isnan(value):
        return Formula(say.undefined_here(meaning, metric), metric.symbol, steps)
    shown = float(result.replace("−", "-").replace(",", ""))
    steps.append(("=" if math.isclose(shown, recomputed, rel_tol=1e-13, abs_tol=1e-15) else "≈", Number(shown, result)))
    return Formula(meaning, metric.symbol, steps)
