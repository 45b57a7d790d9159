"""What the values say about a column: whether it holds labels, whose classes, and how well it agrees with others."""

import re
from collections.abc import Collection, Iterable
from functools import cache, cached_property

import numpy as np
import polars as pl
from msgspec import Struct

from reportgen.arrays import Floats
from reportgen.exceptions import SET_MARK
from reportgen.layout.fields import Field, ScoreField
from reportgen.read.label_text import class_key, rewrite
from reportgen.read.numbers import OVERSHOOT, rough_numbers
from reportgen.read.set_text import DELIMITERS, are_lists, members
from reportgen.read.table import Table
from reportgen.read.values import NOT_AVAILABLE, as_text
from reportgen.settings import LayoutSettings

# Saved probabilities are often rounded to two places.
_ROUNDING, _MOST_ROUNDING = 0.005, 0.05
# In a table with more unused columns, most are features, and are not each looked at.
MOST_RIVALS = 200


def rounding_slack(columns: int) -> float:
    return min(_ROUNDING * columns + 1e-3, _MOST_ROUNDING)


class Labels(Struct, frozen=True, dict=True):
    """A column read as labels: each row's key, or null. `mentions` has one key for each member of a list."""

    cells: pl.Series
    mentions: pl.Series
    are_lists: bool = False

    @staticmethod
    def single(cells: pl.Series) -> "Labels":
        return Labels(cells, cells.drop_nulls())

    @cached_property
    def classes(self) -> frozenset[str]:
        return frozenset(self.mentions.unique())

    @property
    def never_repeat(self) -> bool:
        return not self.are_lists and len(self.mentions) == len(self.classes) > 2

    @property
    def are_generic(self) -> bool:
        """Numbers, or yes and no, which any feature may hold too."""
        return all(key.lstrip("-").isdigit() for key in self.classes)

    def share_in(self, other: "Labels") -> float:
        return int(self.mentions.is_in(list(other.classes)).sum()) / max(len(self.mentions), 1)

    def overlap(self, other: "Labels") -> bool:
        return max(self.share_in(other), other.share_in(self)) >= 0.5

    def hold_classes_of(self, other: "Labels") -> bool:
        enough = min(len(other.classes), 2) if self.are_generic else 1
        needed = 0.75 if self.are_generic else 0.5
        return len(self.classes & other.classes) >= max(enough, 1) and self.share_in(other) >= needed

    def recode(self, other: "Labels") -> bool:
        """Whether the two part the rows alike, under the same names or others."""
        pairs = pl.DataFrame({"own": self.cells, "other": other.cells}).unique()
        return pairs.height == self.cells.n_unique() == other.cells.n_unique() > 1

    def are_given_by(self, first: "Labels", second: "Labels") -> bool:
        """Whether two other columns together fix each row's label."""
        rows = pl.DataFrame({"first": first.cells, "second": second.cells, "own": self.cells}).drop_nulls().unique()
        return rows.height == rows.n_unique(["first", "second"])

    def agreement(self, other: "Labels") -> float:
        """Cohen's kappa: 1 for equal columns, and about 0 for unrelated ones."""
        both = pl.DataFrame({"own": self.cells, "other": other.cells}).drop_nulls()
        if not both.height:
            return 0.0
        own, others = (dict(both[side].value_counts().iter_rows()) for side in both.columns)
        chance = sum(rows * others.get(key, 0) for key, rows in own.items()) / both.height**2
        return (int((both["own"] == both["other"]).sum()) / both.height - chance) / (1 - chance) if chance < 1 else 0.0

    def renamed_like(self, other: "Labels") -> "Labels":
        """Each class under the name that the other column gives most of its rows."""
        both = pl.DataFrame({"own": self.cells, "other": other.cells}).drop_nulls()
        usual = both.group_by("own", "other").len().sort("len", "other").group_by("own").last()
        cells = self.cells.replace_strict(usual["own"], usual["other"], default=None, return_dtype=pl.String)
        return Labels.single(cells)


