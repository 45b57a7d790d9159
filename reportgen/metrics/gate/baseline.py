"""This audit against saved results. Only the figures that are compared are kept, so a chain of runs does not grow."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from reportgen.exceptions import InputError
from reportgen.metrics.catalog import Metric
from reportgen.metrics.gate.averages import average_without
from reportgen.metrics.gate.matching import SYMMETRIC, Before, Match
from reportgen.metrics.gate.subjects import Place, by_place, figure, name_of, place
from reportgen.metrics.gate.unpaired import stretch_for, undefined_change, unpaired
from reportgen.metrics.groups import is_large_enough
from reportgen.metrics.judge import judge_of_labels, main_f1
from reportgen.metrics.proportions import normal_quantile
from reportgen.metrics.task import Task
from reportgen.results import Baseline, Estimate, ModelResult, Move, Requirement, SavedRun, Settings

OF_EACH_CLASS = ("f1", "recall", "precision")


class Key(NamedTuple):
    metric: Metric
    label: str | None
    where: Place


def key_of(metric: Metric, label: str | None, where: Place, positive: str | None) -> Key:
    """The positive class's figure goes by its class, since the baseline's positive class may be another."""
    return Key(metric, positive if label is None and _is_of_class(metric) else label, where)


def _is_of_class(metric: Metric) -> bool:
    return metric.interval in ("class share", "ratio of groups")


def check_guessed_positive(positive: str | None, baseline: Baseline, rules: list[Requirement], task: Task) -> None:
    """A guess follows the sizes of the classes, and a rule must not follow it to the other class."""
    if positive is None or baseline.positive in (None, positive):
        return
    for rule in (rule for rule in rules if rule.label is None):
        metric = task.metric(rule.metric)
        if _is_of_class(metric) or (metric.needs_scores and metric.id not in SYMMETRIC):
            raise InputError(
                f"--require {rule.rule!r} speaks of the positive class. That was {baseline.positive!r} in the "
                f"baseline, but would be {positive!r} here. Name it with --positive."
            )


def compare_with(
    saved: SavedRun | Baseline,
    task: Task,
    model: ModelResult,
    positive: str | None,
    aliases: Mapping[str, str],
    settings: Settings,
    asked: Iterable[Key],
    is_weighted: bool,
) -> Baseline:
    """`saved` is a `Baseline` when an audit is repeated from what it kept. `asked` are the figures that rules need."""
    own = model.classes[positive] if positive and len(model.classes) == 2 else None
    judge_id = judge_of_labels(task, settings, model.metrics, main_f1(own.support / own.total if own else None))
    judge = key_of(task.metric(judge_id), None, place(None), positive)
    keys = dict.fromkeys([*_usual_keys(task, model, positive, judge_id), *asked])
    if isinstance(saved, SavedRun):
        match = Match(saved.results, task, model, aliases, settings)
        kept, befores = _summary(saved, match), {key: match.before(*key) for key in keys}
    else:
        known = {
            (move.metric, move.label, place(move.by)): Before(move.before, move.left_out) for move in saved.changes
        }
        kept, befores = saved, {key: known.get((key.metric.id, key.label, key.where)) for key in keys}
    shared = {key: before for key, before in befores.items() if before is not None}
    scale, owners = normal_quantile(settings.level) / normal_quantile(kept.level), by_place(model)
    moves = []
    for key, (before, left_out) in shared.items():
        owner = owners[key.where]
        after: Estimate | None = figure(owner, key.metric.id, key.label)
        if left_out:
            after = average_without(owner, key.metric, set(left_out), task.exclusive)
        if after is None:
            continue
        change = undefined_change(before, after, "in the baseline") or unpaired(key.metric, before, after, scale)
        # The figure that the model is judged by is one test, and all the others share another.
        stretch = 1.0 if key == judge else stretch_for(settings.level, len(shared) - 1)
        is_clear = is_weighted == kept.weighted and _is_clear(change, stretch)
        moves.append(Move(key.metric.id, key.label, name_of(owner), before, after, change, is_clear, left_out))
    return replace(kept, changes=moves)


def _is_clear(change: Estimate, stretch: float) -> bool:
    if not change.value or change.low is None:
        return False
    nearer = change.at_least if change.value > 0 else change.at_most
    return stretch * abs(change.value - nearer) < abs(change.value)


def _usual_keys(task: Task, model: ModelResult, positive: str | None, judge_id: str) -> Iterator[Key]:
    for metric in task.metrics(name for name in (*task.headline, judge_id) if name in model.metrics):
        yield key_of(metric, None, place(None), positive)
    of_classes = list(task.metrics(OF_EACH_CLASS))
    for label in (label for label, entry in model.classes.items() if entry.support or entry.fp):
        yield from (Key(metric, label, place(None)) for metric in of_classes)
    of_groups = list(task.metrics(("accuracy", "recall", "precision") if positive else task.of_groups))
    for group in model.groups:
        yield from (key_of(metric, None, place(group.by), positive) for metric in of_groups)


def _summary(saved: SavedRun, match: Match) -> Baseline:
    old, sampling = saved.results, saved.results.sampling
    assert sampling is not None
    true_classes = {name: entry for name, entry in old.audited.classes.items() if entry.support}
    today = by_place(match.model)
    columns = {frozenset(group.by) for group in match.model.groups}
    gone = [own for own in old.audited.groups if place(own.by) not in today and frozenset(own.by) in columns]
    return Baseline(
        sha256=saved.sha256,
        created=old.created,
        n=old.n,
        level=sampling.level,
        weighted=sampling.weighted,
        classes={
            match.names[name]: (own.rows, own.support) for name, own in true_classes.items() if name in match.names
        },
        other_classes=[name for name in true_classes if name not in match.names],
        groups=[(group.by, group.n) for group in old.audited.groups if place(group.by) in today],
        changes=[],
        gone_groups=[own.by for own in gone if is_large_enough(own.by, own.n, match.settings.min_group)],
        positive=match.names.get(old.positive) if old.positive else None,
    )
