"""The kinds of task, and all that differs between them by declaration."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Floats
from reportgen.metrics import catalog
from reportgen.metrics.baselines import class_baselines, label_set_baselines
from reportgen.metrics.catalog import Metric
from reportgen.predictions import Predictions
from reportgen.results import TaskId


class Task(Struct, frozen=True, eq=False):
    """Each tuple of ids is in the order shown. An audit shows those that it has."""

    id: TaskId
    noun: str
    nouns: str
    # Whether a row has one class, so that each error is one class's miss and another's false alarm.
    exclusive: bool
    # What the id `accuracy` stands for.
    accuracy: Metric
    headline: tuple[str, ...]
    further: tuple[str, ...]
    of_groups: tuple[str, ...]
    side_by_side: tuple[str, ...]
    # The overall count metrics, but for the averages, which every task has.
    own_metrics: tuple[Metric, ...]
    # The count metrics that two models get a paired difference in.
    compared: tuple[Metric, ...]
    baselines: Callable[[Predictions, Floats], dict[str, float]]

    def metric(self, metric_id: str) -> Metric:
        return self.accuracy if metric_id == self.accuracy.id else catalog.find_metric(metric_id)

    def metrics(self, ids: Iterable[str]) -> Iterator[Metric]:
        """Results that a later release saved may hold ids that are unknown here. Those are passed over."""
        for metric_id in ids:
            with suppress(KeyError):
                yield self.metric(metric_id)

    def overall_metrics(self, betas: Iterable[float] = ()) -> list[Metric]:
        return [*self.own_metrics, *catalog.averages(betas)]


_OF_POSITIVE = ("recall", "precision", "f1")
_OF_SCORES = ("roc_auc", "average_precision", "log_loss")

MULTICLASS = Task(
    id="multiclass",
    noun="class",
    nouns="classes",
    exclusive=True,
    accuracy=catalog.ACCURACY,
    headline=("accuracy", *_OF_POSITIVE, "balanced_accuracy", "macro_f1", "kappa", "kappa_quadratic", "roc_auc"),
    further=("error_rate", "mcc", "kappa_linear"),
    of_groups=("accuracy", "macro_f1"),
    side_by_side=("accuracy", *_OF_POSITIVE, "macro_f1", "kappa", *_OF_SCORES),
    own_metrics=catalog.SINGLE_LABEL_METRICS,
    compared=(catalog.ACCURACY, catalog.MACRO_F1),
    baselines=class_baselines,
)
BINARY = replace(
    MULTICLASS, id="binary", headline=tuple(name for name in MULTICLASS.headline if name != "balanced_accuracy")
)
LABEL_SETS = Task(
    id="multilabel",
    noun="label",
    nouns="labels",
    exclusive=False,
    accuracy=catalog.EXACT_MATCH,
    headline=("macro_f1", "micro_f1", "accuracy", "hamming_loss", "roc_auc"),
    further=("weighted_f1", "samples_f1"),
    of_groups=("accuracy", "macro_f1", "micro_f1"),
    side_by_side=("accuracy", "macro_f1", "micro_f1", *_OF_SCORES),
    own_metrics=catalog.LABEL_SET_METRICS,
    compared=(catalog.EXACT_MATCH, catalog.MACRO_F1, catalog.average("micro", catalog.F1)),
    baselines=label_set_baselines,
)
TASKS = {task.id: task for task in (BINARY, MULTICLASS, LABEL_SETS)}


def task_of(rows: Predictions) -> Task:
    if rows.sets is not None:
        return LABEL_SETS
    return BINARY if len(rows.labels) <= 2 else MULTICLASS
