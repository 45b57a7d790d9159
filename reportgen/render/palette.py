"""Colours that stay apart for colour-blind readers, and the shading of a confusion matrix."""

from string import ascii_uppercase

from msgspec import Struct

from reportgen.document.blocks import Grid
from reportgen.rounding import amount
from reportgen.text import shorten

SERIES = ["#1f6fb2", "#c8590a", "#0b8468", "#a4508b", "#7d6b00", "#45505c"]
DASHES = [[], [6, 2], [2, 2], [8, 2, 2, 2], [4, 4], [10, 3]]
GUIDE = "#767d86"
RIGHT, WRONG = (98, 166, 224), (240, 154, 78)
LONGEST_NAME = 30
# Even one error in a large class must show.
FAINTEST = 0.07
# Column headings of more characters than this in all are replaced by letters.
LONGEST_HEADINGS = 48
# Row names are cut so that a grid is about this many letters wide at most.
WIDEST_GRID = 88


class Shade(Struct, frozen=True):
    text: str
    strength: float
    right: bool

    @property
    def colour(self) -> str:
        """The shade on white."""
        return "#" + "".join(
            f"{round(255 + (part - 255) * self.strength):02x}" for part in (RIGHT if self.right else WRONG)
        )


class ShadedGrid(Struct, frozen=True):
    """A grid ready to print. Totals are empty in a small grid with a title."""

    title: str
    rows: list[str]
    columns: list[str]
    cells: list[list[Shade]]
    row_totals: list[str]
    column_totals: list[str]
    total: str

    @property
    def letters(self) -> int:
        """About how many letters wide the grid is, so that a page can size its type to fit."""
        return max(map(len, self.rows)) + _letters_of_counts(self.columns, self.column_totals, self.total)


def _letters_of_counts(columns: list[str], totals: list[str], total: str) -> int:
    widths = (max(len(name), len(own), 3) + 0.7 for name, own in zip(columns, totals, strict=False))
    return round(sum(widths) + len(total) + 2)


def shaded(grid: Grid) -> ShadedGrid:
    totals = [sum(row) for row in grid.counts]

    def shade(i: int, j: int) -> Shade:
        count = grid.counts[i][j]
        # The cell of other classes against other classes mixes right answers and errors.
        plain = not count or i == j == grid.classes
        strength = 0 if plain else round(FAINTEST + (1 - FAINTEST) * count / totals[i], 2)
        return Shade(amount(count), strength, i == j < grid.classes)

    cells = [[shade(i, j) for j in range(len(grid.columns))] for i in range(len(grid.rows))]
    columns = grid.columns
    is_lettered = max(map(len, columns[: grid.classes])) * grid.classes > max(LONGEST_HEADINGS, 4 * grid.classes)
    if is_lettered:
        columns = [ascii_uppercase[i] if i < grid.classes else name for i, name in enumerate(columns)]
    column_totals = [amount(sum(column)) for column in zip(*grid.counts, strict=True)]
    total = amount(sum(totals))
    room = WIDEST_GRID - _letters_of_counts(columns, column_totals, total)
    rows = [shorten(name, min(max(room, 20), 48)) for name in grid.rows]
    if is_lettered:
        rows = [f"{ascii_uppercase[i]}: {name}" if i < grid.classes else name for i, name in enumerate(rows)]
    if grid.title:
        return ShadedGrid(shorten(grid.title, 48), rows, columns, cells, [], [], "")
    return ShadedGrid("", rows, columns, cells, list(map(amount, totals)), column_totals, total)
