"""What the scores add: ranking, thresholds and calibration."""

import math

from reportgen.document.blocks import Block, Chart, Figure, Fold, Heading, Marks, Paragraph
from reportgen.document.calibration import calibration_blocks
from reportgen.document.charts import DIAGONAL, share_ticks
from reportgen.document.per_class import class_table, shown_classes
from reportgen.document.tables import metric_table
from reportgen.document.thresholds import threshold_blocks
from reportgen.document.working import explained
from reportgen.findings.diagnosis import Diagnosis
from reportgen.metrics import catalog
from reportgen.metrics.expression import Scope
from reportgen.results import ScoreResult
from reportgen.text import printable
from reportgen.wording.sentences import Sentences

_RANKED = ["roc_auc", "average_precision"]


def score_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    scores = d.model.scores
    if scores is None:
        return []
    ids = [*_RANKED, *(name for name in d.metrics if d.task.metric(name).top_k), "log_loss", "brier", "ece"]
    blocks: list[Block] = [Paragraph(_introduction(d, say, scores)), metric_table(d, say, say.caption(), ids)]
    if scores.curves:
        blocks.append(_curves(d, say, scores))
    if scores.curves and scores.label is None:
        caption = say.ranking_caption(len(shown_classes(d)), len(d.model.classes))
        blocks.append(Fold(say.ranking(), [class_table(d, caption, _RANKED)]))
    if scores.thresholds:
        blocks += [Heading(say.thresholds()), *threshold_blocks(d, say, scores)]
    if scores.calibration:
        blocks += calibration_blocks(d, say, scores)
    # A mean over the classes has no sums of its own.
    if worked := [m for m in catalog.SCORE_METRICS if m.id in d.metrics and (scores.label or m.id not in _RANKED)]:
        blocks.append(Fold(say.worked(), [explained(say, metric, Scope(scores.sums)) for metric in worked]))
    return blocks


def _class_aucs(d: Diagnosis) -> dict[str, float | None]:
    return {name: e.metrics["roc_auc"].value for name, e in d.model.classes.items() if "roc_auc" in e.metrics}


def _introduction(d: Diagnosis, say: Sentences, scores: ScoreResult) -> str:
    if scores.kind == "confidence":
        return say.only_confidence()
    if (auc := d.metrics["roc_auc"]).value is None:
        sentences = [say.no_ranking(auc.reason)]
    elif scores.label:
        sentences = [say.ranking_of_one(scores.label, auc.value, d.figure("average_precision"))]
    else:
        sentences = [say.ranking_of_many([name for name, own in _class_aucs(d).items() if own is None])]
    if scores.auc_error_bound is not None:
        sentences.append(say.binned(f"{math.ceil(scores.auc_error_bound * 1e6) / 1e6:.6f}"))
    if not scores.probabilities:
        sentences.append(say.not_probabilities())
    return " ".join(sentences)


def _curves(d: Diagnosis, say: Sentences, scores: ScoreResult) -> Figure:
    alone, share = len(scores.curves) == 1, d.model.baselines["average_precision"]
    roc = [Marks("line", DIAGONAL, None, "No skill")]
    precision = [Marks("line", [(0, share), (1, share)], None, "No skill" if alone else "No skill (mean)")]
    for colour, curve in enumerate(scores.curves):
        own = d.model.classes[curve.label].metrics
        for marks, line, x, y in (
            (roc, curve.roc, own["false_positive_rate"].value, own["recall"].value),
            (precision, curve.precision_recall, own["recall"].value, own["precision"].value),
        ):
            marks.append(Marks("line", line, colour, printable(curve.label)))
            if x is not None and y is not None:
                marks.append(Marks("points", [(x, y)], 1 if alone else colour, say.current() if alone else ""))
    are_all = alone or len(_class_aucs(d)) == len(scores.curves)
    charts = [
        Chart("ROC curve", "False positive rate", share_ticks(), roc, "Recall", share_ticks(), name="roc"),
        Chart(
            "Precision and recall",
            "Recall",
            share_ticks(),
            precision,
            "Precision",
            share_ticks(),
            name="precision_recall",
        ),
    ]
    return Figure("curves", say.curves(are_all, len(scores.curves)), say.curves_described(d.figure("roc_auc")), charts)
