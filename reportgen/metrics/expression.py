"""A small tree of arithmetic. A metric is declared in it once, then evaluated and printed from it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict


class Expression(Struct, frozen=True, eq=False):
    def __add__(self, other: Expression) -> Operation:
        return Operation("+", self, other)

    def __sub__(self, other: Expression) -> Operation:
        return Operation("-", self, other)

    def __mul__(self, other: Expression) -> Operation:
        return Operation("*", self, other)

    def __truediv__(self, other: Expression) -> Operation:
        return Operation("/", self, other)


class Number(Expression, frozen=True):
    value: float
    shown: str | None = None


class Symbol(Expression, frozen=True):
    """A quantity with a printed name. One without a `definition` is looked up by `key`."""

    key: str
    name: str
    subscript: str = ""
    definition: Expression | None = None


class Operation(Expression, frozen=True):
    operator: Literal["+", "-", "*", "/"]
    left: Expression
    right: Expression


class Square(Expression, frozen=True):
    base: Expression


class Root(Expression, frozen=True):
    radicand: Expression


class Total(Expression, frozen=True):
    """The sum of a term over the classes."""

    term: Expression


class Mean(Expression, frozen=True):
    """The mean of a term over the classes. An undefined term counts as 0 unless it is skipped."""

    term: Expression
    weight: Expression | None = None
    skip_undefined: bool = False


def map_parts(expression: Expression, change: Callable[[Expression], Expression]) -> Expression:
    """The same node with each of its operands changed. A symbol's definition is not an operand."""
    if isinstance(expression, Symbol):
        return expression
    parts = {name: change(part) if isinstance(part, Expression) else part for name, part in asdict(expression).items()}
    return type(expression)(**parts)


class Scope:
    """Evaluates expressions over given values, which may be one number or one for each class."""

    def __init__(self, values: Mapping[str, Any], included: Any = True, skip_undefined: bool = False) -> None:
        self.values = dict(values)
        self.included = included
        self.skip_undefined = skip_undefined

    def evaluate(self, expression: Expression) -> Any:
        """The value, with NaN wherever it is undefined."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return self._value(expression)

    def total(self, term: Expression) -> Any:
        return np.sum(self._value(term))

    def mean_parts(self, mean: Mean) -> tuple[Any, Any]:
        """The numerator and the denominator of a mean."""
        top, bottom = self.mean_terms(mean)
        return np.sum(top), np.sum(bottom)

    def mean_terms(self, mean: Mean) -> tuple[Any, Any]:
        values = self.evaluate(mean.term)
        defined = ~np.isnan(values)
        counted = defined if mean.skip_undefined or self.skip_undefined else np.ones_like(defined)
        weights = (counted & self.included) * (1.0 if mean.weight is None else self._value(mean.weight))
        return np.where(defined, values, 0) * weights, weights

    def _value(self, expression: Expression) -> Any:
        match expression:
            case Symbol(key=key, definition=definition):
                if key not in self.values and definition is not None:
                    self.values[key] = self._value(definition)
                return self.values[key]
            case Operation(operator, left, right):
                return _OPERATIONS[operator](self._value(left), self._value(right))
            case Number(value):
                return value
            case Square(base):
                return np.square(self._value(base))
            case Root(radicand):
                return np.sqrt(self._value(radicand))
            case Total(term):
                return self.total(term)
            case Mean():
                return _divide(*self.mean_parts(expression))
        raise TypeError(expression)


def subtract(left: Any, right: Any) -> Any:
    """Subtract, dropping the residue that sums of weights leave, which would hide a true 0 ÷ 0."""
    difference = np.subtract(left, right)
    return difference * (np.abs(difference) > 1e-13 * np.abs(left))


def _divide(top: Any, bottom: Any) -> Any:
    return np.where(bottom == 0, np.nan, np.divide(top, bottom))


_OPERATIONS: dict[str, Any] = {"+": np.add, "-": subtract, "*": np.multiply, "/": _divide}
