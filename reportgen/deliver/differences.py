"""Naming every place in which two results differ."""

import math
import os
from collections.abc import Iterator
from typing import Any

import msgspec

from reportgen.results import Results
from reportgen.text import printable

# Machines round differently, and a difference of equal figures is zero only to within the second.
_RELATIVE, _ABSOLUTE = 1e-9, 1e-12
FIGURES = ("task", "n", "labels", "positive", "sampling", "models", "comparisons", "requirements", "baseline")
# What follows from a release's methods, and not from the counts alone.
_OF_METHODS = {"low", "high", "gaps", "too_small", "certain", "checked", "failed"}
_OF_METHODS |= {"verdict", "judged_by", "worse", "break_even"}


def without_methods(content: Any) -> Any:
    if isinstance(content, dict):
        return {key: without_methods(part) for key, part in content.items() if not _is_of_methods(key, part)}
    return list(map(without_methods, content)) if isinstance(content, list) else content


def _is_of_methods(key: str, part: Any) -> bool:
    """A class may be called `low` too."""
    return key in _OF_METHODS and not isinstance(part, dict)


def as_data(results: Results) -> dict[str, Any]:
    return msgspec.json.decode(msgspec.json.encode(results))


def differences(saved: dict[str, Any], fresh: dict[str, Any], only_saved: bool = False) -> list[str]:
    """The overall values come first, since a reader sees only a few. `only_saved` lets `fresh` hold more."""
    return sorted(
        _walk(saved, fresh, "", only_saved),
        key=lambda line: (".classes" in line or ".groups" in line, ".metrics." not in line, ".value" not in line),
    )


def figure_differences(saved: Results, fresh: Results) -> list[str]:
    old, new = ({key: content[key] for key in FIGURES} for content in map(as_data, (saved, fresh)))
    return differences(old, new)


def _walk(old: Any, new: Any, path: str, only_saved: bool) -> Iterator[str]:
    if path == "findings" and (old_ids := [f["id"] for f in old]) != (new_ids := [f["id"] for f in new]):
        yield f"findings: saved {printable(', '.join(old_ids)) or 'none'}, recomputed {', '.join(new_ids) or 'none'}"
    elif isinstance(old, dict) and isinstance(new, dict):
        # A report lists classes and columns in the order in which they are saved.
        if not only_saved and old.keys() == new.keys() and list(old) != list(new) and path != "source.options":
            yield f"{path}: the entries are in another order"
        for key in old if only_saved else old | new:
            if not (only_saved and _is_later_field(key, old)):
                inner = f"{path}.{printable(key)}".lstrip(".")
                yield from _walk(old.get(key, _ABSENT), new.get(key, _ABSENT), inner, only_saved)
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield f"{path}: saved {len(old):,} entries, recomputed {len(new):,}"
            return
        for position, (own, other) in enumerate(zip(old, new, strict=True)):
            yield from _walk(own, other, f"{path}[{position}]", only_saved)
    elif isinstance(old, int | float) and isinstance(new, int | float):
        relative, absolute = 0 if isinstance(old + new, int) else _RELATIVE, 0 if path.endswith("_p") else _ABSOLUTE
        if not math.isclose(old, new, rel_tol=relative, abs_tol=absolute):
            yield f"{path}: saved {old:.10g}, recomputed {new:.10g}"
    elif old != new:
        same = len(os.path.commonprefix([old, new])) if isinstance(old, str) and isinstance(new, str) else 0  # noqa: RUF071
        old, new = (f"…{text[same - 20 :]}" if same > 40 else text for text in (old, new))
        yield f"{path}: saved {old!r:.70}, recomputed {new!r:.70}"


def _is_later_field(key: str, record: dict[str, Any]) -> bool:
    """Whether a field holds only the default that it got on opening, since the earlier release did not save it."""
    if key in ("threshold", "threshold_is_default"):
        return record.get("threshold_is_default") is False and record["threshold"] is None
    return (
        key == "by_f1_alone"
        or (key == "slices" and not record[key])
        or (key in ("scores", "recalibration") and record[key] is None)
    )


class _Absent:
    def __repr__(self) -> str:
        return "nothing"


_ABSENT = _Absent()
