"""What a wording template may do with a fact: print it."""

from collections.abc import Callable, Iterable, Sized
from numbers import Real
from typing import Any

from jinja2 import Undefined

from reportgen import rounding, text
from reportgen.exceptions import quoted
from reportgen.wording import numbers
from reportgen.wording.moments import moment


def printed(fact: Any) -> Any:
    """Python's own spelling of None, a list or a record has no place in a sentence."""
    if isinstance(fact, str | Real | Undefined):
        return fact
    raise TypeError(
        "it prints something that is no text or number. A figure needs a filter such as | value, and a macro its ()"
    )


def plural(count: float | Sized, one: str, many: str | None = None) -> str:
    """The word for a number, or for the length of a list."""
    return one if (len(count) if isinstance(count, Sized) else count) == 1 else many or f"{one}s"


def each(items: Iterable[Any], macro: Callable[..., str]) -> list[str]:
    """A macro's text for each item. A plain tuple holds several arguments."""
    return [macro(*item) if type(item) is tuple else macro(item) for item in items]


def _is_number(name: str) -> bool:
    return name.lstrip("+-").replace(".", "", 1).isdigit()


def class_name(name: str) -> str:
    """A number gets the word 'class', or '100 1 cases' would read as one number."""
    return f"class {text.label(name)}" if _is_number(name) else text.label(name)


FILTERS: dict[str, Callable[..., Any]] = {
    "amount": rounding.amount,
    "counted": rounding.counted,
    "decimal": rounding.decimal,
    "p_value": rounding.p_value,
    "percent": rounding.percent,
    "points": rounding.points,
    "stated_percent": rounding.stated_percent,
    "bound": numbers.bound,
    "difference": numbers.difference,
    "moment": moment,
    "interval": numbers.interval,
    "numbers_of": lambda amounts, figure: [numbers.number(figure.metric, amount) for amount in amounts],
    "value": numbers.value,
    "capital": text.capital,
    "group_name": text.group_name,
    "label": text.label,
    "labels": text.labels,
    "listing": text.listing,
    "printable": text.printable,
    "strong": text.strong,
    "class_name": class_name,
    "class_names": lambda names: text.listing(map(class_name, names)),
    "starts_as_number": lambda name: name[:1].isdigit() or _is_number(name),
    "each": each,
    "plural": plural,
    "quoted": quoted,
    "repr": repr,
}
