"""The public functions."""

import inspect
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, Unpack

from reportgen.exceptions import InputError
from reportgen.files import is_file, read_text
from reportgen.keywords import Keywords
from reportgen.options import OPTIONS
from reportgen.pipeline import run_audit, run_scenario
from reportgen.read.log import Progress, silent
from reportgen.report import PathLike, Report
from reportgen.results import from_json

Function = TypeVar("Function", bound=Callable[..., Any])


def _shows_keywords(function: Function) -> Function:
    """Type checkers read `Keywords`. `help` and Jupyter's completion read the signature."""
    signature = inspect.signature(function)
    own = [part for part in signature.parameters.values() if part.kind != part.VAR_KEYWORD]
    defaults = {"config": None} | {name: option.default or None for name, option in OPTIONS.items()}
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=usual) for name, usual in defaults.items()
    ]
    function.__signature__ = signature.replace(parameters=[*own, *keywords])  # type: ignore[attr-defined]
    return function


@_shows_keywords
def audit(y_true: Any, y_pred: Any = None, *, progress: Progress = silent, **options: Unpack[Keywords]) -> Report:
    """Audit a classifier's predictions.

    Pass two sequences as in scikit-learn, or one table: a path, a list of paths, or a pandas, Polars, Arrow or
    Spark frame. Every option of `reportgen audit` is a keyword, with `_` for `-`; those that name a column also
    take its values. `progress` is called with a line of text at each step. Bad input raises `InputError`.

    >>> audit([1, 1, 0, 0], [1, 0, 0, 0]).to_frame().loc["1", "recall"].item()
    0.5
    """
    results, used, paths, hints = run_audit(y_true, y_pred, options, progress=progress)
    return Report(results, used.templates, paths, hints, used.baseline)


@_shows_keywords
def compare(files: Sequence[PathLike], *, progress: Progress = silent, **options: Unpack[Keywords]) -> Report:
    """Compare models whose predictions for the same rows are in separate files. The last is the one audited.

    For predictions in memory, call `audit(y_true, {"old": old, "new": new})`.
    """
    if not isinstance(files, list | tuple) or len(files) < 2 or not all(isinstance(file, str | Path) for file in files):
        raise InputError(
            "compare needs two or more files of predictions, oldest first. For columns of one file, repeat --pred."
        )
    results, used, paths, hints = run_audit(files, None, options, compare=True, progress=progress)
    return Report(results, used.templates, paths, hints, used.baseline)


@_shows_keywords
def evaluate(
    estimator: Any,
    X: Any,
    y: Any,
    cv: Any = None,
    *,
    groups: Any = None,
    progress: Progress = silent,
    **options: Unpack[Keywords],
) -> Report:
    """Audit a scikit-learn-style estimator or pipeline: as it is fitted or, with `cv`, by out-of-fold predictions.

    `cv` and `groups` are as in scikit-learn. The classes, scores and folds are filled in. The other keywords are those
    of `audit`, where a column's name is one of `X`, and `scan=True` searches `X`.

    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> evaluate(GaussianNB(), *load_iris(return_X_y=True), cv=5).confusion.to_numpy().tolist()
    [[50, 0, 0], [0, 47, 3], [0, 4, 46]]
    """
    from reportgen.estimators import audit_arguments

    truth, predicted, filled = audit_arguments(estimator, X, y, cv, groups, options)
    return audit(truth, predicted, progress=progress, **filled)


def errors(
    y_true: Any,
    y_pred: Any = None,
    *,
    show: Any = None,
    top: int | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Any:
    """The wrong rows as a pandas frame: likeliest label error first or, without scores, grouped by confusion.

    The input and the options for reading it are those of `audit`. `show` names further columns, or gives their
    values. At most `top` rows are listed, by default 1,000; `attrs` has how many are `wrong` and how many `listed`.

    >>> errors(["cat", "dog", "dog"], ["cat", "cat", "dog"], show={"text": ["purr", "miaow", "woof"]}).values.tolist()
    [[1, 'dog', 'cat', 'miaow']]
    """
    from reportgen.listing.wrong_rows import find_wrong_rows
    from reportgen.render.errors_table import as_pandas

    found = find_wrong_rows(y_true, y_pred, {**options, "show": show, "top": top}, progress)
    frame = as_pandas(found.table())
    frame.attrs = {"wrong": found.wrong, "listed": len(frame)}
    if top is None and len(frame) < found.wrong:
        warnings.warn(f"{len(frame):,} of the {found.wrong:,} wrong rows are listed. For more, set top=.", stacklevel=2)
    return frame


def scenario(
    prevalence: float,
    recall: float,
    specificity: float | None = None,
    *,
    precision: float | None = None,
    population: int | None = None,
    **options: Any,
) -> Report:
    """The report that assumed rates imply. Give either `specificity` or `precision`.

    With a `population`, counts are rounded to whole people. `positive` and `negative` name the classes.

    >>> scenario(0.01, 0.5, 0.999, population=10_000).to_dict()["models"][0]["metrics"]["f1"]["value"]
    0.625
    """
    rates = {"prevalence": prevalence, "recall": recall, "specificity": specificity, "precision": precision}
    notes = [Path(options["notes"]).absolute()] if is_file(options.get("notes") or "") else []
    return Report(run_scenario({**rates, "population": population, **options}), options.get("templates"), notes)


def load(path: PathLike, *, templates: PathLike | None = None) -> Report:
    """Open results that were saved as JSON."""
    file = Path(path)
    report = Report(from_json(read_text(file), file.name), templates, [file.absolute()])
    try:
        # The schema cannot say that classes, groups and metrics refer to each other. Using them all does.
        _ = report.outputs.document
    except InputError:
        raise
    except (LookupError, ArithmeticError, ValueError, TypeError, StopIteration) as error:
        raise InputError(
            f"{file.name} is incomplete or was edited ({error!r}). Make it again with reportgen audit."
        ) from None
    return report
