"""The figures of each group."""

from collections import defaultdict

from reportgen.document.blocks import Block, Cell, Figure, Fold, Heading, Paragraph, Table
from reportgen.document.charts import dot_plot
from reportgen.document.gaps import gap_table, short_name, worked_gaps
from reportgen.document.tables import column_titles, count_cells, estimate_cells
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.group_gaps import base_class, below_references, clear_gaps, every_gap, weakest
from reportgen.findings.group_likeness import errors_say_little, uncompared
from reportgen.findings.group_ranking import ranking_gaps
from reportgen.metrics import catalog
from reportgen.metrics.gaps import FEWEST_ROWS_FOR_A_RATE
from reportgen.metrics.references import find_references
from reportgen.results import POOLED, Group
from reportgen.rounding import percent
from reportgen.text import capital, label, printable
from reportgen.wording.sentences import Sentences

MOST_SHOWN, MOST_FOLDED, MOST_CLASS_ROWS = 20, 1000, 200
_ERRORS = [metric.id for metric in catalog.ERROR_RATES]
_SELECTION = ["selection_rate", "impact_ratio"]
_WITHIN_CLASS = ["recall", "false_positive_rate"]


def group_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    if not d.model.groups:
        return []
    section = _Section(d, say)
    blocks: list[Block] = [Paragraph(section.conclusion()), Paragraph(section.caveats(), "aside")]
    for columns in section.partitions:
        blocks += section.partition(columns)
    return blocks + ([] if d.is_unusable else worked_gaps(d, say, section.references))


