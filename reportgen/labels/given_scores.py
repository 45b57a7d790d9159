"""Scores as they were read, with all that can say which classes they speak for."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from reportgen.arrays import Floats
from reportgen.exceptions import InputError
from reportgen.labels.leaning import Side
from reportgen.labels.spelling import Spelling
from reportgen.layout.fields import ScoreField, ScoreKind
from reportgen.read.log import Log
from reportgen.read.numbers import OVERSHOOT
from reportgen.settings import LabelSettings


class Unusable(InputError):
    """The scores cannot be tied to classes. Scores that nobody asked for are then passed over, with a note."""


class Bound(NamedTuple):
    """One row of `values` for each of `classes`. A confidence has no class."""

    kind: ScoreKind
    values: Floats
    classes: list[str]


class GivenScores(Struct, dict=True):
    """`classes` are all that the labels show, and `order` is that of the truth's 0/1 columns.

    `truth` and `predicted` are given where each row has one class. `positive` and `speaks_for` come from the options.
    """

    source: ScoreField
    values: Floats
    classes: list[str]
    spelling: Spelling
    settings: LabelSettings
    log: Log
    order: Sequence[str] = ()
    truth: Side | None = None
    predicted: Side | None = None
    positive: str | None = None
    speaks_for: str | None = None

    @cached_property
    def range(self) -> tuple[float, float]:
        return float(np.nanmin(self.values)), float(np.nanmax(self.values))

    @property
    def has_sets(self) -> bool:
        return self.truth is None

    @property
    def are_shares(self) -> bool:
        return not self.settings.logits and self.range[0] >= -OVERSHOOT and self.range[1] <= 1 + OVERSHOOT


def in_unit_range(values: Floats) -> bool:
    return bool(np.nanmin(values) >= 0 and np.nanmax(values) <= 1)
