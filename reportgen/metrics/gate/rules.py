"""Rules such as `recall[disease]@sex>=0.9` or `change(macro_f1)>=-0.01`. They are parsed, never evaluated as code."""

import operator
import re
from collections.abc import Iterable

from msgspec import Struct

from reportgen.exceptions import InputError, suggestion
from reportgen.metrics import catalog
from reportgen.metrics.catalog import Metric
from reportgen.metrics.task import Task
from reportgen.results import Estimate, RuleKind

_RULE = re.compile(
    r"\s*(?:(?P<kind>change|gap)\s*\(\s*)?(?P<metric>[a-z][\w. -]*?)\s*(?:\[(?P<label>.+?)\])?\s*"
    r"(?(kind)(?:@(?P<inner>.+?))?\)\s*)(?(inner)|(?:@(?P<group>.+?))?)\s*"
    r"(?P<operator>>=|<=|>|<|≥|≤)\s*(?P<bound>[-+−]?(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?)\s*(?P<percent>%)?\s*",
    re.DOTALL | re.IGNORECASE,
)
_KINDS: dict[str, RuleKind] = {"": "value", "change": "change", "gap": "gap"}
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
    kind: RuleKind
    metric: Metric
    label: str | None
    group: str | None
    operator: str
    bound: float

    @property
    def is_floor(self) -> bool:
        return self.operator[0] in ">≥"

    @property
    def subject(self) -> str:
        """What it measures, as one would write it."""
        own = self.metric.id + f"[{self.label}]" * bool(self.label)
        return (own if self.kind == "value" else f"{self.kind}({own})") + f"@{self.group}" * bool(self.group)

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
        return (estimate.value - self.bound) * (1 if self.is_floor else -1)

    def refusal(self, why: str) -> InputError:
        return InputError(f"--require {self.text!r}: {why}")


def parse_rules(texts: Iterable[str], task: Task) -> list[Rule]:
    rules = [parse_rule(text, task) for text in dict.fromkeys(texts)]
    changes = [rule for rule in rules if rule.kind == "change" and rule.metric not in catalog.UNDIRECTED]
    guards = [rule for rule in changes if rule.is_floor == rule.metric.higher_is_better]
    for rule in changes:
        if not any(_covers(guard, rule) for guard in guards):
            raise rule.refusal(
                f"{'higher' if rule.metric.higher_is_better else 'lower'} is better for {rule.metric.id}, so this "
                f'is met however much worse the model gets. Write "{_tolerating(rule, abs(rule.bound))}". '
                "To limit a gain as well, give both rules."
            )
    return rules


def _covers(guard: Rule, rule: Rule) -> bool:
    parts = (guard.label, rule.label), (guard.group, rule.group)
    return guard.metric.id == rule.metric.id and all(own == other or (own == "*" and other) for own, other in parts)


def _tolerating(rule: Rule, loss: float) -> str:
    is_floor = (
        rule.is_floor if rule.kind == "gap" or rule.metric in catalog.UNDIRECTED else rule.metric.higher_is_better
    )
    return f"{rule.subject}>={0 - loss:g}" if is_floor else f"{rule.subject}<={loss:g}"


def parse_rule(text: str, task: Task) -> Rule:
    found = _RULE.fullmatch(text)
    if not found:
        raise InputError(
            f'--require {text!r} is not a rule. Write it like "macro_f1>=0.8", "recall[disease]>=0.9", '
            '"recall@*>=0.8", "change(recall[disease])>=-0.01" or "gap(recall)@sex<=0.1", '
            "in quotes so that the shell leaves > alone."
        )
    name = re.sub(r"[ -]+", "_", found["metric"].lower())
    try:
        metric = task.metric(name)
    except KeyError:
        raise InputError(
            f"--require {text!r}: there is no metric {name!r}.{suggestion(name, catalog.KNOWN_IDS)}"
        ) from None
    bound = float(found["bound"].replace("−", "-")) / (100 if found["percent"] else 1)
    kind, group = _KINDS[(found["kind"] or "").lower()], found["inner"] or found["group"]
    rule = Rule(text, kind, metric, found["label"], group, found["operator"], bound)
    _check_bound(rule)
    return rule


def _check_bound(rule: Rule) -> None:
    if rule.kind == "gap" and (rule.is_floor or not rule.group):
        raise rule.refusal(f'a gap takes a --by column and a ceiling, as in "gap({rule.metric.id})@sex<=0.1".')
    metric = rule.metric
    width = metric.range[1] - metric.range[0]
    lowest, highest = {"value": metric.range, "change": (-width, width), "gap": (0, width)}[rule.kind]
    # A group may be selected more often than its reference.
    is_ceiling_of_ratio = metric is catalog.IMPACT_RATIO and not rule.is_floor and rule.bound > 0
    if not lowest <= rule.bound <= highest and not is_ceiling_of_ratio:
        what, example = (metric.id, "a share as 0.8 or as 80%")
        if rule.kind != "value":
            what, example = f"a {rule.kind} in {metric.id}", "five points as 0.05 or as 5%"
        raise rule.refusal(f"{what} runs from {lowest:g} to {highest:g}. Write {example}.")
    # Brier's score, kappa and MCC have a wider range, but no working model can lose so much of it.
    allowed = -rule.bound if rule.is_floor else rule.bound
    if rule.kind != "value" and allowed >= 1 and width <= 2 and not is_ceiling_of_ratio:
        raise rule.refusal(
            f"that allows {100 * allowed:g} points, so it cannot fail. "
            f'For {allowed:g}%, write "{_tolerating(rule, allowed / 100)}".'
        )
