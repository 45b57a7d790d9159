"""Every option of an audit, declared once for the command line, Python and TOML."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from reportgen.exceptions import InputError, suggestion

FILE_OPTIONS = ("truth_file", "names", "notes", "templates", "baseline")
# As the value of --pred, --id or --count: no column plays that part.
NO_COLUMN = "none"
FEWEST_NAMED = 5
PERIODS = ("day", "week", "month", "quarter", "year")
# Those that decide which rows are wrong, and what the scores mean.
READING_OPTIONS = (
    *("true", "pred", "truth_file", "id", "count", "matrix", "multilabel", "delimiter", "sheet", "separator"),
    *("encoding", "score", "proba", "confidence", "score_for", "logits", "threshold", "positive", "labels", "ordinal"),
    *("names", "map", "ignore", "missing", "spelling", "weight"),
)
SCENARIO_OPTIONS = ("positive", "beta", "require", "title", "model", "author", "notes", "templates")


def flag_name(name: str) -> str:
    return "--" + name.replace("_", "-")


def _text(value: Any) -> str:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, list | tuple | dict | set):
        raise ValueError("one value")
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(_text(item) for item in _listed(value))


def _comma_list(value: Any) -> tuple[str, ...]:
    import csv

    if isinstance(value, str) and ("\n" in value or "\r" in value or not value):
        raise ValueError("a list on one line")

    return tuple(next(csv.reader([value], skipinitialspace=True))) if isinstance(value, str) else _texts(value)


def _columns(value: Any) -> str:
    return ",".join(_texts(value))


def _pairs(value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        return tuple(f"{_text(key)}={_columns(item)}" for key, item in value.items())
    return _texts(value)


def _names(value: Any) -> str | dict[str, str] | tuple[str, ...]:
    if isinstance(value, Mapping):
        return {_text(label): _text(name) for label, name in value.items()}
    return _text(value) if isinstance(value, str | os.PathLike) else _texts(value)


def _saved(value: Any) -> Any:
    """A path, or the results that a Report holds."""
    if isinstance(value, str | os.PathLike) and os.fspath(value):
        return os.fspath(value)
    if not hasattr(getattr(value, "results", None), "models"):
        raise ValueError("the path of saved results, or a Report")
    return value.results


def _encoding(value: Any) -> str:
    try:
        "".encode(str(value))
    except (LookupError, ValueError):
        raise ValueError("the name of an encoding, such as utf-8 or cp1252") from None
    return str(value)


def _metric_id(value: Any) -> str:
    return "_".join(_text(value).lower().replace("-", " ").split())


def _switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def _choice(*choices: str) -> Callable[[Any], str]:
    def convert(value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError(" or ".join(choices))
        return str(value).lower()

    return convert


def _number(lowest: float, highest: float, *, whole: bool = False) -> Callable[[Any], float]:
    def convert(value: Any) -> float:
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = math.nan
        if not lowest <= number <= highest or (whole and not number.is_integer()):
            raise ValueError(f"a {'whole ' if whole else ''}number from {lowest:g} to {highest:g}")
        return int(number) if whole else number

    return convert


def _each(convert: Callable[[Any], float]) -> Callable[[Any], tuple[float, ...]]:
    return lambda value: tuple(convert(item) for item in _listed(value))


def _option(metavar: str, help_text: str, convert: Callable[[Any], Any] = _text, default: Any = None) -> Any:
    return field(default=default, metadata={"metavar": metavar, "help": help_text, "convert": convert})


def _repeated(metavar: str, help_text: str, convert: Callable[[Any], Any] = _texts) -> Any:
    return _option(metavar, help_text, convert, default=())


def _flag(help_text: str) -> Any:
    return _option("", help_text, _switch, default=False)


@dataclass(frozen=True)
class Options:
    # ruff: noqa: RUF009 (the helpers above return dataclass fields)
    true: str | None = _option("COL", "Column of true labels, or 0/1 columns as a list or prefix*.", _columns)
    pred: tuple[str, ...] = _repeated(
        "COL", "Column of predictions ('none': derive them). Repeat for models, newest last."
    )
    truth_file: str | None = _option("FILE", "Truth kept in another file.")
    id: str | None = _option("COL", "Join the files on this column ('none': pair rows by position).")
    count: str | None = _option("COL", "Each row stands for this many cases ('none': for one).")
    matrix: bool = _flag("The input is a confusion matrix.")
    rows: str | None = _option("true|pred", "What the matrix's rows are.", _choice("true", "pred"))
    multilabel: bool = _flag("Each row holds a set of labels.")
    delimiter: str | None = _option("TEXT", 'What separates the labels of a set, such as "|".')
    sheet: str | None = _option("NAME", "A workbook's sheet, by name or number, or a JSON object's list.")
    separator: str | None = _option("CHAR", "What separates the columns of a text file ('tab' for a tab).")
    encoding: str | None = _option("NAME", "The text's encoding, in place of the one detected.", _encoding)

    score: tuple[str, ...] = _repeated("COL", "The positive class's score ('none': use no scores). One for each model.")
    proba: tuple[str, ...] = _repeated("COLS", "One column a class: a comma list, a prefix* or an array file.")
    confidence: tuple[str, ...] = _repeated("COL", "The predicted class's probability.")
    score_for: str | None = _option("LABEL", "The class that a single score speaks for, if not the positive one.")
    logits: bool = _flag("Scores are logits.")
    threshold: tuple[str, ...] = _repeated(
        "X", "A score of X or more predicts positive. For label sets also X,Y,… or LABEL=X.", _pairs
    )
    target_recall: float = _option("X", "Recall for the threshold table.", _number(0.001, 1), 0.9)
    target_precision: float = _option("X", "Precision for the threshold table.", _number(0.001, 1), 0.9)
    miss_cost: float | None = _option("X", "Cost of a miss, for the best threshold or model.", _number(0, 1e15))
    alarm_cost: float | None = _option("X", "Cost of a false alarm.", _number(0, 1e15))
    top_k: tuple[int, ...] = _repeated("K", "A further top-k accuracy.", _each(_number(1, 1e5, whole=True)))
    bins: int = _option("N", "Calibration bins.", _number(1, 1000, whole=True), 15)

    positive: str | None = _option("LABEL", "The class of interest.")
    labels: tuple[str, ...] | None = _option("A,B", "The classes, in order.", _comma_list)
    ordinal: bool = _flag("The order of the classes is meaningful: add weighted kappas.")
    names: str | dict[str, str] | tuple[str, ...] | None = _option("FILE", "Display names.", _names)
    map: tuple[str, ...] = _repeated("FROM=TO", "Rewrite a label.", _pairs)
    ignore: tuple[str, ...] = _repeated("LABEL", "Leave out rows with this truth.")
    missing: tuple[str, ...] = _repeated("TEXT", "Text that means missing.")
    spelling: str | None = _option("keep|merge", "True labels that differ only in spelling.", _choice("keep", "merge"))

    weight: str | None = _option("COL", "Sample weights.")
    cluster: str | None = _option("COL", "Rows that share this value, such as a patient, are not independent.")
    by: tuple[str, ...] = _repeated("COL", "Report each group. Two or three also give their intersections.")
    cut: tuple[str, ...] = _repeated("COL=X,Y", "Bin a numeric group column at these values.", _pairs)
    reference_group: tuple[str, ...] = _repeated("COL=VALUE", "Compare that column's other groups with this.", _pairs)
    min_group: int = _option(
        "N", "Smaller groups need decisive evidence. Below 5, tiny ones are named.", _number(1, 1e9, whole=True), 30
    )
    scan: bool = _flag("Search the unused columns for weak slices. Their values then appear in the report.")
    skip: tuple[str, ...] = _repeated("COL", "Leave this column, or a prefix*, out of the scan.")
    time: str | None = _option("COL", "Dates, or numbers that give an order: report each period, and any change.")
    period: str | None = _option("UNIT", "Show --time by day, week, month, quarter or year.", _choice(*PERIODS))
    fold: str | None = _option("COL", "Folds, seeds or runs: report each, and their spread.")

    judge_by: str | None = _option("METRIC", "The metric that leads the verdict and decides a comparison.", _metric_id)
    require: tuple[str, ...] = _repeated("RULE", 'A release requirement, such as "recall[disease]>=0.8".')
    baseline: Any = _option("FILE", "Saved results to compare with, such as the last run's results.json.", _saved)
    strict: bool = _flag("A requirement's whole interval must meet it.")
    beta: tuple[float, ...] = _repeated("X", "A further F-beta.", _each(_number(0.01, 100)))
    level: float = _option("X", "Level of the intervals.", _number(0.5, 0.9999), 0.95)

    title: str | None = _option("TEXT", "The report's heading.")
    model: str | None = _option("TEXT", "The model's name.")
    dataset: str | None = _option("TEXT", "The data set's name.")
    author: str | None = _option("TEXT", "Who made the audit.")
    notes: str | None = _option("FILE", "A text file of the author's own remarks.")
    templates: str | None = _option("DIR", "A folder of templates that override the built-in ones.")

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {
            spec.name: list(value) if isinstance(value, tuple) else value
            for spec in fields(self)
            if (value := getattr(self, spec.name)) != spec.default
        }


@dataclass(frozen=True)
class ListOptions:
    """What `reportgen errors` takes beside `READING_OPTIONS`."""

    show: tuple[str, ...] = _repeated("COL", "A column to show, such as a text or an image's path. Repeat for several.")
    top: int = _option("N", "How many wrong rows to list.", _number(1, 1e12, whole=True), 1000)


def with_config(given: Mapping[str, Any]) -> dict[str, Any]:
    """Options given directly win over those in the `config` file."""
    values = {name: value for name, value in given.items() if value is not None}
    return _read_config(Path(values.pop("config"))) | values if "config" in values else values


def parse_options(given: Mapping[str, Any]) -> Options:
    return Options(**converted(with_config(given), Options))


def converted(given: Mapping[str, Any], declared: type[Options | ListOptions]) -> dict[str, Any]:
    values, converters = dict(given), {spec.name: spec.metadata["convert"] for spec in fields(declared)}
    for name, value in values.items():
        if name not in converters:
            raise InputError(
                f"There is no option {name!r}.{suggestion(name.replace('pos_label', 'positive'), converters)}"
            )
        try:
            values[name] = converters[name](value)
        except ValueError as expected:
            raise InputError(f"{flag_name(name)} takes {expected}, not {value!r}.") from None
    return values


def _read_config(path: Path) -> dict[str, Any]:
    import tomllib

    from reportgen.files import is_file, read_text

    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path.name} is not valid TOML: {error}.") from None
    values = {name.replace("-", "_"): value for name, value in table.items()}
    if twice := [name for name in table if "-" in name and name.replace("-", "_") in table]:
        raise InputError(f"{path.name} sets {twice[0]} twice, with '-' and with '_'. Keep one.")
    for name in FILE_OPTIONS:
        if isinstance(values.get(name), str):
            values[name] = path.parent / values[name]
    if "proba" in values:
        specs = _listed(values["proba"])
        values["proba"] = [path.parent / spec if is_file(path.parent / str(spec)) else spec for spec in specs]
    return values
