"""The metric that a model is judged by. How well any model scores plays no part in the choice."""

from collections.abc import Mapping

from reportgen.exceptions import InputError, quoted, suggestion
from reportgen.metrics import catalog
from reportgen.metrics.catalog import Metric
from reportgen.metrics.task import Task
from reportgen.results import Estimate, ModelResult, Settings

MANY_UNANSWERED = 0.01


def main_f1(positive_share: float | None) -> str:
    """`positive_share` is None unless there are two classes. The F1 of the larger one is high by default."""
    return "f1" if positive_share and positive_share <= 0.5 else "macro_f1"


def asked_metric(task: Task, settings: Settings) -> Metric | None:
    try:
        return task.metric(settings.judge_by) if settings.judge_by else None
    except KeyError:
        hint = suggestion(str(settings.judge_by), catalog.KNOWN_IDS)
        raise InputError(f"--judge-by: there is no metric {settings.judge_by!r}.{hint}") from None


def check_asked(metric: Metric, models: list[ModelResult]) -> None:
    for model in (model for model in models if metric.id not in model.metrics):
        if any(metric.id in entry.metrics for entry in model.classes.values()):
            raise InputError(
                f"--judge-by {metric.id} belongs to a class. Name that with --positive, or take an average."
            )
        whose = f"the model {model.name!r}" if len(models) > 1 else "this audit"
        raise InputError(f"--judge-by: {whose} has no {metric.id}. It has {quoted(model.metrics, 60)}.")
    if (reason := models[-1].metrics[metric.id].reason) and len(models) == 1:
        raise InputError(f"--judge-by {metric.id} is undefined here: {reason}. Name another metric.")


def judge_of_labels(task: Task, settings: Settings, metrics: Mapping[str, Estimate], f1: str) -> str:
    """The metric asked for; else one that knows the order of three or more grades; else the F1."""
    if asked := asked_metric(task, settings):
        return asked.id
    is_ordinal = task.id == "multiclass" and "kappa_quadratic" in metrics
    return "kappa_quadratic" if is_ordinal and metrics["kappa_quadratic"].value is not None else f1


def judge_of_models(task: Task, settings: Settings, judge: str, unanswered: float) -> str:
    """F1 and kappa rise when a model keeps its doubtful answers back. `unanswered` is the largest such share."""
    return "balanced_accuracy" if task.exclusive and unanswered >= MANY_UNANSWERED and not settings.judge_by else judge
