"""The figures of each group."""

from collections import defaultdict

from reportgen.document.blocks import Block, Cell, Figure, Fold, Heading, Paragraph, Table
from reportgen.document.charts import dot_plot
from reportgen.document.gaps import gap_table, short_name, worked_gaps
from reportgen.document.tables import column_titles, count_cells, estimate_cells
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.groups import telling_gaps
from reportgen.metrics import catalog
from reportgen.metrics.gaps import FEWEST_ROWS_FOR_A_RATE
from reportgen.results import POOLED, Gap, Group
from reportgen.text import capital, label, printable
from reportgen.wording.sentences import Sentences

MOST_SHOWN, MOST_FOLDED, MOST_CLASS_ROWS = 20, 1000, 200
_ERRORS = [metric.id for metric in catalog.ERROR_RATES]
_SELECTION = ["selection_rate", "impact_ratio"]


def group_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    partitions: dict[tuple[str, ...], list[Group]] = defaultdict(list)
    for group in d.model.groups:
        partitions[tuple(group.by)].append(group)
    if not partitions:
        return []
    blocks: list[Block] = [Paragraph(_introduction(d, say))]
    for columns, groups in partitions.items():
        title = say.by_column(*columns) if len(columns) == 1 else say.by_columns(columns, len(groups))
        is_open = len(columns) == 1 or any(tuple(gap.highest) == columns for gap in telling_gaps(d.model))
        content = _partition(d, say, groups, [gap for gap in d.model.gaps if tuple(gap.highest) == columns], is_open)
        blocks += [Heading(title), *content] if is_open else [Fold(title, content)]
    return blocks + worked_gaps(d, say)


def _introduction(d: Diagnosis, say: Sentences) -> str:
    gaps, settings = d.model.gaps, d.results.settings
    if not gaps or not d.sampled:
        outcome = say.cannot_test() if gaps else say.cannot_compare()
    else:
        outcome = (say.some_gap if any(gap.significant for gap in gaps) else say.no_gap)(gaps[0].comparisons)
    return say.introduction(
        outcome=outcome,
        smallest=settings.min_group,
        smallest_rate=min(settings.min_group, FEWEST_ROWS_FOR_A_RATE),
        smallest_named=settings.smallest_named if any(POOLED in g.by.values() for g in d.model.groups) else None,
    )


def _name(say: Sentences, group: Group) -> Cell:
    remark = say.pooled() if POOLED in group.by.values() else say.too_small() if group.too_small else ""
    return Cell(label(short_name(group.by)), remark)


def _partition(d: Diagnosis, say: Sentences, groups: list[Group], gaps: list[Gap], is_open: bool) -> list[Block]:
    shown = groups
    if len(groups) > MOST_SHOWN:
        shown = sorted(groups, key=lambda group: (group.too_small, group.metrics["accuracy"].or_zero))[:MOST_SHOWN]
    blocks: list[Block] = [_overview(d, say, shown, say.overview(len(shown), len(groups), d.results.positive))]
    if is_open:
        blocks.append(_figure(d, say, shown))
    if gaps:
        blocks.append(gap_table(d, say, gaps))
    if details := _details(d, say, shown):
        blocks.append(Fold(say.details(), [details]) if is_open else details)
    if len(groups) > MOST_SHOWN:
        table = _overview(d, say, groups[:MOST_FOLDED], say.every_caption(d.results.positive))
        summary = say.every(len(table.rows), len(groups))
        blocks += [Fold(summary, [table])] if is_open else [Heading(summary), table]
    return blocks


def _overview(d: Diagnosis, say: Sentences, groups: list[Group], caption: str) -> Table:
    positive, rows = d.results.positive, []
    ids = ["accuracy", "f1", *_SELECTION] if positive else d.task.of_groups
    for group in groups:
        entry = group.classes[positive] if positive else None
        counts = (entry.tp, entry.fp, entry.fn, entry.tn) if entry else ()
        rows.append([_name(say, group), *count_cells(group.n, *counts), *estimate_cells(d, group.metrics, ids)])
    header = ["Group", "Rows", *(["TP", "FP", "FN", "TN"] if positive else []), *column_titles(d, ids)]
    return Table(caption, header, rows)


def _details(d: Diagnosis, say: Sentences, groups: list[Group]) -> Table | None:
    if positive := d.results.positive:
        rows = [[_name(say, group), *estimate_cells(d, group.metrics, _ERRORS)] for group in groups]
        has_undefined = any(group.metrics[name].value is None for group in groups for name in _ERRORS)
        return Table(say.error_rates(positive, has_undefined), ["Group", *column_titles(d, _ERRORS)], rows)
    if len(groups) * len(d.classes) > MOST_CLASS_ROWS:
        return None
    ids = [*_ERRORS, *_SELECTION]
    rows = [
        [
            Cell(
                f"{label(short_name(group.by))}: {label(name)}",
                f"TP {entry.tp:,.0f}, FP {entry.fp:,.0f}, FN {entry.fn:,.0f}, TN {entry.tn:,.0f}",
            ),
            *estimate_cells(d, entry.metrics, ids),
        ]
        for group in groups
        for name, entry in group.classes.items()
    ]
    return Table(say.each_class(), ["Group and class", *column_titles(d, ids)], rows)


def _figure(d: Diagnosis, say: Sentences, groups: list[Group]) -> Figure:
    ids = ["recall", "false_positive_rate"] if d.results.positive else ["accuracy", "macro_f1"]
    figures = [d.figure(name) for name in ids if d.metrics[name].value is not None]
    charts = [
        dot_plot(
            capital(metric.name),
            {printable(short_name(group.by)): group.metrics[metric.id] for group in groups},
            metric.percent,
            ("All rows", overall.or_zero),
        )
        for metric, overall, _ in figures
    ]
    return Figure(say.dots(figures), say.dots_described(figures), charts)
