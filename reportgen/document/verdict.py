"""The first screen."""

from reportgen.document.blocks import Block, Callout, Paragraph, Table
from reportgen.document.tables import metric_table
from reportgen.findings.diagnosis import Diagnosis
from reportgen.wording.findings import shown_findings, verdict_texts
from reportgen.wording.sentences import Sentences


def verdict_paragraphs(d: Diagnosis, say: Sentences) -> list[Paragraph]:
    return [Paragraph(text, "lead") for text in verdict_texts(d, say)[1]]


def headline_table(d: Diagnosis, say: Sentences) -> Table:
    say = say.of("verdict")
    if d.one_class:
        return metric_table(d, say, say.caption_one_class(), ["accuracy"])
    return metric_table(d, say, say.caption(), d.task.headline)


def verdict_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    callouts = [Callout(severity, text) for severity, text in shown_findings(d, say)]
    return [*verdict_paragraphs(d, say), *callouts, headline_table(d, say)]
