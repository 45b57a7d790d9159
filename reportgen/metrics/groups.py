"""The partitions that the group columns make, and the figures of each group."""

from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import Ints, add_up, distinct, positions
from reportgen.errors import InputError
from reportgen.metrics import catalog
from reportgen.metrics.catalog import Metric
from reportgen.metrics.gaps import find_gaps
from reportgen.metrics.impact import impact_ratios
from reportgen.metrics.measure import Plan, measure, with_metrics
from reportgen.metrics.rates import Rate, count_events, gather_rates
from reportgen.metrics.task import task_of
from reportgen.predictions import Predictions
from reportgen.results import POOLED, Gap, Group

MOST_GROUPS = 20_000
# With more classes than this and none named positive, gaps are sought in accuracy alone.
MOST_WATCHED_CLASSES = 10
OF_EACH_CLASS = (catalog.PRECISION, catalog.RECALL, catalog.F1, *catalog.ERROR_RATES, catalog.SELECTION_RATE)

# Each group is named by its value in each column.
Groups = list[tuple[dict[str, str], Ints]]


def split(rows: Predictions, smallest_named: int, asked: Collection[str | None]) -> list[Groups]:
    """A partition for each column and each combination of columns.

    Tiny groups are pooled, but for those that a requirement has `asked` for as `column=value`.
    """
    partitions, total = [], 0
    for size in range(1, len(rows.groups) + 1):
        for columns in combinations(rows.groups.items(), size):
            example, group = distinct([column.codes for _, column in columns])
            total += len(example)
            if total > MOST_GROUPS:
                raise InputError(
                    f"The --by columns make more than {MOST_GROUPS:,} groups and intersections. "
                    "Name fewer columns, or bin numeric ones with --cut."
                )
            names = [{name: column.values[column.codes[row]] for name, column in columns} for row in example]
            is_asked = [size == 1 and "=".join(*by.items()) in asked for by in names]
            is_named = (add_up(group, rows.count) >= smallest_named) | is_asked
            members = positions(np.where(is_named[group], group, len(names)))
            names.append(dict.fromkeys(names[0], POOLED))
            partitions.append([(names[code], subset) for code, subset in members.items()])
    return partitions


def judged_groups(
    rows: Predictions, partitions: list[Groups], smallest: int
) -> list[tuple[dict[str, str], Predictions]]:
    """The cells of every group that is large enough to judge."""
    groups = [(by, rows.take(subset).cells) for partition in partitions for by, subset in partition]
    return [(by, cells) for by, cells in groups if _is_judged(by, cells.n, smallest)]


def _is_judged(by: dict[str, str], n: int, smallest: int) -> bool:
    return n >= smallest and POOLED not in by.values()


def group_plan(rows: Predictions, full: Plan, asked: Sequence[Metric]) -> Plan:
    """What every group gets, and those metrics of the `full` plan that are `asked` of groups."""
    wanted = {*task_of(rows).of_groups, *(metric.id for metric in asked)}
    further = [metric for metric in full.metrics if metric.id in wanted and metric not in OF_EACH_CLASS]
    watched = range(len(rows.labels)) if rows.positive is None else [rows.positive]
    listed = watched if len(watched) <= MOST_WATCHED_CLASSES else []
    return replace(full, metrics=[*OF_EACH_CLASS, *further], listed=listed)


def measure_groups(rows: Predictions, partitions: list[Groups], plan: Plan) -> tuple[list[Group], list[Gap]]:
    """Gaps and impact ratios are found for the classes that the plan lists."""
    all_groups, all_rates = [], []
    for partition in partitions:
        groups, events = [], []
        for by, (metrics, classes, counts, _) in measure(rows, partition, plan):
            n = counts.sample.cells.n
            too_small = not _is_judged(by, n, plan.settings.min_group)
            groups.append(Group(by, n, too_small, counts.confusion(), metrics, classes))
            events.append(count_events(counts, plan.listed))
        rates = gather_rates(groups, events)
        all_groups += _with_impact_ratios(groups, rates, rows.positive_label, plan.level)
        all_rates.append(rates)
    return all_groups, find_gaps(all_rates, plan.level, plan.settings.min_group)


def _with_impact_ratios(
    groups: list[Group], rates: list[Rate], positive: str | None, level: float | None
) -> list[Group]:
    selection_rates = [rate for rate in rates if rate.metric is catalog.SELECTION_RATE]
    ratios = {str(rate.label): impact_ratios(rate, level) for rate in selection_rates}
    completed = []
    for position, group in enumerate(groups):
        own = {label: {catalog.IMPACT_RATIO.id: of_groups[position]} for label, of_groups in ratios.items()}
        metrics = group.metrics if positive is None else group.metrics | own[positive]
        completed.append(replace(group, metrics=metrics, classes=with_metrics(group.classes, own)))
    return completed
