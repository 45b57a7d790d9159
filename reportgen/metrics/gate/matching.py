"""Which figure of saved results means the same as one of this audit."""

from collections.abc import Mapping
from typing import NamedTuple

from reportgen.exceptions import InputError, quoted
from reportgen.metrics.catalog import IMPACT_RATIO, Metric
from reportgen.metrics.gate.averages import average_without, base_of, counted_classes
from reportgen.metrics.gate.subjects import Owner, Place, by_place, figure, has
from reportgen.metrics.task import Task
from reportgen.results import POOLED, Estimate, ModelResult, Results, Settings

# With two classes, these are the same whichever is positive.
SYMMETRIC = ("roc_auc", "log_loss", "brier")


class Before(NamedTuple):
    """`left_out` are the classes that only one run's average counted."""

    estimate: Estimate
    left_out: list[str]


class Match:
    """`names` leads from the baseline's classes to today's names. `aliases` does so from the data's own labels."""

    def __init__(
        self, old: Results, task: Task, model: ModelResult, aliases: Mapping[str, str], settings: Settings
    ) -> None:
        if (old.task == "multilabel") == task.exclusive:
            kinds = ("one class for each row", "sets of labels")
            raise InputError(
                f"The baseline has {kinds[task.exclusive]}, and this audit has {kinds[not task.exclusive]}. "
                "Give --baseline the results of the same task."
            )
        self.old, self.task, self.model, self.settings = old, task, model, settings
        self.names = _names(old, model, aliases)
        self._old_names = {new: name for name, new in self.names.items()}
        self._owners, self._today = by_place(old.audited), by_place(model)

    def before(self, metric: Metric, label: str | None, where: Place) -> Before | None:
        """None where the baseline has no such figure. A pool of small groups may have had other members."""
        owner = self._owners.get(where)
        if owner is None or any(value == POOLED for _, value in where) or not self._is_alike(metric, label):
            return None
        if label is None:
            return self._overall(metric, owner, self._today[where]) if metric.id in owner.metrics else None
        if label not in self._old_names or not has(owner, metric, per_class=True):
            return None
        return Before(figure(owner, metric.id, self._old_names[label]), [])

    def _overall(self, metric: Metric, old: Owner, new: Owner) -> Before | None:
        """An average that cannot be taken anew is not compared, nor is any figure of other sets of labels."""
        then, now = (dict.fromkeys(counted_classes(owner, metric)) for owner in (old, new))
        gone = [name for name in then if self.names.get(name) not in now]
        left_out = [self.names.get(name, name) for name in gone]
        left_out += [name for name in now if self._old_names.get(name) not in then]
        if base_of(metric):
            shared = average_without(old, metric, set(gone), self.task.exclusive)
            return Before(shared, left_out) if shared else None
        if not self.task.exclusive and not len(self.names) == len(self.old.labels) == len(self.model.classes):
            return None
        if left_out and metric.interval == "ranking" and self.task.id != "binary":
            return None
        return Before(old.metrics[metric.id], [])

    def _is_alike(self, metric: Metric, label: str | None) -> bool:
        old = self.old
        if metric is IMPACT_RATIO:
            return set(old.settings.reference_group) == set(self.settings.reference_group)
        if metric.interval == "ordinal":
            order = [self.names.get(name) for name in old.labels]
            return list(self.model.classes) in (order, order[::-1])
        if not metric.needs_scores or label is not None:
            return True
        then, now = old.audited.scores, self.model.scores
        if not then or not now or old.task != self.task.id:
            return False
        if old.task == "binary" and metric.id in SYMMETRIC:
            return True
        is_of_same_class = (then.label and self.names.get(then.label, "")) == now.label
        is_same_kind = then.kind == now.kind or old.task == "binary"
        return is_of_same_class and is_same_kind and (metric.id != "ece" or old.settings.bins == self.settings.bins)


def _names(old: Results, model: ModelResult, aliases: Mapping[str, str]) -> dict[str, str]:
    """A baseline that had no display names spells its classes as the data does, unless the data has changed."""
    classes = old.audited.classes
    readings = [] if "names" in old.source.options else [aliases]
    readings.append({name: name for name in model.classes})
    names = max(({name: own[name] for name in classes if name in own} for own in readings), key=len)
    fewer = min(sum(bool(entry.support) for entry in own.values()) for own in (classes, model.classes))
    if 2 * len(names) <= fewer or not names:
        raise InputError(
            f"The baseline's classes are {quoted(classes)}, but this audit's are {quoted(model.classes)}. "
            "If they are the same, give them the baseline's names with --names. If not, make a new baseline."
        )
    return names