class _Section:
    def __init__(self, d: Diagnosis, say: Sentences) -> None:
        self.d, self.say, self.positive = d, say, d.results.positive
        self.partitions: dict[tuple[str, ...], list[Group]] = defaultdict(list)
        for group in d.model.groups:
            self.partitions[tuple(group.by)].append(group)
        self.references = find_references(d.results.settings.reference_group, (g.by for g in d.model.groups))
        self.clear, self.weakest = [own[0] for own in clear_gaps(d)], weakest(d)
        clear_ends = [by for gap in every_gap(d) if gap.significant for by in (gap.highest, gap.lowest)]
        self.singled_out = [*clear_ends, *([self.weakest.worse.by] if self.weakest else [])]
        self.failed = [rule.by for rule in d.results.requirements if not rule.met]

    def conclusion(self) -> str:
        d, say, worst = self.d, self.say, self.weakest
        if d.is_unusable:
            return say.no_conclusion()
        if not d.model.gaps or not d.sampled:
            return say.cannot_test() if d.model.gaps else say.cannot_compare()
        parts = [say.ranks_worse(rankings)] if (rankings := ranking_gaps(d)) else []
        if self.clear:
            parts.append(say.some_gap(sorted((list(own.columns) for own in self.clear), key=len), self.clear[0]))
            parts += [say.all_below_reference(reference, worse) for reference, worse in below_references(d) if worse]
        elif errors_say_little(d):
            parts.append(say.says_little())
        else:
            is_explained = any(gap.significant for gap in every_gap(d))
            parts.append(say.no_gap(worst if worst and worst.size.estimate.value else None, is_explained))
        return " ".join([*parts, say.not_compared(lacking)] if (lacking := uncompared(d)) else parts)

    def caveats(self) -> str:
        settings, has_pool = self.d.results.settings, any(POOLED in g.by.values() for g in self.d.model.groups)
        return self.say.caveats(
            references=[{column: value} for column, value in self.references.items()],
            smallest=settings.min_group,
            smallest_rate=min(settings.min_group, FEWEST_ROWS_FOR_A_RATE),
            smallest_named=settings.smallest_named if has_pool else None,
        )

    def partition(self, columns: tuple[str, ...]) -> list[Block]:
        """A column's table stands open. Its gaps and chart do so only where a gap is clear."""
        say, groups = self.say, self.partitions[columns]
        shown = groups if len(groups) <= MOST_SHOWN else sorted(groups, key=self._rank)[:MOST_SHOWN]
        caption = say.overview(len(shown), len(groups), self.positive, base_class(self.d), bool(self.references))
        has_gap = any(own.columns == columns for own in self.clear)
        is_open = not self.d.is_unusable and (len(columns) == 1 or has_gap)
        gaps = [] if self.d.is_unusable else [gap for gap in self.d.model.gaps if tuple(gap.highest) == columns]
        evidence: list[Block] = [self._figure(shown)] if is_open else []
        evidence += [gap_table(self.d, say, gaps)] if gaps else []
        details: list[Block] = [*filter(None, [self._details(shown)])]
        if len(groups) > MOST_SHOWN:
            details.append(self._overview(groups[:MOST_FOLDED], say.every(min(len(groups), MOST_FOLDED), len(groups))))
        title = say.by_column(*columns) if len(columns) == 1 else say.by_columns(columns, len(groups))
        overview = self._overview(shown, caption)
        if not is_open:
            return [Fold(title, [overview, *evidence, *details])]
        is_worst = has_gap and self.clear[0].columns == columns
        seen, folded = (evidence, details) if is_worst else ([], evidence + details)
        return [Heading(title), overview, *seen, *([Fold(say.details(columns, is_worst), folded)] if folded else [])]

    def _rank(self, group: Group) -> tuple[bool, bool, float]:
        return group.by not in self.singled_out, group.too_small, group.metrics["accuracy"].or_zero

    def _name(self, group: Group) -> Cell:
        say, remark = self.say, ""
        if POOLED in group.by.values():
            remark = say.pooled()
        elif group.by.items() <= self.references.items():
            remark = say.reference()
        elif group.too_small or group.n < self.d.results.settings.min_group:
            remark = say.too_small() if group.too_small and group.by not in self.failed else say.decisive()
        return Cell(label(short_name(group.by)), remark)

    def _base_rate(self, group: Group) -> Cell:
        name = base_class(self.d)
        own = max(group.classes, key=lambda own: group.classes[own].support) if name is None else name
        entry = group.classes.get(own)
        return Cell(percent(entry.support / entry.total if entry else 0), label(own) if name is None else "")

    def _overview(self, groups: list[Group], caption: str) -> Table:
        d = self.d
        ids = [*_WITHIN_CLASS, "accuracy", *_SELECTION] if self.positive else list(d.task.of_groups)
        ids += ["roc_auc"] * (d.model.threshold_is_default and any("roc_auc" in group.metrics for group in groups))
        rows = [
            [self._name(group), *count_cells(group.n), self._base_rate(group), *estimate_cells(d, group.metrics, ids)]
            for group in groups
        ]
        return Table(caption, ["Group", "Rows", "Base rate", *column_titles(d, ids)], rows)

    def _details(self, groups: list[Group]) -> Table | None:
        d, say = self.d, self.say
        if self.positive:
            ids, rows = ["f1", *_ERRORS[1:]], []
            for group in groups:
                own = group.classes[self.positive]
                counts = count_cells(own.tp, own.fp, own.fn, own.tn)
                rows.append([self._name(group), *counts, *estimate_cells(d, group.metrics, ids)])
            has_undefined = any(group.metrics[name].value is None for group in groups for name in ids)
            header = ["Group", "TP", "FP", "FN", "TN", *column_titles(d, ids)]
            return Table(say.error_rates(self.positive, has_undefined), header, rows)
        if len(groups) * len(d.classes) > MOST_CLASS_ROWS:
            return None
        ids = [*_ERRORS, *_SELECTION]
        rows = [
            [
                Cell(
                    f"{label(short_name(group.by))}: {label(name)}",
                    f"TP {entry.tp:,.0f}, FP {entry.fp:,.0f}, FN {entry.fn:,.0f}, TN {entry.tn:,.0f}",
                ),
                Cell(percent(entry.support / entry.total)),
                *estimate_cells(d, entry.metrics, ids),
            ]
            for group in groups
            for name, entry in group.classes.items()
        ]
        return Table(say.each_class(), ["Group and class", "Base rate", *column_titles(d, ids)], rows)

    def _figure(self, groups: list[Group]) -> Figure:
        d, ids = self.d, _WITHIN_CLASS if self.positive else ["accuracy", "macro_f1"]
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
        return Figure(
            f"groups:{','.join(groups[0].by)}", self.say.dots(figures), self.say.dots_described(figures), charts
        )
