"""Predictions with a set of labels in each row."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from reportgen.arrays import Bools, Floats, Ints, expand_runs
from reportgen.exceptions import InputError, quoted, written
from reportgen.labels.binding import bind
from reportgen.labels.classes import ordered_classes, places, refuse_continuous, refuse_mismatch
from reportgen.labels.free_text import Invalid, report_invalid
from reportgen.labels.given_scores import Bound, GivenScores
from reportgen.labels.spelling import Spelling
from reportgen.labels.stray_answers import report_strays, stray_answers
from reportgen.labels.thresholding import cut_of, derived_members, thresholds
from reportgen.labels.true_labels import true_labels
from reportgen.layout.fields import Field, ModelFields
from reportgen.predictions import Cut, LabelSets, Model, Predictions, Scores
from reportgen.read.label_text import spelling_key
from reportgen.read.set_text import find_delimiter, members
from reportgen.read.values import tidy
from reportgen.settings import LabelSettings
from reportgen.tally.rows import Rows

# The members of a column's sets (`set` and `text`), and each row's set.
Sets = tuple[pl.DataFrame, Ints]


class _Truth(NamedTuple):
    """`dropped` are the labels that --ignore names. `columns` has the labels of each field's 0/1 columns."""

    sets: Sets
    spelling: Spelling
    dropped: set[str]
    delimiter: str | None
    columns: dict[Field, list[str]]


class _Answers(NamedTuple):
    """`unanswered` marks the rows with no prediction at all, which differs from predicting no label."""

    sets: Sets
    unanswered: Bools
    invalid: Invalid
    scores: Bound | None = None
    cut: Cut = Cut()


def multi_label(rows: Rows, settings: LabelSettings) -> tuple[Predictions, Spelling, list[Invalid]]:
    if settings.ordinal or settings.positive:
        raise InputError("--ordinal and --positive need one class a row, but these rows hold sets of labels.")
    truth = _truth(rows, settings)
    spelling = truth.spelling
    declared = list(filter(None, map(spelling.known, truth.columns[rows.layout.truth])))
    # An array of scores has a column for an ignored label too.
    order = [spelling.known(name) or name for name in truth.columns[rows.layout.truth]]
    answers = [_answers(rows, model, truth, order, settings) for model in rows.layout.models]
    sides = [truth.sets, *(own.sets for own in answers)]
    found = {*spelling.classes, *(label for frame, _ in sides for label in frame["text"].unique())}
    if not (labels := ordered_classes(found, spelling.listed, declared, settings)):
        raise InputError("Every set of labels is empty, in the truth and in the predictions. Check --true and --pred.")
    sets, (true_codes, *predicted) = _distinct_sets(sides, labels)
    models = []
    for model, (_, unanswered, _, bound, cut), codes in zip(rows.layout.models, answers, predicted, strict=True):
        scores = bound and Scores("classes", bound.values, places(bound.classes, labels), settings.logits)
        models.append(Model(model.name, np.where(unanswered, sets.no_prediction, codes), scores, cut))
    return Predictions(labels, true_codes, models, sets=sets), spelling, [own.invalid for own in answers]


def _truth(rows: Rows, settings: LabelSettings) -> _Truth:
    field, fields = rows.layout.truth, rows.layout.label_fields
    delimiter = settings.set_delimiter or find_delimiter(pl.concat([rows.values[part] for part in fields]))
    rows.log.note("label_sets", delimiter=delimiter)
    if field.names:
        rows.drop(rows.lacking(field), "it has no true label")
    columns = {part: _column_labels(part, field, settings) for part in fields}
    found = _members(rows, field, delimiter, columns[field])
    spelling, class_of, ignored = true_labels(_uses(found), field, settings, rows.log, columns[field])
    dropped = {spelling.known(text) or text for text in settings.ignore} | ignored
    return _Truth((_renamed(found, class_of), rows.codes[field]), spelling, dropped, delimiter, columns)


