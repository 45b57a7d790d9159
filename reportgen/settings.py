"""The options that each stage may see. A field takes the value of the option of its name, or one derived below."""

from typing import TypeVar

import msgspec

from reportgen.options import FEWEST_NAMED, NO_COLUMN, Options
from reportgen.replay import FIRST_RUN, Replay


class ReadSettings(msgspec.Struct, frozen=True):
    matrix: bool
    rows: str | None
    labels: tuple[str, ...] | None
    has_sets: bool
    sheet: str | None
    separator: str | None
    encoding: str | None
    id: str | None
    truth_file: str | None
    proba: tuple[str, ...]
    names: str | dict[str, str] | tuple[str, ...] | None
    # What options call columns: those that show which row is the header, and those that may be an item of a list.
    header_specs: tuple[str, ...]
    item_specs: tuple[str, ...]


class ValueSettings(msgspec.Struct, frozen=True):
    """How cells are understood: alike when a role is checked against them, and when they become labels."""

    has_sets: bool
    set_delimiter: str | None
    labels: tuple[str, ...] | None
    map: tuple[str, ...]
    ignore: tuple[str, ...]
    missing: tuple[str, ...]
    logits: bool
    threshold: tuple[str, ...]
    usual_threshold: float
    is_guarded: bool


class LayoutSettings(ValueSettings, frozen=True):
    true: str | None
    pred: tuple[str, ...]
    score: tuple[str, ...]
    proba: tuple[str, ...]
    confidence: tuple[str, ...]
    id: str | None
    count: str | None
    weight: str | None
    cluster: str | None
    by: tuple[str, ...]
    cut: tuple[str, ...]
    time: str | None
    fold: str | None
    scan: bool
    skip: tuple[str, ...]
    model: str | None
    is_guarded: bool


class TallySettings(msgspec.Struct, frozen=True):
    id: str | None
    join_on: str | None
    has_sets: bool
    threshold: tuple[str, ...]
    usual_threshold: float


class LabelSettings(ValueSettings, frozen=True):
    matrix: bool
    join_on: str | None
    positive: str | None
    ordinal: bool
    spelling: str | None
    score_for: str | None
    cluster: str | None
    min_group: int
    smallest_named: int


Stage = TypeVar("Stage", bound=msgspec.Struct)


def settings_for(stage: type[Stage], options: Options, replay: Replay = FIRST_RUN) -> Stage:
    of_models = (options.true or "", *options.pred, *options.score)
    derived = {
        "header_specs": (*of_models, *options.proba),
        "item_specs": (*of_models, *options.confidence, *options.by),
        "join_on": None if options.id == NO_COLUMN else options.id,
        "has_sets": options.multilabel or bool(options.delimiter),
        "set_delimiter": " " if options.delimiter == "space" else options.delimiter,
        "usual_threshold": 0.0 if options.logits else 0.5,
        # The figures of a smaller group would describe its members.
        "smallest_named": min(options.min_group, FEWEST_NAMED) if replay.is_guarded else 1,
        "is_guarded": replay.is_guarded,
    }
    return msgspec.convert(vars(options) | derived, stage)
