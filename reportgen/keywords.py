"""Every option, declared once for the command line, Python, TOML and type checkers."""

import os
from collections.abc import Callable, Hashable, Iterable
from typing import Annotated, Any, Literal, NamedTuple, Protocol, TypedDict, get_args

from reportgen import converters as to

Path = str | os.PathLike[str]
Column = str | int
Label = Hashable
Period = Literal["day", "week", "month", "quarter", "year"]
# The names of columns, or their values in any kind of sequence, array or frame.
Values = Any


class Saved(Protocol):
    """A `Report`."""

    results: Any


class Option(NamedTuple):
    metavar: str
    help: str
    convert: Callable[[Any], Any] = to.text
    default: Any = None


def repeated(metavar: str, help_text: str, convert: Callable[[Any], Any] = to.texts) -> Option:
    return Option(metavar, help_text, convert, default=())


def flag(help_text: str) -> Option:
    return Option("", help_text, to.switch, default=False)


def declared(keywords: type) -> dict[str, Option]:
    return {name: hint.__metadata__[0] for name, hint in keywords.__annotations__.items() if name != "config"}


class Keywords(TypedDict, total=False):
    """The keywords of `audit`. None stands for the default."""

    config: Path | None

    true: Annotated[Values, Option("COL", "Column of true labels, or 0/1 columns as a list or prefix*.", to.columns)]
    pred: Annotated[
        Values, repeated("COL", "Column of predictions ('none': derive them). Repeat for models, newest last.")
    ]
    truth_file: Annotated[Path | None, Option("FILE", "Truth kept in another file.")]
    id: Annotated[Column | None, Option("COL", "Join the files on this column ('none': pair rows by position).")]
    count: Annotated[Values, Option("COL", "Each row stands for this many cases ('none': for one).")]
    matrix: Annotated[bool | None, flag("The input is a confusion matrix.")]
    rows: Annotated[
        Literal["true", "pred"] | None, Option("true|pred", "What the matrix's rows are.", to.choice("true", "pred"))
    ]
    multilabel: Annotated[bool | None, flag("Each row holds a set of labels.")]
    delimiter: Annotated[str | None, Option("TEXT", 'What separates the labels of a set, such as "|".')]
    sheet: Annotated[Column | None, Option("NAME", "A workbook's sheet, by name or number, or a JSON object's list.")]
    separator: Annotated[str | None, Option("CHAR", "What separates the columns of a text file ('tab' for a tab).")]
    encoding: Annotated[str | None, Option("NAME", "The text's encoding, in place of the one detected.", to.encoding)]

    score: Annotated[Values, repeated("COL", "The positive class's score ('none': use no scores). One for each model.")]
    proba: Annotated[Values, repeated("COLS", "One column a class: a comma list, a prefix* or an array file.")]
    confidence: Annotated[Values, repeated("COL", "The predicted class's probability.")]
    score_for: Annotated[
        Label | None, Option("LABEL", "The class that a single score speaks for, if not the positive one.")
    ]
    logits: Annotated[bool | None, flag("Scores are logits.")]
    threshold: Annotated[
        float | Iterable[Any] | None,
        repeated("X", "A score of X or more predicts positive. For label sets also X,Y,… or LABEL=X.", to.pairs),
    ]
    target_recall: Annotated[float | None, Option("X", "Recall for the threshold table.", to.number(0.001, 1), 0.9)]
    target_precision: Annotated[
        float | None, Option("X", "Precision for the threshold table.", to.number(0.001, 1), 0.9)
    ]
    miss_cost: Annotated[
        float | None, Option("X", "Cost of a miss, for the best threshold or model.", to.number(0, 1e15))
    ]
    alarm_cost: Annotated[float | None, Option("X", "Cost of a false alarm.", to.number(0, 1e15))]
    top_k: Annotated[
        int | Iterable[int] | None, repeated("K", "A further top-k accuracy.", to.each(to.number(1, 1e5, whole=True)))
    ]
    bins: Annotated[int | None, Option("N", "Calibration bins.", to.number(1, 1000, whole=True), 15)]

    positive: Annotated[Label | None, Option("LABEL", "The class of interest.")]
    labels: Annotated[Iterable[Any] | None, Option("A,B", "The classes, in order.", to.comma_list)]
    ordinal: Annotated[bool | None, flag("The order of the classes is meaningful: add weighted kappas.")]
    names: Annotated[Path | Iterable[Any] | None, Option("FILE", "Display names.", to.names)]
    map: Annotated[Iterable[Any] | None, repeated("FROM=TO", "Rewrite a label.", to.pairs)]
    ignore: Annotated[Label | Iterable[Any] | None, repeated("LABEL", "Leave out rows with this truth.")]
    missing: Annotated[Label | Iterable[Any] | None, repeated("TEXT", "Text that means missing.")]
    spelling: Annotated[
        Literal["keep", "merge"] | None,
        Option("keep|merge", "True labels that differ only in spelling.", to.choice("keep", "merge")),
    ]

    weight: Annotated[Values, Option("COL", "Sample weights.")]
    cluster: Annotated[Values, Option("COL", "Rows that share this value, such as a patient, are not independent.")]
    by: Annotated[Values, repeated("COL", "Report each group. Two or three also give their intersections.")]
    cut: Annotated[Iterable[Any] | None, repeated("COL=X,Y", "Bin a numeric group column at these values.", to.pairs)]
    reference_group: Annotated[
        Iterable[Any] | None, repeated("COL=VALUE", "Compare that column's other groups with this.", to.pairs)
    ]
    min_group: Annotated[
        int | None,
        Option(
            "N",
            "Smaller groups need decisive evidence. Below 5, tiny ones are named.",
            to.number(1, 1e9, whole=True),
            30,
        ),
    ]
    scan: Annotated[Values, flag("Search the unused columns for weak slices. Their values then appear in the report.")]
    skip: Annotated[
        Column | Iterable[Column] | None, repeated("COL", "Leave this column, or a prefix*, out of the scan.")
    ]
    time: Annotated[Values, Option("COL", "Dates, or numbers that give an order: report each period, and any change.")]
    period: Annotated[
        Period | None,
        Option("UNIT", "Show --time by day, week, month, quarter or year.", to.choice(*get_args(Period))),
    ]
    fold: Annotated[Values, Option("COL", "Folds, seeds or runs: report each, and their spread.")]

    judge_by: Annotated[
        str | None, Option("METRIC", "The metric that leads the verdict and decides a comparison.", to.metric_id)
    ]
    require: Annotated[Iterable[str] | None, repeated("RULE", 'A release requirement, such as "recall[disease]>=0.8".')]
    baseline: Annotated[
        Path | Saved | None,
        Option("FILE", "Saved results to compare with, such as the last run's results.json.", to.saved),
    ]
    strict: Annotated[bool | None, flag("A requirement's whole interval must meet it.")]
    beta: Annotated[float | Iterable[float] | None, repeated("X", "A further F-beta.", to.each(to.number(0.01, 100)))]
    level: Annotated[float | None, Option("X", "Level of the intervals.", to.number(0.5, 0.9999), 0.95)]

    title: Annotated[str | None, Option("TEXT", "The report's heading.")]
    model: Annotated[str | None, Option("TEXT", "The model's name.")]
    dataset: Annotated[str | None, Option("TEXT", "The data set's name.")]
    author: Annotated[str | None, Option("TEXT", "Who made the audit.")]
    notes: Annotated[
        Path | None, Option("FILE|TEXT", "The author's own remarks, or a text file of them.", to.path_or_text)
    ]
    templates: Annotated[Path | None, Option("DIR", "A folder of templates that override the built-in ones.")]


class ListKeywords(TypedDict, total=False):
    """What `errors` takes beside the options for reading."""

    show: Annotated[Values, repeated("COL", "A column to show, such as a text or an image's path. Repeat for several.")]
    top: Annotated[int | None, Option("N", "How many wrong rows to list.", to.number(1, 1e12, whole=True), 1000)]
