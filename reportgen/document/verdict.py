"""The first screen: the verdict in words, then its two pictures."""

import math

from msgspec.structs import replace

from reportgen.document import confusion, label_sets
from reportgen.document.blocks import Bar, Bars, Block, Callout, Heatmap, Paragraph, Table
from reportgen.document.tables import metric_table, no_skill_score
from reportgen.findings.diagnosis import Diagnosis
from reportgen.wording.findings import shown_findings, verdict_texts
from reportgen.wording.sentences import Sentences


def verdict_paragraphs(d: Diagnosis, say: Sentences) -> list[Paragraph]:
    return [Paragraph(text, "lead") for text in verdict_texts(d, say)[1]]


def _captioned(d: Diagnosis, say: Sentences, caption: str) -> str:
    """Beside a verdict on several models, a picture says whose it is."""
    return say.of("verdict").of_model(d.model.name, caption) if len(d.results.models) > 1 else caption


def verdict_heatmap(d: Diagnosis, say: Sentences) -> Heatmap:
    heatmap = (confusion if d.task.exclusive else label_sets).first_heatmap(d, say.of("confusion"))
    return replace(heatmap, caption=_captioned(d, say, heatmap.caption))


def headline_ids(d: Diagnosis) -> list[str]:
    if d.one_class:
        return ["accuracy"]
    usual = [name for name in d.task.headline if name in d.metrics]
    return usual if d.judge_id in usual else [d.judge_id, *usual]


def headline_table(d: Diagnosis, say: Sentences) -> Table:
    say = say.of("verdict")
    caption = _captioned(d, say, say.caption_one_class() if d.one_class else say.caption())
    return metric_table(d, say, caption, headline_ids(d))


def _bars(d: Diagnosis, say: Sentences) -> Bars:
    """The scale is the whole range, so that no gap looks larger than it is. A figure beyond ±1 has no bar."""
    rows: list[Bar | None] = []
    for name in headline_ids(d):
        own = d.metrics[name]
        bar = Bar(own.or_zero, own.at_least, own.at_most, no_skill_score(d, name))
        rows.append(bar if own.value is not None and all(abs(at or 0) <= 1 + 1e-9 for at in bar) else None)
    left = math.floor(2 * min([0, *(at or 0 for bar in rows if bar for at in bar)]) + 1e-9) / 2

    def place(at: float) -> float:
        return round((at - left) / (1 - left), 4) + 0.0

    def placed(bar: Bar) -> Bar:
        no_skill = None if bar.no_skill is None else place(bar.no_skill)
        return Bar(place(bar.value), place(bar.low), place(bar.high), no_skill)

    say = say.of("verdict")
    key = say.key_of_one_class() if d.one_class else say.key() if d.sampled else say.key_without_intervals()
    ticks = [(place(at), f"{at:g}".replace("-", "−")) for at in dict.fromkeys([0, left, 1])]
    return Bars(key, sorted(ticks), [bar and placed(bar) for bar in rows])


def verdict_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    callouts = [Callout(severity, text) for severity, text in shown_findings(d, say)]
    figures = replace(headline_table(d, say), bars=_bars(d, say))
    return [*verdict_paragraphs(d, say), *callouts, verdict_heatmap(d, say), figures]
