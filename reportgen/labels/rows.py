"""The gathered rows as NumPy arrays, and what single-label and multi-label tasks do to them alike."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from reportgen.arrays import Bools, Floats, Ints, add_up
from reportgen.errors import SET_MARK, InputError
from reportgen.labels.display_names import display_names, read_names
from reportgen.labels.groups import grouping
from reportgen.labels.spelling import Spelling
from reportgen.layout.fields import Field
from reportgen.options import NO_COLUMN, Options
from reportgen.predictions import Predictions
from reportgen.read.label_text import spelling_key
from reportgen.read.table import ROWS
from reportgen.read.values import tidy
from reportgen.tally.gather import SQUARES, WEIGHT, Gathered


class Rows:
    def __init__(self, gathered: Gathered, options: Options, names_file: Path | None, binned_scores: bool) -> None:
        self.layout, self.log, self.options = gathered.layout, gathered.log, options
        self.names_file, self.binned_scores = names_file, binned_scores
        self._scores = {
            model.scores.field: gathered.scores(model.scores.field) for model in self.layout.models if model.scores
        }
        coded = {field: gathered.coded(field) for field in gathered.texts}
        self._values = {field: column.values for field, column in coded.items()}
        self._codes = {field: column.codes for field, column in coded.items()}
        self.count, self.weight, self.squares = map(gathered.sums, (ROWS, WEIGHT, SQUARES))
        gathered.frame = pl.DataFrame()
        self._per_value: dict[Field, Floats] = {}
        if self.count is not None:
            self.drop(self.count == 0, "its count is 0")
        if self.weight is not None:
            self.drop(self.weight == 0, "its weight is 0")
        for other in self.layout.other_truths:
            self._refuse_other_truth(other)

    def values(self, field: Field) -> pl.Series:
        return self._values[field]

    def codes(self, field: Field) -> Ints:
        return self._codes[field]

    def scores(self, field: Field) -> Floats:
        return self._scores[field]

    def per_value(self, field: Field) -> Floats:
        """How many rows hold each of a field's values."""
        if field not in self._per_value:
            self._per_value[field] = add_up(self._codes[field], self.count, len(self._values[field]))
        return self._per_value[field]

    def mask(self, field: Field, chosen: Sequence[bool]) -> Bools:
        return np.array(chosen, bool)[self._codes[field]]

    def leave_out(self, field: Field, chosen: Sequence[bool], reason: str) -> None:
        """Drop the rows that hold the chosen values of a field."""
        if self.per_value(field)[np.array(chosen, bool)].any():
            self.drop(self.mask(field, chosen), reason)

    def drop(self, rows: Bools, reason: str) -> None:
        if rows.all():
            raise InputError(f"No row is left to audit: each was left out because {reason} ({self.layout.truth}).")
        if not rows.any():
            return
        self.log.leave_out(reason, rows.sum() if self.count is None else self.count[rows].sum())
        self._per_value.clear()
        self._codes = {field: codes[~rows] for field, codes in self._codes.items()}
        self._scores = {field: values[:, ~rows] for field, values in self._scores.items()}
        self.count, self.weight, self.squares = (
            None if sums is None else sums[~rows] for sums in (self.count, self.weight, self.squares)
        )

    def _refuse_other_truth(self, other: Field) -> None:
        """Files that are compared must agree on the truth, which shows that their rows are the same."""
        keys: dict[frozenset[str], int] = {}

        def numbered(field: Field) -> Ints:
            sets = (
                frozenset(spelling_key(tidy(part)) for part in (text or "").split(SET_MARK))
                for text in self._values[field]
            )
            return np.array([keys.setdefault(members, len(keys)) for members in sets])[self._codes[field]]

        differing = numbered(self.layout.truth) != numbered(other)
        if self.options.id not in (None, NO_COLUMN):
            differing &= ~self.mask(other, self._values[other].is_null().to_list())
        if differing.any():
            raise InputError(
                f"{self.layout.truth.table.name} and {other.table.name} disagree on the truth in {other}, so their "
                "rows are not the same. Join them with --id COLUMN, or give one truth with --truth-file."
            )

    def names(self, labels: list[str], spelling: Spelling) -> dict[str, str]:
        return read_names(self.options.names, self.names_file, labels, spelling) if self.options.names else {}

    def finish(
        self, predictions: Predictions, spelling: Spelling, invalid: Mapping[Field | None, float]
    ) -> Predictions:
        """Add weights, groups, clusters, display names and the rows of `invalid` answers."""
        return replace(
            predictions,
            labels=display_names(predictions.labels, self.names(predictions.labels, spelling)),
            original_labels=predictions.labels,
            invalid=tuple(round(invalid.get(model.labels, 0)) for model in self.layout.models),
            count=self.count,
            weight=self.weight,
            weight_squares=self.squares,
            cluster=self._clusters(self.layout.cluster) if self.layout.cluster else None,
            groups={
                field.columns[0]: grouping(
                    field, self._values[field], self._codes[field], self.per_value(field), self.options, self.log
                )
                for field in self.layout.groups
            },
        )

    def _clusters(self, field: Field) -> Ints:
        keys = self._values[field].str.strip_chars().replace("", None)
        if self.mask(field, keys.is_null().to_list()).any():
            raise InputError(f"Some rows have no value in {field}. --cluster needs one in every row.")
        self.log.note(f"Rows that share a value in {field} are treated as one sampled unit.")
        return keys.rank("dense").fill_null(0).to_numpy().astype(np.int64)[self._codes[field]]
