"""The figures of each class, and their averages."""

from collections import defaultdict

from reportgen.document.blocks import Block, Cell, Fold, Paragraph, Table
from reportgen.document.tables import column_titles, count_cells, estimate_cells, metric_table
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.facts import Measured
from reportgen.metrics import catalog
from reportgen.text import capital, label
from reportgen.wording.numbers import interval, value
from reportgen.wording.sentences import Sentences

MOST_SHOWN, MOST_FOLDED = 20, 2000
_BRIEF = ["precision", "recall", "f1"]
_COUNTS = {"Support": "support", "TP": "tp", "FP": "fp", "FN": "fn", "TN": "tn", "No answer": "unanswered"}


def betas(d: Diagnosis) -> list[float]:
    return sorted({beta for name in d.metrics if (beta := d.task.metric(name).beta)})


def shown_classes(d: Diagnosis) -> list[str]:
    return list(d.model.classes) if len(d.model.classes) <= MOST_SHOWN else d.weakest_first[:MOST_SHOWN]


def class_table(d: Diagnosis, caption: str, ids: list[str], counts: int = 0) -> Table:
    """The classes that are shown, with their first few counts. Those with counts end in the averages."""
    titles = list(_COUNTS)[:counts]
    rows = [
        [
            Cell(label(name)),
            *count_cells(*(getattr(d.model.classes[name], _COUNTS[title]) for title in titles)),
            *estimate_cells(d, d.model.classes[name].metrics, ids),
        ]
        for name in shown_classes(d)
    ]
    averages = [
        [
            Cell(f"{capital(kind)} average"),
            *[Cell("")] * counts,
            *estimate_cells(d, d.metrics, [catalog.average(kind, d.task.metric(name)).id for name in ids]),
        ]
        for kind in (catalog.AVERAGES if counts else ())
    ]
    return Table(caption, [capital(d.task.noun), *titles, *column_titles(d, ids)], rows, averages)


def brief_class_table(d: Diagnosis, say: Sentences) -> Table:
    return class_table(d, say.brief(len(shown_classes(d)), len(d.model.classes)), _BRIEF, counts=1)


def per_class_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    ids = [metric.id for metric in catalog.averaged_metrics(betas(d))]
    rates = [*catalog.OTHER_RATES, *catalog.ERROR_RATES]
    rate_ids = [metric.id for metric in rates]
    has_unanswered = any(entry.unanswered for entry in d.model.classes.values())
    caption = say.caption(len(shown_classes(d)), len(d.model.classes), has_unanswered)
    return [
        class_table(d, caption, ids, counts=len(_COUNTS) if has_unanswered else len(_COUNTS) - 1),
        *_undefined(d, say, _BRIEF, are_averaged=True),
        Fold(say.rates(), [class_table(d, say.meanings(rates), rate_ids), *_undefined(d, say, rate_ids)]),
        Fold(say.further(), [metric_table(d, say, say.further_caption(), d.task.further)]),
        *([_every_class(d, say)] if len(d.model.classes) > MOST_SHOWN else []),
    ]


def _every_class(d: Diagnosis, say: Sentences) -> Fold:
    entries, metrics, rows = d.model.classes, list(d.task.metrics(_BRIEF)), []
    are_all = len(entries) <= MOST_FOLDED
    for name in entries if are_all else d.weakest_first[:MOST_FOLDED]:
        entry = entries[name]
        figures = [Measured(metric, entry.metrics[metric.id]) for metric in metrics]
        texts = [*map(value, figures), *[interval(figures[-1])] * d.sampled]
        rows.append([Cell(label(name)), *count_cells(entry.support, entry.tp, entry.fp, entry.fn), *map(Cell, texts)])
    header = [
        capital(d.task.noun),
        "Support",
        "TP",
        "FP",
        "FN",
        *column_titles(d, _BRIEF),
        *["F1 interval"] * d.sampled,
    ]
    return Fold(say.every(are_all, len(rows)), [Table(say.every_caption(), header, rows)])


def _undefined(d: Diagnosis, say: Sentences, ids: list[str], are_averaged: bool = False) -> list[Block]:
    """One sentence for each reason, however many classes share it."""
    classes: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name, entry in d.model.classes.items():
        for metric_id in ids:
            if reason := entry.metrics[metric_id].reason:
                classes[metric_id, reason].append(name)
    metrics: dict[tuple[tuple[str, ...], str], list[str]] = defaultdict(list)
    for (metric_id, reason), names in classes.items():
        metrics[tuple(names), reason].append(d.task.metric(metric_id).name)
    sentences = [say.undefined(names, who, reason) for (who, reason), names in metrics.items()]
    if sentences and are_averaged:
        sentences.append(say.undefined_in_averages(len(d.classes) < len(d.model.classes)))
    return [Paragraph(" ".join(sentences), "aside")] if sentences else []
