"""How a figure, its interval and a change in it are printed, in sentences and in tables."""

from reportgen import rounding
from reportgen.findings.facts import Measured
from reportgen.metrics.catalog import COST, Metric
from reportgen.rounding import decimal, percent, signed
from reportgen.text import printable

UNDEFINED = "undefined"


def _places(figure: Measured) -> int:
    """Usually three digits; more where the ends of a narrow interval would otherwise read the same."""
    width = figure.estimate.at_most - figure.estimate.at_least
    extra = sum(0 < width < limit for limit in (1e-3, 1e-4, 1e-5))
    return (1 if figure.metric.percent else 3) + extra


def number(metric: Metric, amount: float) -> str:
    return percent(amount) if metric.percent else decimal(amount)


def bound(limit: float | str) -> str:
    """The end of a range, in full: a year has no thousands mark."""
    if isinstance(limit, str):
        return printable(limit.replace("T", " "))
    return (f"{limit:,}" if abs(limit) >= 10_000 else str(limit)).replace("-", "−")


def value(figure: Measured) -> str:
    if figure.estimate.value is None:
        return UNDEFINED
    if figure.metric is COST:
        return rounding.amount(figure.estimate.value)
    return (percent if figure.metric.percent else decimal)(figure.estimate.value, _places(figure))


def interval(figure: Measured) -> str:
    metric, estimate, _ = figure
    if estimate.low is None or estimate.high is None:
        return ""
    write, places = percent if metric.percent else decimal, _places(figure)
    # A limit may be rounded outwards to the end of the scale, but never inwards to it.
    low, high = write(estimate.low, places, avoid=(1,)), write(estimate.high, places, avoid=(0,))
    return f"{low.removesuffix('%')}{' to ' if estimate.low < 0 else '–'}{high}"


def difference(figure: Measured, sign: bool = True, places: int = 3) -> tuple[str, str]:
    """A difference and its interval, in points where the metric is a percentage."""
    metric, estimate, _ = figure

    def written(amount: float) -> str:
        text = decimal(100 * amount, places - 2, avoid=(0,)) if metric.percent else decimal(amount, places)
        return signed(text) if sign else text

    limits = "" if estimate.low is None else f"{written(estimate.at_least)} to {written(estimate.at_most)}"
    return written(estimate.or_zero) + (" points" if metric.percent else ""), limits
