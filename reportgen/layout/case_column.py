"""The id that shows folds to be runs over the same cases."""

import polars as pl

from reportgen.layout.fields import Field, Layout
from reportgen.read.column_names import is_id, is_index, name_key
from reportgen.read.values import as_text

# An id that starts anew in each fold names other cases there, which mostly have another truth.
_SAME_TRUTH = 0.95


def id_across_folds(layout: Layout) -> Field | None:
    """An unused id that occurs once in a fold, and again in another with the same truth."""
    table, used = layout.truth.table, {column for field in layout.fields for column in field.columns}
    if layout.fold is None or layout.fold.table is not table or table.on_cluster or layout.count:
        return None
    names = [name for name in table.columns if is_id(name) or is_index(name) or name_key(name) in ("row", "rowindex")]
    if not (names := [name for name in names if name not in used]):
        return None
    known = [layout.fold.columns[0], layout.truth.columns[0]]
    rows = table.head if table.is_whole else table.sample(list(dict.fromkeys([*known, *names])))
    for name in names:
        fold, truth, ids = (as_text(rows[column]) for column in (*known, name))
        cases = pl.DataFrame({"id": ids, "fold": fold, "truth": truth})
        if ids.has_nulls() or cases["id", "fold"].is_duplicated().any():
            continue
        truths = cases.filter(ids.is_duplicated()).group_by("id").agg(pl.col("truth").n_unique())["truth"]
        if len(truths) and (truths == 1).sum() >= _SAME_TRUTH * len(truths):
            return Field(table, (name,), "key")
    return None