def _column_labels(field: Field, truth: Field, settings: LabelSettings) -> list[str]:
    """The label of each 0/1 column. Numbered columns take those of --labels, or of the truth's columns."""
    if field.names and truth.names and len(field.names) != len(truth.names):
        raise InputError(
            f"The truth has {len(truth.names)} label columns ({quoted(truth.names)}) and the predictions "
            f"{len(field.names)} ({quoted(field.names)}). Name the same labels with --true and --pred."
        )
    order = settings.labels or truth.names
    by_position = field.is_numbered and field.goes_by_position(order, len(set(order) & set(field.names)))
    return list(order if by_position else field.names)


def _members(rows: Rows, field: Field, delimiter: str | None, columns: list[str]) -> pl.DataFrame:
    found = members(rows.values[field], delimiter)
    found = found.filter(pl.Series(rows.per_value(field) > 0).gather(found["set"]))
    return _renamed(found, dict(zip(field.names, columns, strict=True)))


def _uses(found: pl.DataFrame) -> dict[str, float]:
    return dict(found["text"].value_counts().iter_rows())


def _predicted(rows: Rows, field: Field, truth: _Truth, settings: LabelSettings, has_scores: bool) -> _Answers:
    found, spelling, invalid = _members(rows, field, truth.delimiter, truth.columns[field]), truth.spelling, Invalid()
    texts, per_set = _uses(found), rows.per_value(field)
    # An empty cell is an empty set. Only 0/1 columns and a join can show that a row has no prediction.
    unanswered = rows.lacking(field) & bool(field.names or settings.join_on is not None)
    if not field.names and settings.is_guarded and len(sets := _invalid_sets(found, texts, per_set, truth)):
        invalid = Invalid([tidy(written(text)) for text in rows.values[field].gather(sets)], per_set[sets].sum())
        report_invalid(min(invalid.answers), invalid.rows, per_set.sum(), field, rows.log)
        unanswered |= np.isin(rows.codes[field], sets)
        found = found.filter(~pl.col("set").is_in(sets.implode()))
        texts = _uses(found)
    classes = spelling.predicted_classes(texts, rows.log)
    if field.names and rows.layout.truth.names:
        if unknown := [name for name in truth.columns[field] if not spelling.known(name) and name not in truth.dropped]:
            raise InputError(
                f"The predictions have a column for {quoted(unknown)}, and the truth has none. Rename it, or use --map."
            )
    elif not settings.labels and spelling.classes:
        refuse_continuous(texts, field, spelling.classes)
        true, said = (dict.fromkeys(filter(None, side), 1.0) for side in (spelling.classes, classes.values()))
        refuse_mismatch(true, said, rows.layout.truth, field)
    kept = {text: None if label in truth.dropped else label for text, label in classes.items()}
    found = _renamed(found, kept)
    # A column of flags or of scores declares its label.
    if settings.is_guarded and not field.names and not has_scores and (odd := _strays(rows, field, found, truth)):
        report_strays(odd, field, rows.log)
        sets = found.filter(pl.col("text").is_in(list(odd)))["set"].unique()
        invalid = invalid._replace(rows=invalid.rows + per_set[sets].sum())
        unanswered |= np.isin(rows.codes[field], sets)
        found = found.filter(~pl.col("set").is_in(sets.implode()))
    return _Answers((found, rows.codes[field]), unanswered, invalid)


def _strays(rows: Rows, field: Field, found: pl.DataFrame, truth: _Truth) -> dict[str, float]:
    if set(found["text"].unique()) <= {*truth.spelling.classes, *truth.spelling.listed}:
        return {}

    def rows_of(members: pl.DataFrame, own: Field) -> dict[str, float]:
        counted = members.with_columns(rows=rows.per_value(own)[members["set"].to_numpy()])
        return dict(counted.group_by("text").agg(pl.col("rows").sum()).iter_rows())

    true, said = rows_of(truth.sets[0], rows.layout.truth), rows_of(found, field)
    return {label: said[label] for label in stray_answers(true, said, truth.spelling.listed, is_exclusive=False)}


