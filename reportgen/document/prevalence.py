"""How prevalence shapes a binary result: the walk from rates to people, and the same test elsewhere."""

import math

import numpy as np

from reportgen.arrays import Floats
from reportgen.document.blocks import Block, Bullets, Cell, Chart, Figure, Marks, Paragraph, Table
from reportgen.document.charts import share_ticks
from reportgen.findings.diagnosis import Diagnosis
from reportgen.metrics.catalog import F1, PRECISION
from reportgen.metrics.expression import Scope
from reportgen.rounding import decimal, percent, stated_percent
from reportgen.wording.sentences import Sentences

OTHER_PREVALENCES = (0.5, 0.1, 0.01, 0.001)


def scenario_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    if d.results.source.command != "scenario" or d.positive is None:
        return []
    given, entry = d.results.source.options, d.model.classes[d.positive]
    rate, alarms = ("specificity", say.by_specificity) if "specificity" in given else ("precision", say.by_precision)
    steps = [
        say.who_has_it(given["prevalence"], entry, d.total, d.positive),
        say.who_is_found(given["recall"], entry),
        alarms(given[rate], entry, entry.fp + entry.tn),
        say.accuracy_step(entry.fp + entry.fn, d.total),
        say.f1_step(entry, d.figure("f1")),
    ]
    return [Paragraph(say.introduction(is_rounded="population" in given)), Bullets(steps)]


def _projected(prevalence: Floats, recall: float, specificity: float, blank: float) -> tuple[Floats, Floats, Floats]:
    """Accuracy, precision and F1. `blank` is the share of the other cases that get no answer."""
    found, cleared = prevalence * recall, (1 - prevalence) * specificity
    scope = Scope({"TP": found, "FN": prevalence - found, "FP": (1 - prevalence) * (1 - blank) - cleared})
    return found + cleared, scope.evaluate(PRECISION.expression), scope.evaluate(F1.expression)


def prevalence_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    if d.positive is None or d.one_class or d.inverted or not d.model.classes[d.positive].tp:
        return []
    entry = d.model.classes[d.positive]
    blank = entry.unanswered / entry.others
    if blank and not entry.fp:
        return []
    recall, own = entry.metrics["recall"].or_zero, entry.support / d.total
    # Held at 100%, it would promise perfect precision at any rarity on the strength of a finite sample.
    specificity = entry.metrics["specificity"].or_zero if entry.fp else entry.metrics["specificity"].low
    if specificity is None:
        return [Paragraph(say.no_false_alarms(d.positive))]
    others = [other for other in OTHER_PREVALENCES if abs(math.log10(other / own)) > 0.05]
    shown = sorted([own, *others] if entry.fp else others, reverse=True)
    rows = [
        [
            Cell(percent(share), say.as_here()) if share == own else Cell(stated_percent(share)),
            *map(Cell, (percent(accuracy), percent(precision), decimal(f1))),
        ]
        for share, accuracy, precision, f1 in zip(
            shown, *_projected(np.array(shown), recall, specificity, blank), strict=True
        )
    ]
    summary = say.summary(*((first.text, last.text) for first, last in zip(rows[0][:3], rows[-1][:3], strict=True)))
    return [
        Paragraph(say.suppose(d.positive, recall, specificity, not entry.fp, summary)),
        Table(say.table(d.positive), ["Prevalence", "Accuracy", "Precision", "F1"], rows),
        Figure("prevalence", say.chart(), summary, [_chart(own, recall, specificity, blank)]),
    ]


def _chart(own: float, recall: float, specificity: float, blank: float) -> Chart:
    lowest = min(math.floor(math.log10(own)), -3)
    places = np.linspace(lowest, math.log10(0.999), 50)
    curves = _projected(10**places, recall, specificity, blank)
    marks = [
        Marks("line", list(zip(places.tolist(), curve.tolist(), strict=True)), colour, name)
        for colour, (name, curve) in enumerate(zip(("Accuracy", "Precision", "F1"), curves, strict=True))
    ]
    marks.append(Marks("line", [(math.log10(own), 0), (math.log10(own), 1)], None, "As here"))
    ticks = [(float(power), stated_percent(10.0**power)) for power in sorted({*range(lowest, 0, -lowest // 5 + 1), 0})]
    return Chart("", "Prevalence", ticks, marks, "", share_ticks())
