"""Reading a saved page back as its reader would: tables by their headers, and charts by their marks."""

import re
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from xml.etree.ElementTree import TreeBuilder

import numpy as np

NUMBER = r"[−+]?\d[\d,]*(?:\.\d+)?"


def number(text):
    """The value of a printed figure. Percentages and points are hundredths."""
    digits, unit = re.fullmatch(f"({NUMBER})(%| points|)", text).groups()
    return float(digits.replace("−", "-").replace(",", "")) / (100 if unit else 1)


class Cell(NamedTuple):
    """`detail` is the small print."""

    text: str
    detail: str = ""


class Place(NamedTuple):
    """`heading` is the last one before a table or chart in its section, or the title of a folded set of groups."""

    section: str
    heading: str
    caption: str


@dataclass
class Table:
    """In a heatmap, `title` names the label, `banner` spans the columns, and `shades` are kinds and strengths."""

    place: Place
    title: str
    banner: str
    header: list[str]
    rows: list[list[Cell]]
    shades: list[list[tuple[str, float]]]
    bars: list[dict[str, float]]

    @property
    def records(self):
        return [dict(zip(self.header, row, strict=True)) for row in self.rows]


class Mark(NamedTuple):
    """A dot has one point, a box two opposite corners, and a line two or more. `name` is the legend's."""

    shape: str
    name: str
    colour: str
    opacity: float
    pixels: np.ndarray


@dataclass
class Chart:
    """Ticks are pairs of a pixel and a label. Pixels count from the left and from the top."""

    place: Place
    title: str
    x_label: str
    y_label: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    marks: list[Mark]

    def find(self, shape, name=None):
        return [mark for mark in self.marks if mark.shape == shape and name in (None, mark.name)]


class _Tree(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.builder = TreeBuilder()
        self.feed(f"<page>{html}</page>")

    def handle_starttag(self, tag, attrs):
        self.builder.start(tag, dict(attrs))
        if tag in ("br", "img", "link", "meta"):
            self.builder.end(tag)

    def handle_startendtag(self, tag, attrs):
        self.builder.start(tag, dict(attrs))
        self.builder.end(tag)

    def handle_endtag(self, tag):
        self.builder.end(tag)

    def handle_data(self, data):
        self.builder.data(data)


def _words(element):
    return "" if element is None else " ".join("".join(element.itertext()).split())


def _cell(element):
    detail = _words(next((child for child in element if child.tag in ("small", "sub")), None))
    return Cell(_words(element).removesuffix(detail).strip(), detail)


def _texts(row):
    return [cell for cell in row if cell.get("class") != "bar"]


def _bars(table):
    """The marks in each row of a table, read through the scale in its header."""
    ticks = [(number(text.get("x")), number(_words(text))) for text in table.findall("thead/tr/td/svg/text")]
    marks = {
        "value": ("circle", "cx"),
        "low": ("line[@class='interval']", "x1"),
        "high": ("line[@class='interval']", "x2"),
        "no skill": ("line[@class='no-skill']", "x1"),
    }
    return [
        {
            name: float(np.interp(number(shape.get(place)), *zip(*ticks, strict=True), left=np.nan, right=np.nan))
            for name, (path, place) in marks.items()
            for shape in cell.findall(f"svg/{path}")
        }
        for cell in table.findall("tbody/tr/td[@class='bar']")
    ]


def _table(element, place):
    body = element.findall("tbody/tr")
    shades = [
        [(cell.get("class", ""), float(cell.get("style", ":0").partition(":")[2])) for cell in row[1:]]
        for row in (body if "heatmap" in element.get("class", "") else ())
    ]
    header = [_words(cell) for cell in _texts(element.findall("thead/tr")[-1])]
    title, banner = _words(element.find("caption")), _words(element.find("thead/tr/th[@colspan]"))
    return Table(place, title, banner, header, [list(map(_cell, _texts(row))) for row in body], shades, _bars(element))


def _shapes(path):
    for part in path.get("d").split("M")[1:]:
        values = [float(value) for value in re.findall(r"-?[\d.]+", part)]
        if "a" in part:
            left, middle, radius = values[:3]
            yield "dot", np.array([[left + radius, middle]])
        elif "Z" in part:
            yield "box", np.reshape(values[:4], (2, 2))
        else:
            yield "line", np.reshape(values, (-1, 2))


def _look(path):
    return path.get("color"), path.get("fill"), path.get("stroke-dasharray")


def _chart(svg, place):
    words, grid = list(svg.find("g")), svg.find("path[@class='grid']").get("d")
    legend = {_look(key): _words(words[at + 1]) for at, key in enumerate(words) if key.tag == "path"}
    centred = [text for text in words if text.tag == "text" and text.get("x") and not text.get("text-anchor")]
    x_ticks = [(float(text.get("x")), _words(text)) for text in centred[:-1]]
    y_ticks = [(float(text.get("y")), _words(text)) for text in words if text.get("text-anchor") == "end"]
    assert [float(x) for x in re.findall(r"M([\d.]+) [\d.]+V", grid)] == [x for x, _ in x_ticks]
    assert [float(y) for y in re.findall(r"([\d.]+)H", grid)] == [y for y, _ in y_ticks]
    marks = [
        Mark(shape, legend.get(_look(path), ""), path.get("color"), float(path.get("opacity")), pixels)
        for path in svg.findall("path[@color]")
        for shape, pixels in _shapes(path)
    ]
    title, y_label = (_words(svg.find(f"g/text[{trait}]")) for trait in ("@class='title'", "@transform"))
    return Chart(place, title, _words(centred[-1]), y_label, x_ticks, y_ticks, marks)


def _mathematics(element):
    """What a formula shows, on one line."""
    parts = [_mathematics(child) for child in element] or [element.text or ""]
    return "({}) / ({})".format(*parts) if element.tag == "mfrac" else " ".join(filter(str.strip, parts))


class Page:
    """The tables, charts, formulas and prose of a report, or of a model card once it is rendered."""

    def __init__(self, html):
        self.tables, self.charts, self.formulas, self.findings, self._prose = [], [], [], [], {}
        self._read(_Tree(html).builder.close(), Place("", "", ""))

    @classmethod
    def of(cls, report):
        with TemporaryDirectory() as folder:
            return cls(report.save(Path(folder) / "report.html")[0].read_text(encoding="utf-8"))

    def prose(self, section):
        """A section's paragraphs and bullets. The headline stands in the section named ''."""
        return " ".join(self._prose[section])

    def _read(self, parent, place):
        for element in parent:
            if element.tag == "section":
                self._read(element, Place(element.get("id"), "", ""))
            elif element.tag == "figure":
                self._read(element, place._replace(caption=_words(element.find("figcaption"))))
            elif element.tag == "h3" or (element.tag == "summary" and _words(element).startswith("By ")):
                place = place._replace(heading=_words(element))
            elif element.tag == "table":
                self.tables.append(_table(element, place))
            elif element.tag == "svg":
                self.charts.append(_chart(element, place))
            elif "steps" in element.get("class", "").split():
                self.formulas.append(" ".join(_mathematics(element).split()))
            elif "finding" in element.get("class", "").split():
                self.findings.append(_words(element.find("span")))
            elif element.tag in ("p", "li"):
                self._prose.setdefault(place.section, []).append(_words(element))
                # Markdown has no captions: the paragraph before a table stands for one.
                place = place._replace(caption=_words(element))
            else:
                self._read(element, place)
