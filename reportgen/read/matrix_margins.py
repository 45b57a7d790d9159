"""The margins of a confusion matrix: totals, errors and rates. They are found by their arithmetic."""

from collections.abc import Collection

import numpy as np

from reportgen.arrays import Floats
from reportgen.read.totals import is_total, says_total, stands_out, wrong_total

Axis = list[str] | None


def class_lines(values: Floats, rows: Axis, columns: Axis, file: str, classes: Collection[str]) -> list[list[int]]:
    """The rows and the columns that are classes."""
    kept_rows, kept_columns = _without_summaries(values, rows, columns), _without_summaries(values.T, columns, rows)
    rows, columns = (
        names and [names[at] for at in kept] for names, kept in ((rows, kept_rows), (columns, kept_columns))
    )
    found = _without_totals(values[np.ix_(kept_rows, kept_columns)], rows, columns, file, classes)
    return [[kept[at] for at in lines] for kept, lines in zip((kept_rows, kept_columns), found, strict=True)]


def _without_summaries(values: Floats, names: Axis, others: Axis) -> list[int]:
    """Less the last rows, if they are no class of the other axis and follow from the rows above them."""
    lines = list(range(len(values)))
    shared = [at for at, name in enumerate(others or ()) if name in (names or ()) and not is_total(name)]
    if not names or not others or len(shared) < 2:
        return lines
    own = [names.index(others[at]) for at in shared]
    hits, first = values[own, shared], max(own) + 1
    totals = values[:first, shared].sum(axis=0)
    for line in lines[first:]:
        cells, amounts = values[line, shared], np.array([hits, totals - hits, totals])
        rates = amounts[:2] / np.maximum(totals, 1)
        derived = [cells == amounts, np.abs(cells - rates) <= 0.005, np.abs(cells - 100 * rates) <= 0.5]
        if cells.any() and any(fits.all(axis=1).any() for fits in derived) and names[line] not in others:
            # Few stray answers may equal the errors by chance.
            if cells.sum() > 3 or (cells % 1).any() or stands_out(names[line], names[:first]):
                lines.remove(line)
        elif not is_total(names[line]):
            totals = totals + cells
    return lines


def _without_totals(values: Floats, rows: Axis, columns: Axis, file: str, classes: Collection[str]) -> list[list[int]]:
    axes = ((values, rows, columns), (values.T, columns, rows))
    sums = [_line_of_sums(table) for table, _, _ in axes]
    kept = []
    for (table, names, others), at, crossing in zip(axes, sums, sums[::-1], strict=True):
        name = names[at] if names and at is not None else ""
        # Totals on both axes are no accident. One line may be, unless it is no class of the other axis.
        bordered = crossing is not None and min(table.shape) > 2
        spare = len(table) > table.shape[1] or bool(names and others and name not in others and len(table) > 2)
        is_sum = at is not None and name not in classes and (is_total(name) or bordered or spare)
        kept.append([line for line in range(len(table)) if not (is_sum and line == at)])
        for word in (names[line] for line in kept[-1]) if names else ():
            if says_total(word) and word not in classes:
                raise wrong_total(file, word)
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
