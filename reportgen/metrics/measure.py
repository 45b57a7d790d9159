"""Any metrics of one model, in any subsets of the rows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from reportgen.metrics.catalog import Metric
from reportgen.metrics.counts import CountMetrics
from reportgen.metrics.ordinal import ordinal_kappa
from reportgen.metrics.sample import Sample
from reportgen.metrics.scored import ScoredRows, ScoreFigures, are_probabilities
from reportgen.metrics.scores import score_figures
from reportgen.predictions import EVERY_ROW, Predictions, Subset
from reportgen.results import ClassResult, Estimate, Settings

Name = TypeVar("Name")
# The subsets may overlap, and need not cover the rows. None is empty.
Partition = Iterable[tuple[Name, Subset]]


class Plan(Struct, frozen=True):
    """What to measure. Metrics that the model's scores cannot give are left out. With no `level` there are no
    intervals. The classes in `listed` get their figures even in a subset where they do not occur."""

    model: int
    metrics: Sequence[Metric]
    settings: Settings
    level: float | None
    listed: Sequence[int] = ()


class Measurement(NamedTuple):
    """`metrics` include the positive class's. `counts` and `scores` hold what they were worked from."""

    metrics: dict[str, Estimate]
    classes: dict[str, ClassResult]
    counts: CountMetrics
    scores: ScoreFigures | None


def measure(rows: Predictions, partition: Partition[Name], plan: Plan) -> Iterator[tuple[Name, Measurement]]:
    """A measurement holds on to its rows, so they come one at a time."""
    of_scores = [metric for metric in plan.metrics if metric.needs_scores and rows.models[plan.model].scores]
    # Scores that are not probabilities may look like them in a subset.
    probabilities = bool(of_scores) and are_probabilities(rows, plan.model)
    for name, subset in partition:
        part, scores = rows.take(subset), None
        if of_scores:
            scores = score_figures(ScoredRows(part, plan.model, probabilities), of_scores, plan.settings, plan.level)
        yield name, _measurement(part.cells, scores, plan)


def measure_all(rows: Predictions, plan: Plan) -> Measurement:
    [(_, measurement)] = measure(rows, [("all", EVERY_ROW)], plan)
    return measurement


def _measurement(cells: Predictions, scores: ScoreFigures | None, plan: Plan) -> Measurement:
    counts = CountMetrics(Sample(cells, plan.model), plan.level)
    classes = counts.classes([metric for metric in plan.metrics if metric.interval == "class share"], plan.listed)
    metrics = {metric.id: counts.overall(metric) for metric in plan.metrics if metric.is_overall_count}
    if cells.positive is not None:
        metrics |= classes[cells.labels[cells.positive]].metrics
    for metric in plan.metrics:
        if metric.interval == "ordinal":
            metrics[metric.id] = ordinal_kappa(counts.sample, metric, plan.level)
    if scores:
        return Measurement(metrics | scores.metrics, with_metrics(classes, scores.by_class), counts, scores)
    return Measurement(metrics, classes, counts, None)


def with_metrics(classes: dict[str, ClassResult], further: dict[str, dict[str, Estimate]]) -> dict[str, ClassResult]:
    return {label: replace(entry, metrics=entry.metrics | further.get(label, {})) for label, entry in classes.items()}
