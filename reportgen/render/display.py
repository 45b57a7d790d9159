"""A report as the output of a notebook's cell."""

from html import escape
from pathlib import Path

from markupsafe import Markup

from reportgen.document.blocks import Document
from reportgen.render.environment import Templates
from reportgen.render.palette import shaded
from reportgen.text import spans

_TAGS = {"text": "{}", "label": "<code>{}</code>", "strong": "<b>{}</b>"}


def _inline(text: str) -> Markup:
    """Jupyter sets what follows a dollar sign or a backslash as maths, unless that is in a code element."""
    pieces = (("label" if {"$", "\\"} & set(piece) else style, piece) for style, piece in spans(text))
    return Markup("".join(_TAGS[style].format(escape(piece, quote=False)) for style, piece in pieces))


def render_display(document: Document, page: str, house: Path | None) -> str:
    """A frame keeps the `page`'s styles apart from the notebook's. Its own address makes its links work."""
    templates = Templates(house, escape_html=True, filters={"inline": _inline, "shaded": shaded})
    page = page.replace('href="#', 'href="about:srcdoc#')
    return templates.fill("display.html.j2", document=document, page=page)
