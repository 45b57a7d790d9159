"""Is the audited model better than the others?"""

from reportgen.document.blocks import Block, Cell, Figure, Heading, Paragraph, Table
from reportgen.document.charts import dot_plot
from reportgen.document.tables import beyond_chance, estimate_cells
from reportgen.document.working import work
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.release import losses, ranks_differently
from reportgen.metrics.catalog import Metric, N
from reportgen.metrics.expression import Scope, Symbol
from reportgen.results import Comparison
from reportgen.text import capital, label, printable
from reportgen.wording.numbers import difference
from reportgen.wording.sentences import Sentences

MOST_LOSSES = 10
_NET = Metric("change", "change in accuracy", "", (Symbol("fixed", "fixed") - Symbol("broken", "broken")) / N)


def comparison_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    if not d.comparisons:
        return []
    models = d.results.models
    rows = [
        [Cell(capital(say.named(d.figure(name)))), *(estimate_cells(d, model.metrics, [name])[0] for model in models)]
        for name in d.task.side_by_side
        if name in d.metrics
    ]
    charts = [
        dot_plot(
            capital(metric.name),
            {printable(model.name): model.metrics[metric.id] for model in models},
            metric.percent,
            (f"Level of {printable(models[0].name)}", models[0].metrics[metric.id].or_zero),
        )
        for metric in map(d.task.metric, ("accuracy", d.lead_id))
    ]
    return [
        Paragraph(say.introduction(d.model.name)),
        Table(say.side_by_side(), ["Metric", *(label(model.name) for model in models)], rows),
        Figure(say.dots(), say.dots_described(), charts),
        *(block for pair in d.comparisons for block in _pair(d, say, pair)),
    ]


def _pair(d: Diagnosis, say: Sentences, pair: Comparison) -> list[Block]:
    sampling = d.results.sampling
    are_plain_rows = sampling is not None and not sampling.weighted and sampling.clusters is None
    changes = [d.figure(name)._replace(estimate=change) for name, change in pair.metrics.items()]
    rows = [[Cell(capital(say.named(change))), *map(Cell, difference(change))] for change in changes]
    blocks: list[Block] = [
        Heading(say.heading(pair)),
        Paragraph(say.outcome(pair, len(d.results.comparisons), are_plain_rows, ranks_differently(pair))),
        Table(say.differences(pair), ["Metric", "Change", say.interval_name()], rows),
        _losses(d, say, pair),
    ]
    if not d.results.weighted:
        scope = Scope({"fixed": pair.fixed, "broken": pair.broken, "N": d.results.n})
        blocks.append(work(say, _NET, scope, say.net_change()))
    return blocks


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
