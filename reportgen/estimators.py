"""The predictions of a scikit-learn-style estimator, as the arguments of an audit."""

import sys
import warnings
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from reportgen.arrays import Floats, Ints
from reportgen.converters import listed, pairs
from reportgen.exceptions import InputError
from reportgen.layout.features import MOST_COLUMNS, too_many_columns
from reportgen.options import FEWEST_NAMED, NO_COLUMN, with_config
from reportgen.read.columns import library
from reportgen.read.label_text import rewrite
from reportgen.read.memory import ModelInputs, refuse_misaligned
from reportgen.read.values import cell_text

_OF_THE_ESTIMATOR = ("true", "pred", "score", "proba", "confidence", "logits", "truth_file", "matrix")
_OF_ROWS = ("weight", "count", "cluster", "by", "time", "fold", "scan")


class _Answers(NamedTuple):
    """For the `rows` of one test set. `scores` has a column for each of the `classes`, or one for the last of two."""

    rows: Ints
    predicted: Any
    classes: list[Any]
    scores: Floats | None
    are_probabilities: bool


def audit_arguments(
    estimator: Any, features: Any, truth: Any, cv: Any, groups: Any, given: Mapping[str, Any]
) -> tuple[Any, Any, dict[str, Any]]:
    """The true labels, the predicted ones, and the options."""
    options = with_config(given)
    if isinstance(estimator, type) or not hasattr(estimator, "predict" if cv is None else "fit"):
        raise InputError(
            "evaluate takes an estimator first, such as LogisticRegression(). For predictions, call audit."
        )
    for name in (name for name in (*_OF_THE_ESTIMATOR, *["fold"] * (cv is not None)) if name in options):
        raise InputError(f"evaluate fills in {name}= itself. Leave it out, or call audit with your own predictions.")
    named, used = _columns_named({**options, "groups": groups}, features)
    groups, is_scanned = named.pop("groups", groups), options.get("scan") is True
    options = _defaults(estimator, truth, groups) | options | named
    options |= _scan_of(features, [*listed(options.get("skip", [])), *used]) if is_scanned else {}
    _check_rows(features, {"y": truth, **{name: options.get(name) for name in _OF_ROWS}})
    if cv is None:
        parts = [_of_fitted(estimator, features)]
    else:
        parts = [_out_of_fold(estimator, features, truth, *split) for split in _splits(cv, features, truth, groups)]
    rows = np.concatenate([part.rows for part in parts])
    options |= {name: _take(options[name], rows) for name in _OF_ROWS if options.get(name, False) is not False}
    if len(parts) > 1 and len(rows) >= FEWEST_NAMED * len(parts):
        options["fold"] = np.repeat(np.arange(1, len(parts) + 1), [len(part.rows) for part in parts])
    if len(np.unique(rows)) < len(rows):
        # A case that is tested several times is still one case.
        options.setdefault("cluster", rows)
    elif "fold" in options and cv is not None:
        # Folds whose truths happen to be alike are not runs over the same cases.
        options.setdefault("id", NO_COLUMN)
    options = _score_options(parts, truth, options) | options
    if is_scanned:
        options["scan"] = ModelInputs(options["scan"])
    is_recut = "threshold" in options and ("score" in options or "proba" in options)
    return _take(truth, rows), None if is_recut else np.concatenate([_dense(part.predicted) for part in parts]), options


def _defaults(estimator: Any, truth: Any, groups: Any) -> dict[str, Any]:
    found = {"model": type(estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator).__name__}
    if getattr(getattr(truth, "dtype", None), "ordered", False):
        found["labels"] = truth.dtype.categories
    return found | ({} if groups is None else {"cluster": groups})


def _check_rows(features: Any, beside: Mapping[str, Any]) -> None:
    size = _length(features)
    for name, values in beside.items():
        for part in values.values() if isinstance(values, Mapping) else [values]:
            if part is not None and part is not False and _length(part) != size:
                raise InputError(f"X has {size:,} rows and {name} has {_length(part):,}. They must hold the same rows.")
    refuse_misaligned([features, beside["y"]])


def _length(values: Any) -> int:
    try:
        return values.shape[0] if hasattr(values, "shape") else len(values)
    except (TypeError, IndexError):
        raise InputError(
            f"evaluate needs a value for each row, as in an array or a frame, not {values!r:.40}."
        ) from None


def _width(values: Any) -> int:
    return (*getattr(values, "shape", ()), 1, 1)[1]


def _take(values: Any, rows: Ints) -> Any:
    if isinstance(values, Mapping):
        return {name: _take(part, rows) for name, part in values.items()}
    if library(values) in ("pandas", "pyarrow"):
        return values.take(rows)
    if library(values) == "scipy":
        return values.tocsr()[rows]
    return values[rows] if hasattr(values, "shape") else [values[row] for row in rows]


def _dense(values: Any) -> Any:
    return values.toarray() if library(values) == "scipy" else np.asarray(values)


def _columns_named(options: Mapping[str, Any], features: Any) -> tuple[dict[str, Any], list[str]]:
    """The values of the columns of X that options name, and those names."""
    columns = {str(name): name for name in getattr(features, "columns", ())}
    found: dict[str, Any] = {}
    used: list[str] = []
    for option in (*_OF_ROWS[:-1], "groups"):
        given = options.get(option)
        are_names = option == "by" and isinstance(given, list | tuple) and len(given) != _length(features)
        names = list(map(str, listed(given))) if are_names or isinstance(given, str) else []
        for name in (name for name in names if name not in columns):
            raise InputError(f"{option}= names the column {name!r}, which X does not have. Pass its values instead.")
        if values := {name: features[columns[name]] for name in names}:
            found[option], used = values if option == "by" else values[names[0]], used + names
    return found, used


