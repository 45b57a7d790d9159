"""A confusion matrix turned into a table of counts."""

import numpy as np
import polars as pl

from reportgen.arrays import Floats
from reportgen.errors import InputError, quoted
from reportgen.loader.log import Log
from reportgen.loader.matrix_layout import Grid, class_names, find_matrix
from reportgen.loader.numbers import as_numbers
from reportgen.loader.totals import is_total, says_total
from reportgen.options import Options

Names = list[str] | None


def matrix_counts(cells: Grid, name: str, options: Options, log: Log) -> tuple[pl.DataFrame, list[str]]:
    """The columns truth, prediction and count, and the classes in the matrix's order."""
    layout = find_matrix(cells, name)
    captioned = layout.captioned_rows()
    rows_are = options.rows or captioned or "true"
    why = (
        "as --rows says"
        if options.rows
        else "as its captions say"
        if captioned
        else "the default where no caption says otherwise"
    )
    log.note(
        f"The input is a confusion matrix with the {'truth' if rows_are == 'true' else 'predictions'} in rows, {why}."
    )

    log.show("truth", f"the matrix's {'rows' if rows_are == 'true' else 'columns'}")
    log.show("predictions", f"its {'columns' if rows_are == 'true' else 'rows'}")

    counts = as_numbers(pl.Series(name, [cell or "0" for row in layout.counts for cell in row]), whole=True)
    values = counts.to_numpy().reshape(len(layout.counts), -1)
    if len(wrong := values[(values < 0) | (values % 1 != 0)]):
        raise InputError(
            f"{name} has {wrong[0]:g} in its matrix, which needs counts: whole numbers of 0 or more, not shares."
        )
    kept_rows, kept_columns = _without_totals(values, layout.row_names, layout.column_names, name, options)
    height, width = len(kept_rows), len(kept_columns)
    if (height, width) != values.shape:
        log.note(f"{name}: the totals were checked and left out.")
    values = values[np.ix_(kept_rows, kept_columns)]
    rows, columns = (
        class_names([names[at] for at in kept]) if names else None
        for names, kept in ((layout.row_names, kept_rows), (layout.column_names, kept_columns))
    )
    if not rows or not columns:
        if height != width:
            raise InputError(f"{name} has {height} rows and {width} columns of counts. Name the classes on both axes.")
        rows = columns = rows or columns or list(options.labels or map(str, range(height)))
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
    return frame, list(dict.fromkeys(rows + columns))


def _without_totals(values: Floats, rows: Names, columns: Names, file: str, options: Options) -> list[list[int]]:
    """The rows and the columns that are classes."""
    axes = ((values, rows, columns), (values.T, columns, rows))
    sums = [_line_of_sums(table) for table, _, _ in axes]
    kept = []
    for (table, names, others), at, crossing in zip(axes, sums, sums[::-1], strict=True):
        name = names[at] if names and at is not None else ""
        # Totals on both axes are no accident. One line may be, unless it is no class of the other axis.
        bordered = crossing is not None and min(table.shape) > 2
        spare = len(table) > table.shape[1] or bool(names and others and name not in others and len(table) > 2)
        is_sum = at is not None and name not in (options.labels or ()) and (is_total(name) or bordered or spare)
        kept.append([line for line in range(len(table)) if not (is_sum and line == at)])
        for word in (names[line] for line in kept[-1]) if names else ():
            if says_total(word) and word not in (options.labels or ()):
                raise InputError(
                    f"{file}: the counts do not add up to the {word!r} beside them. Correct them, or delete the totals."
                )
    return kept


def _line_of_sums(table: Floats) -> int | None:
    """The last row that is the sum of the others. Where totals meet, the corner is often left empty."""
    fits = (2 * table == table.sum(axis=0)) & (len(table) > 1)
    for corner in (0, -1) if table.shape[1] > 2 else ():
        fits[corner, corner] |= (
            table[corner, corner] == 0 and 2 * table[:, corner].sum() == table.sum() - table[corner].sum()
        )
    found = np.flatnonzero(fits.all(axis=1))
    return int(found[-1]) if len(found) else None
