"""The entry point of the metrics: from predictions to every figure of the results."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from reportgen.metrics.cells import collapse
from reportgen.metrics.comparison import compare
from reportgen.metrics.groups import split
from reportgen.metrics.model import ModelMetrics
from reportgen.metrics.requirements import check, parse_rule
from reportgen.metrics.sample import Units
from reportgen.predictions import Predictions
from reportgen.results import Comparison, ModelResult, Requirement, Sampling, Settings, TaskId


class Figures(NamedTuple):
    """The fields of the results that the predictions and the settings fix."""

    task: TaskId
    n: int
    labels: list[str]
    positive: str | None
    models: list[ModelResult]
    comparisons: list[Comparison]
    requirements: list[Requirement]
    sampling: Sampling | None


def compute_figures(
    predictions: Predictions, settings: Settings, requirements: Sequence[str], is_sample: bool
) -> Figures:
    """Counts that are assumed, and are no sample, get no intervals."""
    rules = [parse_rule(text) for text in dict.fromkeys(requirements)]
    cells = collapse(predictions)
    sampling = _sampling(cells, settings.level) if is_sample else None
    # One cluster shows nothing of how clusters vary.
    level = settings.level if sampling and sampling.clusters != 1 else None
    partitions = split(cells, settings.smallest_named, {rule.group and rule.group.strip() for rule in rules})
    asked = [rule.metric for rule in rules]
    measured = [ModelMetrics(predictions, cells, index, settings, level, asked) for index in range(len(cells.models))]
    models = [model.result(partitions, [rule.metric for rule in rules if rule.group]) for model in measured]
    pairs = list(combinations(measured, 2))
    aliases = dict(zip(cells.original_labels or cells.labels, cells.labels, strict=True))
    return Figures(
        task="multilabel" if cells.sets is not None else "binary" if len(cells.labels) <= 2 else "multiclass",
        n=cells.n,
        labels=cells.labels,
        positive=None if cells.positive is None else cells.labels[cells.positive],
        models=models,
        comparisons=[compare(a, b, partitions, settings.min_group, len(pairs)) for a, b in pairs],
        requirements=[check(rule, models[-1], aliases) for rule in rules],
        sampling=sampling,
    )


def _sampling(cells: Predictions, level: float) -> Sampling:
    units = Units.of(cells)
    clusters = None if cells.cluster is None else int(units.repeat.sum())
    return Sampling(level, cells.weight is not None, units.total / units.row_weight, clusters)
