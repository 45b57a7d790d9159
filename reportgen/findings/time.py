"""Changes over time, and whether the pooled figures still describe the model."""

from collections.abc import Iterator
from typing import NamedTuple

from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.facts import Measured
from reportgen.findings.rule import Findings, Rule, found
from reportgen.findings.thresholds import falls_far, is_notable_fall, reaches
from reportgen.results import Dips, Period, Severity, Shift
from reportgen.said import Said, said


class Move(NamedTuple):
    before: Measured
    after: Measured

    @property
    def values(self) -> tuple[float, float]:
        return self.before.estimate.or_zero, self.after.estimate.or_zero

    @property
    def rise(self) -> float:
        return self.values[1] - self.values[0]

    @property
    def rose(self) -> bool:
        return self.rise > 0

    @property
    def is_slight(self) -> bool:
        return abs(self.rise) < thresholds.NOTABLE_STEP and not is_notable_fall(max(self.values), min(self.values))


class ErrorChange(NamedTuple):
    """`recalls` are those worth naming. `rises` are the moves that show the change, net of the class mix."""

    shift: Shift
    overall: Move
    recalls: list[Move]
    rises: list[float]
    is_mixed_with_classes: bool

    @property
    def is_worse(self) -> bool:
        return min(self.rises) < 0

    @property
    def is_better(self) -> bool:
        return max(self.rises) > 0


class MixChange(NamedTuple):
    """Each class that moved, with its shares before and after."""

    shift: Shift
    shares: list[tuple[str, float, float]]
    matters: bool


def figure_in(d: Diagnosis, period: Period, label: str | None) -> Measured | None:
    """Accuracy, or a class's recall."""
    name = "accuracy" if label is None else "recall"
    metrics = period.metrics if label is None else period.classes[label].metrics if label in period.classes else {}
    return (
        Measured(d.task.metric(name), metrics[name], label)
        if name in metrics and metrics[name].value is not None
        else None
    )


def share_in(period: Period, label: str) -> float:
    entry = period.classes.get(label)
    return entry.support / entry.total if entry else 0.0


def _moves(d: Diagnosis, shift: Shift, labels: list[str] | list[None]) -> list[Move]:
    pairs = ((figure_in(d, shift.before, label), figure_in(d, shift.after, label)) for label in labels)
    return [Move(before, after) for before, after in pairs if before and after]


def _shifts(d: Diagnosis, what: str) -> list[Shift]:
    return [] if d.is_unusable else [shift for shift in d.model.changes if shift.what == what]


def error_changes(d: Diagnosis) -> list[ErrorChange]:
    changes = []
    for shift in _shifts(d, "errors"):
        (overall,), recalls = _moves(d, shift, [None]), _moves(d, shift, shift.labels)
        own = overall.rise - shift.by_mix
        if not shift.is_of_class:
            recalls = [
                move
                for move in recalls
                if move.rise * own < 0 or abs(move.rise) >= thresholds.CLASS_MOVES_MORE * abs(own)
            ]
        rises = [move.rise for move in recalls] + ([] if shift.is_of_class and recalls else [own])
        is_mixed = abs(shift.by_mix) >= max(thresholds.NOTABLE_STEP, thresholds.PART_OF_MIX * abs(overall.rise))
        changes.append(ErrorChange(shift, overall, recalls, rises, is_mixed))
    return changes


def mix_changes(d: Diagnosis) -> list[MixChange]:
    return [
        MixChange(
            shift,
            [(label, share_in(shift.before, label), share_in(shift.after, label)) for label in shift.labels],
            reaches(abs(shift.by_mix), thresholds.NOTABLE_STEP),
        )
        for shift in _shifts(d, "class_mix")
    ]


class Lately(NamedTuple):
    """A figure that is clearly lower since the last change than over all rows. `best` is its highest before."""

    move: Move
    period: Period
    best: float