def _scan_of(features: Any, skipped: list[Any]) -> dict[str, Any]:
    """A wide sparse matrix is refused before it is made dense."""
    if _width(features) > MOST_COLUMNS and not hasattr(features, "columns"):
        raise too_many_columns(_width(features))
    return {"scan": features, "skip": skipped}


def _splits(cv: Any, features: Any, truth: Any, groups: Any) -> list[tuple[Ints, Ints]]:
    if isinstance(cv, int | np.integer):
        try:
            from sklearn.model_selection import check_cv
        except ImportError:
            raise InputError(
                "A number as cv= needs scikit-learn. Install it, or pass (train, test) positions."
            ) from None
    try:
        splitter = check_cv(cv, truth, classifier=True) if isinstance(cv, int | np.integer) else cv
        given = splitter.split(features, truth, groups) if hasattr(splitter, "split") else splitter
        positions = np.arange(_length(features))
        splits = [(positions[train], positions[test]) for train, test in given]
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(
            f"The rows cannot be split by cv=, which takes a number, a splitter or (train, test) positions: {error}"
        ) from None
    if not splits or any(np.isin(test, train).any() for train, test in splits):
        raise InputError("cv= must give at least one split, whose test rows are not among its training rows.")
    return splits


def _of_fitted(estimator: Any, features: Any) -> _Answers:
    try:
        return _answers(estimator, features, np.arange(_length(features)))
    except Exception as error:
        if type(error).__name__ == "NotFittedError":
            raise InputError("The estimator is not fitted. Fit it on other rows first, or give cv=5.") from None
        raise


def _out_of_fold(estimator: Any, features: Any, truth: Any, train: Ints, test: Ints) -> _Answers:
    """The caller's estimator is left as it is."""
    if hasattr(estimator, "__sklearn_clone__") or (hasattr(estimator, "get_params") and "sklearn" in sys.modules):
        from sklearn.base import clone

        fresh = clone(estimator)
    else:
        fresh = deepcopy(estimator)
    known, unknown = _take(features, train), _take(features, test)
    if "precomputed" in (getattr(fresh, "kernel", None), getattr(fresh, "metric", None)):
        known, unknown = known[:, train], unknown[:, train]
    fresh.fit(known, _take(truth, train))
    return _answers(fresh, unknown, test)


def _answers(estimator: Any, features: Any, rows: Ints) -> _Answers:
    """The predictions are the estimator's own, since it may have a threshold that its scores do not show."""
    predicted, classes = estimator.predict(features), list(getattr(estimator, "classes_", ()))
    method = next((name for name in ("predict_proba", "decision_function") if hasattr(estimator, name)), None)
    scores = getattr(estimator, method)(features) if method else None
    if isinstance(scores, list) and np.ndim(scores[0]) == 2:
        # One array for each label of a set, in which a label that was never present has no column.
        flags = ([bool(value) for value in own] for own in classes or [(0, 1)] * len(scores))
        scores = np.column_stack([own[:, is_on].sum(axis=1) for own, is_on in zip(scores, flags, strict=True)])
    if (
        getattr(estimator, "decision_function_shape", None) == "ovo"
        and method == "decision_function"
        and len(classes) > 2
    ):
        scores = None
    return _Answers(rows, predicted, classes, None if scores is None else _dense(scores), method == "predict_proba")


def _score_options(parts: list[_Answers], truth: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    scores = [part.scores for part in parts if part.scores is not None]
    if len(scores) < len(parts):
        return {}
    if _width(parts[0].predicted) > 1 or (scores[0].ndim > 1 and not parts[0].classes):
        return {"proba": np.concatenate(scores)}
    if not parts[0].classes:
        # An outlier detector's score is that of its answer 1, and not of -1.
        is_detector = all(np.isin(part.predicted, [-1, 1]).all() for part in parts)
        return {"score": np.concatenate(scores), **({"score_for": 1} if is_detector else {})}
    rewrites, first = dict(map(rewrite, pairs(options.get("map", ())))), dict[str, str]()

    def name_of(label: Any) -> str:
        """Of classes that `map` merges, the first names the column, which the audit then rewrites."""
        text = cell_text(label) or ""
        return first.setdefault(rewrites.get(text, text), text)

    names = [list(map(name_of, part.classes)) for part in parts]
    if parts[0].are_probabilities:
        present = sorted(filter(None, map(cell_text, set(_dense(truth).ravel().tolist()))))
        return {"proba": _by_class(scores, names, list(map(name_of, present)))}
    if any(own != names[0] for own in names) or len(set(names[0])) < len(names[0]):
        warnings.warn(
            "The scores are not used: margins cannot be merged, nor had for a class that a fold lacks.", stacklevel=5
        )
        return {}
    if scores[0].ndim == 1:
        return {"score": np.concatenate(scores), "score_for": names[0][-1]}
    return {"proba": _by_class(scores, names, [])}


def _by_class(scores: list[Floats], names: list[list[str]], further: list[str]) -> pl.DataFrame:
    """Columns of one name are added. A class that a fold never saw has a probability of 0 there."""
    place = {name: at for at, name in enumerate(dict.fromkeys([*(name for own in names for name in own), *further]))}
    aligned = [np.zeros((len(place), len(own)), own.dtype) for own in scores]
    for whole, own, columns in zip(aligned, scores, names, strict=True):
        for name, column in zip(columns, own.T, strict=True):
            whole[place[name]] += column
    merged = np.hstack(aligned)
    return pl.DataFrame(dict(zip(place, merged.clip(max=1) if further else merged, strict=True)))
