"""The report as a Jupyter notebook, with its outputs stored and no kernel started."""

import base64
from itertools import groupby
from pathlib import Path
from typing import Any

from nbformat import v4

from reportgen.document.blocks import Block, Document, Figure, Heatmap, Paragraph, Section
from reportgen.findings.diagnosis import Diagnosis
from reportgen.render.bars import with_bars_drawn
from reportgen.render.images import Image
from reportgen.render.markdown import MarkdownWriter
from reportgen.render.notebook_code import MOST_GROUPS, Checks, CodeCell, drawing_cell, literal
from reportgen.results import Results
from reportgen.text import plain
from reportgen.wording.findings import sentences_for
from reportgen.wording.sentences import Sentences


class _Cells:
    def __init__(self, house: Path | None) -> None:
        self.writer = MarkdownWriter(house)
        self.cells: list[Any] = []
        self.executed = 0
        self.can_draw = False

    def text(self, source: str) -> None:
        self.cells.append(v4.new_markdown_cell(source.strip(), id=f"cell-{len(self.cells) + 1}"))

    def code(self, cell: CodeCell, *outputs: Any) -> None:
        self.executed += 1
        printed = [v4.new_output("stream", name="stdout", text=cell.printed)] if cell.printed else []
        metadata = {"jupyter": {"source_hidden": True}} if cell.hidden else {}
        self.cells.append(
            v4.new_code_cell(
                cell.source,
                id=f"cell-{len(self.cells) + 1}",
                execution_count=self.executed,
                outputs=[*printed, *outputs],
                metadata=metadata,
            )
        )

    def picture(self, picture: Figure | Heatmap) -> None:
        if not self.can_draw:
            self.code(drawing_cell())
            self.can_draw = True
        image = Image.of(picture)
        data = {"image/png": base64.b64encode(image.png()).decode(), "text/plain": plain(image.description)}
        output = v4.new_output("display_data", data, metadata={"image/png": {"alt": plain(image.description)}})
        self.code(CodeCell(f"display({image.function}({literal(image.data)}))", hidden=True), output)
        self.text(self.writer.blocks([Paragraph(image.caption, "aside")]))

    def section(self, section: Section) -> None:
        title = section.title
        for is_picture, blocks in groupby(section.blocks, lambda block: isinstance(block, Figure | Heatmap)):
            run: list[Any] = list(blocks)
            if title or not is_picture:
                self.text(self.writer.blocks([] if is_picture else run, title))
            title = ""
            for picture in run if is_picture else ():
                self.picture(picture)


def _scope_of_check(results: Results, say: Sentences) -> Section:
    model = results.audited
    limits = {
        say.intervals(): results.sampling is not None,
        say.scores(): model.scores is not None,
        say.kappas(): "kappa_linear" in model.metrics,
        say.gaps(): bool(model.groups),
        say.later_groups(MOST_GROUPS): len(model.groups) > MOST_GROUPS,
        say.paired_tests(): bool(results.comparisons),
    }
    blocks: list[Block] = [Paragraph(say.introduction())]
    if unchecked := [what for what, applies in limits.items() if applies]:
        blocks.append(Paragraph(say.limits(unchecked)))
    return Section("check", say.title(), blocks)


def render_notebook(document: Document, results: Results, house: Path | None = None) -> Any:
    cells = _Cells(house)
    cells.text(cells.writer.fill("report.md.j2", document=document, sections=[]))
    for section in document.sections:
        cells.section(with_bars_drawn(section))
    cells.section(_scope_of_check(results, sentences_for(Diagnosis(results), house).of("notebook")))
    for cell in Checks(results).cells():
        cells.code(cell)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return v4.new_notebook(
        cells=cells.cells,
        nbformat_minor=5,
        metadata={"kernelspec": kernel, "language_info": {"name": "python"}},
    )
