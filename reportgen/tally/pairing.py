"""Bringing together the rows of several files: joined on an id, or paired by position."""

import numpy as np
import polars as pl

from reportgen.exceptions import InputError, quoted
from reportgen.read.log import Log
from reportgen.read.table import Batches, Table
from reportgen.settings import TallySettings
from reportgen.tally.gather import Gatherer, kept_key
from reportgen.tally.keys import join_columns, possible_keys, refuse_another_order, shared_columns, tidy_ids

ID = kept_key(0)


def paired_batches(gatherer: Gatherer, settings: TallySettings) -> Batches:
    log = gatherer.log
    truth, *others = dict.fromkeys(field.table for field in gatherer.keys)
    if not others:
        yield from gatherer.batches(truth, merge=gatherer.may_merge)
        return

    used = {(field.table, column) for field in gatherer.keys for column in field.columns}
    if settings.join_on:
        keys = join_columns([truth, *others], settings.join_on, used)
        frame = _read(gatherer, truth, keys[:1])
        for table, key in zip(others, keys[1:], strict=True):
            other = _empty_cells_as_text(gatherer, _read(gatherer, table, [key]))
            frame = _joined(frame, other, truth, table, keys[0], key, log)
        yield frame.drop(ID)
        return
    keys_of = {table: [] if settings.id else possible_keys(table, used) for table in (truth, *others)}
    for table in () if settings.id else others:
        for side in (truth, table):
            keys_of[side] = list(dict.fromkeys([*keys_of[side], *shared_columns(truth, table, used)]))
    own = keys_of[truth] if any(keys_of[table] for table in others) else []
    frame, first_keys = _read_apart(gatherer, truth, own)
    for table in others:
        other, other_keys = _read_apart(gatherer, table, keys_of[table] if own else [])
        refuse_another_order(truth, first_keys, table, other_keys)
        frame = _by_position(frame, other, truth, table, log)
    yield frame


def _read_apart(gatherer: Gatherer, table: Table, keys: list[str]) -> tuple[pl.DataFrame, list[pl.Series]]:
    frame, kept = _read(gatherer, table, keys), [kept_key(position) for position in range(len(keys))]
    return frame.drop(kept), [frame[key].alias(name) for key, name in zip(kept, keys, strict=True)]


def _read(gatherer: Gatherer, table: Table, keep: list[str]) -> pl.DataFrame:
    return pl.concat(map(gatherer.as_categories, gatherer.batches(table, keep=keep)))


def _empty_cells_as_text(gatherer: Gatherer, frame: pl.DataFrame) -> pl.DataFrame:
    """An empty cell may be an empty set of labels, unlike a row that a join does not find.

    0/1 columns write the empty set as zeros, so their blank rows stay missing.
    """
    texts = {key for field, key in gatherer.texts.items() if field.kind != "indicators"}
    gapped = [column for column in frame if column.name in texts and column.has_nulls()]
    return frame.with_columns(column.cast(pl.String).fill_null("").cast(column.dtype) for column in gapped)


def _by_position(left: pl.DataFrame, right: pl.DataFrame, first: Table, second: Table, log: Log) -> pl.DataFrame:
    if left.height != right.height:
        # In a file of one label a line, a blank line is a missing label only if the lengths then agree.
        filled = [
            frame.drop_nulls() if len(table.columns) == 1 else frame
            for frame, table in ((left, first), (right, second))
        ]
        if filled[0].height != filled[1].height:
            longer = first if left.height > right.height else second
            may_be_header = abs(left.height - right.height) == 1 and not longer.named
            hint = f" If the first line of {longer.name} is a header, delete it." * may_be_header
            raise InputError(
                f"{first.name} has {left.height:,} rows and {second.name} has {right.height:,}, so they cannot be "
                "paired by position. Join them with --id COLUMN, or make them hold the same rows." + hint
            )
        left, right = filled
        log.note("blank_lines")
    log.note("paired", first=first.name, second=second.name)
    return left.hstack(right)


def _joined(
    left: pl.DataFrame, right: pl.DataFrame, first: Table, second: Table, name: str, other_name: str, log: Log
) -> pl.DataFrame:
    """Every row of the truth stays. One without a prediction counts as wrong."""
    log.progress(f"Joining {first.name} and {second.name}")
    keys = [_join_keys(left, first, name), _join_keys(right, second, other_name)]
    if keys[0].dtype != keys[1].dtype:
        keys = [key.cast(pl.String) for key in keys]
    match = _matching_rows(*keys)
    unanswered = match.null_count()
    if unanswered == left.height:
        raise InputError(
            f"No id of {first.name} ({quoted(left[ID].head(3))}) is in {second.name} ({quoted(right[ID].head(3))}). "
            "Check the --id column."
        )
    log.note("joined", first=first.name, second=second.name, columns=list(dict.fromkeys([name, other_name])))
    log.show("joined on", name)
    if unanswered:
        log.note("unanswered_ids", first=first.name, second=second.name, ids=unanswered)
    log.leave_out(f"id is in {second.name} but not in {first.name}", right.height - left.height + unanswered)
    return left.hstack(right.drop(ID)[match])


def _matching_rows(left: pl.Series, right: pl.Series) -> pl.Series:
    """For each key on the left, the row that holds it on the right, or null."""
    if left.dtype.is_integer():
        keys = left.to_numpy(), right.to_numpy()
        lowest, highest = min(int(part.min()) for part in keys), max(int(part.max()) for part in keys)
        # Ids are often row numbers, for which a plain table is faster than hashing.
        if highest - lowest < 4 * (len(left) + len(right)):
            rows = np.full(highest - lowest + 1, -1, np.int32)
            rows[keys[1] - lowest] = np.arange(len(right), dtype=np.int32)
            return pl.Series(rows[keys[0] - lowest]).cast(pl.UInt32, strict=False)
    numbered = right.to_frame(ID).with_row_index("row")
    return left.to_frame(ID).join(numbered, on=ID, how="left", maintain_order="left")["row"]


def _join_keys(frame: pl.DataFrame, table: Table, name: str) -> pl.Series:
    # Plain integers join several times faster than their text.
    keys = frame[ID].cast(pl.Int64, strict=False)
    if keys.has_nulls() or (frame[ID].str.starts_with("0") & (frame[ID] != "0")).any():
        keys = tidy_ids(frame[ID]).replace("", None)
    if keys.has_nulls():
        raise InputError(
            f"{table.name} has no id in the column {name!r} at row {keys.is_null().arg_true()[0] + 1:,}. "
            "Every row needs one."
        )
    if keys.n_unique() < len(keys):
        repeated = keys.filter(keys.is_duplicated()).unique(maintain_order=True)
        raise InputError(
            f"{table.name} has {len(repeated):,} duplicate id{'s' * (len(repeated) > 1)} in the column {name!r}: "
            f"{quoted(repeated.head(5))}. Keep one row for each id, name another column with --id or, for several "
            "models, use reportgen compare."
        )
    return keys
