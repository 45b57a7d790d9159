"""The values of `gap(…)`: how far apart the groups of a column are in any metric."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
from msgspec.structs import replace

from reportgen.metrics.estimates import estimate
from reportgen.metrics.gate.rules import Rule
from reportgen.metrics.gate.subjects import Value
from reportgen.metrics.gate.unpaired import stretch_for
from reportgen.metrics.proportions import lowest_difference
from reportgen.metrics.rates import ADJUSTED
from reportgen.results import POOLED, Gap


def gaps(rule: Rule, values: list[Value], references: Mapping[str, str], level: float) -> Iterator[Value]:
    """For each column and class, the widest gap among the judged groups, then each small group's from those."""
    families: dict[tuple[str, str | None], list[Value]] = defaultdict(list)
    for own in values:
        if own.by and len(own.by) == 1:
            families[next(iter(own.by)), own.label].append(own)
    for (column, _), members in families.items():
        named = [own for own in members if own.by != {column: POOLED}]
        if len(named) < 2:
            raise rule.refusal(
                f"a gap needs two groups of {column!r} that are large enough to be named. Write @{column} with no "
                "value; --reference-group names the group to measure from, and --min-group says what is too small."
            )
        reference = [own for own in named if own.by == {column: references.get(column)}]
        judged = [own for own in named if not own.is_small or own in reference]
        judged = judged if len(judged) > 1 else named
        if undefined := [own for own in judged if own.estimate.value is None]:
            yield undefined[0]._replace(is_small=False)
            continue
        yield _widest(rule, judged, reference or judged, level)._replace(is_small=False)
        is_judged = set(map(id, judged))
        for own in (own for own in members if id(own) not in is_judged and own.estimate.value is not None):
            yield _widest(rule, [own], reference or judged, level)


def as_reported(own: Value, rule: Rule, reported: list[Gap], positive: str | None) -> Value:
    """Where the section on groups has the same gap, its lower limit is taken, so that the report gives only one."""
    label = own.label or (positive if rule.metric.interval == "class share" else None)
    for gap in reported if not own.is_small and own.estimate.low is not None else ():
        is_plain = gap.id not in (*ADJUSTED, "equalised_odds") and (gap.metric, gap.label) == (rule.metric.id, label)
        if is_plain and (own.by, own.other) in ((gap.highest, gap.lowest), (gap.lowest, gap.highest)):
            return own._replace(estimate=replace(own.estimate, low=min(gap.difference.at_least, own.estimate.or_zero)))
    return own


def _widest(rule: Rule, groups: list[Value], others: list[Value], level: float) -> Value:
    """Picking the widest pair inflates a gap, so the lower limit allows for every pair. The upper is any pair's."""
    (value, down, up), (other, other_down, other_up) = _margins(groups)[:, :, None], _margins(others)[:, None, :]
    is_pair = np.array(list(map(id, groups)))[:, None] != np.array(list(map(id, others)))
    difference = value - other
    ways = (difference, down, other_up), (-difference, other_down, up)
    stretch = stretch_for(level, int(is_pair.sum()) // (2 if groups is others else 1))
    low = np.max([lowest_difference(size, stretch * fall, stretch * rise)[is_pair] for size, fall, rise in ways])
    high = -np.min([lowest_difference(*way)[is_pair] for way in ways])
    row, column = np.unravel_index(np.where(is_pair, np.abs(difference), -1).argmax(), is_pair.shape)
    first, second = groups[row], others[column]
    if groups is others and (difference[row, column] > 0) == rule.metric.higher_is_better:
        first, second = second, first
    width = rule.metric.range[1] - rule.metric.range[0]
    size = estimate(rule.metric, abs(difference[row, column]), np.maximum(low, 0), np.minimum(high, width))
    return first._replace(estimate=size, other=second.by, ends=(second.estimate.or_zero, first.estimate.or_zero))


def _margins(values: list[Value]) -> np.ndarray:
    """Each value, and how far below and above it its interval reaches: NaN if it has none."""
    value, low, high = np.array([(v.estimate.value, v.estimate.low, v.estimate.high) for v in values], float).T
    return np.array([value, value - low, high - value])
