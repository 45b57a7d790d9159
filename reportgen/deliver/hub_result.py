"""An audit as a result in the Hugging Face Hub's `model-index`, and which of a card's metrics are ours.

huggingface_hub merges the results of one task and data set when it saves a card, so each metric carries its own mark.
"""

import hashlib
import re
import unicodedata
from typing import Any, NamedTuple

from reportgen.document.build import dataset_name
from reportgen.findings.diagnosis import Diagnosis
from reportgen.results import Results
from reportgen.text import capital, plain, printable
from reportgen.wording.findings import sentences_for

Entry = dict[str, Any]
DEFAULT_TASK = "classification"
# Our ids, and the Hub's for the same figures.
_HUB_TYPES = {
    "accuracy": "accuracy",
    "f1": "f1",
    "precision": "precision",
    "recall": "recall",
    "macro_f1": "f1",
    "balanced_accuracy": "balanced_accuracy",
    "hamming_loss": "hamming_loss",
    "mcc": "matthews_correlation",
    "roc_auc": "roc_auc",
    "brier": "brier_score",
}
_HUB_ID = re.compile(r"(?:[\w-]+/)?[\w.-]+", re.ASCII)
_FIRST_RELEASE_NAMES = [
    *("Accuracy|Exact match", "F1 for .+", "Precision for .+", "Recall for .+", "Macro F1"),
    *("Balanced accuracy", "Hamming loss", "MCC", "ROC AUC", "Brier score"),
]
_OWNER = {"written_by": "reportgen"}


class Benchmark(NamedTuple):
    """What a model was evaluated on."""

    dataset: str
    split: str | None
    config: str | None
    revision: str | None
    task: str | None

    @classmethod
    def of(
        cls,
        results: Results,
        dataset: str | None,
        split: str | None,
        config: str | None,
        revision: str | None,
        task: str | None,
    ) -> "Benchmark":
        split, config, revision = (printable(part) if part else None for part in (split, config, revision))
        name = printable(dataset or dataset_name(results) or "test set")
        return cls(name, split, config, revision, printable(task) if task else None)

    @property
    def title(self) -> str:
        parts = ", ".join(filter(None, [self.config, self.split, self.revision and f"revision {self.revision}"]))
        return f"{self.dataset} ({parts})" if parts else self.dataset

    @property
    def key(self) -> str:
        """A name that is safe in a comment and in a file name, and differs whenever the title does."""
        slug = re.sub(r"[^a-z0-9]+", "-", self.title.lower()).strip("-")[:40].strip("-")
        return slug if slug == self.title else f"{slug}-{_fingerprint(self.title)}".lstrip("-")

    @property
    def hub_id(self) -> str:
        """The Hub refuses a card whose data set has any other form of id."""
        if _HUB_ID.fullmatch(self.dataset):
            return self.dataset
        unaccented = "".join(c for c in unicodedata.normalize("NFKD", self.dataset) if not unicodedata.combining(c))
        slug = re.sub(r"[^\w.]+", "-", unaccented, flags=re.ASCII).strip("-")
        return slug if slug and unaccented.isascii() else f"{slug}-{_fingerprint(self.dataset)}".lstrip("-")


def _fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:6]


def hub_result(results: Results, benchmark: Benchmark) -> Entry:
    d = Diagnosis(results)
    say, metrics = sentences_for(d), d.metrics
    types = _HUB_TYPES | ({"macro_f1": "macro_f1"} if "f1" in metrics else {})
    parts = {part: value for part in ("config", "split", "revision") if (value := getattr(benchmark, part))}
    return {
        "task": {"type": benchmark.task} if benchmark.task else None,
        "dataset": {"type": benchmark.hub_id, "name": benchmark.dataset, **parts, "args": dict(_OWNER)},
        "metrics": [
            {
                "type": hub_type,
                "name": capital(plain(say.named(d.figure(name)))),
                "value": round(metrics[name].or_zero, 6),
                "args": {"reportgen": benchmark.key},
            }
            for name, hub_type in types.items()
            if name in metrics and metrics[name].value is not None
        ],
    }


def own_metrics(others: list[Entry], result: Entry, has_section: bool) -> list[list[int]]:
    """For each of a card's results, the positions of the metrics that an earlier run wrote for the same data set."""
    mark = result["metrics"][0]["args"]
    lists: list[Any] = [other.get("metrics") for other in others]
    lists = [found if isinstance(found, list) and all(isinstance(m, dict) for m in found) else [] for found in lists]
    marked = [[at for at, metric in enumerate(metrics) if metric.get("args") == mark] for metrics in lists]
    if any(marked) or not has_section:
        return marked
    return [_unmarked(metrics, other.get("dataset"), result) for metrics, other in zip(lists, others, strict=True)]


def _unmarked(metrics: list[Entry], dataset: Any, result: Entry) -> list[int]:
    """The first release marked only the data set, whose id was its name. Its metrics keep their names and order."""
    wanted = result["dataset"]
    if not isinstance(dataset, dict) or (dataset.get("type"), dataset.get("split")) != (
        wanted["name"],
        wanted.get("split"),
    ):
        return []
    if any(dataset.get(part) != wanted.get(part) for part in ("config", "revision")):
        return []
    kinds = [_first_release_kind(metric) for metric in metrics]
    # Every result had a macro F1. If the Hub has merged it into the user's, ours is the later.
    anchors = [at for at, kind in enumerate(kinds) if kind == _FIRST_RELEASE_NAMES.index("Macro F1")]
    own = anchors[:1] if dataset.get("args") == _OWNER else anchors[-1:]
    for at in range(own[0] - 1, -1, -1) if own else ():
        own = [at, *own] if 0 <= kinds[at] < kinds[own[0]] else own
    for at in range(own[-1] + 1, len(kinds)) if own else ():
        own = [*own, at] if kinds[at] > kinds[own[-1]] else own
    return own if len(own) > 2 else []


def _first_release_kind(metric: Entry) -> int:
    name = str(metric.get("name")) if metric.keys() == {"type", "name", "value"} else ""
    return next((kind for kind, form in enumerate(_FIRST_RELEASE_NAMES) if re.fullmatch(form, name)), -1)


def can_hold(other: Entry, result: Entry) -> bool:
    """Whether the Hub takes two results for one."""

    def identity(entry: Entry) -> list[Any]:
        task, dataset = (part if isinstance(part := entry.get(name), dict) else {} for name in ("task", "dataset"))
        return [task.get("type"), *map(dataset.get, ("type", "config", "split", "revision"))]

    return identity(other) == identity(result)
