"""The values of `change(…)`: the audited model less each compared model, and less the baseline."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from msgspec.structs import replace

from reportgen.exceptions import quoted
from reportgen.metrics.catalog import F1, SCORE_METRICS, Metric
from reportgen.metrics.estimates import estimate
from reportgen.metrics.gate.baseline import key_of
from reportgen.metrics.gate.rules import Rule
from reportgen.metrics.gate.subjects import Place, Value, by_place, figure, has, place
from reportgen.metrics.gate.unpaired import ends, undefined_change, unpaired
from reportgen.metrics.groups import Groups, is_large_enough
from reportgen.metrics.jackknife import Spread
from reportgen.metrics.measure import Measurement, Plan, measure
from reportgen.metrics.paired import class_difference, count_difference, f1_differences
from reportgen.metrics.paired_scores import paired_limits, paired_spreads
from reportgen.predictions import Predictions
from reportgen.results import POOLED, Baseline, Estimate, ModelResult

# A class's paired interval takes a pass over the cells. Beyond so many classes times cells, it is unpaired.
MOST_PAIRED_WORK = 50_000_000
_RANGE = re.compile(r"(?:\S+ to )?under \S+|\S+ or more")
_NOT_SAVED = Estimate(None, None, None, "the baseline has no such figure")


def from_baseline(
    rule: Rule, values: list[Value], baseline: Baseline, rows: Predictions, smallest: int
) -> Iterator[Value]:
    if baseline.weighted != rows.is_weighted:
        raise rule.refusal(
            f"only {'the baseline' if baseline.weighted else 'this audit'} is weighted, so the two measure different "
            "things. Give both runs the same --weight, or neither."
        )
    positive = rows.positive_label
    # A pool of small groups may have had other members.
    values = [own for own in values if POOLED not in (own.by or {}).values()]
    _check_ranges(rule, values, baseline)
    moves = {(move.label, place(move.by)): move for move in baseline.changes if move.metric == rule.metric.id}
    found = [moves.get(key_of(rule.metric, own.label, place(own.by), positive)[1:]) for own in values]
    if not any(found):
        what = rule.metric.id + f"[{rule.label}]" * bool(rule.label) + f"@{rule.group}" * bool(rule.group)
        if (
            rule.label is None
            and (rows.sets is not None or rule.metric.interval == "ranking")
            and baseline.other_classes
        ):
            raise rule.refusal(
                f"the baseline's {what} also counts {quoted(baseline.other_classes)}, so it is another figure. "
                "Use a macro average of F1, recall or precision, which is compared over what both share, "
                "or make a new baseline."
            )
        raise rule.refusal(
            f"the baseline has no {what} that means the same as this audit's. Make the baseline again with this "
            f'audit\'s classes, scores and options, and with a rule that names it, such as "{what}>=0".'
        )
    was_small = {place(by) for by, n in baseline.groups if not is_large_enough(by, n, smallest)}
    pairs = list(zip(values, found, strict=True))
    for own, move in [pair for pair in pairs if not pair[1] or _has_any(pair[1].before, pair[1].after)] or pairs:
        if move is None:
            yield own._replace(estimate=_NOT_SAVED)
        else:
            is_small = own.is_small or place(own.by) in was_small
            yield own._replace(
                estimate=move.difference,
                ends=ends(move.before, move.after),
                is_small=is_small,
                left_out=tuple(move.left_out),
            )


def _has_any(before: Estimate, after: Estimate) -> bool:
    """A figure that is undefined on both sides has not changed. It is passed over, unless there is no other."""
    return before.value is not None or after.value is not None


def _check_ranges(rule: Rule, values: list[Value], baseline: Baseline) -> None:
    """Quartiles move with the data, so their groups are seldom the baseline's."""
    shared = {place(by) for by, _ in baseline.groups}
    gone = {column for by in baseline.gone_groups if len(by) == 1 for column in by if _RANGE.fullmatch(by[column])}
    for by in (own.by for own in values if own.by and len(own.by) == 1 and place(own.by) not in shared):
        [(column, name)] = by.items()
        if column in gone and _RANGE.fullmatch(name):
            raise rule.refusal(
                f"the ranges of {column!r} are not the baseline's, which has no {name!r}. "
                "Give both runs the same edges with --cut."
            )


class Pairing:
    """The rows behind the models' figures. `measured` are those of all rows, and `plan` is any model's."""

    def __init__(
        self, measured: Sequence[Measurement], rows: Predictions, partitions: list[Groups], plan: Plan
    ) -> None:
        self.measured, self.rows, self.plan = measured, rows, plan
        self.subsets = {place(by): subset for partition in partitions for by, subset in partition}

    def from_model(self, rule: Rule, values: list[Value], position: int, rival: ModelResult) -> Iterator[Value]:
        metric, owners, level = rule.metric, by_place(rival), self.plan.level
        if not any(has(owner, metric, bool(rule.label)) for owner in owners.values()):
            raise rule.refusal(f"the model {rival.name!r} has no {metric.id}. Give every model its scores.")
        where, spread_of, classes = None, None, len({own.label for own in values})
        pairs = [(own, figure(owners[place(own.by)], metric.id, own.label)) for own in values]
        for own, before in [pair for pair in pairs if _has_any(pair[1], pair[0].estimate)] or pairs:
            own = own._replace(against=rival.name, ends=ends(before, own.estimate))
            if undefined := undefined_change(before, own.estimate, "for that model"):
                yield own._replace(estimate=undefined)
                continue
            if spread_of is None or where != own.by:
                where, spread_of = own.by, _spreads(metric, classes, *self._pair(metric, place(own.by), position))
            change = unpaired(metric, before, own.estimate)
            if level is not None and (spread := spread_of(own.label)):
                change = estimate(metric, change.value, *paired_limits(metric.id, spread, level))
                own = own._replace(paired=True)
            yield own._replace(estimate=change)

    def _pair(self, metric: Metric, where: Place, position: int) -> list[Measurement]:
        if not where:
            return [self.measured[position], self.measured[-1]]
        metrics = SCORE_METRICS if metric.needs_scores else ()
        plans = (replace(self.plan, model=at, metrics=metrics, listed=()) for at in (position, len(self.measured) - 1))
        return [own for plan in plans for _, own in measure(self.rows, [(where, self.subsets[where])], plan)]


def _spreads(metric: Metric, classes: int, a: Measurement, b: Measurement) -> Callable[[str | None], Spread | None]:
    """The paired difference for each of so many `classes`, or overall. None where there is no method."""
    first, second = a.counts.sample, b.counts.sample
    cells = first.cells
    positions = {label: at for at, label in enumerate(cells.labels)}
    of_f1 = cache(lambda: f1_differences(first, second))

    def spread(label: str | None) -> Spread | None:
        if metric.needs_scores:
            is_overall = label is None or (first.task.id == "binary" and label == cells.positive_label)
            return paired_spreads(a.scores, b.scores).get(metric.id) if a.scores and b.scores and is_overall else None
        if metric.interval == "ratio of groups":
            return None
        if metric.interval != "class share":
            return count_difference(metric, a.counts, b.counts)
        at = cells.positive if label is None else positions[label]
        assert at is not None
        if metric is F1:
            return of_f1().pick(at)
        is_quick = classes * len(cells.truth) <= MOST_PAIRED_WORK
        return class_difference(metric, first, second, at) if first.task.exclusive and is_quick else None

    return spread
