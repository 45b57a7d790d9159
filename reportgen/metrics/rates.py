"""The rates that groups are compared in, each gathered across the groups of a partition."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from reportgen.arrays import Bools, Floats
from reportgen.metrics import catalog
from reportgen.metrics.catalog import Metric
from reportgen.metrics.class_mix import ClassMix, expected, share
from reportgen.metrics.counts import CountMetrics
from reportgen.metrics.proportions import Shares, unit_shares
from reportgen.metrics.sample import FALSE_ALARM, HIT, MISS, Sample
from reportgen.results import MISSING_GROUP, POOLED, GapId, Group

# Beyond the watched classes, this many of the largest are screened for a group that misses them.
MOST_SCREENED_CLASSES = 100
ADJUSTED = ("adjusted_accuracy", "adjusted_recall", "adjusted_false_positive_rate")
_OF_A_CLASS: dict[GapId, Metric] = {
    "demographic_parity": catalog.SELECTION_RATE,
    "equal_opportunity": catalog.RECALL,
    "predictive_equality": catalog.FALSE_POSITIVE_RATE,
}


def is_within_class(gap_id: GapId, is_binary: bool) -> bool:
    """Whether the mix of true classes cannot move a gap. With more than two, it moves a false positive rate."""
    return gap_id in ("equal_opportunity", *ADJUSTED) or (is_binary and gap_id == "predictive_equality")


class Measure(NamedTuple):
    """With no label, the rate is of all classes together. One that is screened is reported only if it has a gap."""

    id: GapId
    metric: Metric
    label: str | None
    is_within_class: bool
    is_screened: bool = False


class Roles(NamedTuple):
    """One entry for each group of a partition. Only one that `can_lead` is held up as the standard for others."""

    groups: list[Group]
    judged: Bools
    can_lead: Bools
    reference: int | None

    @classmethod
    def of(cls, groups: list[Group], references: dict[str, str]) -> "Roles":
        judged = np.array([not group.too_small for group in groups])
        can_lead = np.array([not {MISSING_GROUP, POOLED} & set(group.by.values()) for group in groups])
        reference = next((i for i, group in enumerate(groups) if group.by.items() <= references.items()), None)
        return cls(groups, judged, can_lead, reference)


class Rate(Struct, frozen=True):
    """The arrays have one entry for each group. `rows` are those that the rate is a share of."""

    measure: Measure
    roles: Roles
    values: Floats
    expected: Floats
    rows: Floats
    shares: Shares

    @property
    def defined(self) -> Bools:
        return self.shares.good + self.shares.bad > 0


class RateCounter:
    """Chooses the measures for one model, and counts them in any group."""

    def __init__(self, whole: Sample, watched: Sequence[int]) -> None:
        labels, self.watched, self.mix = whole.cells.labels, list(watched), ClassMix(whole, watched)
        is_binary, self.has_sets = whole.task.id == "binary", not whole.task.exclusive
        largest = np.argsort(-whole.class_shares, kind="stable")[: 0 if is_binary else MOST_SCREENED_CLASSES]
        self.screened = [int(label) for label in largest if label not in watched]
        measures = [Measure("accuracy", catalog.ACCURACY, None, False)]
        for gap_id, metric in _OF_A_CLASS.items():
            measures += [Measure(gap_id, metric, labels[k], is_within_class(gap_id, is_binary)) for k in watched]
        measures += [Measure("equal_opportunity", catalog.RECALL, labels[k], True, True) for k in self.screened]
        if self.has_sets:
            measures.append(Measure("adjusted_recall", catalog.RECALL, None, True))
            measures.append(Measure("adjusted_false_positive_rate", catalog.FALSE_POSITIVE_RATE, None, True))
        # Each measure, with the line of `count` that it reads.
        self.lines = [(measure, line) for line, measure in enumerate(measures)]
        for measure, line in list(self.lines):
            if measure.id == "accuracy" and not self.has_sets:
                self.lines.append((measure._replace(id="adjusted_accuracy", is_within_class=True), line))
            # Unless one class is singled out, a false alarm is judged as the miss of another class.
            elif measure.id == "predictive_equality" and not is_binary and (self.has_sets or len(watched) == 1):
                self.lines.append((measure._replace(id="adjusted_false_positive_rate", is_within_class=True), line))

    def count(self, counts: CountMetrics) -> Floats:
        """One column for each measure: its value, the expected value, its rows, and the parts of its `Shares`."""
        sample, mix, n = counts.sample, self.mix, counts.sample.cells.n
        metrics, own = list(_OF_A_CLASS.values()), self.watched
        accuracy = sample.scope.evaluate(sample.task.accuracy.expression)
        parts = [_stacked(accuracy, expected(mix.right, sample) / sample.total, n, *counts.accuracy_shares)]
        true_rows = sample.row_counts[HIT] + sample.row_counts[MISS]
        values = np.nan_to_num([sample.scope.evaluate(metric.symbol) for metric in metrics])
        rows = [np.full_like(true_rows, n), true_rows, n - true_rows]
        table = np.array([values, np.zeros_like(values), rows, *counts.moments.shares(metrics)])
        table[1, 0, own] = expected(mix.flagged, sample) / sample.total
        table[1, 2, own] = share(expected(mix.own_alarms, sample), expected(mix.lacks, sample))
        parts += [table[:, :, own].reshape(len(table), -1), table[:, 1, self.screened]]
        return np.hstack(parts + (self._of_all_labels(sample) if self.has_sets else []))

    def _of_all_labels(self, sample: Sample) -> list[Floats]:
        """Recall and false positive rate over every label of every row."""
        units, present = sample.units, self.mix.size[sample.cells.truth]
        parts = []
        for events, chances, table in (
            (sample.per_row[HIT], present, self.mix.hits),
            (sample.per_row[FALSE_ALARM], sample.classes - present, self.mix.alarms),
        ):
            total = sample.mass @ chances
            shares = unit_shares(units, units.totals(events), units.totals(chances - events))
            rates = share(np.array([sample.mass @ events, expected(table, sample)]), total)
            parts.append(_stacked(*rates, sample.count @ (chances > 0), *shares))
        return parts

    def gather(self, roles: Roles, counted: list[Floats]) -> list[Rate]:
        table = np.array(counted).T
        return [
            Rate(measure, roles, table[line, 0], table[line, 1], table[line, 2], Shares(*table[line, 3:]))
            for measure, line in self.lines
        ]


def _stacked(*numbers: Floats | float) -> Floats:
    return np.hstack(numbers)[:, None]
