"""An option that would change nothing stops the audit, since its user expects something else of it."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from reportgen.exceptions import InputError
from reportgen.layout.fields import Layout
from reportgen.options import NO_COLUMN, Options, flag_name
from reportgen.predictions import Predictions

_OF_ROWS = (
    "true pred truth_file id count multilabel delimiter score proba confidence weight cluster by cut time fold scan"
)
_OF_READERS = {
    "sheet": "a workbook, or a JSON object with lists of records",
    "separator": "a text table",
    "encoding": "a text file",
}


def _refuse(options: Options, names: str, applies_to: str, fix: str = "") -> None:
    for name in (name for name in options.changed() if name in names.split()):
        raise InputError(f"{flag_name(name)} applies only to {applies_to}. Leave it out{f', or {fix}' * bool(fix)}.")


def check_options(options: Options) -> None:
    """Before anything is read."""
    if options.matrix:
        _refuse(options, _OF_ROWS, "a table of rows, not to a confusion matrix")
    else:
        _refuse(options, "rows", "a confusion matrix", "add --matrix")
    if not options.require:
        _refuse(options, "strict", "requirements", "add --require")
    if not options.time:
        _refuse(options, "period", "dates", "name them with --time")
    if not options.by:
        _refuse(options, "reference_group", "groups", "add --by")
    # A least size of 1 asks for nothing.
    if not options.by and not options.scan and options.min_group > 1:
        _refuse(options, "min_group", "groups and slices", "add --by or --scan")
    if not options.scan:
        _refuse(options, "skip", "a scan", "add --scan")
    for name in ("map", "cut", "threshold"):
        subjects = Counter(rule.rpartition("=")[0] for rule in set(getattr(options, name)) if "=" in rule)
        for subject in (subject for subject, uses in subjects.items() if uses > 1):
            raise InputError(f"{flag_name(name)} is given twice for {subject!r}. Keep one.")


def check_layout(options: Options, layout: Layout, applied: Collection[str]) -> None:
    """Once the columns are known. `applied` are the options that a reader had a use for."""
    for name in _OF_READERS.keys() - applied:
        _refuse(options, name, _OF_READERS[name])
    if len({field.table for field in layout.fields}) == 1 and options.id != NO_COLUMN and options.cluster:
        _refuse(options, "id", "joining files, since --cluster says which rows belong together", "add --truth-file")
    if not layout.score_fields and (options.threshold or options.logits):
        raise InputError("--threshold and --logits need scores. Name them with --score or --proba.")
    if all(model.labels for model in layout.models):
        _refuse(options, "threshold", "predictions that are derived from scores", "give --pred none")


def check_ids(options: Options, predictions: Predictions) -> None:
    """Once it is known whether the ids of a single table repeat."""
    if options.cluster or options.id in (None, NO_COLUMN) or predictions.cluster is None:
        return
    if len(np.unique(predictions.cluster)) in (1, predictions.n):
        _refuse(options, "id", "joining files, or several ids that repeat", "add --truth-file")


def check_scores_used(options: Options, predictions: Predictions) -> None:
    """Once it is known what the scores are."""
    scores = [model.scores for model in predictions.models if model.scores]
    kinds = {own.kind for own in scores}
    one_of_many = predictions.sets is None and len(predictions.labels) > 2
    if not scores:
        _refuse(options, "logits bins score_for", "scores", "name them with --score or --proba")
    if "positive" not in kinds and ("classes" not in kinds or one_of_many):
        applies_to = "the threshold on one class's score"
        _refuse(options, "target_recall target_precision", applies_to, "name that with --score")
        if len(predictions.models) == 1 or predictions.sets is not None or len(predictions.labels) != 2:
            applies_to += ", or to a comparison with two classes"
            _refuse(options, "miss_cost alarm_cost", applies_to, "name the score with --score")
    if predictions.sets is not None or not any(len(own.classes) > 2 for own in scores):
        _refuse(options, "top_k", "scores for three classes or more", "name them with --proba")
