"""The columns that an audit reads, each with its part in it."""

import os
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from reportgen.exceptions import InputError, quoted, shell_word
from reportgen.read.column_names import dotted, is_item, numbered, without_shared_affix
from reportgen.read.table import Table

ScoreKind = Literal["positive", "classes", "confidence"]
Kind = Literal["labels", "indicators", "numbers", "counts", "group", "key", "time", "fold", "feature", "copies"]


class Clock(NamedTuple):
    """How a column tells the time. Numbers are rounded down to a multiple of `step`, unless that is 0."""

    kind: Literal["written", "digits", "months", "epoch", "serial", "numbers"] = "written"
    step: float = 0.0


class Field(Struct, frozen=True, eq=False):
    """One column, or one column for each class. `names` are then the classes, as far as the header tells."""

    table: Table
    columns: tuple[str, ...]
    kind: Kind
    names: tuple[str, ...] = ()
    edges: tuple[float, ...] = ()
    clock: Clock = Clock()

    @property
    def is_positional(self) -> bool:
        """Whether the columns are those of an array or have no header, so that their numbers are no classes."""
        return not self.table.named or all(map(is_item, self.columns))

    @property
    def is_numbered(self) -> bool:
        return list(self.names) == numbered(len(self.names))

    def goes_by_position(self, order: Sequence[str], classes_named: int) -> bool:
        """Whether the columns are the classes in a given order. A name beats a position."""
        unnamed = not classes_named or (self.is_numbered and classes_named < len(self.names))
        return len(order) == len(self.names) and (self.is_positional or unnamed)

    def reachable(self, threshold: float) -> float:
        """In single precision 0.7 is a little less, and must still reach a threshold of 0.7."""
        single = self.table.head[self.columns[0]].dtype == pl.Float32
        return min(threshold, float(np.float32(threshold))) if single else threshold

    @property
    def brief(self) -> str:
        """The columns in few words."""
        if not self.table.named:
            first, last = self.columns[0], self.columns[-1]
            whole = len(self.columns) == len(self.table.columns)
            return self.table.name if whole else f"column {first}" if first == last else f"columns {first} to {last}"
        if all(map(is_item, self.columns)):
            return self.columns[0].rpartition("[")[0]
        return ", ".join(self.columns) if len(self.columns) < 3 else f"{self.columns[0]} … {self.columns[-1]}"

    def __str__(self) -> str:
        if len(self.table.columns) == 1:
            return self.table.name
        if not self.table.named:
            return self.brief
        if self.is_positional:
            return f"column {self.brief!r}"
        return f"column{'s' * (len(self.columns) > 1)} {quoted(self.columns, 3)}"


class ScoreField(NamedTuple):
    """`asked` is false where the columns were only recognised by name, so they may turn out to be no use."""

    field: Field
    kind: ScoreKind
    asked: bool


class ModelFields(NamedTuple):
    """`replaced` holds predictions that --threshold replaces. They still show what the scores mean."""

    name: str
    labels: Field | None
    scores: ScoreField | None
    replaced: Field | None = None


class Layout(Struct, frozen=True):
    """`other_truths` is the truth as each further file holds it. `order` holds a confusion matrix's classes."""

    truth: Field
    models: list[ModelFields]
    count: Field | None = None
    weight: Field | None = None
    cluster: Field | None = None
    groups: list[Field] = []
    other_truths: list[Field] = []
    order: Sequence[str] = ()
    time: Field | None = None
    fold: Field | None = None
    # The columns of a scan. They have no part in the audit itself, so they are not among the `fields`.
    features: list[Field] = []
    # Nor have those in which the rows of one case agree.
    repeats: Field | None = None

    @property
    def label_fields(self) -> list[Field]:
        """The truth, then the predictions of each model that has a column for them."""
        return [self.truth, *(model.labels for model in self.models if model.labels)]

    @property
    def score_fields(self) -> list[Field]:
        return [model.scores.field for model in self.models if model.scores]

    @property
    def fields(self) -> list[Field]:
        others = filter(None, (*(model.replaced for model in self.models), self.count, self.weight, self.cluster))
        splits = [*self.groups, *filter(None, (self.time, self.fold))]
        return [*self.label_fields, *self.other_truths, *self.score_fields, *others, *splits]

    def moved_to(self, table: Table) -> "Layout":
        """The same columns of another table."""

        def move(part: Any) -> Any:
            return part and replace(part, table=table)

        models = [
            ModelFields(name, move(labels), scores and scores._replace(field=move(scores.field)), move(replaced))
            for name, labels, scores, replaced in self.models
        ]
        groups = list(map(move, self.groups))
        moved = Layout(move(self.truth), models, move(self.count), move(self.weight), move(self.cluster), groups)
        return replace(moved, time=move(self.time), fold=move(self.fold), features=list(map(move, self.features)))


def select(table: Table, spec: str, option: str) -> tuple[str, ...]:
    """The columns that an option names: one, a comma list, or all that match a pattern with one `*`."""
    if spec in table.columns:
        return (spec,)
    if "*" in spec:
        start, _, end = spec.casefold().partition("*")
        found = tuple(
            name
            for name in table.columns
            if any(form.startswith(start) and form.endswith(end) for form in (name.casefold(), dotted(name).casefold()))
        )
        if not found:
            raise InputError(f"{option} {spec!r} matches no column of {table.name}. {table.listing()}")
        return found
    if "," in spec and table.find(spec) is None:
        return tuple(dict.fromkeys(table.require(name.strip(), option) for name in spec.split(",")))
    # A list or a nested object is spread over the columns `spec[0]` or `spec.field`, and so on.
    spread = tuple(name for name in table.columns if name.startswith((f"{spec}.", f"{spec}[")))
    return spread if spread and table.find(spec) is None else (table.require(spec, option),)


def select_in_first(tables: Sequence[Table], spec: str, option: str) -> tuple[int, tuple[str, ...]]:
    """The position of the first table that has the columns, and those."""
    refusals = []
    for position, table in enumerate(tables):
        try:
            return position, select(table, spec, option)
        except InputError as refusal:
            refusals += [str(refusal)] * (table.named or len(tables) == 1)
    raise InputError(" ".join(refusals) or f"{option} names the column {spec!r}, but no input has a header.")


def per_class(table: Table, columns: tuple[str, ...], kind: Literal["indicators", "numbers"], spec: str = "") -> Field:
    start, star, end = spec.partition("*")
    if not table.named or all(map(is_item, columns)):
        names = numbered(len(columns))
    elif star:
        names = [name[len(start) : len(name) - len(end)].lstrip("_. ") for name in columns]
    else:
        names = without_shared_affix(columns)
    return Field(table, columns, kind, tuple(names))


def spec_for(columns: tuple[str, ...], table: Table) -> str:
    """What to type after an option to name just these columns."""
    if all(map(is_item, columns)) and select(table, stem := columns[0].rpartition("[")[0], "") == columns:
        return shell_word(stem)
    start = os.path.commonprefix(list(columns)) + "*"  # noqa: RUF071
    return shell_word(start if len(columns) > 2 and select(table, start, "") == columns else ",".join(columns))
