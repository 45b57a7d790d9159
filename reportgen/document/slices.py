"""The weak slices, and what was searched for them."""

from collections import defaultdict

from reportgen.document.blocks import Block, Bullets, Cell, Heading, Paragraph, Table
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.slices import is_too_small, regressions, weak_slices
from reportgen.results import Scan, Slice
from reportgen.rounding import amount, percent
from reportgen.text import label
from reportgen.wording.sentences import Sentences


def slice_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    if (scan := d.results.scan) is None:
        return []
    if d.is_unusable:
        return [Paragraph(say.no_conclusion())]
    slices, blocks = weak_slices(d), [Paragraph(_conclusion(d, scan, say))]
    tables: list[Block] = [_table(slices, say, say.caption(slices), "Expected")] if slices else []
    for pair in d.comparisons if scan.columns else ():
        if pair in regressions(d):
            tables += [Heading(say.against(pair.a)), Paragraph(say.worse(pair.b, pair.a, pair.slices))]
            tables.append(_table(pair.slices, say, say.caption_of_pair(pair.a), label(pair.a)))
        else:
            tables.append(Paragraph(say.nowhere_worse(pair.b, pair.a)))
    return [*blocks, *tables, *_what_was_searched(d, scan, say)]


def _conclusion(d: Diagnosis, scan: Scan, say: Sentences) -> str:
    if not scan.columns:
        return say.nothing_to_search()
    if slices := weak_slices(d):
        return say.some(slices, scan.has_more, d.model.name if d.comparisons else None)
    if is_too_small(d):
        return say.too_few_to_search()
    return say.no_errors() if d.perfect else say.no_slice()


def _table(slices: list[Slice], say: Sentences, caption: str, standard: str) -> Table:
    rows = [
        [
            Cell(say.in_full(own), say.among(own)),
            Cell(amount(own.n)),
            Cell(amount(own.errors)),
            Cell(percent(own.error_rate.or_zero), say.limits(own)),
            Cell(percent(own.expected)),
            Cell(percent(own.share_of_errors)),
        ]
        for own in slices
    ]
    return Table(caption, ["Slice", "Rows", "Wrong", "Error rate", standard, "Share of errors"], rows)


def _what_was_searched(d: Diagnosis, scan: Scan, say: Sentences) -> list[Block]:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for column, reason in scan.set_aside.items():
        by_reason[reason].append(column)
    remarks = (
        [say.searched(scan.columns, scan.texts, d.results.settings.min_group, scan.most_classes)]
        if scan.columns
        else []
    )
    if scan.n < d.results.n:
        remarks.append(say.in_sample(scan.n, d.results.n))
    if scan.repeats is not None:
        remarks.append(say.repeats(scan.repeats))
    aside = [say.set_aside(columns, reason) for reason, columns in by_reason.items()]
    return [*([Paragraph(" ".join(remarks), "aside")] if remarks else []), *([Bullets(aside)] if aside else [])]
