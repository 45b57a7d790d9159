"""The predictions of a scikit-learn-style estimator, as the arguments of an audit."""

import sys
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.converters import comma_list, listed
from reportgen.exceptions import InputError
from reportgen.layout.features import MOST_COLUMNS, too_many_columns
from reportgen.options import FEWEST_NAMED, NO_COLUMN, with_config
from reportgen.read.columns import library
from reportgen.read.values import cell_text

_OF_THE_ESTIMATOR = ("true", "pred", "score", "proba", "confidence", "score_for", "logits", "truth_file", "matrix")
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
    if not hasattr(estimator, "predict"):
        raise InputError("evaluate takes an estimator with a predict method first. For predictions, call audit.")
    for name in (name for name in (*_OF_THE_ESTIMATOR, *["fold"] * (cv is not None)) if name in options):
        raise InputError(f"evaluate fills in {name}= itself. Leave it out, or call audit with your own predictions.")
    size = _length(features)
    options = {"model": _name_of(estimator), **({} if groups is None else {"cluster": groups})} | options
    options |= _of_rows(options, features)
    for name, values in {"y": truth, **{name: options.get(name) for name in _OF_ROWS}}.items():
        for part in (
            values.values() if isinstance(values, Mapping) else [] if values is None or values is False else [values]
        ):
            if _length(part) != size:
                raise InputError(f"X has {size:,} rows and {name} has {_length(part):,}. They must hold the same rows.")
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
    predicted = np.concatenate([_dense(part.predicted) for part in parts])
    return _take(truth, rows), predicted, options | _score_options(parts, truth, options.get("labels"))


def _name_of(estimator: Any) -> str:
    return type(estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator).__name__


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


def _of_rows(options: Mapping[str, Any], features: Any) -> dict[str, Any]:
    """The values of the columns of X that options name, and for `scan=True` the rest of X."""
    columns = {str(name): name for name in getattr(features, "columns", ())}
    found: dict[str, Any] = {}
    used: list[str] = []
    for option in _OF_ROWS[:-1]:
        given = options.get(option)
        names = (
            [given] if isinstance(given, str) else given if option == "by" and isinstance(given, list | tuple) else []
        )
        if not names or len(names) == _length(features):
            continue
        for name in (name for name in names if str(name) not in columns):
            raise InputError(f"{option}= names the column {name!r}, which X does not have. Pass its values instead.")
        used += map(str, names)
        found[option] = {name: features[columns[str(name)]] for name in names}
        found[option] = found[option] if option == "by" else found[option][given]
    if options.get("scan") is True:
        if _width(features) > MOST_COLUMNS and not columns:
            raise too_many_columns(_width(features))
        found |= {"scan": features, "skip": [*listed(options.get("skip", [])), *used]}
    return found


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
        pairs = splitter.split(features, truth, groups) if hasattr(splitter, "split") else splitter
        positions = np.arange(_length(features))
        splits = [(positions[train], positions[test]) for train, test in pairs]
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(f"cv= takes a number of folds, a splitter or (train, test) positions: {error}") from None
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


def _score_options(parts: list[_Answers], truth: Any, asked: Any) -> dict[str, Any]:
    """A class that a fold never saw has a probability of 0 there, but no margin."""
    scores = [part.scores for part in parts if part.scores is not None]
    if len(scores) < len(parts):
        return {}
    if _width(parts[0].predicted) > 1:
        return {"proba": np.concatenate(scores)}
    names = [[cell_text(own) or "" for own in part.classes] for part in parts]
    if not names[0]:
        return {"proba" if scores[0].ndim > 1 else "score": np.concatenate(scores)}
    if not parts[0].are_probabilities and any(own != names[0] for own in names):
        return {}
    if scores[0].ndim == 1:
        return {"score": np.concatenate(scores), "score_for": names[0][-1]}
    seen = [*max(names, key=len), *(name for own in names for name in own)]
    unseen = (
        [cell_text(own) for own in dict.fromkeys(_dense(truth).ravel().tolist())] if parts[0].are_probabilities else []
    )
    order = list(filter(None, dict.fromkeys([*(() if asked is None else comma_list(asked)), *seen, *unseen])))
    aligned = [np.zeros((len(own), len(order)), own.dtype) for own in scores]
    for whole, own, columns in zip(aligned, scores, names, strict=True):
        whole[:, [order.index(name) for name in columns]] = own
    return {"proba": np.concatenate(aligned), "labels": order}
