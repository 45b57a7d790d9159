"""The self-contained page, and the body of an email."""

from functools import cache
from html import escape
from pathlib import Path

from markupsafe import Markup

from reportgen.document.blocks import Block, Cell, Document, Figure, Formula, Heatmap, Section, Table
from reportgen.document.paper import is_too_long
from reportgen.render.bars import svg_bar, svg_scale, text_bar
from reportgen.render.environment import Templates
from reportgen.render.notation import MATHML, PLAIN
from reportgen.render.palette import shaded
from reportgen.render.svg import SvgPainter
from reportgen.text import plain, spans

_PAGE_TAGS = {"text": "{}", "label": "<bdi>{}</bdi>", "strong": "<b>{}</b>"}
_EMAIL_TAGS = _PAGE_TAGS | {"label": '<i dir="auto">{}</i>'}


def inline_html(text: str, tags: dict[str, str] = _PAGE_TAGS) -> str:
    # Most cells are bare numbers, and no mark is ASCII.
    if text.isascii():
        return escape(text, quote=False)
    return "".join(tags[style].format(escape(piece, quote=False)) for style, piece in spans(text))


def _bar_cell(svg: str) -> str:
    """A screen reader gets the same figures from the cells beside it."""
    return f'<td class="bar" aria-hidden="true">{svg}</td>'


def _table_row(cells: list[Cell], table: Table, bar: str = "") -> Markup:
    parts = []
    for column, (text, detail) in enumerate(cells):
        content = inline_html(text) + (f" <small>{inline_html(detail)}</small>" if detail else "")
        opening = '<th scope="row">' if column == 0 else '<td class="words">' if column in table.prose else "<td>"
        parts.append(f"{opening}{content}{'</td>' if column else '</th>' + bar}")
    return Markup(f"<tr>{''.join(parts)}</tr>")


def _table(table: Table) -> Markup:
    """Written here and not in the template, because a table may have tens of thousands of cells."""
    titles = [
        ('<th scope="col">' if table.is_numeric(column) else '<th scope="col" class="words">')
        + f"{inline_html(title)}</th>"
        for column, title in enumerate(table.header)
    ]
    bars = [""] * len(table.rows)
    if table.bars:
        titles.insert(1, _bar_cell(svg_scale(table.bars)))
        bars = [_bar_cell(svg_bar(bar)) for bar in table.bars.rows]
    parts = (
        [_table_row(cells, table, bar) for cells, bar in zip(table.rows, bars, strict=True)],
        [_table_row(cells, table) for cells in table.footer],
    )
    bodies = ["\n".join(["<tbody>", *rows, "</tbody>"]) for rows in parts if rows]
    return Markup("\n".join([f"<thead><tr>{''.join(titles)}</tr></thead>", *bodies]))


def _mathml(formula: Formula) -> Markup:
    """Each step is an element of its own, since only Chromium would wrap the lines inside one."""
    steps = zip(MATHML.steps(formula), PLAIN.steps(formula), strict=True)
    return Markup(
        "".join(
            f'<span><math displaystyle="true" alttext="{escape(words.strip())}"><mrow>{step}</mrow></math></span>'
            for step, words in steps
        )
    )


def _columns(section: Section) -> list[list[Block]]:
    """The first screen sets its pictures beside its words."""
    split = next(at for at, block in enumerate(section.blocks) if isinstance(block, Heatmap))
    return [section.blocks[:split], section.blocks[split:]]


def _page_templates(house: Path | None) -> Templates:
    painter = SvgPainter(house)

    def charts(figure: Figure) -> Markup:
        alone = len(figure.charts) == 1
        return Markup("".join(painter.paint(chart, plain(figure.description), alone) for chart in figure.charts))

    filters = {
        "inline": lambda text: Markup(inline_html(text)),
        "plain": plain,
        "columns": _columns,
        "table": _table,
        "row": _table_row,
        "is_too_long": is_too_long,
        "mathml": _mathml,
        "shaded": shaded,
        "charts": charts,
    }
    return Templates(house, escape_html=True, filters=filters)


# Compiling the templates takes longer than filling them. A house style may be edited between reports.
_built_in_templates = cache(lambda: _page_templates(None))


def render_html(document: Document, house: Path | None = None) -> str:
    templates = _page_templates(house) if house else _built_in_templates()
    return templates.fill("report.html.j2", document=document)


def render_email_html(document: Document, house: Path | None = None) -> str:
    filters = {
        "inline": lambda text: Markup(inline_html(text, _EMAIL_TAGS)),
        "plain": plain,
        "shaded": shaded,
        "bar": text_bar,
    }
    return Templates(house, escape_html=True, filters=filters).fill("email.html.j2", document=document)
