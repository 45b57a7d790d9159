"""Reading the rows that a layout names."""

import numpy as np
import polars as pl

from reportgen.arrays import Ints, look_up
from reportgen.exceptions import SET_MARK, InputError
from reportgen.layout.fields import Field, Layout
from reportgen.options import NO_COLUMN
from reportgen.read.label_text import spelling_key
from reportgen.read.log import Log
from reportgen.read.table import ROWS
from reportgen.read.values import LONGEST_CELL, tidy
from reportgen.settings import TallySettings
from reportgen.tally.gather import SQUARES, WEIGHT, Gatherer
from reportgen.tally.pairing import paired_batches
from reportgen.tally.repeats import repeated_ids
from reportgen.tally.rows import Rows
from reportgen.tally.spark import plan_summary


def count_rows(layout: Layout, settings: TallySettings, log: Log) -> Rows:
    is_binned = any(field.table.on_cluster for field in layout.fields) and plan_summary(layout, settings, log)
    gatherer = Gatherer(layout, log, settings.has_sets)
    rows = as_rows(gatherer.read(paired_batches(gatherer, settings)), gatherer, settings, is_binned)
    if layout.fold and not layout.cluster and settings.id != NO_COLUMN:
        from reportgen.tally.runs import copies_of_each_case

        rows.copies = copies_of_each_case(rows, layout.fold)
    if settings.id != NO_COLUMN and rows.copies == 1:
        log.repeated_ids = repeated_ids(layout, settings.join_on)
    return rows


def as_rows(frame: pl.DataFrame, gatherer: Gatherer, settings: TallySettings, is_binned: bool = False) -> Rows:
    layout, log = gatherer.layout, gatherer.log
    log.progress("Checking the labels")
    entries = np.arange(frame.height) if gatherer.places else None
    scores, values, codes = {}, {}, {}
    for field in layout.score_fields:
        keys = gatherer.score_keys(field)
        # The frame lets go of the scores, so that they are held once.
        scores[field], frame = frame[keys].to_numpy(order="fortran").T, frame.drop(keys)
    for field, key in gatherer.texts.items():
        values[field], codes[field] = _coded(frame[key], field)
    count, weight, squares = (frame[key].to_numpy() if key in frame else None for key in (ROWS, WEIGHT, SQUARES))
    features = {field.names[0]: own.whole(frame) for field, own in gatherer.features.items()}
    del frame
    rows = Rows(layout, log, values, codes, scores, count, weight, squares, is_binned, entries, features)
    if rows.count is not None:
        rows.drop(rows.count == 0, "its count is 0")
    if rows.weight is not None:
        rows.drop(rows.weight == 0, "its weight is 0")
    for other in layout.other_truths:
        _refuse_other_truth(rows, other, is_joined=settings.join_on is not None)
    return rows


def _coded(column: pl.Series, field: Field) -> tuple[pl.Series, Ints]:
    distinct = column.unique().drop_nulls().sort()
    values = distinct.cast(pl.String)
    if (values.str.len_bytes() > LONGEST_CELL).any():
        raise InputError(f"A cell in {field} is longer than 1 MB, which is the limit. Is it the right column?")
    physical = distinct.to_physical().to_numpy()
    missing = int(physical.max(initial=0)) + 1
    lookup = np.full(missing + 1, len(values))
    lookup[physical] = np.arange(len(values))
    return values.extend_constant(None, 1), look_up(lookup, column.to_physical().fill_null(missing).to_numpy())


def _refuse_other_truth(rows: Rows, other: Field, is_joined: bool) -> None:
    """Files that are compared must agree on the truth, which shows that their rows are the same."""
    keys: dict[frozenset[str], int] = {}

    def numbered(field: Field) -> Ints:
        sets = (
            frozenset(spelling_key(tidy(part)) for part in (text or "").split(SET_MARK)) for text in rows.values[field]
        )
        return np.array([keys.setdefault(members, len(keys)) for members in sets])[rows.codes[field]]

    differing = numbered(rows.layout.truth) != numbered(other)
    if is_joined:
        differing &= ~rows.lacking(other)
    if differing.any():
        raise InputError(
            f"{rows.layout.truth.table.name} and {other.table.name} disagree on the truth in {other}, so their "
            "rows are not the same. Join them with --id COLUMN, or give one truth with --truth-file."
        )
