"""The entry point of the metrics: from predictions to every figure of the results."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from reportgen.metrics.comparison import compare
from reportgen.metrics.gate.rules import parse_rules
from reportgen.metrics.group_ranking import with_rankings
from reportgen.metrics.groups import group_plan, judged_groups, measure_groups, split
from reportgen.metrics.judge import asked_metric, check_asked
from reportgen.metrics.measure import measure_all
from reportgen.metrics.model import brief_plan, full_plan, model_result
from reportgen.metrics.sample import Units
from reportgen.metrics.task import task_of
from reportgen.predictions import Predictions
from reportgen.results import Baseline, Comparison, ModelResult, Requirement, Sampling, SavedRun, Scan, Settings, TaskId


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
    period: str | None
    baseline: Baseline | None
    scan: Scan | None = None


def compute_figures(
    predictions: Predictions,
    settings: Settings,
    requirements: Sequence[str],
    is_sample: bool,
    saved: SavedRun | Baseline | None = None,
) -> Figures:
    """Counts that are assumed, and are no sample, get no intervals."""
    cells, task = predictions.cells, task_of(predictions)
    rules = parse_rules(requirements, task)
    judges = list(filter(None, [asked_metric(task, settings)]))
    sampling = _sampling(cells, settings.level) if is_sample else None
    # One cluster shows nothing of how clusters vary.
    level = settings.level if sampling and sampling.clusters != 1 else None
    asked_of_groups = [rule.metric for rule in rules if rule.group]
    # Cells are far fewer than rows, but have no scores.
    grouped = predictions if any(metric.needs_scores for metric in asked_of_groups) else cells
    partitions = split(grouped, settings.smallest_named, {rule.group and rule.group.strip() for rule in rules})
    measured, models, period = [], [], None
    for model in range(len(predictions.models)):
        plan = full_plan(predictions, model, settings, level, [*(rule.metric for rule in rules), *judges])
        measured.append(measure_all(predictions, plan))
        groups, gaps = measure_groups(grouped, partitions, group_plan(grouped, plan, asked_of_groups))
        models.append(model_result(measured[-1], with_rankings(groups, predictions, plan), gaps))
        if predictions.times:
            from reportgen.metrics.periods import over_time

            period, models[-1] = over_time(models[-1], predictions, predictions.times, brief_plan(predictions, plan))
        if predictions.folds:
            from reportgen.metrics.folds import by_fold

            models[-1] = by_fold(models[-1], predictions, predictions.folds, brief_plan(predictions, plan))
    for judge in judges:
        check_asked(judge, models)
    pairs = list(combinations(measured, 2))
    judged = judged_groups(grouped, partitions, settings.min_group) if pairs else []
    checked: list[Requirement] = []
    baseline = None
    if rules or saved:
        from reportgen.metrics.gate.check import check_rules

        checked, baseline = check_rules(rules, models, saved, measured, grouped, partitions, plan)
    return Figures(
        task=task.id,
        n=cells.n,
        labels=cells.labels,
        positive=cells.positive_label,
        models=models,
        comparisons=[compare(a, b, judged, settings) for a, b in pairs],
        requirements=checked,
        sampling=sampling,
        period=period,
        baseline=baseline,
    )


def _sampling(cells: Predictions, level: float) -> Sampling:
    units = Units.of(cells)
    clusters = None if cells.cluster is None else int(units.repeat.sum())
    return Sampling(level, cells.is_weighted, units.total / units.row_weight, clusters, cells.copies)
