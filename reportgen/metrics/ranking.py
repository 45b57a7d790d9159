"""How well one score ranks the rows of a class above the others: exact AUC, average precision and curves."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics.catalog import AVERAGE_PRECISION, ROC_AUC, Metric
from reportgen.metrics.expression import Scope
from reportgen.results import Curve

CURVE_LEVELS = 60
# The bias of the top-ranked row cannot be measured, so the measured part is scaled up to stand for it.
FLATTERY_MARGIN = 1.5


class RankEffects(Struct, frozen=True):
    """What one unit of weight adds to a metric: for a positive at each level, a negative tied with it,
    and a negative in each gap between levels. `fall` and `rise` are the most that one more unit could do."""

    positive: Floats
    tied: Floats
    gap: Floats
    fall: float
    rise: float
    correction: float = 0.0

    @property
    def table(self) -> Floats:
        return np.concatenate([self.gap, self.tied, self.positive])


def _sorted(scores: Floats, chosen: Bools, mass: Floats | None) -> tuple[Floats, Floats | None]:
    """The chosen scores in rising order, and the running total of their weights, starting from 0."""
    values = scores[chosen]
    if mass is None:
        values.sort()
        return values, None
    order = np.argsort(values, kind="stable")
    return values[order], np.concatenate([[0], np.cumsum(mass[chosen][order])])


def _weight_before(running: Floats | None, position: Ints) -> Floats:
    return position.astype(float) if running is None else running[position]


class Ranking:
    """Counts at each level, which is a distinct score of a positive row, from the highest down.

    Recall changes only at these levels, so they are all that the curves and the metrics need.
    """

    def __init__(self, scores: Floats, positive: Bools, mass: Floats | None) -> None:
        positives, positive_running = _sorted(scores, positive if mass is None else positive & (mass > 0), mass)
        self._negatives, negative_running = _sorted(scores, ~positive, mass)
        self.positives = float(len(positives) if positive_running is None else positive_running[-1])
        self.negatives = float(len(self._negatives) if negative_running is None else negative_running[-1])
        first = np.flatnonzero(np.diff(positives, prepend=-np.inf))
        rising = positives[first]
        below = np.searchsorted(self._negatives, rising)
        not_above = below.copy()
        if len(self._negatives):
            ties = np.flatnonzero(self._negatives.take(below, mode="clip") == rising)
            not_above[ties] = np.searchsorted(self._negatives, rising[ties], side="right")
        self.levels = rising[::-1]
        self.tp = self.positives - _weight_before(positive_running, first[::-1])
        self.fp = self.negatives - _weight_before(negative_running, below[::-1])
        self.tied = self.fp - (self.negatives - _weight_before(negative_running, not_above[::-1]))
        self.found = np.diff(self.tp, prepend=0)

    @property
    def defined(self) -> bool:
        return self.positives > 0 and self.negatives > 0

    @cached_property
    def precision(self) -> Floats:
        return self.tp / (self.tp + self.fp)

    @cached_property
    def sums(self) -> dict[str, float]:
        return {
            "positives": self.positives,
            "negatives": self.negatives,
            "pairs_in_order": float(np.sum(self.found * (self.negatives - self.fp))),
            "tied_pairs": float(np.sum(self.found * self.tied)),
            "sum_of_precisions": float(np.sum(self.found * self.precision)),
        }

    def value(self, metric: Metric) -> float:
        return min(float(Scope(self.sums).evaluate(metric.expression)), 1.0)

    def effects(self, metric: Metric, unit: float, other_unit: float) -> RankEffects:
        """The typical weight of positives, and of negatives, that one independent unit brings."""
        return self._auc_effects(unit, other_unit) if metric is ROC_AUC else self._precision_effects(unit)

    def _auc_effects(self, unit: float, other_unit: float) -> RankEffects:
        """DeLong's placement values."""
        auc = self.value(ROC_AUC)
        positives, negatives = _less_one(self.positives, unit), _less_one(self.negatives, other_unit)
        gap = (np.concatenate([[0], self.tp]) / self.positives - auc) / negatives
        beaten = 1 - (self.fp - self.tied / 2) / self.negatives
        step = max(unit / (self.positives + unit), other_unit / (self.negatives + other_unit))
        return RankEffects((beaten - auc) / positives, (gap[:-1] + gap[1:]) / 2, gap, auc * step, (1 - auc) * step)

    def _precision_effects(self, unit: float) -> RankEffects:
        value, flagged = self.value(AVERAGE_PRECISION), self.tp + self.fp
        # A row moves the precision at its own level and at every lower one.
        reach = self.found / flagged
        lowered = np.cumsum((reach * self.precision)[::-1])[::-1]
        raised = np.cumsum(reach[::-1])[::-1] - lowered
        positives = _less_one(self.positives, unit)
        gap = -np.append(lowered, 0) / positives
        with_positive_first = (unit + np.sum(self.found * (self.tp + unit) / (flagged + unit))) / (
            self.positives + unit
        )
        fall = value * unit / (self.positives + unit)
        # Each positive counts towards the precision at its own score, which flatters a small class.
        flattery = np.sum(self.found * (1 - self.precision) * unit / np.maximum(flagged - unit, unit)) / self.positives
        own = (self.precision - value + raised) / positives
        return RankEffects(own, gap[:-1], gap, fall, with_positive_first - value, -FLATTERY_MARGIN * flattery)

    def variance(self, effects: RankEffects) -> float:
        """For independent rows of equal weight, whose effects need not be traced back to them."""
        between = np.append(self.fp - self.tied, self.negatives) - np.concatenate([[0], self.fp])
        parts = ((self.found, effects.positive), (self.tied, effects.tied), (between, effects.gap))
        return float(sum(np.sum(rows * effect**2) for rows, effect in parts))

    def slots(self, scores: Floats, positive: Bools) -> Ints:
        """Each row's place in the table of effects."""
        count, rising = len(self.levels), np.ascontiguousarray(self.levels[::-1])
        slot = np.full(len(scores), count)
        # With many classes most rows score below every level, and need no search.
        near = np.flatnonzero(scores >= rising[0])
        reached = np.searchsorted(rising, scores[near], side="right")
        on_level = rising[reached - 1] == scores[near]
        slot[near] = count - reached + on_level * (count + 1 + count * positive[near])
        return slot

    def curve(self, label: str) -> Curve:
        """Points at even steps along the ROC curve, each of them exact."""
        travelled = self.tp / self.positives + self.fp / self.negatives
        kept = np.arange(len(travelled))
        if len(kept) > CURVE_LEVELS:
            kept = np.unique(np.searchsorted(travelled, np.linspace(travelled[0], travelled[-1], CURVE_LEVELS)))

        def steps(before: tuple[Floats, Floats], at: tuple[Floats, Floats]) -> list[tuple[float, float]]:
            points = np.round(np.column_stack([*before, *at]).reshape(-1, 2), 5).tolist()
            return list(dict.fromkeys((x, y) for x, y in points))

        recall, earlier = self.tp[kept] / self.positives, (self.tp[kept] - self.found[kept]) / self.positives
        alarms, precision = self.fp[kept] / self.negatives, self.precision[kept]
        roc = steps((alarms - self.tied[kept] / self.negatives, earlier), (alarms, recall))
        return Curve(label, [(0.0, 0.0), *roc, (1.0, 1.0)], steps((earlier, precision), (recall, precision)))

    def next_below(self, level: int) -> float:
        """The highest score of any row under this level."""
        under = np.searchsorted(self._negatives, self.levels[level])
        lower = [*self.levels[level + 1 : level + 2], *self._negatives[max(under - 1, 0) : under]]
        return float(max(lower, default=-np.inf))


def _less_one(total: float, unit: float) -> float:
    """Dividing effects by this instead of by n makes their squares sum to an unbiased variance."""
    return float(np.sqrt(total * max(total - unit, total / 2)))
