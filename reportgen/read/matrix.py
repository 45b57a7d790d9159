"""A confusion matrix turned into a table of counts."""

import numpy as np
import polars as pl

from reportgen.exceptions import InputError, quoted
from reportgen.read.column_names import numbered
from reportgen.read.log import Log
from reportgen.read.matrix_layout import axis_classes, find_matrix
from reportgen.read.matrix_margins import class_lines
from reportgen.read.numbers import as_numbers
from reportgen.read.table import FrameTable, Grid, Table
from reportgen.settings import ReadSettings


def matrix_counts(cells: Grid, name: str, settings: ReadSettings, log: Log) -> tuple[Table, list[str]]:
    """The columns truth, prediction and count, and the classes in the matrix's order."""
    layout = find_matrix(cells, name)
    captioned = layout.captioned_rows()
    rows_are = settings.rows or captioned or "true"
    reason = "matrix_by_option" if settings.rows else "matrix_by_captions" if captioned else "matrix_by_default"
    log.note(reason, truth_in_rows=rows_are == "true")

    log.show("truth", f"the matrix's {'rows' if rows_are == 'true' else 'columns'}")
    log.show("predictions", f"its {'columns' if rows_are == 'true' else 'rows'}")

    cells_read = as_numbers(pl.Series(name, [cell or "0" for row in layout.counts for cell in row]), whole=True)
    values = cells_read.to_numpy().reshape(len(layout.counts), -1)
    kept_rows, kept_columns = class_lines(values, layout.row_names, layout.column_names, name, settings.labels or ())
    height, width = len(kept_rows), len(kept_columns)
    if (height, width) != values.shape:
        log.note("matrix_totals", file=name)
    values = values[np.ix_(kept_rows, kept_columns)]
    if len(wrong := values[(values < 0) | (values % 1 != 0)]):
        raise InputError(
            f"{name} has {wrong[0]:g} in its matrix, which needs counts: whole numbers of 0 or more, not shares."
        )
    rows, columns = (
        axis_classes([names[at] for at in kept]) if names else None
        for names, kept in ((layout.row_names, kept_rows), (layout.column_names, kept_columns))
    )
    if not rows or not columns:
        if height != width:
            raise InputError(f"{name} has {height} rows and {width} columns of counts. Name the classes on both axes.")
        rows = columns = rows or columns or list(settings.labels or numbered(height))
        if len(rows) != height:
            raise InputError(f"--labels names {len(rows)} classes, but the matrix in {name} has {height}.")
    for names in (rows, columns):
        if len(set(names)) < len(names):
            raise InputError(
                f"{name} names a class twice on one axis ({quoted(names)}). Give each one row and one column."
            )
    row, column = np.nonzero(values)
    axes = [pl.Series(rows).gather(row), pl.Series(columns).gather(column)]
    truth, prediction = axes if rows_are == "true" else axes[::-1]
    frame = pl.DataFrame({"truth": truth, "prediction": prediction, "count": values[row, column]})
    return FrameTable(name, frame), list(dict.fromkeys(rows + columns))
