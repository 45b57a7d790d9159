"""The report's copy of each frame of counts, against which a run finds every edit."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Frame(NamedTuple):
    """Written by column, unlike a data cell, so that replacing the text of a row edits only the data."""

    columns: dict[str, list[Any]]
    index_columns: list[str]


def _frame(rows: Sequence[Sequence[Any]], keys: list[str], names: list[str]) -> Frame:
    return Frame({name: [row[at] for row in rows] for at, name in enumerate(keys + names)}, keys)


def reported_counts(facts: Mapping[str, Any]) -> dict[str, Frame]:
    outcomes, frames = facts["outcomes"], {}
    if not facts["is_matrix"]:
        frames["confusion"] = _frame(facts["matrix"], [facts["task"].noun], outcomes)
    elif len(facts["labels"]) > 2 or facts["has_blanks"]:
        # With two classes, their support and false alarms fix every cell.
        frames["confusion"] = _frame(facts["errors"], ["true", "predicted"], ["count"])
    if not facts["task"].exclusive:
        frames["overlaps"] = _frame(facts["overlaps"], [], ["TP", "FP", "FN", "rows", "answered"])
    frames |= {f"{part.noun}_counts": _frame(part.rows, part.keys, outcomes) for part in facts["parts"].values()}
    frames["slice_counts"] = _frame(facts["slices"], ["slice"], ["total", "wrong"])
    frames["threshold_counts"] = _frame(facts["thresholds"], ["choice"], ["TP", "FP", "FN"])
    bins = [[f"bin {at}", *row] for at, row in enumerate(facts["bins"], 1)]
    frames["calibration"] = _frame(bins, ["bin"], ["stated", "cases", "came_true"])
    return {name: frame for name, frame in frames.items() if any(frame.columns.values())}