class Evidence:
    """Some rows of a table: the first, until `widened` looks at all of it."""

    def __init__(self, table: Table, settings: LayoutSettings, rows: pl.DataFrame | None = None) -> None:
        self.table, self.settings, self.rows = table, settings, table.head if rows is None else rows
        self.labels, self.numbers = cache(self._labels), cache(self._numbers)

    def widened(self, columns: Iterable[str]) -> "Evidence":
        """The first rows of a sorted file may all be of one class, or all be right."""
        if self.table.is_whole:
            return self
        return Evidence(self.table, self.settings, self.table.sample(list(dict.fromkeys(columns))))

    def of_every_row(self, columns: Iterable[str]) -> "Evidence":
        """Each combination of values once: enough to tell which classes occur, and whether columns are alike."""
        return Evidence(self.table, self.settings, self.table.distinct(list(dict.fromkeys(columns))))

    def _labels(self, column: str) -> Labels:
        texts = as_text(self.rows[column])
        rewrites = {class_key(old): class_key(new) for old, new in map(rewrite, self.settings.map)}
        absent = {"", *NOT_AVAILABLE - {"none"}, *map(class_key, (*self.settings.missing, *self.settings.ignore))}

        def keyed(values: pl.Series) -> pl.Series:
            keys = {text: rewrites.get(key := class_key(text[:200]), key) for text in values.unique().drop_nulls()}
            known = {text: key for text, key in keys.items() if key not in absent}
            if not known:
                return values.clear(len(values))
            return values.replace_strict(known, default=None, return_dtype=pl.String)

        cells = keyed(texts)
        if not are_lists(texts):
            if not self.settings.has_sets:
                return Labels.single(cells)
            delimiters = [self.settings.set_delimiter] if self.settings.set_delimiter else DELIMITERS
            texts = texts.str.replace_all("|".join(map(re.escape, delimiters)), SET_MARK)
        return Labels(cells, keyed(members(texts, None)["text"]).drop_nulls(), are_lists=True)

    def of(self, field: Field) -> Labels:
        """A field's labels. Of 0/1 columns, only the names are known."""
        if not field.names:
            return self.labels(field.columns[0])
        return Labels(
            pl.Series(dtype=pl.String).clear(self.rows.height), pl.Series(list(map(class_key, field.names))), True
        )

    def _numbers(self, column: str) -> Floats | None:
        numbers = rough_numbers(self.rows[column])
        return None if numbers is None else numbers.to_numpy()

    def has_fractions(self, column: str) -> bool:
        numbers = self.numbers(column)
        return numbers is not None and bool((numbers[np.isfinite(numbers)] % 1).any())

    def has_only_flags(self, column: str) -> bool:
        numbers = self.numbers(column)
        return numbers is not None and bool(np.isin(numbers[~np.isnan(numbers)], (0, 1)).all())

    def is_key(self, column: str) -> bool:
        """Whether a column's values never repeat, and are no measurements."""
        cells = as_text(self.rows[column]).drop_nulls()
        return cells.n_unique() == len(cells) > 1 and not self.has_fractions(column)

    def may_be_labels(self, column: str) -> bool:
        return bool(self.rows[column].count()) and not self.has_fractions(column)

    def matrix(self, columns: Collection[str]) -> Floats:
        """One row for each column, with NaN where there is no number."""
        absent = np.full(self.rows.height, np.nan)
        return np.array([absent if (numbers := self.numbers(column)) is None else numbers for column in columns])

    def add_up_to_one(self, columns: Collection[str]) -> bool:
        values = self.matrix(columns)
        values = values[:, np.isfinite(values).all(axis=0)]
        return bool(
            values.size and values.min() >= -_ROUNDING and np.abs(values.sum(axis=0) - 1).max() <= _MOST_ROUNDING
        )

    def lie_between(self, columns: Collection[str], lowest: float) -> bool:
        """Whether all the numbers are probabilities of `lowest` or more."""
        values = self.matrix(columns)
        return not self.settings.logits and not ((values < lowest - OVERSHOOT) | (values > 1 + OVERSHOOT)).any()

    def implied(self, scores: ScoreField, labels: Labels, cut: float | None = None) -> Labels:
        """What the scores would predict, under the names that suit `labels` best.

        Unless a `cut` is given, one score flags as many rows as `labels` does.
        """
        values = self.matrix(scores.field.columns)
        known = ~np.isnan(values).any(axis=0) & labels.cells.is_not_null().to_numpy()
        if len(values) == 2 and cut is None:
            values = values[1:] - values[:1]
        if len(values) > 1:
            sides = [(np.where(known, values, 0).argmax(axis=0), (values == values.max(axis=0)).sum(axis=0) > 1)]
        else:
            ordered = np.sort(values[0, known])
            sizes = labels.cells.filter(known).value_counts(name="rows")["rows"]
            cuts = [cut] if cut is not None else ordered[sizes.filter(sizes < len(ordered))[:2]]
            sides = [(values[0] >= at, (values[0] == at) & (cut is None)) for at in cuts]
        # Rounding makes ties, whose rows may have gone either way.
        cells = [
            pl.Series(side).cast(pl.String).set(pl.Series(~known | (tied & (1 < tied.sum() <= len(tied) / 10))), None)
            for side, tied in sides
        ]
        found = [Labels.single(side).renamed_like(labels) for side in cells]
        return max(found, key=labels.agreement, default=Labels.single(labels.cells.clear(len(known))))

    def follows(self, labels: Labels, scores: ScoreField | None, cut: float | None = None) -> bool:
        """Whether labels are the arg-max or a threshold of the scores on every row, as a prediction is."""
        if scores is None or scores.kind == "confidence" or scores.field.table is not self.table or labels.are_lists:
            return False
        return labels.agreement(self.implied(scores, labels, cut)) > 0.995

    def marks_hits(self, flags: Labels, true: Labels, scores: ScoreField) -> bool:
        """Whether a column only says if the scores are right, at the usual threshold."""
        if scores.kind == "confidence" or scores.field.table is not self.table or true.are_lists:
            return False
        cut = None if scores.kind == "classes" else self.settings.usual_threshold
        hits = (self.implied(scores, true, cut).cells == true.cells).cast(pl.String)
        return Labels.single(hits).renamed_like(flags).agreement(flags) > 0.95
