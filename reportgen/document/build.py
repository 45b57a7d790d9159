"""Putting the sections together: the full report, and the short forms for a card, an email and a terminal."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from reportgen.document import accuracy_gap, confusion, label_sets
from reportgen.document.blocks import Block, Bullets, Callout, Document, Heading, Paragraph, Section
from reportgen.document.comparison import comparison_blocks
from reportgen.document.formulas import formula_blocks
from reportgen.document.groups import group_blocks
from reportgen.document.method import could_scan, method_blocks, provenance_blocks
from reportgen.document.paper import unfolded
from reportgen.document.per_class import brief_class_table, per_class_blocks
from reportgen.document.prevalence import prevalence_blocks, scenario_blocks
from reportgen.document.requirements import requirement_blocks
from reportgen.document.scores import score_blocks
from reportgen.document.slices import slice_blocks
from reportgen.document.verdict import headline_table, verdict_blocks, verdict_heatmap, verdict_paragraphs
from reportgen.findings.diagnosis import Diagnosis
from reportgen.results import Results
from reportgen.rounding import counted
from reportgen.text import capital, plain, printable, shorten
from reportgen.wording.findings import sentences_for, shown_findings, verdict_texts
from reportgen.wording.sentences import Sentences

Part = Callable[[Diagnosis, Sentences], list[Block]]


def _paragraphs(text: str | None) -> list[Block]:
    """Someone's own words, as plain paragraphs."""
    parts = (" ".join(part.split()) for part in (text or "").replace("\r\n", "\n").split("\n\n"))
    return [Paragraph(printable(part)) for part in parts if part]


def _by_task(of_classes: Part, of_label_sets: Part) -> Part:
    return lambda d, say: (of_classes if d.task.exclusive else of_label_sets)(d, say)


def _time_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    if not d.model.periods:
        return []
    from reportgen.document.time import time_blocks

    return time_blocks(d, say)


def _baseline_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    if not d.results.baseline:
        return []
    from reportgen.document.baseline import baseline_blocks

    return baseline_blocks(d, say)


def _fold_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    if not d.model.folds:
        return []
    from reportgen.document.folds import fold_blocks

    return fold_blocks(d, say)


# Each section's title and sentences are in the wording file that is named after it.
SECTIONS: dict[str, Part] = {
    "verdict": verdict_blocks,
    "requirements": requirement_blocks,
    "comparison": comparison_blocks,
    "baseline": _baseline_blocks,
    "notes": lambda d, _: _paragraphs(d.results.heading.notes),
    "scenario": scenario_blocks,
    "accuracy-f1": _by_task(accuracy_gap.accuracy_gap_blocks, label_sets.accuracy_gap_blocks),
    "per-class": per_class_blocks,
    "confusion": _by_task(confusion.confusion_blocks, label_sets.confusion_blocks),
    "groups": group_blocks,
    "slices": slice_blocks,
    "time": _time_blocks,
    "folds": _fold_blocks,
    "scores": score_blocks,
    "prevalence": prevalence_blocks,
    "formulas": formula_blocks,
    "method": method_blocks,
}


def _section(d: Diagnosis, say: Sentences, name: str) -> Section:
    own = say.of(name.replace("-", "_"))
    blocks = SECTIONS[name](d, own)
    return Section(name, plain(own.title()) if blocks else "", blocks)


def _file_names(results: Results, role: str) -> list[str]:
    return [entry.name for entry in results.source.inputs if entry.role == role]


def dataset_name(results: Results) -> str | None:
    files = [*_file_names(results, "truth_file"), *_file_names(results, "predictions")]
    return results.heading.dataset or next(iter(files), None)


def _document(d: Diagnosis, say: Sentences, sections: list[Section], with_reading: bool = True) -> Document:
    results, heading = d.results, d.results.heading
    model = heading.model or (d.model.name if len(results.models) > 1 else None)
    reading = results.source.reading if with_reading else {}
    size = say.size(results.n, results.weighted and "weights" not in reading)
    files = ([*map(printable, _file_names(results, role))] for role in ("predictions", "truth_file"))
    facts = [
        model if heading.title else None,
        heading.dataset or say.files(*files),
        None if reading else size,
        counted(len(results.labels), d.task.noun, d.task.nouns),
        heading.author,
        results.created,
    ]
    roles = [f"{role}: {shorten(what, 120)}" for role, what in reading.items()]
    return Document(
        printable(heading.title or plain(say.title(model and printable(model)))),
        printable(" · ".join(filter(None, facts))),
        verdict_texts(d, say)[0],
        [section for section in sections if section.blocks],
        printable(capital(" · ".join([*roles, size]))) if roles else "",
    )


def _start(results: Results, house: Path | None) -> tuple[Diagnosis, Sentences]:
    d = Diagnosis(results)
    return d, sentences_for(d, house).of("report")


def full_document(results: Results, house: Path | None = None) -> Document:
    d, say = _start(results, house)
    return _document(d, say, [_section(d, say, name) for name in SECTIONS])


def paper_document(full: Document, results: Results, house: Path | None) -> Document:
    return replace(full, sections=unfolded(full.sections, _start(results, house)[1]))


def terminal_document(results: Results, house: Path | None) -> Document:
    d, say = _start(results, house)
    blocks = [block for name in ("verdict", "requirements") for block in _section(d, say, name).blocks]
    blocks += [Paragraph(text, "aside") for text in could_scan(results, say.of("method"))]
    return _document(d, say, [Section("verdict", "", blocks)])


def display_document(results: Results, house: Path | None) -> Document:
    """The last section introduces the full report."""
    d, say = _start(results, house)
    sections = [
        _section(d, say, "verdict"),
        _section(d, say, "requirements"),
        Section("per-class", "", [brief_class_table(d, say.of("per_class"))]),
        Section("full", say.full_report(), [Paragraph(say.needs_trust())]),
    ]
    return _document(d, say, sections)


def summary_document(results: Results, house: Path | None) -> Document:
    """For a page that shows no images, such as a CI job's."""
    d, say = _start(results, house)
    verdict = _section(d, say, "verdict")
    words = [block for block in verdict.blocks if isinstance(block, Paragraph | Callout)]
    sections = [replace(verdict, blocks=[*words, headline_table(d, say)])]
    return _document(d, say, [*sections, *(_section(d, say, name) for name in ("requirements", "baseline"))])


def card_document(results: Results, house: Path | None) -> Document:
    d, say = _start(results, house)
    blocks: list[Block] = [
        *verdict_paragraphs(d, say),
        Heading(say.limitations()),
        Bullets([*(text for _, text in shown_findings(d, say)), say.other_populations()]),
        Heading(say.figures()),
        headline_table(d, say),
        *_section(d, say, "requirements").blocks,
        verdict_heatmap(d, say),
        brief_class_table(d, say.of("per_class")),
        *provenance_blocks(results, say.of("method"), complete=False),
    ]
    return _document(d, say, [Section("verdict", "", blocks)], with_reading=False)


def email_document(
    results: Results, house: Path | None, note: str | None, attached: list[str], lacks_pdf: bool
) -> Document:
    d, say = _start(results, house)
    provenance = provenance_blocks(results, say.of("method"), complete=False)
    sections = [
        Section("note", "", _paragraphs(note)),
        _section(d, say, "verdict"),
        _section(d, say, "requirements"),
        Section("method", say.full_report(), [Paragraph(say.attachments(attached, lacks_pdf)), *provenance]),
    ]
    return _document(d, say, sections)
