"""The interval bars of a table's rows: in SVG for the page, in characters for text, and as a chart for an image."""

from reportgen.document.blocks import Bar, Bars, Block, Chart, Figure, Marks, Point, Section, Table
from reportgen.text import plain

CHARACTERS = 21
# The page's style sheet recolours the marks. A house's own may not know them.
_SVG = '<svg width="100%" height="14" overflow="visible" stroke-width="1.5" text-anchor="middle">{}</svg>'


def svg_bar(bar: Bar | None) -> str:
    if bar is None:
        return ""
    value, low, high = (f"{at:.2%}" for at in (bar.value, bar.low, bar.high))
    shapes = [
        '<line class="track" stroke="gray" x2="100%" y1="7" y2="7"/>',
        f'<line class="interval" stroke="skyblue" stroke-width="8" x1="{low}" x2="{high}" y1="7" y2="7"/>',
        f'<circle cx="{value}" cy="7" r="3"/>',
    ]
    if bar.no_skill is not None:
        mark = f"{bar.no_skill:.2%}"
        shapes.append(f'<line class="no-skill" stroke="gray" x1="{mark}" x2="{mark}" y2="14"/>')
    return _SVG.format("".join(shapes))


def svg_scale(bars: Bars) -> str:
    return _SVG.format("".join(f'<text x="{at:.2%}" y="11">{name}</text>' for at, name in bars.ticks))


def text_bar(bar: Bar | None) -> str:
    """Φ is the dot and the mark of no skill in one place."""
    if bar is None:
        return ""
    value, low, high = (round(at * (CHARACTERS - 1)) for at in (bar.value, bar.low, bar.high))
    drawn = ["●" if at == value else "━" if low <= at <= high else "·" for at in range(CHARACTERS)]
    if bar.no_skill is not None:
        at = round(bar.no_skill * (CHARACTERS - 1))
        drawn[at] = "Φ" if at == value else "┿" if low <= at <= high else "│"
    return "".join(drawn)


def with_bars_drawn(section: Section) -> Section:
    """For formats that cannot draw inside a table: its bars follow it as a figure."""
    blocks: list[Block] = []
    for block in section.blocks:
        blocks += [block, _figure(block, block.bars)] if isinstance(block, Table) and block.bars else [block]
    return Section(section.id, section.title, blocks)


def _figure(table: Table, scale: Bars) -> Figure:
    bars = [(float(row), bar) for row, bar in enumerate(scale.rows) if bar]
    uprights: list[Point] = [
        (bar.no_skill, row + reach) for row, bar in bars if bar.no_skill is not None for reach in (-0.35, 0.35)
    ]
    marks = [
        Marks("segments", [(end, row) for row, bar in bars for end in (bar.low, bar.high)]),
        Marks("points", [(bar.value, row) for row, bar in bars]),
        Marks("segments", uprights, 1),
    ]
    names = [plain(row[0].text) for row in table.rows]
    return Figure("headline", scale.key, table.caption, [Chart("", "", scale.ticks, marks, rows=names)])
