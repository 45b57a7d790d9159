"""What an audit measures of one model on all the rows, and the result that it keeps."""

from collections.abc import Sequence

from msgspec.structs import replace

from reportgen.metrics import catalog, label_sets
from reportgen.metrics.baselines import positive_baselines
from reportgen.metrics.catalog import Metric
from reportgen.metrics.measure import Measurement, Plan
from reportgen.metrics.sample import FALSE_ALARM, HIT
from reportgen.metrics.scores import score_result
from reportgen.metrics.task import task_of
from reportgen.predictions import Predictions
from reportgen.results import Gap, Group, ModelResult, Settings

USUAL_TOP_K = (2, 5)


def full_plan(rows: Predictions, model: int, settings: Settings, level: float | None, asked: Sequence[Metric]) -> Plan:
    """Every metric of the task, with the further betas and ks of the settings and of those `asked` for."""
    scores = rows.models[model].scores
    betas = [*settings.beta, *(metric.beta for metric in asked if metric.beta is not None)]
    ks = {*settings.top_k, *(metric.top_k for metric in asked if metric.top_k)}
    ks.update(k for k in USUAL_TOP_K if scores and k < len(scores.classes))
    metrics = [
        *task_of(rows).overall_metrics(betas),
        *catalog.class_metrics(betas),
        *(catalog.ORDINAL_KAPPAS.values() if settings.ordinal else ()),
        *catalog.SCORE_METRICS,
        *catalog.CALIBRATION_METRICS,
        *map(catalog.top_k_accuracy, sorted(ks)),
    ]
    return Plan(model, metrics, settings, level, listed=range(len(rows.labels)))


def brief_plan(rows: Predictions, full: Plan) -> Plan:
    """What each period and each fold gets: the headline figures, and the one that the model is judged by."""
    wanted = {*task_of(rows).headline, "precision", "recall", "f1", full.settings.judge_by}
    return replace(full, metrics=[metric for metric in full.metrics if metric.id in wanted], listed=())


def model_result(measured: Measurement, groups: list[Group], gaps: list[Gap]) -> ModelResult:
    sample, scores = measured.counts.sample, measured.scores
    cells, model = sample.cells, sample.cells.models[sample.model]
    baselines = sample.task.baselines(cells, sample.class_shares)
    if cells.positive is not None:
        flagged = sample.counts[HIT, cells.positive] + sample.counts[FALSE_ALARM, cells.positive]
        baselines |= positive_baselines(sample.class_shares[cells.positive], flagged / sample.total)
    if scores:
        baselines |= scores.baselines
    return ModelResult(
        name=model.name,
        confusion=measured.counts.confusion(),
        metrics=measured.metrics,
        baselines={name: float(value) for name, value in baselines.items()},
        classes=measured.classes,
        groups=groups,
        gaps=gaps,
        scores=score_result(scores) if scores else None,
        overlaps=label_sets.overlaps(sample) if cells.sets else [],
        swaps=label_sets.swaps(sample) if cells.sets else [],
        invalid_answers=cells.invalid[sample.model] if cells.invalid else 0,
        threshold=model.cut.threshold,
        threshold_is_default=model.cut.is_default,
    )
