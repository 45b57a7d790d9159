"""The rates that groups are compared in, each gathered across the groups of a partition."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from reportgen.arrays import Bools, Floats
from reportgen.metrics import catalog
from reportgen.metrics.catalog import Metric
from reportgen.metrics.counts import CountMetrics
from reportgen.metrics.proportions import Shares
from reportgen.metrics.sample import HIT, MISS
from reportgen.results import Group


class Events(NamedTuple):
    """What one rate of one group rests on: its `Shares`, and the number of rows that it is a share of."""

    good: float
    bad: float
    odds_scale: float
    rows: float


# By metric and class. Accuracy has no class.
GroupEvents = dict[tuple[Metric, str | None], Events]


class Rate(Struct, frozen=True):
    """The arrays have one entry for each group."""

    metric: Metric
    label: str | None
    groups: list[Group]
    values: Floats
    shares: Shares
    rows: Floats

    @property
    def defined(self) -> Bools:
        return self.shares.good + self.shares.bad > 0

    @property
    def judged(self) -> Bools:
        return self.defined & [not group.too_small for group in self.groups]

    @property
    def pairs(self) -> int:
        return len(self.groups) * (len(self.groups) - 1) // 2

    def among(self, kept: Bools) -> "Rate":
        groups, shares = list(compress(self.groups, kept)), Shares(*(part[kept] for part in self.shares))
        return Rate(self.metric, self.label, groups, self.values[kept], shares, self.rows[kept])


def count_events(counts: CountMetrics, watched: Sequence[int]) -> GroupEvents:
    sample, n = counts.sample, counts.sample.cells.n
    true_rows = sample.row_counts[HIT] + sample.row_counts[MISS]
    rows = {
        catalog.SELECTION_RATE: np.full_like(true_rows, n),
        catalog.RECALL: true_rows,
        catalog.FALSE_POSITIVE_RATE: n - true_rows,
    }
    accuracy = Events._make([*(part.item() for part in counts.accuracy_shares), n])
    events: GroupEvents = {(catalog.ACCURACY, None): accuracy}
    for metric, good, bad, odds_scale in zip(rows, *counts.moments.shares(list(rows)), strict=True):
        for label in watched:
            events[metric, sample.cells.labels[label]] = Events(
                good[label], bad[label], odds_scale[label], rows[metric][label]
            )
    return events


def gather_rates(groups: list[Group], events: list[GroupEvents]) -> list[Rate]:
    rates = []
    for metric, label in events[0]:
        good, bad, odds_scale, rows = np.array([own[metric, label] for own in events]).T
        owners = [group if label is None else group.classes[label] for group in groups]
        values = np.array([owner.metrics[metric.id].or_zero for owner in owners])
        rates.append(Rate(metric, label, groups, values, Shares(good, bad, odds_scale), rows))
    return rates
