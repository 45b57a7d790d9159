"""From counted rows to Predictions. Whether the rows hold one class each or sets of labels is decided here, once."""

import numpy as np
import polars as pl
from msgspec.structs import replace

from reportgen.exceptions import SET_MARK, InputError
from reportgen.labels.display_names import display_names, names_of
from reportgen.labels.groups import clusters, grouping
from reportgen.labels.multi_label import multi_label
from reportgen.labels.single_label import single_label
from reportgen.layout.fields import Field
from reportgen.predictions import Predictions
from reportgen.read.name_files import Names
from reportgen.read.set_text import are_lists, members, refuse_sets
from reportgen.settings import LabelSettings
from reportgen.tally.rows import Rows


def label_rows(rows: Rows, names: Names | None, settings: LabelSettings) -> Predictions:
    holds_sets = settings.has_sets or _look_like_sets(rows, settings)
    found, spelling, invalid = multi_label(rows, settings) if holds_sets else single_label(rows, names, settings)
    layout, free_text = rows.layout, {answer for own in invalid for answer in own.answers}
    labelled = replace(
        found,
        labels=display_names(found.labels, names_of(found.labels, names, spelling)),
        original_labels=found.labels,
        invalid=tuple(round(own.rows) for own in invalid),
        is_guarded=settings.is_guarded,
        count=rows.count,
        weight=rows.weight,
        weight_squares=rows.squares,
        cluster=clusters(rows, layout.cluster) if layout.cluster else None,
        case=rows.codes[layout.repeats] if layout.repeats else None,
        groups={field.columns[0]: grouping(rows, field, free_text, settings) for field in layout.groups},
        folds=grouping(rows, layout.fold, free_text, settings) if layout.fold else None,
    )
    if layout.time:
        from reportgen.labels.times import times

        labelled = replace(labelled, times=times(rows, layout.time, settings.missing))
    labelled = labelled.as_copies(rows.copies)
    if not rows.features:
        return labelled
    from reportgen.labels.scanned import scanned

    pairs = zip(layout.models, labelled.models, strict=True)
    scores = {name for fields, model in pairs if fields.scores and model.scores for name in fields.scores.field.columns}
    columns = {
        field.names[0]: rows.features[field.names[0]] for field in layout.features if field.columns[0] not in scores
    }
    features = scanned(labelled, columns, free_text, settings, layout.truth.table.has_model_inputs)
    return replace(labelled, features=replace(features, time=layout.time.columns[0] if layout.time else None))


def _look_like_sets(rows: Rows, settings: LabelSettings) -> bool:
    """Where no option says so. Delimited text that may be sets is refused, not guessed at."""
    fields = rows.layout.label_fields
    for field in fields:
        values = rows.values[field].replace("", None).drop_nulls()
        if field.names:
            one_hot = values.str.count_matches(SET_MARK).eq(1).all()
            if not one_hot or (field is fields[0] and values.eq(SET_MARK).any()):
                return True
            rows.log.note("one_hot", where=str(field))
        elif (not settings.labels or values.str.starts_with(SET_MARK).any()) and are_lists(values):
            _refuse_sequences(rows, field, fields)
            return True
    if not settings.labels and not settings.matrix:
        texts = [text for field in fields if not field.names for text in rows.values[field].drop_nulls()]
        refuse_sets(texts, " and ".join(map(str, fields)))
    return False


def _refuse_sequences(rows: Rows, field: Field, fields: list[Field]) -> None:
    """Lists that nobody called sets may be tokens, batches or ranked guesses, whose order matters."""
    truth = rows.layout.truth
    if not truth.names and not are_lists(rows.values[truth]):
        raise InputError(
            f"The predictions in {field} are lists, but the truth in {truth} is not. "
            "Give one predicted label a row, or add --multilabel if each list is a set of labels."
        )
    if any(members(rows.values[part], None).is_duplicated().any() for part in fields if not part.names):
        cause = "repeat a label"
    elif _are_batches(rows, fields):
        cause = "are as long as their predictions in every row"
    else:
        return
    raise InputError(
        f"The lists in {field} {cause}, so they look like sequences or batches, not sets. "
        "Flatten them to one label a row, or add --multilabel if they are sets."
    )


def _are_batches(rows: Rows, fields: list[Field]) -> bool:
    """Batches are as long as their predictions, and mostly as each other. Sets are mostly sorted."""
    texts = pl.concat([rows.values[field] for field in fields]).drop_nulls()
    if len(fields) < 2 or any(field.names for field in fields) or texts.str.contains(rf"^\s*\{{|.{SET_MARK}$").any():
        return False
    lists = [members(rows.values[field], None) for field in fields]
    true, *said = (
        np.bincount(found["set"], minlength=len(rows.values[field]))[rows.codes[field]]
        for found, field in zip(lists, fields, strict=True)
    )
    if true.max() < 2 or not true.min() or any((own != true).any() for own in said):
        return False
    shorter, text = true < true.max(), pl.col("text")
    is_even = bool((shorter if rows.count is None else rows.count[shorter]).sum() <= 1)
    number = text.cast(pl.Int64, strict=False)
    # Numbers in lists of one length are batches even where they happen to rise.
    unsorted = (number < number.shift().over("set")) | (
        is_even & (number.is_not_null() | (text < text.shift().over("set")))
    )
    return any(found.select(unsorted.any()).item() for found in lists)