def worse_lately(d: Diagnosis) -> Lately | None:
    """The one that has fallen furthest, of accuracy and of the recalls that changed."""
    changes, lower = error_changes(d), []
    if not (shifts := _shifts(d, "errors") or _shifts(d, "class_mix")):
        return None
    for label in dict.fromkeys([None, *(move.after.label for change in changes for move in change.recalls)]):
        if (now := figure_in(d, shifts[-1].after, label)) is None:
            continue
        pooled = now._replace(estimate=d.accuracy if label is None else d.model.classes[label].metrics["recall"])
        move, earlier = Move(pooled, now), filter(None, (figure_in(d, shift.before, label) for shift in shifts))
        if now.estimate.at_most < pooled.estimate.or_zero and is_notable_fall(*move.values):
            lower.append(Lately(move, shifts[-1].after, max((own.estimate.or_zero for own in earlier), default=0)))
    return min(lower, key=lambda own: own.move.rise, default=None)


def better_lately(d: Diagnosis) -> Lately | None:
    """Accuracy that has risen, and is clearly above the pooled figure since."""
    changes = error_changes(d)
    if not changes or changes[-1].is_worse or worse_lately(d):
        return None
    last = changes[-1]
    move = Move(last.overall.after._replace(estimate=d.accuracy), last.overall.after)
    is_clear = move.after.estimate.at_least > d.accuracy.or_zero and is_notable_fall(*reversed(move.values))
    return Lately(move, last.shift.after, move.values[1]) if is_clear else None


def latest_fall(d: Diagnosis) -> Move | None:
    """What fell in the last change, which an earlier gain can hide from the pooled figures."""
    changes = [change for change in error_changes(d)[-1:] if change.is_worse]
    moves = (move for change in changes for move in (change.overall, *change.recalls))
    return min((move for move in moves if is_notable_fall(*move.values)), key=lambda move: move.rise, default=None)


class BadTimes(NamedTuple):
    """`move` goes from the other times to the bad ones."""

    dips: Dips
    move: Move
    worst: list[tuple[Period, Measured | None]]

    @property
    def matters(self) -> bool:
        return (thresholds.is_large_fall if self.dips.is_exceptional else falls_far)(*self.move.values)


def bad_times(d: Diagnosis) -> BadTimes | None:
    if d.is_unusable or not (dips := d.model.dips):
        return None
    rest, low = figure_in(d, dips.rest, None), figure_in(d, dips.low, None)
    worst = [(period, figure_in(d, period, None)) for period in dips.worst]
    return BadTimes(dips, Move(rest, low), worst) if rest and low and not Move(rest, low).rose else None


def reversal(d: Diagnosis) -> list[Said]:
    """For a comparison's headline: since either model last changed, the overall leader is clearly behind."""
    models, metric = {model.name: model for model in d.results.models}, d.task.metric("accuracy")
    winners = {(pair.a, pair.b): {"better": pair.b, "worse": pair.a}.get(pair.verdict) for pair in d.comparisons}
    latest = {name: shift for name, model in models.items() for shift in model.changes if shift.what == "errors"}
    for pair, winner in winners.items():
        if not (changed := [name for name in pair if name in latest and latest[name].rivals]):
            continue
        name = max(changed, key=lambda name: latest[name].after.start)
        now = latest[name].rivals | {name: latest[name].after.metrics["accuracy"]}
        behind, ahead = sorted(pair, key=lambda name: now[name].or_zero)
        if winner != ahead and now[behind].at_most < now[ahead].at_least:
            led = models[behind].metrics["accuracy"].at_most >= models[ahead].metrics["accuracy"].at_least
            low, high = (Measured(metric, now[own], None) for own in (behind, ahead))
            if led:
                return [said("yet_reversed", period=latest[name].after, behind=behind, low=low, ahead=ahead, high=high)]
    return []


def improvement_headline(d: Diagnosis) -> Said | None:
    if (lately := better_lately(d)) and reaches(lately.move.rise, thresholds.LARGE_FALL):
        return said("headline_better_now", move=lately.move, period=lately.period)
    return None


def worsening_headline(d: Diagnosis) -> Said | None:
    lately = worse_lately(d) if any(change.is_worse for change in error_changes(d)) else None
    if lately and thresholds.is_large_fall(lately.best, lately.move.values[1]):
        return said("headline_worse_now", move=lately.move, period=lately.period)
    return None


