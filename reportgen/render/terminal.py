"""Short documents as plain text: the command line's summary and the text part of an email."""

import io
from collections.abc import Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.table import Column
from rich.table import Table as TextTable
from rich.text import Text

from reportgen.document import blocks
from reportgen.render.palette import shaded
from reportgen.text import capital, spans

_STYLES = {"text": "", "label": "italic", "strong": "bold"}
_SEVERITY_STYLES = {"critical": "bold red", "warning": "bold yellow", "note": "bold"}


def _text(text: str, style: str = "") -> Text:
    # Text objects are never read as Rich's markup.
    return Text.assemble(*((piece, _STYLES[kind]) for kind, piece in spans(text)), style=style)


def _table(header: list[str], rows: list[list[Text]], numeric: list[bool]) -> TextTable:
    columns = [
        Column(_text(title), justify="right" if right else "left", overflow="fold")
        for title, right in zip(header, numeric, strict=True)
    ]
    table = TextTable(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*row)
    return table


def _renderables(block: blocks.Block) -> Iterator[RenderableType]:
    match block:
        case blocks.Paragraph() | blocks.Code():
            yield _text(block.text)
        case blocks.Callout():
            yield Text.assemble((f"{capital(block.severity)}: ", _SEVERITY_STYLES[block.severity]), _text(block.text))
        case blocks.Table():
            numeric = [block.is_numeric(column) for column in range(len(block.header))]
            yield _table(block.header, [[_text(cell.text) for cell in row] for row in block.rows], numeric)
        case blocks.Heatmap():
            for grid in map(shaded, block.grids):
                rows = [
                    [Text(name), *(Text(cell.text) for cell in row)]
                    for name, row in zip(grid.rows, grid.cells, strict=True)
                ]
                yield Text(f"{grid.title}{': ' * bool(grid.title)}truth in rows, predictions in columns")
                yield _table(["", *grid.columns], rows, [False, *(True for _ in grid.columns)])
        case _:
            raise TypeError(f"a {block.kind} has no place in a short document")


def print_document(document: blocks.Document, console: Console) -> None:
    if document.reading:
        console.print(Text(document.reading), end="\n\n", soft_wrap=console.width > 76)
    console.print(_text(document.headline, "bold"), end="\n\n")
    for section in document.sections:
        if section.title:
            console.print(Text(section.title.upper()), end="\n\n")
        for block in section.blocks:
            for renderable in _renderables(block):
                # A hash or a command must stay on one line to be copied.
                console.print(renderable, soft_wrap=isinstance(block, blocks.Code))
                console.line()


def render_text(document: blocks.Document) -> str:
    buffer = io.StringIO()
    console = Console(file=buffer, width=76, color_system=None, force_jupyter=False, legacy_windows=False)
    console.print(Text(f"{document.title}\n{document.byline}\n"))
    print_document(document, console)
    return "\n".join(line.rstrip() for line in buffer.getvalue().strip().split("\n")) + "\n"
