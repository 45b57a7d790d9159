"""The results as pandas frames. An undefined value is NaN, and a frame with nothing to say still has its columns."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from msgspec import to_builtins

from reportgen.exceptions import InputError
from reportgen.findings.diagnosis import Diagnosis
from reportgen.results import ClassResult, Estimate, ModelResult, Results
from reportgen.text import plain
from reportgen.wording.findings import sentences_for

MOST_CLASSES = 10_000
NO_ANSWER = "(no answer)"
_ESTIMATE = ["value", "low", "high"]
_COUNTS = ["support", "tp", "fp", "fn", "tn", "unanswered"]


def _numbers(estimate: Estimate) -> tuple[float | None, ...]:
    return estimate.value, estimate.low, estimate.high


def _frame(rows: list[tuple[Any, ...]], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=columns).astype({name: float for name in _ESTIMATE if name in columns})


def metrics(model: ModelResult) -> pd.DataFrame:
    return _frame([(name, *_numbers(own)) for name, own in model.metrics.items()], ["metric", *_ESTIMATE]).set_index(
        "metric"
    )


def classes(model: ModelResult) -> pd.DataFrame:
    counts = [{name: getattr(entry, name) for name in _COUNTS} for entry in model.classes.values()]
    estimates = [
        {
            name + suffix: getattr(value, part)
            for part, suffix in zip(_ESTIMATE, ("", "_low", "_high"), strict=True)
            for name, value in entry.metrics.items()
        }
        for entry in model.classes.values()
    ]
    index = pd.Index(list(model.classes), name="label")
    return pd.DataFrame(counts, index).join(pd.DataFrame(estimates, index, dtype=float))


def confusion(results: Results) -> pd.DataFrame:
    model, labels = results.audited, results.labels
    if results.task == "multilabel":
        return classes(model)[_COUNTS[1:] if any(own.unanswered for own in model.classes.values()) else _COUNTS[1:-1]]
    if len(labels) > MOST_CLASSES:
        raise InputError(
            f"A full matrix is made for up to {MOST_CLASSES:,} classes, and there are {len(labels):,}. "
            'The occupied cells are in report.to_dict()["models"][-1]["confusion"].'
        )
    place = {label: position for position, label in enumerate([*labels, None])}
    true, said, counts = zip(*model.confusion, strict=True)
    matrix = np.zeros((len(labels), len(labels) + (None in said)), np.array(counts).dtype)
    matrix[[place[label] for label in true], [place[label] for label in said]] = counts
    columns = pd.Index([*labels, NO_ANSWER][: matrix.shape[1]], name="predicted")
    return pd.DataFrame(matrix, pd.Index(labels, name="true"), columns)


def _figures(
    results: Results, overall: Mapping[str, Estimate], by_class: Mapping[str, ClassResult]
) -> Iterator[tuple[Any, ...]]:
    """The metric, its class if any, and the estimate. With a positive class, the overall figures include its own."""
    for name, estimate in overall.items():
        yield name, None, *_numbers(estimate)
    for label, entry in by_class.items() if results.positive is None else ():
        for name, estimate in entry.metrics.items():
            yield name, label, *_numbers(estimate)


def groups(results: Results) -> pd.DataFrame:
    rows = [
        (" × ".join(group.by), " × ".join(group.by.values()), group.n, group.too_small, *figure)
        for group in results.audited.groups
        for figure in _figures(results, group.metrics, group.classes)
    ]
    return _frame(rows, ["by", "group", "n", "too_small", "metric", "label", *_ESTIMATE])


def periods(results: Results) -> pd.DataFrame:
    """A period that is too small to describe keeps one row, without a metric."""
    rows = [
        (period.start, period.end, period.n, *figure)
        for period in results.audited.periods
        for figure in list(_figures(results, period.metrics, period.classes)) or [(None,) * 5]
    ]
    frame = _frame(rows, ["start", "end", "n", "metric", "label", *_ESTIMATE])
    return (
        frame.astype({"start": "datetime64[s]", "end": "datetime64[s]"})
        if rows and isinstance(rows[0][0], str)
        else frame
    )


def folds(results: Results) -> pd.DataFrame:
    rows = [
        (fold.name, fold.n, name, *_numbers(own))
        for fold in results.audited.folds
        for name, own in fold.metrics.items()
    ]
    return _frame(rows, ["fold", "n", "metric", *_ESTIMATE])


def slices(results: Results) -> pd.DataFrame:
    d = Diagnosis(results)
    say = sentences_for(d).of("slices")
    found = [(own, None) for own in d.model.slices] + [(own, pair.a) for pair in d.comparisons for own in pair.slices]
    rows = [
        (
            plain(say.in_full(own)),
            *(own.label, own.kind, own.n, own.errors, *_numbers(own.error_rate)),
            *(own.expected, own.elsewhere, own.share_of_errors, rival, to_builtins(own.conditions)),
        )
        for own, rival in found
    ]
    of_rates = ["error_rate", "low", "high", "expected", "elsewhere", "share_of_errors"]
    return _frame(rows, ["slice", "label", "kind", "n", "errors", *of_rates, "against", "conditions"])


def comparisons(results: Results) -> pd.DataFrame:
    rows = [
        (pair.a, pair.b, name, *_numbers(change), pair.verdict, pair.judged_by, pair.fixed, pair.broken, pair.mcnemar_p)
        for pair in results.comparisons
        for name, change in pair.metrics.items()
    ]
    return _frame(rows, ["a", "b", "metric", *_ESTIMATE, "verdict", "judged_by", "fixed", "broken", "mcnemar_p"])


def findings(results: Results) -> pd.DataFrame:
    return _frame([(own.id, own.severity, own.text) for own in results.findings], ["id", "severity", "text"])
