"""The kinds of task, and all that differs between them by declaration."""

from dataclasses import dataclass, replace

from reportgen.metrics import catalog
from reportgen.metrics.catalog import Metric
from reportgen.results import TaskId


@dataclass(frozen=True, eq=False)
class Task:
    """Each tuple lists metric ids in the order shown. An audit shows those that it has."""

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

    def metric(self, metric_id: str) -> Metric:
        return self.accuracy if metric_id == self.accuracy.id else catalog.find_metric(metric_id)


_OF_POSITIVE = ("recall", "precision", "f1")
_OF_SCORES = ("roc_auc", "average_precision", "log_loss")

MULTICLASS = Task(
    noun="class",
    nouns="classes",
    exclusive=True,
    accuracy=catalog.ACCURACY,
    headline=("accuracy", *_OF_POSITIVE, "balanced_accuracy", "macro_f1", "kappa", "kappa_quadratic", "roc_auc"),
    further=("error_rate", "mcc", "kappa_linear"),
    of_groups=("accuracy", "macro_f1"),
    side_by_side=("accuracy", *_OF_POSITIVE, "macro_f1", "kappa", *_OF_SCORES),
)
BINARY = replace(MULTICLASS, headline=tuple(name for name in MULTICLASS.headline if name != "balanced_accuracy"))
LABEL_SETS = Task(
    noun="label",
    nouns="labels",
    exclusive=False,
    accuracy=catalog.EXACT_MATCH,
    headline=("macro_f1", "micro_f1", "accuracy", "hamming_loss", "roc_auc"),
    further=("weighted_f1", "samples_f1"),
    of_groups=("accuracy", "macro_f1", "micro_f1"),
    side_by_side=("accuracy", "macro_f1", "micro_f1", *_OF_SCORES),
)
TASKS: dict[TaskId, Task] = {"binary": BINARY, "multiclass": MULTICLASS, "multilabel": LABEL_SETS}
