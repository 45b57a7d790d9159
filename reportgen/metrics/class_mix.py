"""The rates that a group would have if the model treated each true class there as it does in all the rows."""

from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Floats, add_up
from reportgen.metrics.sample import FALSE_ALARM, HIT, MISS, Sample

# A rarer label set would be compared with itself, so it stands with the others of its size.
FEWEST_ROWS_OF_A_SET = 10


class ClassMix:
    """Indirect standardisation. Each table says what one row of a true class, or label set, is expected to add."""

    def __init__(self, whole: Sample, watched: Sequence[int]) -> None:
        truth, sets = whole.cells.truth, whole.cells.sets
        codes = np.arange(whole.classes if sets is None else len(sets.offsets) - 1)
        code, member = (codes, codes) if sets is None else sets.expand(codes)
        self.size = add_up(code, None, len(codes))
        is_own = (add_up(truth, whole.count, len(codes)) >= FEWEST_ROWS_OF_A_SET) | (sets is None)
        stratum = np.where(is_own, codes, len(codes) + self.size.astype(np.intp))

        def mean(events: Floats, chances: Floats) -> Floats:
            length = int(stratum.max()) + 1
            sums = (add_up(stratum[truth], whole.mass * part, length) for part in (events, chances))
            return share(*sums)[stratum]

        every_row = np.ones(len(truth))
        recall = share(whole.counts[HIT], whole.counts[HIT] + whole.counts[MISS])
        self.right = mean(whole.right * every_row, every_row)
        self.hits = add_up(code, recall[member], len(codes))
        # Sets of one size differ in which labels they lack, and some labels are added more readily than others.
        alarm_rate = share(whole.counts[FALSE_ALARM], whole.total - whole.counts[HIT] - whole.counts[MISS])
        exposure = np.maximum(alarm_rate.sum() - add_up(code, alarm_rate[member], len(codes)), 0)
        self.alarms = exposure * mean(whole.per_row[FALSE_ALARM], exposure[truth])
        self.lacks, self.own_alarms = np.ones((2, len(watched), len(codes)))
        for place, label in enumerate(watched):
            self.lacks[place, code[member == label]] = 0
            alarmed = add_up(whole.cell[(whole.kind == FALSE_ALARM) & (whole.label == label)], None, len(truth))
            self.own_alarms[place] = mean(alarmed, self.lacks[place, truth]) * self.lacks[place]
        self.flagged = self.own_alarms + (1 - self.lacks) * recall[list(watched), None]


def expected(table: Floats, group: Sample) -> Floats:
    """The sum of one of the tables over a group's rows."""
    return table[..., group.cells.truth] @ group.mass


def share(part: Floats, whole: Floats) -> Floats:
    """A share of nothing is 0."""
    return np.divide(part, whole, out=np.zeros(np.shape(part)), where=whole > 0)
