"""The partitions that the group columns make, and the figures of each group."""

from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import Ints, add_up, distinct, positions
from reportgen.exceptions import InputError
from reportgen.metrics import catalog
from reportgen.metrics.catalog import Metric
from reportgen.metrics.gaps import find_gaps, is_enough
from reportgen.metrics.impact import impact_ratios
from reportgen.metrics.measure import Plan, measure, with_metrics
from reportgen.metrics.rates import Rate, RateCounter, Roles
from reportgen.metrics.references import find_references
from reportgen.metrics.sample import Sample
from reportgen.metrics.task import task_of
from reportgen.predictions import Predictions
from reportgen.results import POOLED, Gap, Group

MOST_GROUPS = 20_000
# More columns are reported each alone, since their intersections would be too many to judge.
MOST_CROSSED_COLUMNS = 3
# With more classes than this and none named positive, only recall is compared class by class.
MOST_WATCHED_CLASSES = 10
OF_EACH_CLASS = (catalog.PRECISION, catalog.RECALL, catalog.F1, *catalog.ERROR_RATES, catalog.SELECTION_RATE)

# Each group is named by its value in each column.
Groups = list[tuple[dict[str, str], Ints]]


def split(rows: Predictions, smallest_named: int, asked: Collection[str | None]) -> list[Groups]:
    """A partition for each column and, of a few columns, for each combination.

    Tiny groups are pooled, but for those that a requirement has `asked` for as `column=value`.
    """
    partitions, total = [], 0
    is_crossed = len(rows.groups) <= MOST_CROSSED_COLUMNS or not rows.is_guarded
    for size in range(1, len(rows.groups) + 1 if is_crossed else 2):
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
    return [(by, cells) for by, cells in groups if is_large_enough(by, cells.n, smallest)]


def is_large_enough(by: dict[str, str], n: int, smallest: int) -> bool:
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
    if not partitions:
        return [], []
    references = find_references(plan.settings.reference_group, (by for groups in partitions for by, _ in groups))
    counter = RateCounter(Sample(rows.cells, plan.model), plan.listed)
    all_groups, all_rates = [], []
    for partition in partitions:
        groups, counted = [], []
        for by, (metrics, classes, counts, _) in measure(rows, partition, plan):
            n = counts.sample.cells.n
            too_small = not is_large_enough(by, n, plan.settings.min_group)
            groups.append(Group(by, n, too_small, counts.confusion(), metrics, classes))
            counted.append(counter.count(counts))
        roles = Roles.of(groups, references)
        rates = counter.gather(roles if rows.is_guarded else roles._replace(can_lead=roles.judged), counted)
        groups = _with_uncompared_rates(groups, rates, plan.settings.min_group)
        all_groups += _with_impact_ratios(groups, rates, rows.positive_label, plan.level)
        all_rates.append(rates)
    gaps = find_gaps(all_rates, plan.level, plan.settings.min_group)
    return _with_decisive_groups(all_groups, gaps), gaps


def _with_uncompared_rates(groups: list[Group], rates: list[Rate], smallest: int) -> list[Group]:
    lacking: list[list[tuple[str, str | None]]] = [[] for _ in groups]
    for rate in rates:
        if rate.measure.is_within_class and not rate.measure.is_screened and rate.defined.any():
            for position in np.flatnonzero(rate.roles.judged & ~is_enough(rate, smallest)):
                lacking[position].append((rate.measure.metric.id, rate.measure.label))
    return [replace(group, uncompared=own) if own else group for group, own in zip(groups, lacking, strict=True)]


def _with_decisive_groups(groups: list[Group], gaps: list[Gap]) -> list[Group]:
    """A small group that has a clear gap was not too small to judge."""
    clear = [own for gap in gaps for own in (gap, *gap.further) if own.significant]
    named = {tuple(by.items()) for gap in clear for by in (gap.highest, gap.lowest, *gap.also_worse)}
    return [
        replace(group, too_small=False)
        if tuple(group.by.items()) in named and POOLED not in group.by.values()
        else group
        for group in groups
    ]


def _with_impact_ratios(
    groups: list[Group], rates: list[Rate], positive: str | None, level: float | None
) -> list[Group]:
    selection_rates = [rate for rate in rates if rate.measure.metric is catalog.SELECTION_RATE]
    ratios = {str(rate.measure.label): impact_ratios(rate, level) for rate in selection_rates}
    completed = []
    for position, group in enumerate(groups):
        own = {label: {catalog.IMPACT_RATIO.id: of_groups[position]} for label, of_groups in ratios.items()}
        metrics = group.metrics if positive is None else group.metrics | own[positive]
        completed.append(replace(group, metrics=metrics, classes=with_metrics(group.classes, own)))
    return completed
