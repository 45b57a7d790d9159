"""Putting the sections together: the full report, and the short forms for a card, an email and a terminal."""

from collections.abc import Callable

from reportgen.document.accuracy_gap import accuracy_gap_blocks
from reportgen.document.blocks import Block, Bullets, Document, Heading, Paragraph, Section
from reportgen.document.comparison import comparison_blocks
from reportgen.document.confusion import (
    MOST_IN_EXCERPT,
    commonest_errors,
    confusion_blocks,
    heatmap,
    pairs_table,
)
from reportgen.document.formulas import formula_blocks
from reportgen.document.groups import group_blocks
from reportgen.document.method import method_blocks, provenance_blocks
from reportgen.document.per_class import brief_class_table, per_class_blocks
from reportgen.document.prevalence import prevalence_blocks, scenario_blocks
from reportgen.document.requirements import requirement_blocks
from reportgen.document.scores import score_blocks
from reportgen.document.verdict import (
    headline_table,
    verdict,
    verdict_blocks,
    verdict_paragraphs,
)
from reportgen.findings.diagnosis import Diagnosis
from reportgen.results import Results
from reportgen.rounding import counted
from reportgen.text import capital, listing, printable, shorten, with_labels


def _paragraphs(text: str | None) -> list[Block]:
    """Someone's own words, as plain paragraphs."""
    parts = (" ".join(part.split()) for part in (text or "").replace("\r\n", "\n").split("\n\n"))
    return [Paragraph(printable(part)) for part in parts if part]


SECTIONS: list[tuple[str, str, Callable[[Diagnosis], list[Block]]]] = [
    ("verdict", "Verdict", verdict_blocks),
    ("notes", "The author's notes", lambda d: _paragraphs(d.results.heading.notes)),
    ("requirements", "Requirements", requirement_blocks),
    ("scenario", "From rates to people", scenario_blocks),
    ("accuracy-f1", "Accuracy against F1", accuracy_gap_blocks),
    ("confusion", "Confusion matrix", confusion_blocks),
    ("per-class", "Per class", per_class_blocks),
    ("formulas", "Worked formulas", formula_blocks),
    ("prevalence", "At other prevalences", prevalence_blocks),
    ("scores", "Scores", score_blocks),
    ("groups", "Groups", group_blocks),
    ("comparison", "Compared models", comparison_blocks),
    ("method", "Data and method", method_blocks),
]
_TITLES_FOR_LABEL_SETS = {"per-class": "Per label", "confusion": "Confusion matrices"}


def dataset_name(results: Results) -> str | None:
    inputs = sorted(results.source.inputs, key=lambda entry: entry.role != "truth_file")
    files = [entry.name for entry in inputs if entry.role in ("truth_file", "predictions")]
    return results.heading.dataset or (files[0] if files else None)


def _files(results: Results) -> str:
    names = (
        [entry.name for entry in results.source.inputs if entry.role == role] for role in ("predictions", "truth_file")
    )
    return " against ".join(listing(role, 2) for role in names if role)


def _document(d: Diagnosis, sections: list[Section], with_reading: bool = True) -> Document:
    results, heading = d.results, d.results.heading
    model = heading.model or (d.model.name if len(results.models) > 1 else None)
    kind = "Classifier audit" if results.sampling else "Classifier scenario"
    size = counted(results.n, "row") if results.sampling else d.say.rows(results.n)
    classes = counted(len(results.labels), *(("label",) if d.multilabel else ("class", "classes")))
    size += ", weighted" * (results.weighted and not (with_reading and "weights" in results.source.reading))
    reading = [f"{role}: {shorten(what, 120)}" for role, what in results.source.reading.items() if with_reading]
    facts = [
        model if heading.title else None,
        heading.dataset or _files(results),
        None if reading else size,
        classes,
        heading.author,
        results.created,
    ]
    title = heading.title or (f"Audit of {model}" if model else kind)
    return Document(
        printable(title),
        printable(" · ".join(filter(None, facts))),
        verdict(d).headline,
        [s for s in sections if s.blocks],
        printable(capital(" · ".join([*reading, size]))) if reading else "",
    )


def full_document(results: Results) -> Document:
    d = Diagnosis(results)
    titles = _TITLES_FOR_LABEL_SETS if d.multilabel else {}
    return _document(d, [Section(name, titles.get(name, title), blocks(d)) for name, title, blocks in SECTIONS])


def terminal_document(results: Results) -> Document:
    d = Diagnosis(results)
    return _document(d, [Section("verdict", "", [*verdict_blocks(d), *requirement_blocks(d)])])


def card_document(results: Results) -> Document:
    d = Diagnosis(results)
    limits = [with_labels(finding.text, finding.label_positions) for finding in results.findings]
    limits.append("These figures hold for data like this test set. They say nothing about other populations.")
    blocks: list[Block] = [
        *verdict_paragraphs(d),
        headline_table(d),
        *requirement_blocks(d),
        heatmap(d),
        brief_class_table(d),
    ]
    return _document(
        d,
        [
            Section(
                "verdict",
                "",
                [*blocks, Heading("Limitations"), Bullets(limits), *provenance_blocks(results, False)],
            )
        ],
        with_reading=False,
    )


def email_document(results: Results, note: str | None, attachments: str) -> Document:
    d = Diagnosis(results)
    # A wider matrix does not fit a mail window.
    too_wide = not d.multilabel and len(results.labels) > MOST_IN_EXCERPT
    errors = commonest_errors(d)
    confusion: list[Block] = [heatmap(d)] if not too_wide else [pairs_table(d, errors)] if errors else []
    return _document(
        d,
        [
            Section("note", "", _paragraphs(note)),
            Section("verdict", "Verdict", verdict_blocks(d)),
            Section("requirements", "Requirements", requirement_blocks(d)),
            Section("confusion", "Confusion matrix", confusion),
            Section("method", "The full report", [*_paragraphs(attachments), *provenance_blocks(results, False)]),
        ],
    )
