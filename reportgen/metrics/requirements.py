"""Release requirements such as `recall[disease]@sex>=0.9`. They are parsed, never evaluated as code."""

import operator
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from reportgen.exceptions import InputError, quoted, suggestion
from reportgen.metrics import catalog
from reportgen.metrics.catalog import Metric
from reportgen.metrics.groups import is_large_enough
from reportgen.metrics.proportions import corrected, normal_quantile
from reportgen.metrics.task import Task
from reportgen.results import POOLED, Estimate, Group, ModelResult, Requirement, Settings

_RULE = re.compile(
    r"\s*(?P<metric>[A-Za-z][\w. -]*?)\s*(?:\[(?P<label>.+?)\])?\s*(?:@(?P<group>.+?))?\s*"
    r"(?P<operator>>=|<=|>|<|≥|≤)\s*(?P<bound>-?(?:\d+\.?\d*|\.\d+)(?:[eE]-?\d+)?)\s*(?P<percent>%)?\s*",
    re.DOTALL,
)
_ABSENT = Estimate(None, None, None, "this class does not occur here")
_OPERATORS = {
    ">=": operator.ge,
    "≥": operator.ge,
    ">": operator.gt,
    "<=": operator.le,
    "≤": operator.le,
    "<": operator.lt,
}


class Rule(Struct, frozen=True):
    text: str
    metric: Metric
    label: str | None
    group: str | None
    operator: str
    bound: float

    def holds(self, value: float | None) -> bool:
        # Rounding keeps 4 ÷ 5 from failing ">= 0.8" by its last bit.
        return value is not None and _OPERATORS[self.operator](round(value, 12), round(self.bound, 12))

    def fails_decisively(self, estimate: Estimate, stretch: float) -> bool:
        """Whether all of the interval fails, even when it is `stretch` times as wide."""
        if estimate.value is None or estimate.low is None:
            return False
        ends = (estimate.value + stretch * (end - estimate.value) for end in (estimate.at_least, estimate.at_most))
        return not any(map(self.holds, ends))

    def margin(self, estimate: Estimate) -> float:
        if estimate.value is None:
            return float("-inf")
        return (estimate.value - self.bound) * (1 if self.operator[0] in ">≥" else -1)


def parse_rule(text: str, task: Task) -> Rule:
    found = _RULE.fullmatch(text)
    if not found:
        raise InputError(
            f'--require {text!r} is not a rule. Write it like "macro_f1>=0.8", "recall[disease]>=0.9" or '
            '"recall@*>=0.8", in quotes so that the shell leaves > alone.'
        )
    name = re.sub(r"[ -]+", "_", found["metric"].lower())
    try:
        metric = task.metric(name)
    except KeyError:
        raise InputError(
            f"--require {text!r}: there is no metric {name!r}.{suggestion(name, catalog.KNOWN_IDS)}"
        ) from None
    bound = float(found["bound"]) / (100 if found["percent"] else 1)
    # A group may be selected more often than its reference.
    is_ceiling_of_ratio = metric is catalog.IMPACT_RATIO and found["operator"][0] in "<≤" and bound > 0
    if not metric.range[0] <= bound <= metric.range[1] and not is_ceiling_of_ratio:
        raise InputError(
            f"--require {text!r}: {metric.id} runs from {metric.range[0]:g} to {metric.range[1]:g}. "
            "Write a share as 0.8 or as 80%."
        )
    return Rule(text, metric, found["label"], found["group"], found["operator"], bound)


def check(
    rule: Rule, model: ModelResult, aliases: Mapping[str, str], settings: Settings, is_guarded: bool
) -> Requirement:
    """`aliases` leads from labels as the data spells them to their display names."""
    groups = [] if rule.group is None else _groups(rule, model)
    large = [group for group in groups if is_large_enough(group.by, group.n, settings.min_group)]
    small = [group for group in groups if not is_large_enough(group.by, group.n, settings.min_group)] if large else []
    owners: list[ModelResult | Group] = [model, *groups]
    if not any(_has(owner, rule.metric, bool(rule.label)) for owner in owners):
        raise InputError(f"--require {rule.text!r}: {_why_absent(rule, model)}")
    labels = _labels(rule, model, aliases)
    values = list(_values(rule.metric, large or groups or [model], labels))
    unjudged = [entry for entry in _values(rule.metric, small, labels) if entry[2].value is not None]
    # Among many small groups, some interval would fail by chance.
    stretch = normal_quantile(corrected(settings.level, len(unjudged))) / normal_quantile(settings.level)
    values += [entry for entry in unjudged if is_guarded and rule.fails_decisively(entry[2], stretch)]
    failed = sum(not rule.holds(value.value) for _, _, value in values)
    certain = all(rule.holds(value.low) and rule.holds(value.high) for _, _, value in values)
    # A small group whose evidence is not decisive can still cast doubt on the rule.
    certain = certain and all(rule.holds(value.value) for _, _, value in unjudged)
    label, by, weakest = min(values, key=lambda entry: rule.margin(entry[2]))
    return Requirement(rule.text, not failed, certain, rule.metric.id, label, by, weakest, len(values), failed)


def _values(
    metric: Metric, owners: Sequence[ModelResult | Group], labels: list[str]
) -> Iterator[tuple[str | None, dict[str, str] | None, Estimate]]:
    for owner in owners:
        by = owner.by if isinstance(owner, Group) else None
        if not labels:
            yield None, by, owner.metrics[metric.id]
        for label in labels:
            yield label, by, owner.classes[label].metrics.get(metric.id, _ABSENT) if label in owner.classes else _ABSENT


def _has(owner: ModelResult | Group, metric: Metric, per_class: bool) -> bool:
    tables = [entry.metrics for entry in owner.classes.values()] if per_class else [owner.metrics]
    return any(metric.id in table for table in tables)


def _why_absent(rule: Rule, model: ModelResult) -> str:
    name = rule.metric.id
    if _has(model, rule.metric, per_class=True):
        return f"{name} belongs to a class. Write {name}[*] for every class, or name one."
    if _has(model, rule.metric, per_class=False):
        return f"{name} is an overall figure. Leave out [{rule.label}]."
    if rule.metric in (catalog.SELECTION_RATE, catalog.IMPACT_RATIO):
        return f"{name} belongs to a class in a group. Write it like {name}[CLASS]@*, with --by."
    return f"this audit has no {name}. It needs scores, --ordinal or another kind of task."


def _labels(rule: Rule, model: ModelResult, aliases: Mapping[str, str]) -> list[str]:
    if rule.label is None:
        return []
    wanted = unicodedata.normalize("NFC", rule.label.strip())
    if wanted == "*":
        return [label for label, entry in model.classes.items() if entry.support or entry.fp] or list(model.classes)
    names = {**aliases, **{label: label for label in model.classes}}
    alike = {name for spelling, name in names.items() if spelling.casefold() == wanted.strip("'\"").casefold()}
    if wanted in names or len(alike) == 1:
        return [names.get(wanted) or alike.pop()]
    raise InputError(
        f"--require {rule.text!r}: there is no class {wanted!r}.{suggestion(wanted, names)} The classes are "
        f"{quoted(model.classes)}."
    )


def _groups(rule: Rule, model: ModelResult) -> list[Group]:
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
        raise InputError(f"--require {rule.text!r}: there is no group {wanted!r}. Use * or one of {quoted(known)}.")
    if not named and all(POOLED in group.by.values() for group in members):
        raise InputError(
            f"--require {rule.text!r}: every group is too small to be named. Lower --min-group to judge them."
        )
    return named or members
