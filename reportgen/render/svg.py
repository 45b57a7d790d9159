"""Charts as SVG. They need no plotting library, weigh a few kilobytes and follow the page's colours."""

import unicodedata
from pathlib import Path

from reportgen.document.blocks import Chart, Marks, Point
from reportgen.render import palette
from reportgen.render.environment import Templates
from reportgen.render.palette import LONGEST_NAME
from reportgen.text import shorten

PLOT_WIDTH, PLOT_HEIGHT, ROW_HEIGHT, LINE_HEIGHT, LETTER_WIDTH = 262, 210, 22, 17, 6.6


def _text_width(text: str) -> float:
    return LETTER_WIDTH * sum(
        1.8 if unicodedata.east_asian_width(char) in "WF" else 1.3 if char.isupper() else 1 for char in text
    )


class Frame:
    """Where everything in a chart goes."""

    def __init__(self, chart: Chart, alone: bool) -> None:
        self.chart = chart
        rows = [(float(row), shorten(name, LONGEST_NAME)) for row, name in enumerate(chart.rows)]
        self.y_ticks = rows or chart.y_ticks
        self.y_range = (len(rows) - 0.5, -0.5) if rows else (chart.y_ticks[0][0], chart.y_ticks[-1][0])
        self.left = round(max(_text_width(name) for _, name in self.y_ticks)) + 12 + 18 * bool(chart.y_label)
        self.right = self.left + round(PLOT_WIDTH * (1.35 if alone else 0.8 if rows else 1))
        self.top = 28 if chart.title else 10
        self.bottom = self.top + (ROW_HEIGHT * len(rows) or PLOT_HEIGHT)
        self.width = self.right + max(22, round(_text_width(chart.x_ticks[-1][1]) / 2))
        self.legend: list[tuple[Marks, str, float, float]] = []
        x, y = float(self.left), self.bottom + 56.0
        for marks in filter(lambda marks: marks.name, chart.marks):
            name = shorten(marks.name, LONGEST_NAME)
            if x > self.left and x + 28 + _text_width(name) > self.width:
                x, y = self.left, y + LINE_HEIGHT
            self.legend.append((marks, name, round(x), y))
            x += 40 + _text_width(name)
        self.height = round(y + 8 if self.legend else self.bottom + 42)

    def x(self, value: float) -> float:
        first, last = self.chart.x_ticks[0][0], self.chart.x_ticks[-1][0]
        return round(self.left + (value - first) / (last - first) * (self.right - self.left), 1)

    def y(self, value: float) -> float:
        first, last = self.y_range
        return round(self.bottom - (value - first) / (last - first) * (self.bottom - self.top), 1)

    def path(self, marks: Marks) -> str:
        places = [(self.x(x), self.y(y)) for x, y in marks.points]
        pairs: list[tuple[Point, Point]] = list(zip(places[::2], places[1::2], strict=False))
        if marks.shape == "line":
            return "M" + " ".join(f"{x:g} {y:g}" for x, y in dict.fromkeys(places))
        if marks.shape == "points":
            return "".join(f"M{x - 3.5:g} {y:g}a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0" for x, y in places)
        if marks.shape == "segments":
            return "".join(f"M{x0:g} {y0:g} {x1:g} {y1:g}" for (x0, y0), (x1, y1) in pairs)
        return "".join(f"M{x0:g} {y0:g}H{x1:g}V{y1:g}H{x0:g}Z" for (x0, y0), (x1, y1) in pairs)


class SvgPainter:
    def __init__(self, house: Path | None) -> None:
        self.templates = Templates(house, escape_html=True, filters={})

    def paint(self, chart: Chart, description: str, alone: bool) -> str:
        return self.templates.fill(
            "chart.svg.j2", chart=chart, frame=Frame(chart, alone), description=description, palette=palette
        )
