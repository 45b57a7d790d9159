"""The counted rows as NumPy arrays."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from msgspec import Struct

from reportgen.arrays import Bools, Floats, Ints, add_up
from reportgen.exceptions import InputError
from reportgen.layout.fields import Field, Layout
from reportgen.read.log import Log
from reportgen.read.values import tidy


class Rows(Struct, dict=True):
    """A text field is held as its distinct `values`, the last of which is None, and each row's index among `codes`.

    A score field has one row of `scores` for each column. Rows are dropped in place, so that they are held once.
    `entries`, if someone sets it, follows which rows are left.
    """

    layout: Layout
    log: Log
    values: dict[Field, pl.Series]
    codes: dict[Field, Ints]
    scores: dict[Field, Floats]
    count: Floats | None
    weight: Floats | None
    squares: Floats | None
    has_binned_scores: bool
    entries: Ints | None = None
    features: dict[str, pl.Series] = {}
    copies: int = 1

    def __post_init__(self) -> None:
        self._per_value: dict[Field, Floats] = {}

    def per_value(self, field: Field) -> Floats:
        """How many rows hold each of a field's values."""
        if field not in self._per_value:
            self._per_value[field] = add_up(self.codes[field], self.count, len(self.values[field]))
        return self._per_value[field]

    def texts(self, field: Field) -> list[str]:
        return [tidy(text or "") for text in self.values[field]]

    def mask(self, field: Field, chosen: Sequence[bool]) -> Bools:
        return np.array(chosen, bool)[self.codes[field]]

    def lacking(self, field: Field) -> Bools:
        return self.codes[field] == len(self.values[field]) - 1

    def leave_out(self, field: Field, chosen: Sequence[bool], reason: str) -> int:
        """Drop the rows that hold the chosen values of a field, and say how many they were."""
        if found := round(self.per_value(field)[np.array(chosen, bool)].sum()):
            self.drop(self.mask(field, chosen), reason)
        return found

    def drop(self, rows: Bools, reason: str) -> None:
        if rows.all():
            raise InputError(f"No row is left to audit: each was left out because {reason} ({self.layout.truth}).")
        if not rows.any():
            return
        self.log.leave_out(reason, rows.sum() if self.count is None else self.count[rows].sum())
        self._per_value.clear()
        self.codes = {field: codes[~rows] for field, codes in self.codes.items()}
        self.scores = {field: values[:, ~rows] for field, values in self.scores.items()}
        self.entries = None if self.entries is None else self.entries[~rows]
        self.features = {name: column.filter(~rows) for name, column in self.features.items()}
        self.count, self.weight, self.squares = (
            None if sums is None else sums[~rows] for sums in (self.count, self.weight, self.squares)
        )
