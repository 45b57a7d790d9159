"""The classes, groups and figures that a rule speaks of."""

import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from reportgen.exceptions import InputError, quoted, suggestion
from reportgen.metrics import catalog
from reportgen.metrics.catalog import Metric
from reportgen.metrics.gate.rules import Rule
from reportgen.results import POOLED, Estimate, Group, ModelResult

Owner = ModelResult | Group
# A group's name as a key, whatever the order of its columns. It is empty for all rows.
Place = frozenset[tuple[str, str]]
_ABSENT = Estimate(None, None, None, "this class does not occur here")


class Value(NamedTuple):
    """One of the figures that a rule is checked on. The further fields are those of a `Requirement`."""

    label: str | None
    by: dict[str, str] | None
    estimate: Estimate
    is_small: bool
    ends: tuple[float, float] | None = None
    against: str | None = None
    paired: bool = False
    other: dict[str, str] | None = None
    left_out: tuple[str, ...] = ()


def name_of(owner: Owner) -> dict[str, str] | None:
    return owner.by if isinstance(owner, Group) else None


def place(by: Mapping[str, str] | None) -> Place:
    return frozenset((by or {}).items())


def by_place(model: ModelResult) -> dict[Place, Owner]:
    return {place(None): model} | {place(group.by): group for group in model.groups}


def figure(owner: Owner, metric_id: str, label: str | None) -> Estimate:
    if label is None:
        return owner.metrics.get(metric_id, _ABSENT)
    return owner.classes[label].metrics.get(metric_id, _ABSENT) if label in owner.classes else _ABSENT


def has(owner: Owner, metric: Metric, per_class: bool) -> bool:
    tables = [entry.metrics for entry in owner.classes.values()] if per_class else [owner.metrics]
    return any(metric.id in table for table in tables)


def why_absent(rule: Rule, model: ModelResult) -> str:
    name = rule.metric.id
    if has(model, rule.metric, per_class=True):
        return f"{name} belongs to a class. Write {name}[*] for every class, or name one."
    if has(model, rule.metric, per_class=False):
        return f"{name} is an overall figure. Leave out [{rule.label}]."
    if rule.metric in (catalog.SELECTION_RATE, catalog.IMPACT_RATIO):
        return f"{name} belongs to a class in a group. Write it like {name}[CLASS]@*, with --by."
    return f"this audit has no {name}. It needs scores, --ordinal or another kind of task."


def named_labels(rule: Rule, model: ModelResult, aliases: Mapping[str, str]) -> list[str]:
    if rule.label is None:
        return []
    wanted = unicodedata.normalize("NFC", rule.label.strip())
    if wanted == "*":
        return [label for label, entry in model.classes.items() if entry.support or entry.fp] or list(model.classes)
    names = {**aliases, **{label: label for label in model.classes}}
    alike = {name for spelling, name in names.items() if spelling.casefold() == wanted.strip("'\"").casefold()}
    if wanted in names or len(alike) == 1:
        return [names.get(wanted) or alike.pop()]
    raise rule.refusal(
        f"there is no class {wanted!r}.{suggestion(wanted, names)} The classes are {quoted(model.classes)}."
    )


def named_groups(rule: Rule, model: ModelResult) -> list[Group]:
    """The groups that `@*`, `@column` or `@column=value` names."""
    wanted = (rule.group or "").strip()
    if not model.groups:
        raise InputError(f"--require {rule.text!r} speaks of groups. Name their column with --by.")
    singles = [(group, *next(iter(group.by.items()))) for group in model.groups if len(group.by) == 1]
    named = [group for group, column, value in singles if f"{column}={value}" == wanted]
    members = (
        model.groups if wanted == "*" else [g for g, column, _ in singles if column.casefold() == wanted.casefold()]
    )
    if not named and not members:
        known = dict.fromkeys([*(column for _, column, _ in singles), *(f"{c}={v}" for _, c, v in singles)])
        raise rule.refusal(f"there is no group {wanted!r}. Use * or one of {quoted(known)}.")
    if not named and all(POOLED in group.by.values() for group in members):
        raise rule.refusal("every group is too small to be named. Lower --min-group to judge them.")
    return named or members
