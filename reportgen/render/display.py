"""A report as the output of a notebook's cell."""

from pathlib import Path

from markupsafe import Markup

from reportgen.document.blocks import Document
from reportgen.render.environment import Templates
from reportgen.render.html import inline_html
from reportgen.render.palette import shaded

_TAGS = {"text": "{}", "label": "<code>{}</code>", "strong": "<b>{}</b>"}


def _inline(text: str) -> Markup:
    """Jupyter would set what stands between two dollar signs as maths, unless one is in a code element."""
    written = inline_html(text, _TAGS)
    return Markup(written.replace("$", "<code>$</code>").replace("\\", "<code>\\</code>"))


def render_display(document: Document, page: str, house: Path | None) -> str:
    """A frame keeps the `page`'s styles apart from the notebook's. Its own address makes its links work."""
    templates = Templates(house, escape_html=True, filters={"inline": _inline, "shaded": shaded})
    page = page.replace('href="#', 'href="about:srcdoc#')
    return templates.fill("display.html.j2", document=document, page=page)
