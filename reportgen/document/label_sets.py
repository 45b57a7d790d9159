"""The two sections that label sets have in a form of their own: accuracy against F1, and confusion."""

from reportgen.document.accuracy_gap import f1_figure
from reportgen.document.blocks import Block, Cell, Grid, Heatmap, Paragraph, Table
from reportgen.document.confusion import MOST_PAIRS
from reportgen.document.tables import count_cells
from reportgen.findings.diagnosis import Diagnosis
from reportgen.metrics.label_sets import passed_over
from reportgen.rounding import percent
from reportgen.text import label, printable
from reportgen.wording.sentences import Sentences

MOST_GRIDS = 8


def accuracy_gap_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    entries, overlaps = d.classes.values(), d.model.overlaps
    texts = [
        say.label_accuracy(
            decisions=d.total * len(entries),
            present=sum(entry.support for entry in entries),
            wrong=sum(entry.fp + entry.fn + entry.unanswered for entry in entries),
            share=d.label_accuracy,
            absent=sum(entry.tn for entry in entries),
            are_sparse=d.labels_are_sparse,
        )
    ]
    if failed := sum(overlap.count for overlap in overlaps if not overlap.exact):
        partly = sum(overlap.count for overlap in overlaps if overlap.tp and not overlap.exact)
        texts.append(say.exact_match(failed, partly, d.empty_rows))
    texts.append(say.micro_and_macro(d.figure("micro_f1"), d.figure("macro_f1")))
    return [*map(Paragraph, texts), f1_figure(d, say, "per-label accuracy", d.label_accuracy)]


def first_heatmap(d: Diagnosis, say: Sentences) -> Heatmap:
    are_all = len(d.classes) <= MOST_GRIDS
    names = list(d.classes) if are_all else (d.weakest_first or list(d.classes))[:MOST_GRIDS]
    grids = [
        Grid(printable(name), ["yes", "no"], ["yes", "no"], [[entry.tp, entry.fn], [entry.fp, entry.tn]], 2)
        for name, entry in ((name, d.classes[name]) for name in names)
    ]
    return Heatmap(say.grids(are_all, len(names)), say.grids_described(are_all, len(names)), grids)


def confusion_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    blocks: list[Block] = []
    rows = [
        [
            Cell(label(missed)),
            Cell(label(added or "")),
            *count_cells(count),
            Cell(percent(count / d.classes[missed].fn)),
        ]
        for missed, added, count in d.model.swaps[:MOST_PAIRS]
    ]
    skipped = passed_over(d.model.overlaps)
    if rows:
        blocks.append(
            Table(say.swaps(skipped), ["Missed", "Added instead", "Rows", "Share of its misses"], rows, prose=(1,))
        )
    elif not d.perfect:
        blocks.append(Paragraph(say.no_swaps(skipped)))
    return blocks
