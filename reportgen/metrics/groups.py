"""The figures of each group of rows, and of each intersection of groups."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

import numpy as np

from reportgen.arrays import Ints, add_up, distinct
from reportgen.errors import InputError
from reportgen.metrics import catalog
from reportgen.metrics.catalog import Metric
from reportgen.metrics.counts import CountMetrics
from reportgen.metrics.gaps import GroupRates, find_gaps
from reportgen.metrics.sample import Sample
from reportgen.predictions import Predictions
from reportgen.results import POOLED, Gap, Group

MOST_GROUPS = 20_000
# With more classes than this and none named positive, gaps are sought in accuracy alone.
MOST_WATCHED_CLASSES = 10

GroupCells = tuple[dict[str, str], Predictions]


def split(cells: Predictions, smallest_named: int, asked: Collection[str | None]) -> list[list[GroupCells]]:
    """For each column and each combination of columns, the cells of every group that has rows.

    Tiny groups are pooled, but for those that a requirement has `asked` for as `column=value`.
    """
    partitions, total = [], 0
    for size in range(1, len(cells.groups) + 1):
        for columns in combinations(cells.groups, size):
            example, group = distinct([cells.groups[column].codes for column in columns])
            total += len(example)
            if total > MOST_GROUPS:
                raise InputError(
                    f"The --by columns make more than {MOST_GROUPS:,} groups and intersections. "
                    "Name fewer columns, or bin numeric ones with --cut."
                )
            partitions.append((columns, example, group))

    def members(columns: Sequence[str], example: Ints, group: Ints) -> Iterator[GroupCells]:
        names = [
            {name: cells.groups[name].values[cells.groups[name].codes[row]] for name in columns} for row in example
        ]
        is_asked = [len(by) == 1 and "=".join(*by.items()) in asked for by in names]
        is_named = (add_up(group, cells.count) >= smallest_named) | is_asked
        group = np.where(is_named[group], group, len(names))
        names.append(dict.fromkeys(columns, POOLED))
        ends = np.cumsum(np.bincount(group, minlength=len(names)))[:-1]
        for by, rows in zip(names, np.split(np.argsort(group, kind="stable"), ends), strict=True):
            if len(rows):
                yield by, cells.take(rows)

    return [list(members(*partition)) for partition in partitions]


def is_judged(by: dict[str, str], rows: Predictions, smallest: int) -> bool:
    return rows.n >= smallest and POOLED not in by.values()


def group_results(
    partitions: list[list[GroupCells]], model: int, level: float | None, smallest: int, asked: Sequence[str]
) -> tuple[list[Group], list[Gap]]:
    """`asked` names further metrics that a requirement needs for every group."""
    if not partitions:
        return [], []
    cells = partitions[0][0][1]
    watched = [cells.positive] if cells.positive is not None else list(range(len(cells.labels)))
    watched = watched if len(watched) <= MOST_WATCHED_CLASSES else []
    per_class = [catalog.PRECISION, catalog.RECALL, catalog.F1, *catalog.ERROR_RATES, catalog.SELECTION_RATE]
    per_class += [m for m in catalog.class_metrics(catalog.betas_in(asked)) if m.id in asked and m not in per_class]
    groups, all_rates = [], []
    for partition in partitions:
        rates = GroupRates(cells.labels, watched, smallest)
        for by, rows in partition:
            counts = CountMetrics(Sample(rows, model), level)
            classes = counts.classes(per_class, always=watched)
            metrics = counts.overall(_overall_metrics(counts.sample, asked))
            rates.add(
                Group(by, rows.n, not is_judged(by, rows, smallest), counts.confusion(), metrics, classes), counts
            )
        rates.add_impact_ratios(level)
        if cells.positive is not None:
            for group in rates.groups:
                group.metrics.update(group.classes[cells.labels[cells.positive]].metrics)
        groups += rates.groups
        all_rates.append(rates)
    return groups, find_gaps(all_rates, level)


def _overall_metrics(sample: Sample, asked: Sequence[str]) -> list[Metric]:
    wanted = {"accuracy", "macro_f1", *asked, *(["micro_f1"] if sample.multilabel else [])}
    known = catalog.overall_metrics(catalog.betas_in(asked), sample.multilabel, sample.unanswered)
    return [metric for metric in known if metric.id in wanted]
