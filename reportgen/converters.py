"""Options as people give them, in one form each. A converter's ValueError says what it takes."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any


def text(value: Any) -> str:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, list | tuple | dict | set):
        raise ValueError("one value")
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def texts(value: Any) -> tuple[str, ...]:
    return tuple(text(item) for item in listed(value))


def comma_list(value: Any) -> tuple[str, ...]:
    import csv

    if isinstance(value, str) and ("\n" in value or "\r" in value or not value):
        raise ValueError("a list on one line")

    return tuple(next(csv.reader([value], skipinitialspace=True))) if isinstance(value, str) else texts(value)


def columns(value: Any) -> str:
    return ",".join(texts(value))


def pairs(value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        return tuple(f"{text(key)}={columns(item)}" for key, item in value.items())
    return texts(value)


def names(value: Any) -> str | dict[str, str] | tuple[str, ...]:
    if isinstance(value, Mapping):
        return {text(label): text(name) for label, name in value.items()}
    return text(value) if isinstance(value, str | os.PathLike) else texts(value)


def saved(value: Any) -> Any:
    """A path, or the results that a Report holds."""
    if isinstance(value, str | os.PathLike) and os.fspath(value):
        return os.fspath(value)
    if not hasattr(getattr(value, "results", None), "models"):
        raise ValueError("the path of saved results, or a Report")
    return value.results


def encoding(value: Any) -> str:
    try:
        "".encode(str(value))
    except (LookupError, ValueError):
        raise ValueError("the name of an encoding, such as utf-8 or cp1252") from None
    return str(value)


def metric_id(value: Any) -> str:
    return "_".join(text(value).lower().replace("-", " ").split())


def switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def choice(*choices: str) -> Callable[[Any], str]:
    def convert(value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError(" or ".join(choices))
        return str(value).lower()

    return convert


def number(lowest: float, highest: float, *, whole: bool = False) -> Callable[[Any], float]:
    def convert(value: Any) -> float:
        try:
            found = float(value)
        except (TypeError, ValueError):
            found = math.nan
        if not lowest <= found <= highest or (whole and not found.is_integer()):
            raise ValueError(f"a {'whole ' if whole else ''}number from {lowest:g} to {highest:g}")
        return int(found) if whole else found

    return convert


def each(convert: Callable[[Any], float]) -> Callable[[Any], tuple[float, ...]]:
    return lambda value: tuple(convert(item) for item in listed(value))


def path_or_text(value: Any) -> str:
    """A path object is never taken for text, whatever its name."""
    return os.path.join(os.curdir, value) if isinstance(value, os.PathLike) else text(value)  # noqa: PTH118
