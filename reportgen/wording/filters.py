"""What a wording template may do with a fact: print it."""

from collections.abc import Callable, Iterable
from typing import Any

from reportgen import rounding, text
from reportgen.errors import quoted


def plural(count: float, one: str, many: str | None = None) -> str:
    return one if count == 1 else many or f"{one}s"


def each(items: Iterable[Iterable[Any]], macro: Callable[..., str]) -> list[str]:
    return [macro(*facts) for facts in items]


FILTERS: dict[str, Callable[..., Any]] = {
    "amount": rounding.amount,
    "counted": rounding.counted,
    "decimal": rounding.decimal,
    "percent": rounding.percent,
    "points": rounding.points,
    "stated_percent": rounding.stated_percent,
    "capital": text.capital,
    "label": text.label,
    "labels": text.labels,
    "listing": text.listing,
    "printable": text.printable,
    "strong": text.strong,
    "each": each,
    "plural": plural,
    "quoted": quoted,
    "repr": repr,
}
