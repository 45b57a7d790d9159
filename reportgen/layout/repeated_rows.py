"""The columns that show which rows are one case, so that the tests over time and folds count them once."""

import polars as pl

from reportgen.layout.fields import Field, Layout
from reportgen.predictions import COPIES_AGREE, FEWEST_REPEATS
from reportgen.read.column_names import is_id, names_people, words

_MOST_ROWS, _MOST_COLUMNS = 50_000, 30
_FEWEST_CASES = 50


def repeated_rows(layout: Layout) -> Field | None:
    """An unused id that repeats, or else all the columns in which copies of a row agree."""
    table, labels = layout.truth.table, {column for field in layout.label_fields for column in field.columns}
    if table.on_cluster or layout.count or any(field.table is not table for field in layout.fields):
        return None
    places = [field.columns[0] for field in (layout.time, layout.fold) if field]
    others = [name for name in table.columns if name not in labels and name not in places]
    if not (others := sorted(others, key=lambda name: not _may_name_cases(name))[:_MOST_COLUMNS]):
        return None
    rows = table.first_texts(list(dict.fromkeys([*others, *places, *layout.truth.columns])), _MOST_ROWS)
    repeating = [name for name in (*others, *places) if rows[name].n_unique() <= (1 - FEWEST_REPEATS) * rows.height]
    for name in repeating:
        is_filled = not rows[name].fill_null("").eq("").any()
        if name in others and _may_name_cases(name) and is_filled and rows[name].n_unique() >= _FEWEST_CASES:
            return Field(table, (name,), "copies")
    telling = [name for name in repeating if name in others]
    if not telling or rows.n_unique(telling) < _FEWEST_CASES:
        return None
    repeating, truth = list(dict.fromkeys(repeating)), layout.truth.columns
    pairs, by_chance = _pairs(rows, repeating), _pairs(rows, list(truth)) / rows.height / (rows.height - 1)
    agreeing = _pairs(rows, list(dict.fromkeys([*repeating, *truth])))
    are_copies = (
        pairs >= FEWEST_REPEATS * rows.height and pairs - agreeing <= (1 - COPIES_AGREE) * (1 - by_chance) * pairs
    )
    return Field(table, tuple(repeating), "copies") if are_copies else None


def _may_name_cases(name: str) -> bool:
    return is_id(name) or names_people(" ".join(words(name)[-1:]))


def _pairs(rows: pl.DataFrame, columns: list[str]) -> float:
    """How many ordered pairs of rows agree in the columns."""
    sizes = rows[columns].hash_rows().unique_counts().cast(pl.Float64)
    return float((sizes * (sizes - 1)).sum())
