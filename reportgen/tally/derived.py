"""Text columns made from numbers: bins of a numeric group, steps of time, and label sets from 0/1 columns."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from reportgen.exceptions import SET_MARK, InputError
from reportgen.layout.fields import Field
from reportgen.read.numbers import as_numbers
from reportgen.read.values import cell_text


def bin_names(edges: Sequence[float]) -> list[str]:
    texts = [cell_text(edge) for edge in edges]
    return [f"under {texts[0]}", *(f"{low} to under {high}" for low, high in pairwise(texts)), f"{texts[-1]} or more"]


def binned(field: Field, column: pl.Series) -> pl.Series:
    numbers = column.to_numpy()
    place = np.where(np.isnan(numbers), len(field.edges) + 1, np.searchsorted(field.edges, numbers, side="right"))
    return pl.Series([*bin_names(field.edges), None]).gather(place)


def stepped(numbers: pl.Series, step: float) -> pl.Series:
    return (numbers / step + 1e-9).floor() * step + 0.0 if step else numbers


def flagged_sets(field: Field, batch: pl.DataFrame) -> pl.Series:
    """Rows of 0/1 flags as label sets. A row of empty cells is missing, unless the file writes no zeros at all."""
    flagged, blanks, zeros = [], np.zeros(batch.height, np.int32), False
    for name in field.columns:
        column = batch[name]
        flags = (column if column.dtype.is_integer() or column.dtype == pl.Boolean else as_numbers(column)).to_numpy()
        if column.has_nulls() or flags.dtype.kind == "f":
            flags = flags.astype(float)
            blank = np.isnan(flags)
            blanks += blank
            zeros = zeros or bool((flags == 0).any())
            flags[blank] = 0
        rows = np.flatnonzero(flags != 0)
        if (flags[rows] != 1).any():
            raise InputError(
                f"Column {name!r} should hold 0 or 1, but has {flags[rows][flags[rows] != 1][0]:g}. "
                "Name scores with --proba, and flatten batches to one label a row."
            )
        flagged.append(rows)
    if blanks.any() and not zeros:
        zeros = any((as_numbers(field.table.head[name]) == 0).any() for name in field.columns)
    if zeros and ((blanks > 0) & (blanks < len(field.columns))).any():
        raise InputError(
            f"Some rows have empty cells among the 0s and 1s of {field}. Fill them in, or delete those rows."
        )
    names = pl.Series([SET_MARK + name for name in field.names])
    label = np.repeat(np.arange(len(flagged)), [len(rows) for rows in flagged])
    members = pl.DataFrame({"row": np.concatenate(flagged), "name": names.gather(label)})
    sets = members.group_by("row").agg(pl.col("name").str.join("")).sort("row")
    column = pl.repeat(SET_MARK, batch.height, eager=True).scatter(sets["row"], sets["name"])
    return column.scatter(np.flatnonzero(blanks), None) if zeros else column
