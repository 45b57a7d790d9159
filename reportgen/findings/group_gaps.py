"""What the gaps between groups amount to. The verdict, the findings and the section all read it here."""

from typing import NamedTuple

from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.facts import Measured
from reportgen.findings.thresholds import reaches
from reportgen.metrics.rates import ADJUSTED, is_within_class
from reportgen.metrics.references import find_references
from reportgen.results import Estimate, Gap, Group
from reportgen.rounding import percent


class Side(NamedTuple):
    """One end of a gap. `errors` and `cases` are what its rate rests on, and sums of weights if there are any."""

    by: dict[str, str]
    figure: Measured
    rate: float
    expected: float | None
    errors: float
    cases: float
    base_rate: float | None

    @property
    def events(self) -> float:
        """The cases that the rate counts."""
        return self.cases - self.errors if self.figure.metric.higher_is_better else self.errors


class Contrast(NamedTuple):
    """A gap, from its worse end. `size` is the difference of the rates as they are printed.

    `is_excused` says that the errors come from a threshold which reportgen chose, and which suits the model badly.
    """

    gap: Gap
    size: Measured
    worse: Side
    better: Side
    is_adjusted: bool
    is_excused: bool

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.gap.highest)

    @property
    def shares_right(self) -> tuple[float, float]:
        """How often the model is right in the worse group, and how often it would be without the gap."""
        right = self.worse.rate if self.size.metric.higher_is_better else 1 - self.worse.rate
        return right, right + self.gap.difference.or_zero

    @property
    def share_wrong(self) -> float:
        return 1 - self.shares_right[0]

    @property
    def fails_badly(self) -> bool:
        right, due = self.shares_right
        is_low = not reaches(right, thresholds.FAILING_GROUP) and reaches(due * thresholds.FAILING_GROUP - right, 0)
        is_sure = self.gap.significant and reaches(self.gap.difference.at_least, thresholds.FAILING_GROUP_FOR_CERTAIN)
        return is_low and is_sure and reaches(due - right, thresholds.FAILING_GROUP_GAP) and not self.is_excused

    @property
    def is_slight(self) -> bool:
        right, due = self.shares_right
        is_narrow = not reaches(self.gap.difference.at_most, thresholds.SLIGHT_GAP)
        return is_narrow and 1 - right < thresholds.SLIGHT_ERROR_RATIO * (1 - due)

    @property
    def gravity(self) -> int:
        return 2 if self.fails_badly else 0 if self.is_slight else 1

    @property
    def is_explained(self) -> bool:
        """Whether the mixes of true classes account for most of a gap in a plain rate."""
        if self.is_adjusted or self.gap.expected is None:
            return False
        high, low = self.gap.expected
        return high - low >= thresholds.EXPLAINED_BY_BASE_RATES * self.gap.difference.or_zero > 0


def contrast(d: Diagnosis, gap: Gap) -> Contrast:
    groups = [next(group for group in d.model.groups if group.by == by) for by in (gap.highest, gap.lowest)]
    high, low = (_side(d, gap, group, end) for end, group in enumerate(groups))
    # Where both mixes promise the same, there is nothing to adjust for.
    is_adjusted = gap.id in ADJUSTED and _printed(high.expected) != _printed(low.expected)
    size = _printed(high.rate) - _printed(low.rate)
    size = round(max(size - (_printed(high.expected) - _printed(low.expected)) * is_adjusted, 0), 12)
    shown = Estimate(size, None, None)
    if gap.difference.low is not None:
        shown = Estimate(size, min(gap.difference.at_least, size), max(gap.difference.at_most, size))
    metric = d.task.metric(gap.metric)
    worse, better = (low, high) if metric.higher_is_better else (high, low)
    return Contrast(gap, Measured(metric, shown, gap.label), worse, better, is_adjusted, d.threshold_misfits)


def _printed(share: float | None) -> float:
    return float(percent(share or 0).removesuffix("%")) / 100


def _side(d: Diagnosis, gap: Gap, group: Group, end: int) -> Side:
    entries = list(group.classes.values()) if gap.label is None else [group.classes[gap.label]]
    own = (group.metrics if gap.label is None else entries[0].metrics).get(gap.metric)
    if gap.rates and (own is None or (gap.label is None and gap.metric != "accuracy")):
        own = Estimate(gap.rates[end], None, None)
    assert own is not None
    if gap.metric == "false_positive_rate":
        errors, cases = sum(entry.fp for entry in entries), sum(entry.others for entry in entries)
    else:
        errors, cases = sum(entry.fn for entry in entries), sum(entry.support for entry in entries)
    subject = group.classes.get(base_class(d, gap) or "")
    return Side(
        by=group.by,
        figure=Measured(d.task.metric(gap.metric), own, gap.label),
        rate=own.or_zero,
        expected=gap.expected[end] if gap.expected else None,
        errors=errors,
        cases=cases,
        base_rate=subject.support / subject.total if subject else None,
    )


def base_class(d: Diagnosis, gap: Gap | None = None) -> str | None:
    """The class whose share of a group is its base rate: of two, the positive or else the rarer."""
    if gap and gap.label is not None:
        return gap.label
    if d.results.positive is None and d.task.id == "binary":
        return min(d.model.classes, key=lambda name: d.model.classes[name].support)
    return d.results.positive


