"""What the results say of their input: its hashes, and the options without any folder or stray answer."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.files import is_file
from reportgen.options import Options, names_a_file
from reportgen.predictions import Predictions
from reportgen.read.label_text import rewrite
from reportgen.read.values import tidy
from reportgen.results import Input

# In place of a file's name, where the baseline was a Report.
IN_MEMORY = "an earlier report"


def fingerprint(predictions: Predictions) -> str:
    """A hash of data that came from no file: of its classes, and of its rows as they were counted."""
    digest = hashlib.sha256(
        repr((predictions.labels, [group.values for group in predictions.groups.values()])).encode()
    )
    arrays = [predictions.truth, predictions.count, predictions.weight, predictions.cluster]
    arrays += [group.codes for group in predictions.groups.values()]
    arrays += [predictions.times.ticks, predictions.times.codes] if predictions.times else []
    arrays += [predictions.folds.codes] if predictions.folds else []
    arrays += [predictions.sets.offsets, predictions.sets.members] if predictions.sets else []
    for model in predictions.models:
        arrays += [model.predicted, model.scores.values if model.scores else None]
    for array in arrays:
        if array is not None:
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def saved_options(options: Options, inputs: list[Input], concealed: Mapping[str, str]) -> dict[str, Any]:
    """The options as the report shows them: files by their base names, and no folder or stray answer."""
    names = {role: [entry.name for entry in inputs if entry.role == role] for role in ("truth_file", "proba", "names")}
    arrays, rules = iter(names["proba"]), map(rewrite, options.map)
    shown = replace(
        options,
        truth_file="FOLDER" if len(names["truth_file"]) > 1 else next(iter(names["truth_file"]), None),
        proba=tuple(next(arrays, Path(spec).name) if is_file(spec) else spec for spec in options.proba),
        names=names["names"][0] if names["names"] else options.names,
        notes=Path(options.notes).name if options.notes and names_a_file(options.notes) else options.notes,
        templates=None,
        baseline=Path(options.baseline).name if isinstance(options.baseline, str) else options.baseline and IN_MEMORY,
        map=tuple(
            f"{concealed[old]}={new}" if old in concealed else rule
            for rule, (old, new) in zip(options.map, rules, strict=True)
        ),
        missing=tuple(concealed.get(tidy(text), text) for text in options.missing),
    )
    return shown.changed()
