"""The report's pictures by name, as Matplotlib figures."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from reportgen.document.blocks import Block, Document, Figure, Fold, Heatmap
from reportgen.exceptions import InputError, quoted, suggestion
from reportgen.render.bars import with_bars_drawn

if TYPE_CHECKING:
    import matplotlib.figure


def _pictures(blocks: Iterable[Block]) -> Iterator[tuple[str, Figure | Heatmap]]:
    """A chart that has a name of its own can also be had alone."""
    for block in blocks:
        if isinstance(block, Fold):
            yield from _pictures(block.blocks)
        elif isinstance(block, Heatmap):
            yield "confusion", block
        elif isinstance(block, Figure):
            yield block.name, block
            yield from ((chart.name, replace(block, charts=[chart])) for chart in block.charts if chart.name)


def named_pictures(document: Document) -> dict[str, Figure | Heatmap]:
    """`groups` stands for the first of `groups:sex`, `groups:age` and so on."""
    found: dict[str, Figure | Heatmap] = {}
    for name, picture in _pictures(block for section in document.sections for block in with_bars_drawn(section).blocks):
        for own in (name.partition(":")[0], name):
            found.setdefault(own, picture)
    return found


def figure(document: Document, name: str) -> "matplotlib.figure.Figure":
    from reportgen.render.images import Image

    pictures = named_pictures(document)
    if name not in pictures:
        raise InputError(
            f"This report has no figure {name!r}.{suggestion(str(name), pictures)} It has {quoted(pictures, 30)}."
        )
    return Image.of(pictures[name]).figure()
