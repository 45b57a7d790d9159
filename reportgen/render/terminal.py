"""Short documents as plain text: the command line's summary and the text part of an email."""

import io

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Column
from rich.table import Table as TextTable
from rich.text import Text

from reportgen.document import blocks
from reportgen.render.bars import CHARACTERS, text_bar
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


def _fits(table: TextTable, console: Console) -> bool:
    return console.measure(table, options=console.options.update_width(10_000)).maximum <= console.width


def _figures(block: blocks.Table, console: Console) -> RenderableType:
    """With its bars, where there is room for them and the terminal can show them."""
    numeric = [block.is_numeric(column) for column in range(len(block.header))]
    rows = [[_text(cell.text) for cell in row] for row in block.rows]
    if block.bars and not console.options.ascii_only:
        drawn = [[*row, Text(text_bar(bar))] for row, bar in zip(rows, block.bars.rows, strict=True)]
        (_, left), *_, (_, right) = block.bars.ticks
        table = _table([*block.header, left + right.rjust(CHARACTERS - len(left))], drawn, [*numeric, False])
        if _fits(table, console):
            return Group(table, _text(block.bars.key, "dim"))
    return _table(block.header, rows, numeric)


def _counts(block: blocks.Heatmap, console: Console) -> RenderableType:
    """A matrix that would wrap is described instead."""
    grids = list(map(shaded, block.grids))
    if grids[0].title:
        header = ["Label", "Found", "Missed", "Wrongly added", "Rightly left out"]
        rows = [[grid.title, *(cell.text for row in grid.cells for cell in row)] for grid in grids]
    else:
        header = ["True \\ predicted", *grids[0].columns]
        rows = [[name, *(cell.text for cell in row)] for name, row in zip(grids[0].rows, grids[0].cells, strict=True)]
    table = _table(header, [list(map(Text, row)) for row in rows], [at > 0 for at in range(len(header))])
    if grids[0].title:
        return Group(_text(block.description), table)
    return table if _fits(table, console) else _text(block.description)


def _renderable(block: blocks.Block, console: Console) -> RenderableType:
    match block:
        case blocks.Paragraph() | blocks.Code():
            return _text(block.text)
        case blocks.Callout():
            return Text.assemble((f"{capital(block.severity)}: ", _SEVERITY_STYLES[block.severity]), _text(block.text))
        case blocks.Table():
            return _figures(block, console)
        case blocks.Heatmap():
            return _counts(block, console)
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
            # A hash or a command must stay on one line to be copied.
            console.print(_renderable(block, console), soft_wrap=isinstance(block, blocks.Code))
            console.line()


def render_text(document: blocks.Document) -> str:
    buffer = io.StringIO()
    console = Console(file=buffer, width=76, color_system=None, force_jupyter=False, legacy_windows=False)
    console.print(Text(f"{document.title}\n{document.byline}\n"))
    print_document(document, console)
    return "\n".join(line.rstrip() for line in buffer.getvalue().strip().split("\n")) + "\n"