def time_headline(d: Diagnosis) -> Said | None:
    if headline := worsening_headline(d):
        return headline
    worsenings = [change for change in error_changes(d) if change.is_worse]
    if (bad := bad_times(d)) and falls_far(*bad.move.values):
        return said("headline_bad_times", bad=bad)
    spells = [change for change in worsenings if falls_far(*change.overall.values) and not change.is_mixed_with_classes]
    if worst := min(spells, key=lambda change: change.overall.values[1], default=None):
        return said("headline_bad_spell", figure=worst.overall.after, period=worst.shift.after)
    if (fall := latest_fall(d)) and thresholds.is_large_fall(*fall.values):
        return said("headline_fell_lately", move=fall)
    return None


def time_sentences(d: Diagnosis, headline: list[Said]) -> Iterator[Said]:
    errors, told = error_changes(d), {part.id for part in headline}
    if lately := worse_lately(d):
        facts = {"move": lately.move, "period": lately.period, "is_of_mix": not errors}
        yield said("pooled_flatters") if "headline_worse_now" in told else said("worse_now", **facts)
    elif lately := better_lately(d):
        is_said = "headline_better_now" in told
        yield said("pooled_understates") if is_said else said("better_now", move=lately.move, period=lately.period)
    elif (fall := latest_fall(d)) and "headline_fell_lately" not in told:
        yield said("fell_lately", move=fall, period=errors[-1].shift.after)
    elif errors:
        yield said("pooled_over_changes", figure=errors[-1].overall.after, period=errors[-1].shift.after)
    if (bad := bad_times(d)) and bad.matters:
        yield said("pooled_over_bad_times", bad=bad, is_said="headline_bad_times" in told)


def _told(ranks: list[tuple[bool, float]]) -> list[int]:
    """Which changes to tell of, in their order in time: the last, and those that rank highest."""
    earlier = sorted(range(len(ranks) - 1), key=ranks.__getitem__, reverse=True)
    return sorted([*earlier[: thresholds.CHANGES_TOLD - 1], len(ranks) - 1])


def changed_over_time(d: Diagnosis) -> Findings:
    if not (changes := error_changes(d)):
        return
    moves = [move for change in changes if change.is_worse for move in (change.overall, *change.recalls)]
    is_hidden = any(
        change.is_mixed_with_classes and min(change.rises) <= -thresholds.NOTABLE_FALL for change in changes
    )
    severity: Severity = "warning" if is_hidden or any(is_notable_fall(*move.values) for move in moves) else "note"
    if moves and (lately := worse_lately(d)) and falls_far(*lately.move.values):
        severity = "critical"
    told = [changes[at] for at in _told([(own.is_worse, max(map(abs, own.rises))) for own in changes])]
    yield found("changed-over-time", severity, changes=told, more=len(changes) - len(told))


def class_mix_changed(d: Diagnosis) -> Findings:
    if changes := mix_changes(d):
        sizes = [max(abs(after - before) for _, before, after in change.shares) for change in changes]
        told = [changes[at] for at in _told([(own.matters, size) for own, size in zip(changes, sizes, strict=True)])]
        matters = any(reaches(abs(change.shift.by_mix), thresholds.NOTABLE_FALL) for change in changes)
        facts = {"changes": told, "more": len(changes) - len(told), "is_alone": not _shifts(d, "errors")}
        yield found("class-mix-changed", "warning" if matters else "note", **facts)


def uneven_over_time(d: Diagnosis) -> Findings:
    if (bad := bad_times(d)) and (bad.dips.is_exceptional or thresholds.is_large_fall(*bad.move.values)):
        yield found("uneven-over-time", "warning" if bad.matters else "note", bad=bad)


def undated_rows(d: Diagnosis) -> int:
    return d.results.n - sum(period.n for period in d.model.periods) if d.model.periods else 0


def rows_without_time(d: Diagnosis) -> Findings:
    if reaches((count := undated_rows(d)) / d.results.n, thresholds.MANY_ROWS_LEFT_OUT):
        yield found("rows-without-time", "note", count=count)


RULES: list[Rule] = [changed_over_time, uneven_over_time, class_mix_changed, rows_without_time]
