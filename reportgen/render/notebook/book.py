"""The document's prose in Markdown cells, and code in place of each table and figure that counts can give."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from nbformat import NotebookNode, from_dict

from reportgen.document.blocks import (
    Block,
    Bullets,
    Document,
    Figure,
    Fold,
    Heading,
    Heatmap,
    Paragraph,
    Section,
    Table,
)
from reportgen.findings.diagnosis import Diagnosis
from reportgen.render.markdown import MarkdownWriter
from reportgen.render.notebook.facts import Facts, notebook_facts
from reportgen.render.notebook.running import Session, session
from reportgen.render.notebook.source import cell_source
from reportgen.results import Results
from reportgen.text import plain, strong
from reportgen.wording.findings import sentences_for
from reportgen.wording.sentences import Sentences

# Longer code is folded, and longer tables scroll.
MOST_LINES, MOST_ROWS = 45, 45
MOST_GROUP_ROWS = 200
# Counts have a cell of their own, so that a cell put after it can edit them.
COUNTS_OF = {"slices": "slice_counts", "thresholds": "threshold_counts", "calibration": "calibration_counts"}


def _cell_for(section: str, block: Table | Figure | Heatmap, facts: Facts) -> str | None:
    """The cell that takes a block's place. A table is known by its first column's title."""
    first = block.header[0] if isinstance(block, Table) else None
    match section, first:
        case "verdict", _ if not isinstance(block, Table) or block.bars:
            return "heatmap" if isinstance(block, Heatmap) else "headline"
        case "accuracy-f1", _:
            return "steps" if first else "f1"
        case "per-class", _:
            return "averages" if first == "Metric" else "per_class"
        case "confusion", _ if facts["is_matrix"]:
            return "pairs"
        case "prevalence", _:
            return "prevalence"
        case "comparison", "Metric" | None if "models" in facts["parts"]:
            return None if isinstance(block, Table) and block.header[1] == "Change" else "models"
        case "groups", "Group" | "Group and class" | None if "groups" in facts["parts"]:
            return "groups"
        case "time", _ if "periods" in facts["parts"]:
            return "periods"
        case "folds", _ if "folds" in facts["parts"]:
            return "folds"
        case "slices", _ if facts["slices"] and isinstance(block, Table) and block.header[4] == "Expected":
            return "slices"
        case "scores", "Goal" | "Label" if isinstance(block, Table) and block.header[1] == "Threshold":
            return "thresholds" if facts["thresholds"] else None
        case "scores", None if isinstance(block, Figure) and block.name in ("curves", "calibration"):
            return block.name
    return None


class _Book:
    def __init__(self, d: Diagnosis, say: Sentences, facts: Facts, running: Session) -> None:
        self.d, self.say, self.facts, self.running = d, say, facts, running
        self.writer = MarkdownWriter(say.house)
        self.cells: list[dict[str, Any]] = []
        self.written: list[str] = []
        self.prose: list[str] = []
        # Those of the document's captions that say what the cell's own cannot.
        self.captions: dict[str, str] = {}

    def text(self, blocks: Sequence[Block], title: str = "") -> None:
        self.prose.append(self.writer.blocks(blocks, title))

    def _add(self, kind: str, source: str, **more: Any) -> None:
        self.cells.append({"cell_type": kind, "id": f"cell-{len(self.cells) + 1}", "metadata": {}, "source": source})
        self.cells[-1].update(more)

    def end_text(self) -> None:
        if source := "\n".join(self.prose).strip():
            self._add("markdown", source)
        self.prose = []

    def code(self, name: str, alt: str = "", is_run: bool = True, tag: str = "", **more: Any) -> None:
        self.end_text()
        source, is_hidden = cell_source(name, self.facts | more)
        # The session has its own imports and style.
        shown = self.running.run(source) if is_run and name != "setup" else []
        metadata: dict[str, Any] = {"tags": [tag or name]}
        if is_hidden or source.count("\n") > MOST_LINES:
            metadata["jupyter"] = {"source_hidden": True}
        if any(bundle["text/plain"].count("\n") > MOST_ROWS for bundle in shown):
            metadata["scrolled"] = True
        described = {"image/png": {"alt": plain(alt)}}
        outputs = [
            {"output_type": "display_data", "data": bundle, "metadata": described if "image/png" in bundle else {}}
            for bundle in shown
        ]
        self.written.append(name)
        count = len(self.written) if is_run else None
        self._add("code", source, metadata=metadata, execution_count=count, outputs=outputs)

    def _caption(self, name: str) -> str:
        d, facts, say = self.d, self.facts, self.say
        size, positive = len(facts["labels"]), d.results.positive
        match name:
            case "heatmap":
                return say.heatmap(facts["is_matrix"], facts["most_drawn"] if size > facts["most_drawn"] else None)
            case "headline":
                return say.headline(list(d.task.metrics(facts["headline"])), positive, d.sampled)
            case "f1":
                return say.f1(size > facts["most_shown"], d.task.exclusive)
            case "per_class":
                most = facts["most_shown"] if size > facts["most_shown"] else None
                return say.per_class(most, list(d.task.metrics(facts["rates"])))
            case "groups" | "periods" | "folds" | "models":
                return getattr(say, name)(positive)
        return getattr(say, name)()

    def computed(self, name: str) -> None:
        """A cell with its caption, after the cells that it needs."""
        if name == "heatmap":
            self._opening()
        caption, part = self._caption(name), self.facts["parts"].get(name)
        self.text([Paragraph(" ".join([caption, self.captions.get(name, "")]).strip())])
        if part:
            if "part_figures" not in self.written:
                self.code("part_figures")
            self.code("part_counts", tag=f"{part.noun}_counts", part=part)
        if name in COUNTS_OF:
            self.code(COUNTS_OF[name])
        self.code(name, caption, part=part)
        if name == "groups" and part and len(part.rows) <= MOST_GROUP_ROWS:
            self.text([Paragraph(self.say.group_errors())])
            self.code("group_errors")

    def _opening(self) -> None:
        say, facts = self.say, self.facts
        self.text([Paragraph(say.introduction(self.d.model.name if self.d.comparisons else None))], plain(say.counts()))
        # The curves' counts come early, since tables quote ROC AUC only while they are unchanged.
        for name in ("setup", "data", *["curve_counts"] * bool(facts["curves"])):
            self.code(name)
        self.text([Paragraph(say.workings(facts["has_intervals"]))])
        for name in ("reported", "comparing", "helpers", "intervals", "class_figures", "counts", "overall"):
            self.code(name)
        self.text([], plain(say.at_a_glance()))
        if short := facts["short_names"]:
            self.text([Fold(say.key(), [Bullets([say.stands_for(own, name) for name, own in short.items()])])])

    def _sorted(self, section: str, blocks: Sequence[Block]) -> Iterator[Block | str]:
        """The blocks that stay as text, and the names of the cells that replace the others."""
        for block in blocks:
            if isinstance(block, Fold):
                inside = list(self._sorted(section, block.blocks))
                kept = [own for own in inside if not isinstance(own, str)]
                yield from (own for own in inside if isinstance(own, str))
                yield from [Fold(block.summary, kept)] if kept else []
            elif not isinstance(block, Table | Figure | Heatmap):
                # One table has the groups of all columns.
                if not (isinstance(block, Heading) and section == "groups" and "groups" in self.facts["parts"]):
                    yield block
            elif name := _cell_for(section, block, self.facts):
                if isinstance(block, Table) and block.header[0] in ("Slice", "Goal"):
                    self.captions.setdefault(name, block.caption)
                yield name
                if name == "steps" and isinstance(block, Table):
                    yield Bullets([f"{strong(row[0].text)}: {row[-1].text}" for row in block.rows[1:]])
            elif isinstance(block, Table):
                yield replace(block, caption=self.say.as_reported(block.caption))

    def section(self, section: Section) -> None:
        self.end_text()
        self.text([], section.title)
        for block in self._sorted(section.id, section.blocks):
            if not isinstance(block, str):
                self.text([block])
            elif block not in self.written:
                self.computed(block)

    def closing(self) -> None:
        results, model, say = self.d.results, self.d.model, self.say
        has_intervals = self.facts["has_intervals"]
        limits = {
            say.other_intervals() if has_intervals else say.intervals(): self.d.sampled,
            say.scores(): model.scores is not None,
            say.kappas(): "kappa_linear" in model.metrics,
            say.gaps(): bool(model.groups),
            say.exact_match_of_parts(): bool(self.facts["parts"]) and not self.d.task.exclusive,
            say.search(): results.scan is not None,
            say.changes(): bool(model.periods or model.folds),
            say.paired_tests(): bool(results.comparisons),
            say.requirements(): bool(results.requirements),
            say.baseline(): results.baseline is not None,
        }
        unchecked = [what for what, applies in limits.items() if applies]
        self.end_text()
        texts = [say.check(), *([say.limits(unchecked)] if unchecked else [])]
        self.text(list(map(Paragraph, texts)), plain(say.title()))
        self.code("check", is_run=False)
        has_files = bool(results.source.inputs) and not self.facts["repeat"].remark
        self.text([Paragraph(say.repeat(has_files))], plain(say.again()))
        self.code("repeat", is_run=False)


def render_notebook(document: Document, results: Results, house: Path | None = None) -> NotebookNode:
    d = Diagnosis(results)
    say = sentences_for(d, house).of("notebook")
    # Rows may seem plain and yet have other intervals, as in results of an earlier release. Those are not recomputed.
    for has_intervals in (True, False) if results.sampling and results.sampling.are_plain_rows else (False,):
        with session() as running:
            book = _Book(d, say, notebook_facts(d, say, has_intervals), running)
            book.prose.append(book.writer.fill("report.md.j2", document=document, sections=[]))
            for section in document.sections:
                book.section(section)
            book.closing()
        if running.agrees:
            break
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    metadata = {"kernelspec": kernel, "language_info": {"name": "python"}}
    return from_dict({"cells": book.cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5})
