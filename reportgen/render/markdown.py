"""Markdown that renders alike on GitHub, the Hugging Face Hub and in Jupyter."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from reportgen.document.blocks import Block, Cell, Document, Figure, Formula, Heatmap
from reportgen.render.bars import with_bars_drawn
from reportgen.render.environment import Templates
from reportgen.render.glyphs import reads_right_to_left
from reportgen.render.html import inline_html
from reportgen.render.images import Image
from reportgen.render.notation import LATEX
from reportgen.text import plain, spans

_SPECIAL = re.compile(r"[\\$&<`*_\[\]|~#>{}@]|(?<=\S):(?=[/\w])|(?<=www)\.")
_STARTS_A_BLOCK = re.compile(r"^(\s*\d*)([-+=]|(?<=\d)[.)](?=\s|$))")
# Behind a backslash alone, these two would still start maths in Jupyter.
_ENTITIES = {"$": "<span>&#36;</span>", "\\": "<span>&#92;</span>", "<": "&lt;", "&": "&amp;"}


def escape(text: str) -> str:
    return _SPECIAL.sub(lambda found: _ENTITIES.get(found[0], "\\" + found[0]), text)


def _fence(text: str, shortest: int) -> str:
    return "`" * max(shortest, 1 + max(map(len, re.findall("`+", text)), default=0))


def _label(text: str, in_table: bool) -> str:
    # The Hub typesets maths before it sees code spans, and a table drops a backslash before a bar.
    if "$$" in text or "\\" in text or "<!--" in text:
        written = escape(text)
    else:
        fence, padding = _fence(text, 1), " " * ("`" in text)
        written = fence + padding + (text.replace("|", "\\|") if in_table else text) + padding + fence
    return f"\u2068{written}\u2069" if reads_right_to_left(text) else written


def inline(text: str, in_table: bool = False) -> str:
    written = "".join(
        _label(piece, in_table) if style == "label" else f"**{escape(piece)}**" if style == "strong" else escape(piece)
        for style, piece in spans(text)
    )
    return written if in_table else _STARTS_A_BLOCK.sub(r"\1\\\2", written)


def _cell(cell: Cell) -> str:
    return inline(cell.text, True) + (f"<br><sub>{inline(cell.detail, True)}</sub>" if cell.detail else "")


def _in_html(text: str) -> str:
    """Inside an HTML tag, where Markdown is not read."""
    tags = {"text": "{}", "label": "<code>{}</code>", "strong": "<b>{}</b>"}
    return inline_html(text, tags).replace("$", _ENTITIES["$"]).replace("\\", _ENTITIES["\\"])


def _latex(formula: Formula) -> str:
    return "".join(LATEX.steps(formula))


@dataclass
class MarkdownWriter:
    """Fills the templates, and collects the images that they link to under the names `image_name` gives."""

    house: Path | None = None
    image_name: Callable[[int], str] = str
    images: dict[str, Image] = field(default_factory=dict)

    def __post_init__(self) -> None:
        filters = {
            "inline": inline,
            "plain": plain,
            "cell": _cell,
            "heading_cell": lambda text: inline(text, True),
            "latex": _latex,
            "in_html": _in_html,
            "fence": lambda text: _fence(text, 3),
            "image": self._image,
        }
        self._templates = Templates(self.house, escape_html=False, filters=filters)

    def _image(self, picture: Figure | Heatmap) -> tuple[str, Image]:
        name = self.image_name(len(self.images) + 1)
        self.images[name] = Image.of(picture)
        return quote(name), self.images[name]

    def fill(self, template: str, **values: object) -> str:
        return re.sub(r"\n{3,}", "\n\n", self._templates.fill(template, **values)).strip() + "\n"

    def blocks(self, blocks: Sequence[Block], title: str = "") -> str:
        return self.fill("section.md.j2", blocks=blocks, title=title, level=2)


def render_markdown(document: Document, path: Path, house: Path | None = None) -> dict[Path, bytes]:
    writer = MarkdownWriter(house, lambda number: f"{path.stem}.figure-{number}.png")
    text = writer.fill("report.md.j2", document=document, sections=list(map(with_bars_drawn, document.sections)))
    return {path: text.encode()} | {path.with_name(name): image.png() for name, image in writer.images.items()}
