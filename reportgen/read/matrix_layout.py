"""Finding the counts, the class names and the captions in a confusion matrix as people print it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reportgen.exceptions import InputError, quoted
from reportgen.read.column_names import meaning, numbered, without_role
from reportgen.read.header import is_blank
from reportgen.read.label_text import spelling_key
from reportgen.read.table import Grid
from reportgen.read.totals import is_total
from reportgen.read.values import looks_numeric, tidy

_OTHER = {"true": "pred", "pred": "true"}
_CORNER_PARTS = re.compile(r"[\\/|]|\bvs\b")


class MatrixLayout(NamedTuple):
    """`counts` may still hold totals. `above` and `sides` are the cells over and to the left of them."""

    counts: Grid
    above: Grid
    sides: Grid
    heading: list[str] | None

    @property
    def column_names(self) -> list[str] | None:
        return self.heading[-len(self.counts[0]) :] if self.heading else None

    @property
    def row_names(self) -> list[str] | None:
        return [side[-1] for side in self.sides] if all(side and side[-1] for side in self.sides) else None

    @property
    def corner(self) -> list[str]:
        return self.heading[: -len(self.counts[0])] if self.heading else []

    def captioned_rows(self) -> str | None:
        """What the captions say the rows are. Those beside the rows are surer than those above: a title, perhaps."""
        at = list(map(_trimmed, self.above)).index(self.heading) if self.heading else len(self.above)
        beside = [cell for row in (*self.above[at + 1 :], *(side[:-1] for side in self.sides)) for cell in row]
        beside += [_CORNER_PARTS.split(cell)[0] for cell in self.corner]
        over = [part for cell in self.corner for part in _CORNER_PARTS.split(cell)[1:]]
        over += [cell for row in self.above[:at][-1:] for cell in row if self.heading and len(cell.split()) <= 2]
        of_columns = [_shared_axis(self.column_names), *map(_axis, over)]
        found = [_shared_axis(self.row_names), *map(_axis, beside), *(_OTHER.get(axis or "") for axis in of_columns)]
        return next(filter(None, found), None)


def find_matrix(cells: Grid, name: str) -> MatrixLayout:
    grid = [_without_brackets([tidy(cell) for cell in row]) for row in cells if not is_blank(row)]
    while grid and not any(map(_is_number, grid[-1])):
        grid.pop()
    if not grid:
        raise InputError(f"{name} holds no counts, so it is not a confusion matrix. Leave out --matrix.")
    readings = list(_readings(grid))
    # Classes may be numbers, so a reading in which both axes name the same classes comes first.
    for fits in (_names_both_axes, _is_square):
        if found := next(filter(fits, readings), None):
            return found
    counted = [row for row in grid if sum(map(_is_number, row)) > 1]
    if stray := [cell for row in counted for cell in row[1:] if cell and not _is_number(cell) and not is_total(cell)]:
        raise InputError(f"{name} has {stray[0]!r} among its counts. Correct that cell.")
    if short := [row for row in counted[1:] if len(row) != len(counted[-1])]:
        raise InputError(
            f"{name}: the rows of the matrix differ in length, at the row {quoted(short[0])}. Complete it."
        )
    raise InputError(
        f"The counts in {name} do not form a square. Name the classes on both axes or, for a table of rows, leave out "
        "--matrix."
    )


def _readings(grid: Grid) -> Iterator[MatrixLayout]:
    """Each way to see the last rows as counts, with up to three cells to their left."""
    width = max(len(_trimmed(row)) for row in grid if len(row) == len(grid[-1]))
    for left in range(min(width, 4)):
        first = len(grid)
        while (
            first
            and len(row := grid[first - 1]) == len(grid[-1])
            and any(row[left:])
            and all(_is_number(cell) for cell in row[left:] if cell)
        ):
            first -= 1
        for top in (top for top in (first, first + 1) if top < len(grid)):
            above, rows = grid[:top], grid[top:]
            heading = next((_trimmed(row) for row in above[:-3:-1] if sum(map(bool, row)) >= width - left), None)
            passed_over = [
                row
                for row in above
                if _trimmed(row) != heading and sum(map(_is_number, row)) > 1 and len(row) >= width - 1
            ]
            if not passed_over and (top == first or heading == _trimmed(grid[first])):
                yield MatrixLayout([row[left:width] for row in rows], above, [row[:left] for row in rows], heading)


def _names_both_axes(layout: MatrixLayout) -> bool:
    rows, columns = layout.row_names, layout.column_names
    if not rows or not columns or not all(columns) or any(map(_is_number, layout.corner)):
        return False
    if any(cell and not _axis(cell) for side in layout.sides for cell in side[:-1]):
        return False
    first, second = (
        {spelling_key(name) for name in axis_classes(names) if not is_total(name)} for names in (rows, columns)
    )
    shared = first & second
    # Counts can match by accident, so numbers must mostly agree to be taken for names.
    return not all(map(_is_number, shared)) or 2 * len(shared) > min(len(first), len(second))


def _is_square(layout: MatrixLayout) -> bool:
    """Or one row or column off, which the check for totals then settles."""
    rows, columns = layout.row_names, layout.column_names
    height, width = len(layout.counts), len(layout.counts[0])
    if any(_is_number(cell) for side in layout.sides for cell in side) or not any(row[0] for row in layout.counts):
        return False
    if rows and columns:
        return height == width and not any(map(_is_number, columns))
    if columns and all(map(_is_number, columns)):
        return height == width and columns in ([str(i + start) for i in range(width)] for start in (0, 1))
    has_numbered_header = layout.counts[0] == numbered(width) and height == width + 1 and not rows
    return abs(height - width) <= (width > 1) and not has_numbered_header


def _without_brackets(row: list[str]) -> list[str]:
    """NumPy prints a matrix in brackets."""
    bare = [cell.strip("[] ") for cell in row]
    return list(filter(None, bare)) if row[0].startswith("[") and all(map(_is_number, filter(None, bare))) else row


def _is_number(cell: str) -> bool:
    return cell.isdigit() or looks_numeric(cell)


def _trimmed(row: list[str]) -> list[str]:
    return row[: max((position + 1 for position, cell in enumerate(row) if cell), default=0)]


def _axis(caption: str) -> str | None:
    found = meaning(caption)
    return {"truth": "true", "prediction": "pred"}.get(found.role) if found else None


def _shared_axis(names: Sequence[str] | None) -> str | None:
    """The axis that names such as 'Predicted yes' and 'Predicted no' all speak of."""
    axes = {_axis(name) if without_role(name) != name else None for name in names or () if not is_total(name)}
    return axes.pop() if len(axes) == 1 else None


def axis_classes(names: list[str]) -> list[str]:
    return [without_role(name) for name in names] if _shared_axis(names) else names
