"""Whether the audited model meets each rule."""

from collections.abc import Sequence

from msgspec.structs import replace

from reportgen.metrics.gate.rules import Rule
from reportgen.metrics.gate.subjects import (
    Owner,
    Value,
    figure,
    has,
    name_of,
    named_groups,
    named_labels,
    place,
    why_absent,
)
from reportgen.metrics.gate.unpaired import stretch_for
from reportgen.metrics.groups import Groups, is_large_enough
from reportgen.metrics.measure import Measurement, Plan
from reportgen.metrics.references import find_references
from reportgen.metrics.task import task_of
from reportgen.predictions import Predictions
from reportgen.results import Baseline, Group, ModelResult, Requirement, SavedRun, Settings


def check_rules(
    rules: Sequence[Rule],
    models: list[ModelResult],
    saved: SavedRun | Baseline | None,
    measured: Sequence[Measurement],
    rows: Predictions,
    partitions: list[Groups],
    plan: Plan,
) -> tuple[list[Requirement], Baseline | None]:
    """The last four arguments are what the models' figures came from, for paired intervals."""
    model, settings, positive = models[-1], plan.settings, rows.positive_label
    aliases = dict(zip(rows.original_labels or rows.labels, rows.labels, strict=True))
    plain = [(rule, _values(rule, model, aliases, settings)) for rule in rules]
    baseline, requirements = None, []
    if saved:
        from reportgen.metrics.gate.baseline import compare_with, key_of

        changed = [(rule, own) for rule, values in plain if rule.kind == "change" for own in values]
        asked = [key_of(rule.metric, own.label, place(own.by), positive) for rule, own in changed]
        baseline = compare_with(saved, task_of(rows), model, positive, aliases, settings, asked, rows.is_weighted)
    for rule, values in plain:
        families = [values]
        if rule.kind == "gap":
            from reportgen.metrics.gate.widest import as_reported, gaps

            references = find_references(settings.reference_group, (group.by for group in model.groups))
            found = gaps(rule, values, references, settings.level)
            families = [[as_reported(own, rule, model.gaps, positive) for own in found]]
        elif rule.kind == "change":
            from reportgen.metrics.gate.changes import Pairing, from_baseline

            pairing = Pairing(measured, rows, partitions, plan)
            families = [list(pairing.from_model(rule, values, *rival)) for rival in enumerate(models[:-1])]
            if baseline:
                families.append(list(from_baseline(rule, values, baseline, rows, settings.min_group)))
            if not families:
                raise rule.refusal("there is nothing to compare with. Add --baseline results.json, or a second model.")
        judged = _judged(rule, families, settings.level, rows.is_guarded)
        requirements.append(_with_gone(judged, rule, model, baseline) if baseline else judged)
    return requirements, baseline


def _with_gone(judged: Requirement, rule: Rule, model: ModelResult, baseline: Baseline) -> Requirement:
    """A rule for every class or group cannot vouch for one that has left the test set."""
    label, group = ((part or "").strip().casefold() for part in (rule.label, rule.group))
    classes = [*(name for name in baseline.classes if not model.classes[name].support), *baseline.other_classes]
    groups = [by for by in baseline.gone_groups if group == "*" or [group] == [column.casefold() for column in by]]
    gone: list[str | dict[str, str]] = [*(classes if label == "*" else []), *groups]
    return replace(judged, certain=judged.certain and not gone, gone=gone)


def _values(rule: Rule, model: ModelResult, aliases: dict[str, str], settings: Settings) -> list[Value]:
    """The model's own figures, before any change or gap is taken."""
    groups = [] if rule.group is None else named_groups(rule, model)
    owners: list[Owner] = [*groups] or [model]
    if not any(has(owner, rule.metric, bool(rule.label)) for owner in (model, *owners)):
        raise rule.refusal(why_absent(rule, model))
    labels: list[str | None] = [*named_labels(rule, model, aliases)] or [None]
    return [
        Value(label, name_of(owner), figure(owner, rule.metric.id, label), _is_small(owner, settings))
        for owner in owners
        for label in labels
    ]


def _is_small(owner: Owner, settings: Settings) -> bool:
    return isinstance(owner, Group) and not is_large_enough(owner.by, owner.n, settings.min_group)


def _judged(rule: Rule, families: list[list[Value]], level: float, is_guarded: bool) -> Requirement:
    """Where a family has only small groups, they are all judged."""
    values, unjudged = [], []
    for family in families:
        large = [own for own in family if not own.is_small]
        values += large or family
        unjudged += [own for own in family if large and own.is_small and own.estimate.value is not None]
    # Among many small groups, some interval would fail by chance.
    stretch = stretch_for(level, len(unjudged))
    values += [own for own in unjudged if is_guarded and rule.fails_decisively(own.estimate, stretch)]
    failed = sum(not rule.holds(own.estimate.value) for own in values)
    certain = all(rule.holds(own.estimate.low) and rule.holds(own.estimate.high) for own in values)
    # A small group whose evidence is not decisive can still cast doubt on the rule.
    doubts = [own for own in unjudged if not failed and not rule.holds(own.estimate.value)]
    doubt = min(doubts, key=lambda own: rule.margin(own.estimate), default=None)
    worst = min(values, key=lambda own: rule.margin(own.estimate))
    return Requirement(
        rule=rule.text,
        met=not failed,
        certain=certain and not failed and not doubt,
        metric=rule.metric.id,
        label=worst.label,
        by=worst.by,
        weakest=worst.estimate,
        checked=len(values),
        failed=failed,
        kind=rule.kind,
        ends=worst.ends,
        against=worst.against,
        paired=worst.paired,
        other=worst.other,
        left_out=list(worst.left_out),
        small_group=doubt.by if doubt else None,
    )
