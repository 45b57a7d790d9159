"""The counts and the reported figures of the parts of an audit: models, groups, periods and folds."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from reportgen.findings.diagnosis import Diagnosis
from reportgen.results import MISSING_GROUP, POOLED, ClassResult, Estimate
from reportgen.text import plain, printable
from reportgen.wording.moments import period_name
from reportgen.wording.sentences import Sentences

# With more rows of counts than this, a section keeps the report's own tables.
MOST_ROWS = 5000
Stated = dict[str, list[float | None]]


class Part(NamedTuple):
    """`every` also names the parts that are too small to have counts, and `apart` those that are in no spread."""

    noun: str
    keys: list[str]
    rows: list[list[Any]]
    reported: dict[str, Stated]
    shown: list[str]
    drawn: list[str]
    every: list[str]
    apart: tuple[str, ...] = (POOLED, MISSING_GROUP)

    @property
    def size(self) -> int:
        return len(self.reported)


def tidy(count: float) -> float:
    """A count as a person would type it."""
    return int(count) if count == int(count) else float(f"{count:.14g}")


def counts_of(entry: ClassResult, outcomes: list[str]) -> list[float]:
    return [tidy(getattr(entry, name.lower())) for name in outcomes]


def _cut(figure: float) -> float:
    """To six places. Cut, since a figure that is rounded twice may not print as the report's does."""
    return tidy(math.trunc(round(figure * 1e6, 5)) / 1e6 if abs(figure) >= 0.001 else float(f"{figure:.4g}"))


def stated(metrics: Mapping[str, Estimate], ids: Iterable[str]) -> Stated:
    def figures(own: Estimate) -> list[float | None]:
        given = (own.value,) if own.low is None else (own.value, own.low, own.high)
        return [None if figure is None else _cut(figure) for figure in given]

    return {name: figures(metrics[name]) for name in ids if name in metrics}


def distinct(names: Iterable[str]) -> list[str]:
    """Names that can index a frame."""
    taken: dict[str, None] = {}
    for name in map(printable, names):
        while name in taken:
            name += "′"
        taken[name] = None
    return list(taken)


def is_binary(d: Diagnosis) -> bool:
    """Whether the positive class's counts say all."""
    return d.task.exclusive and d.results.positive is not None and len(d.results.labels) == 2


def parts_of(d: Diagnosis, say: Sentences, outcomes: list[str]) -> dict[str, Part]:
    results, model, positive = d.results, d.model, d.results.positive
    of_positive = ["recall", "precision", "f1"] if positive is not None else []
    lead = ["accuracy", "f1"] if is_binary(d) else ["accuracy" if d.task.exclusive else "micro_f1", "macro_f1"]
    usual = ["total", "accuracy", *of_positive, *lead, d.judge_id, "roc_auc"]

    def part(noun: str, names: Iterable[str], owners: list[Any], shown: list[str], drawn: list[str]) -> Part:
        every = distinct(names)
        known = {name: owner for name, owner in zip(every, owners, strict=True) if owner.classes}
        reported: dict[str, Stated] = {
            name: {"total": [tidy(next(iter(owner.classes.values())).total)], **stated(owner.metrics, [*shown, *drawn])}
            for name, owner in known.items()
        }
        # The audited model's counts are those of `confusion`.
        counted = {name: owner.classes for name, owner in known.items() if owner is not model}
        if is_binary(d):
            rows = [[name, *counts_of(classes[positive], outcomes)] for name, classes in counted.items()]
        else:
            rows = [[name, label, *counts_of(own[label], outcomes)] for name, own in counted.items() for label in own]
        keys = [noun] if is_binary(d) else [noun, d.task.noun]
        present = {"base_rate", *(name for own in reported.values() for name in own)}
        return Part(
            noun, keys, rows, reported, [name for name in dict.fromkeys(shown) if name in present], drawn, every
        )

    group_names = (
        ", ".join(f"{column} = {value}" for column, value in group.by.items())
        + (f" ({plain(say.too_small())})" if group.too_small else "")
        for group in model.groups
    )
    within = ["recall", "false_positive_rate"]
    of_groups = ["total", *d.task.of_groups]
    if positive is not None:
        of_groups = ["total", "base_rate", *within, "accuracy", "selection_rate", "impact_ratio", "roc_auc"]
    period_names = (plain(period_name(period, results.period)) for period in model.periods)
    parts = [
        part("model", (own.name for own in results.models), results.models, [*d.task.side_by_side, d.judge_id], lead),
        part("group", group_names, model.groups, of_groups, lead if positive is None else within),
        part("period", period_names, model.periods, usual, lead),
        part("fold", (fold.name for fold in model.folds), model.folds, usual, lead),
    ]
    return {f"{own.noun}s": own for own in parts if 0 < len(own.rows) <= MOST_ROWS}
