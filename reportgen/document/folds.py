"""The figures of each fold, their spread, and the pooled result."""

from reportgen.document.blocks import Block, Cell, Figure, Fold, Paragraph, Table
from reportgen.document.charts import dot_plot
from reportgen.document.tables import column_titles, count_cells, estimate_cells
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.folds import lacking_folds, odd_folds, uneven_spread
from reportgen.results import POOLED, FoldResult, ModelResult
from reportgen.rounding import decimal, points
from reportgen.text import capital, label, plain, printable
from reportgen.wording.numbers import number
from reportgen.wording.sentences import Sentences

MOST_OPEN = 20


def fold_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    folds, spread = d.model.folds, d.model.fold_spread.get("accuracy")
    of_positive = ["recall", "precision"] if d.results.positive else []
    wanted = dict.fromkeys(["accuracy", *of_positive, d.lead_id, d.judge_id, "roc_auc"])
    ids = [name for name in wanted if any(name in fold.metrics for fold in folds)]
    is_tested, is_uneven = d.sampled and not d.is_unusable, bool(uneven_spread(d))
    blocks: list[Block] = [
        Paragraph(
            say.conclusion(spread, odd_folds(d), lacking_folds(d), is_tested, is_uneven) if spread else say.no_spread()
        )
    ]
    if spread:
        blocks.append(_spread_table(d, say, ids))
    if spread and len(folds) <= MOST_OPEN:
        blocks.append(_figure(d, say))
    table = _fold_table(d, say, folds, ids)
    blocks.append(table if len(folds) <= MOST_OPEN else Fold(say.every_fold(len(folds)), [table]))
    sampling, has_pool = d.results.sampling, any(fold.name == POOLED for fold in folds)
    may_repeat = bool(sampling and sampling.copies == 1 and not sampling.clusters)
    return [
        *blocks,
        Paragraph(say.caveats(may_repeat, d.results.settings.smallest_named if has_pool else None), "aside"),
    ]


def _spread_table(d: Diagnosis, say: Sentences, ids: list[str]) -> Table:
    def row(model: ModelResult, name: str) -> list[Cell]:
        metric, own = d.task.metric(name), model.fold_spread[name]
        whose = label(model.name) if len(d.results.models) > 1 else ""
        lacking = say.in_some(own.folds) if own.folds < model.fold_spread["accuracy"].folds else ""
        return [
            Cell(capital(say.named(d.figure(name))), whose),
            Cell(number(metric, own.mean), lacking),
            Cell(say.in_points(points(own.sd)) if metric.percent else decimal(own.sd)),
            Cell(number(metric, own.lowest)),
            Cell(number(metric, own.highest)),
            *estimate_cells(d, model.metrics, [name]),
        ]

    rows = [row(model, name) for name in ids for model in d.results.models if name in model.fold_spread]
    return Table(say.spread(), ["Metric", "Mean", "SD", "Lowest", "Highest", "Pooled"], rows)


def _fold_table(d: Diagnosis, say: Sentences, folds: list[FoldResult], ids: list[str]) -> Table:
    rows = [[Cell(label(fold.name)), *count_cells(fold.n), *estimate_cells(d, fold.metrics, ids)] for fold in folds]
    caption = say.table(d.results.positive, d.model.name if len(d.results.models) > 1 else None)
    return Table(caption, ["Fold", "Rows", *column_titles(d, ids)], rows)


def _figure(d: Diagnosis, say: Sentences) -> Figure:
    figures = [d.figure(name) for name in dict.fromkeys(["accuracy", d.lead_id])]
    charts = [
        dot_plot(
            capital(figure.metric.name),
            {printable(fold.name): fold.metrics[figure.metric.id] for fold in d.model.folds if fold.metrics},
            figure.metric.percent,
            (say.pooled(), figure.estimate.or_zero),
        )
        for figure in figures
    ]
    return Figure("folds", say.plot(figures), plain(say.plot(figures)), charts)