def _invalid_sets(found: pl.DataFrame, texts: Iterable[str], per_set: Floats, truth: _Truth) -> pl.Series:
    """A comma cuts a sentence into pieces that look like labels, so free text spoils its whole set."""
    if not (unknown := [text for text in texts if not truth.spelling.known(text)]):
        return found["set"].clear()
    strays = found.filter(pl.col("text").is_in(unknown))
    strays = strays.with_columns(rows=per_set[strays["set"].to_numpy()])
    invalid = truth.spelling.invalid_answers(dict(strays.group_by("text").agg(pl.col("rows").sum()).iter_rows()))
    is_prose = (pl.len().over("set") > 2) & (truth.delimiter in (",", " "))
    return strays.filter(pl.col("text").is_in(invalid) | is_prose)["set"].unique()


def _answers(rows: Rows, model: ModelFields, truth: _Truth, order: list[str], settings: LabelSettings) -> _Answers:
    predicted = _predicted(rows, model.labels, truth, settings, model.scores is not None) if model.labels else None
    source, spelling, bound = model.scores, truth.spelling, None
    if source:
        values = rows.scores[source.field]
        given = GivenScores(
            source, values, spelling.classes, spelling, settings, rows.log, order, speaks_for=settings.score_for
        )
        bound = bind(given, has_labels=predicted is not None)
    if bound is None:
        assert predicted is not None
        return predicted
    dropped = set(map(spelling_key, truth.dropped))
    kept = [column for column, label in enumerate(bound.classes) if spelling_key(label) not in dropped]
    cuts = [] if predicted else thresholds(given, bound.values, bound.classes)
    if len(kept) < len(bound.classes):
        bound = Bound("classes", bound.values[kept], [bound.classes[column] for column in kept])
    if predicted:
        return predicted._replace(scores=bound)
    cuts = [cuts[column] for column in kept]
    sets = derived_members(bound, cuts, given), np.arange(values.shape[1])
    return _Answers(sets, np.isnan(values.max(axis=0)), Invalid(), bound, cut_of(cuts, given))


def _renamed(found: pl.DataFrame, names: Mapping[str, str | None]) -> pl.DataFrame:
    if all(old == new for old, new in names.items()):
        return found
    return found.with_columns(
        pl.col("text").replace_strict(dict(names), default=None, return_dtype=pl.String)
    ).drop_nulls()


def _distinct_sets(sides: list[Sets], labels: list[str]) -> tuple[LabelSets, list[Ints]]:
    """One table of the distinct sets of all columns, and each column's rows as indices into it."""
    starts = np.cumsum([0, *(int(codes.max()) + 1 for _, codes in sides)])
    pairs = [
        (frame["set"].to_numpy() + start) * len(labels) + frame["text"].cast(pl.Enum(labels)).to_physical().to_numpy()
        for (frame, _), start in zip(sides, starts, strict=False)
    ]
    owner, label = np.divmod(
        pl.Series(np.concatenate(pairs)).sort().unique(maintain_order=True).to_numpy(), len(labels)
    )
    # A set is known by the sum of a random 64-bit number for each member. Among two million distinct sets,
    # the chance that any two share a sum is one in ten million.
    sums = np.zeros(starts[-1] + 1, np.uint64)
    np.add.at(sums, owner, np.random.default_rng(0).integers(1 << 64, size=len(labels), dtype=np.uint64)[label])
    _, example, code = np.unique(sums, return_index=True, return_inverse=True)
    sizes = np.bincount(owner, minlength=len(sums))
    _, position = expand_runs((np.cumsum(sizes) - sizes)[example], sizes[example])
    table = LabelSets(np.cumsum(np.pad(sizes[example], 1)), label[position])
    return table, [code[start + codes] for (_, codes), start in zip(sides, starts, strict=False)]