def judges_the_model(d: Diagnosis, gap: Gap) -> bool:
    """Whether a gap shows different errors within a true class, and repeats no other that does."""
    is_binary = d.task.id == "binary"
    # The first release adjusted nothing, and had no other gap for many classes.
    is_all_there_is = gap.rates is None and gap.id == "accuracy" and not is_binary
    return is_all_there_is or is_within_class(gap.id, is_binary and d.results.positive is not None)


def every_gap(d: Diagnosis) -> list[Gap]:
    return [] if d.is_unusable else [own for gap in d.model.gaps for own in (gap, *gap.further)]


def _judging_gaps(d: Diagnosis) -> list[Gap]:
    """Those that are the same whatever the reference."""
    return [gap for gap in every_gap(d) if judges_the_model(d, gap) and gap.pair != "reference"]


def _rate_of(gap: Gap) -> tuple[str, str | None, tuple[str, ...]]:
    return gap.id, gap.label, tuple(gap.highest)


def clear_gaps(d: Diagnosis) -> list[list[Contrast]]:
    """For each set of columns, its gaps in errors that are beyond chance. The worst comes first, of both."""
    clear = [contrast(d, gap) for gap in _judging_gaps(d) if gap.significant]
    by_columns: dict[tuple[str, ...], list[Contrast]] = {}
    for own in clear:
        if _adds_to_its_columns(d, own, [other for other in clear if set(other.columns) < set(own.columns)]):
            by_columns.setdefault(own.columns, []).append(own)
    ranked = [_worst_first(d, own) for own in by_columns.values()]
    return sorted(ranked, key=lambda own: (own[0].gravity, own[0].gap.difference.at_least), reverse=True)


def _adds_to_its_columns(d: Diagnosis, own: Contrast, coarser: list[Contrast]) -> bool:
    """Whether an intersection fails clearly more than the groups that hold it, and those that its columns show."""
    if not coarser:
        return True
    gap, margin = own.gap, thresholds.INTERSECTION_ADDS
    same = [other for other in coarser if (other.gap.id, other.gap.label) == (gap.id, gap.label)]
    if gap.id in ADJUSTED:
        # A rate that rests on the mix of classes cannot be set beside another group's, but its gap can.
        widest = max(other.gap.difference.or_zero for other in same or coarser)
        return reaches(gap.difference.at_least - widest, margin)
    holders = [group for group in d.model.groups if group.by.items() < own.worse.by.items()]
    rates = [_side(d, gap, group, 0).rate for group in holders] + [other.worse.rate for other in same]
    rate = own.worse.figure.estimate
    excess = min(rates) - rate.at_most if own.size.metric.higher_is_better else rate.at_least - max(rates)
    return reaches(excess, margin)


def _worst_first(d: Diagnosis, clear: list[Contrast]) -> list[Contrast]:
    """Of gaps that are as grave, one in a single class says most, unless it is one of many such classes."""
    is_widespread = d.task.id != "binary" and len({own.gap.label for own in clear} - {None}) > 1

    def rank(own: Contrast) -> tuple[int, bool, float]:
        is_telling = _is_main(d, own.gap) if is_widespread else own.gap.label is not None
        return own.gravity, is_telling, own.gap.difference.at_least

    return sorted(clear, key=rank, reverse=True)


def weakest(d: Diagnosis) -> Contrast | None:
    """The group that fails badly, or else the one with the widest gap in errors, be that beyond chance or not."""
    every = clear_gaps(d)
    if every and every[0][0].fails_badly:
        return every[0][0]
    clear = [own for same in every for own in same if _rate_of(own.gap) == _rate_of(same[0].gap)]
    proven = [(_rate_of(own.gap), by) for same in every for own in same for by in (own.worse.by, *own.gap.also_worse)]
    # Among many intersections some gap is always wide, so an unproven one there does not outrank a clear one.
    unproven = [
        contrast(d, gap)
        for gap in _judging_gaps(d)
        if _is_main(d, gap) and not gap.significant and (len(gap.highest) == 1 or not clear)
        if (_rate_of(gap), _ends(d, gap)[0]) not in proven
    ]
    # Nor does one that is wide only because a small group was lucky.
    most_wrong = max((own.share_wrong for own in clear), default=0)
    rivals = [own for own in unproven if own.share_wrong >= most_wrong]
    return max([*clear, *rivals], key=lambda own: own.gap.difference.or_zero, default=None)


def _ends(d: Diagnosis, gap: Gap) -> tuple[dict[str, str], dict[str, str]]:
    """The worse group and the better."""
    return (gap.lowest, gap.highest) if d.task.metric(gap.metric).higher_is_better else (gap.highest, gap.lowest)


def below_references(d: Diagnosis) -> list[tuple[dict[str, str], list[dict[str, str]]]]:
    """Each reference group, with every group whose errors are clearly worse in some rate."""
    references = find_references(d.results.settings.reference_group, (group.by for group in d.model.groups))
    gaps = [gap for gap in every_gap(d) if gap.significant and judges_the_model(d, gap)]
    found = []
    for reference in (group.by for group in d.model.groups if group.by.items() <= references.items()):
        worse = [by for gap in gaps if _ends(d, gap)[1] == reference for by in (_ends(d, gap)[0], *gap.also_worse)]
        found.append((reference, list({tuple(by.items()): by for by in worse}.values())))
    return found


def _is_main(d: Diagnosis, gap: Gap) -> bool:
    """Whether a gap is in either of two classes, or else in the positive class, or else in all together."""
    if d.task.id == "binary":
        return gap.label is not None
    return gap.label == d.results.positive
