"""The report as a tagged PDF, typeset by Typst. The document goes in as JSON, so text is never markup."""

import json
import re
import warnings
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from reportgen.document import blocks
from reportgen.exceptions import InputError
from reportgen.house import BUILT_IN
from reportgen.render.glyphs import is_common, reads_right_to_left, with_key
from reportgen.render.notation import PLAIN, TYPST
from reportgen.render.palette import shaded
from reportgen.render.svg import Frame, SvgPainter
from reportgen.text import plain, spans

TEMPLATE = "report.typ"
LONGEST_NUMBER, LONGEST_WORDS = 22, 44
_OWN_SIGNS = "≈Σκ÷×√²↵"


def has_typst() -> bool:
    return find_spec("typst") is not None


def require_typst() -> None:
    if not has_typst():
        raise InputError(
            'PDF output needs the pdf extra. Install it with: pip install "typst>=0.15"  (or pip install ".[pdf]" in '
            "the checkout)"
        )


def _text(text: str) -> list[tuple[str, str]]:
    return [
        (style, f"\u2068{piece}\u2069" if style == "label" and reads_right_to_left(piece) else piece)
        for style, piece in spans(text)
    ]


def _width(table: blocks.Table, column: int) -> float:
    """The letters that a column needs. Numbers never wrap; words may."""
    cells = [row[column] for row in table.rows + table.footer]
    longest = max((max(len(plain(cell.text)), 0.86 * len(plain(cell.detail))) for cell in cells), default=0)
    title = plain(table.header[column])
    heading = max(map(len, [title] if table.bars else title.split()), default=0)
    most = LONGEST_NUMBER if table.is_numeric(column) else LONGEST_WORDS // (2 if len(table.header) > 8 else 1)
    return min(max(longest, 1.1 * heading), most) + 2


def _block(block: blocks.Block, painter: SvgPainter) -> dict[str, Any]:
    def cells(rows: list[list[blocks.Cell]]) -> list[Any]:
        return [[(_text(cell.text), _text(cell.detail)) for cell in row] for row in rows]

    match block:
        case blocks.Table():
            numeric = [block.is_numeric(column) for column in range(len(block.header))]
            return {
                "caption": _text(block.caption),
                "header": list(map(_text, block.header)),
                "rows": cells(block.rows),
                "footer": cells(block.footer),
                "numeric": numeric,
                "bars": block.bars and asdict(block.bars) | {"key": _text(block.bars.key)},
                "widths": [_width(block, column) for column in range(len(block.header))],
            }
        case blocks.Heatmap():
            grids = [
                asdict(grid) | {"cells": [[(c.text, c.colour, c.right) for c in row] for row in grid.cells]}
                for grid in map(shaded, block.grids)
            ]
            return {"caption": _text(block.caption), "grids": grids}
        case blocks.Figure():
            figure, alone, description = with_key(block), len(block.charts) == 1, plain(block.description)
            charts = [(painter.paint(chart, description, alone), Frame(chart, alone).width) for chart in figure.charts]
            return {"caption": _text(figure.caption), "description": description, "charts": charts}
        case blocks.Formula():
            return {
                "meaning": _text(block.meaning),
                "steps": TYPST.steps(block),
                "description": "".join(PLAIN.steps(block)),
            }
        case blocks.Fold():
            return {"summary": _text(block.summary), "blocks": _blocks(block.blocks, painter)}
        case blocks.Bullets():
            return {"points": list(map(_text, block.points))}
    return {**asdict(block), "text": _text(block.text)}


def _blocks(content: list[blocks.Block], painter: SvgPainter) -> list[dict[str, Any]]:
    return [{"kind": block.kind, **_block(block, painter)} for block in content]


def render_pdf(document: blocks.Document, created: str, house: Path | None = None) -> bytes:
    require_typst()
    import typst

    painter = SvgPainter(house)
    sections = [{"title": section.title, "blocks": _blocks(section.blocks, painter)} for section in document.sections]
    content = {
        "title": document.title,
        "byline": document.byline,
        "reading": document.reading,
        "headline": _text(document.headline),
        "sections": sections,
    }
    folder = house if house and (house / TEMPLATE).is_file() else BUILT_IN

    def typeset(data: str) -> bytes:
        return typst.compile(
            str(folder / TEMPLATE),
            root=str(folder),
            sys_inputs={"document": data},
            # Searching the system's fonts is slow, and only other scripts need them.
            ignore_system_fonts=folder == BUILT_IN and not _uncommon(data),
            pdf_standards=["ua-1"],
            timestamp=datetime.fromisoformat(created).replace(tzinfo=UTC),
        )

    data = json.dumps(content, ensure_ascii=False)
    try:
        try:
            return typeset(data)
        except typst.TypstError as error:
            if "could not be displayed" not in str(error):
                raise
        warnings.warn(
            "No installed font has some characters of the labels, so the PDF gives their code points. "
            "Noto fonts cover them.",
            stacklevel=2,
        )
        return typeset(re.sub(f"[{''.join(_uncommon(data))}]", lambda found: f"[U+{ord(found[0]):04X}]", data))
    except typst.TypstError as error:
        raise InputError(f"Typst could not set {folder / TEMPLATE}: {error}") from None


def _uncommon(data: str) -> list[str]:
    return [char for char in set(data) if not is_common(char) and char not in f"{_OWN_SIGNS}\u2068\u2069"]
