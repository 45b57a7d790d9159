"""Is the audited model better than the others?"""

from reportgen.document.blocks import Block, Cell, Figure, Fold, Heading, Paragraph, Table
from reportgen.document.charts import dot_plot
from reportgen.document.tables import beyond_chance, estimate_cells
from reportgen.document.working import work
from reportgen.findings.answer import evidence
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.facts import Measured
from reportgen.findings.pairs import figure_of, in_order, is_at_our_threshold, losses, ranking_metric
from reportgen.metrics.catalog import COST, Metric, N
from reportgen.metrics.expression import Scope, Symbol
from reportgen.results import Comparison
from reportgen.text import capital, label, printable
from reportgen.wording.numbers import difference, value
from reportgen.wording.sentences import Sentences

MOST_LOSSES = 10
_NET = Metric("change", "change in accuracy", "", (Symbol("fixed", "fixed") - Symbol("broken", "broken")) / N)


def comparison_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    if not d.comparisons:
        return []
    models, judge = d.results.models, ranking_metric(d)
    ids = [name for name in dict.fromkeys([*d.task.side_by_side, judge]) if name in d.metrics]
    rows = [
        [Cell(capital(say.named(d.figure(name)))), *(estimate_cells(d, model.metrics, [name])[0] for model in models)]
        for name in ids
    ]
    if judge == COST.id:
        rows.append([Cell("Cost of the errors"), *(Cell(value(figure_of(d, model, judge))) for model in models)])
    blocks: list[Block] = [
        Paragraph(say.introduction(d.model.name, len(d.comparisons))),
        Table(say.side_by_side(), ["Metric", *(label(model.name) for model in models)], rows),
    ]
    for pair in in_order(d):
        blocks += _pair(d, say, pair)
    return [*blocks, Fold(say.dots_heading(), [_dots(d, say)])]


def _dots(d: Diagnosis, say: Sentences) -> Figure:
    models = d.results.models
    charts = [
        dot_plot(
            capital(metric.name),
            {printable(model.name): model.metrics[metric.id] for model in models},
            metric.percent,
            (f"Level of {printable(models[0].name)}", models[0].metrics[metric.id].or_zero),
        )
        for metric in map(d.task.metric, ("accuracy", d.lead_id))
    ]
    return Figure("comparison", say.dots(), say.dots_described(), charts)


def _pair(d: Diagnosis, say: Sentences, pair: Comparison) -> list[Block]:
    sampling, words = d.results.sampling, say.of("verdict")
    are_plain_rows = sampling is not None and sampling.are_plain_rows
    changes = [Measured(d.task.metric(name), change, d.class_of(name)) for name, change in pair.metrics.items()]
    rows = [[Cell(capital(say.named(change))), *map(Cell, difference(change))] for change in changes]
    table = Table(say.differences(pair), ["Metric", "Change", say.interval_name()], rows)
    tested = Paragraph(say.outcome(pair, are_plain_rows, is_at_our_threshold(d, pair)))
    details = [_losses(d, say, pair)]
    if not d.results.weighted:
        scope = Scope({"fixed": pair.fixed, "broken": pair.broken, "N": d.results.n})
        details.append(work(say, _NET, scope, say.net_change()))
    if len(d.comparisons) == 1 or pair.by_f1_alone:
        return [
            *([Heading(say.heading(pair))] if len(d.comparisons) > 1 else []),
            table,
            tested,
            Fold(say.details(), details),
        ]
    # The verdict speaks of the ranking, so each pair's own answer is given here.
    reasons = Paragraph(" ".join(filter(None, map(words, evidence(d, pair)))))
    return [Heading(say.heading(pair)), reasons, Fold(say.details_of(pair), [table, tested, *details])]


def _losses(d: Diagnosis, say: Sentences, pair: Comparison) -> Block:
    rows = [
        [
            Cell(say.class_or_group(change)),
            Cell(size.metric.name),
            Cell(*difference(size)),
            beyond_chance(say, change.worse, change.difference),
        ]
        for lost in losses(d, pair).values()
        for change, size in lost[:MOST_LOSSES]
    ]
    header = ["Class or group" if pair.groups else "Class", "Metric", "Change", "Beyond chance"]
    return Table(say.losses(), header, rows, prose=(1,)) if rows else Paragraph(say.no_losses(pair))
