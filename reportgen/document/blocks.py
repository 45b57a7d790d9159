"""The blocks that a document is made of. Their strings are marked text (see `reportgen.text`), never markup."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple

from reportgen.metrics.expression import Expression

Point = tuple[float, float]
Ticks = list[tuple[float, str]]


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar = "paragraph"
    text: str
    tone: Literal["body", "lead", "aside"] = "body"


@dataclass(frozen=True)
class Heading:
    kind: ClassVar = "heading"
    text: str


@dataclass(frozen=True)
class Bullets:
    kind: ClassVar = "bullets"
    points: list[str]


@dataclass(frozen=True)
class Callout:
    kind: ClassVar = "callout"
    severity: str
    text: str


@dataclass(frozen=True)
class Code:
    kind: ClassVar = "code"
    text: str


class Cell(NamedTuple):
    """`detail` is set smaller, below or after the text."""

    text: str
    detail: str = ""


@dataclass(frozen=True)
class Table:
    """The first column names each row. `prose` lists the other columns that hold words, not numbers."""

    kind: ClassVar = "table"
    caption: str
    header: list[str]
    rows: list[list[Cell]]
    footer: list[list[Cell]] = field(default_factory=list)
    prose: tuple[int, ...] = ()

    def is_numeric(self, column: int) -> bool:
        return column > 0 and column not in self.prose


@dataclass(frozen=True)
class Grid:
    """Counts with the truth in rows. The first `classes` cells of the diagonal are right answers."""

    title: str
    rows: list[str]
    columns: list[str]
    counts: list[list[float]]
    classes: int


@dataclass(frozen=True)
class Heatmap:
    kind: ClassVar = "heatmap"
    caption: str
    description: str
    grids: list[Grid]


@dataclass(frozen=True)
class Marks:
    """Segments and boxes take their points in pairs. A `colour` of None is a neutral guide."""

    shape: Literal["line", "points", "segments", "boxes"]
    points: list[Point]
    colour: int | None = 0
    name: str = ""
    opacity: float = 1.0


@dataclass(frozen=True)
class Chart:
    """`rows` names the positions 0, 1, 2… down the vertical axis, in place of `y_ticks`."""

    title: str
    x_label: str
    x_ticks: Ticks
    marks: list[Marks]
    y_label: str = ""
    y_ticks: Ticks = field(default_factory=list)
    rows: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Figure:
    kind: ClassVar = "figure"
    caption: str
    description: str
    charts: list[Chart]


@dataclass(frozen=True)
class Formula:
    """A name, then steps that each begin with '=' or '≈'."""

    kind: ClassVar = "formula"
    meaning: str
    name: Expression
    steps: list[tuple[Literal["=", "≈"], Expression]]


@dataclass(frozen=True)
class Fold:
    """Detail that a reader may skip. Formats that cannot fold print it."""

    kind: ClassVar = "fold"
    summary: str
    blocks: list[Block]


Block = Paragraph | Heading | Bullets | Callout | Code | Table | Heatmap | Figure | Formula | Fold


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    blocks: list[Block]


@dataclass(frozen=True)
class Document:
    title: str
    byline: str
    headline: str
    sections: list[Section]
    reading: str = ""
