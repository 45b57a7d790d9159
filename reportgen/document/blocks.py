"""The blocks that a document is made of. Their strings are marked text (see `reportgen.text`), never markup."""

from __future__ import annotations

from typing import ClassVar, Literal, NamedTuple

from msgspec import Struct

from reportgen.metrics.expression import Expression

Point = tuple[float, float]
Ticks = list[tuple[float, str]]


class Paragraph(Struct, frozen=True):
    kind: ClassVar = "paragraph"
    text: str
    tone: Literal["body", "lead", "aside"] = "body"


class Heading(Struct, frozen=True):
    kind: ClassVar = "heading"
    text: str


class Bullets(Struct, frozen=True):
    kind: ClassVar = "bullets"
    points: list[str]


class Callout(Struct, frozen=True):
    kind: ClassVar = "callout"
    severity: str
    text: str


class Code(Struct, frozen=True):
    kind: ClassVar = "code"
    text: str


class Cell(NamedTuple):
    """`detail` is set smaller, below or after the text."""

    text: str
    detail: str = ""


class Bar(NamedTuple):
    """Places along a scale, from 0 at its left end to 1 at its right."""

    value: float
    low: float
    high: float
    no_skill: float | None


class Bars(Struct, frozen=True):
    """A picture of each row of a table, on one scale. It shows nothing that the row does not also say in text."""

    key: str
    ticks: Ticks
    rows: list[Bar | None]


class Table(Struct, frozen=True):
    """The first column names each row. `prose` lists the other columns that hold words, not numbers."""

    kind: ClassVar = "table"
    caption: str
    header: list[str]
    rows: list[list[Cell]]
    footer: list[list[Cell]] = []
    prose: tuple[int, ...] = ()
    bars: Bars | None = None

    def is_numeric(self, column: int) -> bool:
        return column > 0 and column not in self.prose


class Grid(Struct, frozen=True):
    """Counts with the truth in rows. The first `classes` cells of the diagonal are right answers."""

    title: str
    rows: list[str]
    columns: list[str]
    counts: list[list[float]]
    classes: int


class Heatmap(Struct, frozen=True):
    kind: ClassVar = "heatmap"
    caption: str
    description: str
    grids: list[Grid]


class Marks(Struct, frozen=True):
    """Segments and boxes take their points in pairs. A `colour` of None is a neutral guide."""

    shape: Literal["line", "points", "segments", "boxes"]
    points: list[Point]
    colour: int | None = 0
    name: str = ""
    opacity: float = 1.0


class Chart(Struct, frozen=True):
    """`rows` names the positions 0, 1, 2… down the vertical axis, in place of `y_ticks`. See `Figure.name`."""

    title: str
    x_label: str
    x_ticks: Ticks
    marks: list[Marks]
    y_label: str = ""
    y_ticks: Ticks = []
    rows: list[str] = []
    name: str = ""


class Figure(Struct, frozen=True):
    """`name` is what `Report.figure` takes."""

    kind: ClassVar = "figure"
    name: str
    caption: str
    description: str
    charts: list[Chart]


class Formula(Struct, frozen=True):
    """A name, then steps that each begin with '=' or '≈'."""

    kind: ClassVar = "formula"
    meaning: str
    name: Expression
    steps: list[tuple[Literal["=", "≈"], Expression]]


class Fold(Struct, frozen=True):
    """Detail that a reader may skip. On paper it is in the appendix or left out: see `paper.py`."""

    kind: ClassVar = "fold"
    summary: str
    blocks: list[Block]


Block = Paragraph | Heading | Bullets | Callout | Code | Table | Heatmap | Figure | Formula | Fold


class Section(Struct, frozen=True):
    id: str
    title: str
    blocks: list[Block]


class Document(Struct, frozen=True):
    title: str
    byline: str
    headline: str
    sections: list[Section]
    reading: str = ""
