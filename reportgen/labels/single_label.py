"""Predictions with one class a row."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import add_up
from reportgen.exceptions import SET_MARK, InputError
from reportgen.labels import thresholding
from reportgen.labels.binding import as_positive_score, bind
from reportgen.labels.classes import (
    choose_positive,
    ordered_classes,
    places,
    refuse_continuous,
    refuse_mismatch,
    refuse_padding,
    rows_by_class,
)
from reportgen.labels.display_names import names_of
from reportgen.labels.free_text import Invalid, report_invalid
from reportgen.labels.given_scores import Bound, GivenScores, in_unit_range
from reportgen.labels.grades import is_within_scale, with_absent_grades
from reportgen.labels.leaning import Side
from reportgen.labels.spelling import Spelling
from reportgen.labels.stray_answers import report_strays, stray_answers
from reportgen.labels.stray_rows import drop_stray_rows
from reportgen.labels.true_labels import true_labels
from reportgen.layout.fields import Field, ModelFields, ScoreField
from reportgen.predictions import Cut, Model, Predictions, Scores
from reportgen.read.log import Log
from reportgen.read.name_files import Names
from reportgen.read.values import tidy
from reportgen.settings import LabelSettings
from reportgen.tally.rows import Rows


class _Truth(NamedTuple):
    """`rows` counts each class, and `declared` is the order of a matrix's axes or of the 0/1 columns."""

    side: Side
    spelling: Spelling
    rows: dict[str, float]
    declared: list[str]


class _Answers(NamedTuple):
    side: Side
    scores: Bound | None
    invalid: Invalid
    cut: Cut = Cut()
    # The predictions whose confidence the scores are, if a threshold has replaced them.
    replaced: Side | None = None


def single_label(
    rows: Rows, names: Names | None, settings: LabelSettings
) -> tuple[Predictions, Spelling, list[Invalid]]:
    truth = _truth(rows, settings)
    spelling = truth.spelling
    shown = names_of(spelling.listed or spelling.classes, names, spelling) if settings.positive else {}
    answers = [_answers(rows, model, truth, shown, settings) for model in rows.layout.models]
    found = {*truth.side.occurring(), *(label for own in answers for label in own.side.occurring())}
    labels = ordered_classes(found, spelling.listed, truth.declared, settings)
    if settings.ordinal and settings.is_guarded and not spelling.listed:
        labels = with_absent_grades(labels)
    codes = truth.side.coded(labels)
    asked = spelling.require(settings.positive, "--positive", labels, shown) if settings.positive else None
    support = add_up(codes, rows.count, 2).tolist() if len(labels) == 2 else []
    positive = choose_positive(labels, support, asked, rows.log)
    models = []
    for model, (side, bound, _, cut, replaced) in zip(rows.layout.models, answers, strict=True):
        scores = bound and _scores(rows, bound, replaced or side, labels, positive, settings)
        models.append(Model(model.name, side.coded(labels), scores, cut))
    return Predictions(labels, codes, models, positive), spelling, [own.invalid for own in answers]


def _values(rows: Rows, field: Field) -> list[str]:
    """One-hot rows arrive as sets of one."""
    return rows.values[field].str.strip_prefix(SET_MARK).fill_null("").to_list()


def _texts(rows: Rows, field: Field) -> dict[str, float]:
    counts = rows.per_value(field).tolist()
    return {text: count for text, count in zip(_values(rows, field), counts, strict=True) if text and count}


def _truth(rows: Rows, settings: LabelSettings) -> _Truth:
    field = rows.layout.truth
    drop_stray_rows(rows, settings)
    texts, values = _texts(rows, field), _values(rows, field)
    if not settings.labels:
        refuse_continuous(texts, field)
    spelling, class_of, ignored = true_labels(texts, field, settings, rows.log)
    classes = list(map(class_of.get, values))
    rows.log.ignored = rows.leave_out(field, [text in ignored for text in values], "its truth is named in --ignore")
    rows.leave_out(field, [label is None for label in classes], "it has no true label")
    if not spelling.listed:
        refuse_padding(spelling.classes, field)
    declared = [label for name in rows.layout.order or field.names if (label := spelling.known(name))]
    return _Truth(Side(classes, rows.codes[field], rows.count), spelling, rows_by_class(texts, class_of), declared)


def _predicted(
    rows: Rows, field: Field, scores: ScoreField | None, truth: _Truth, settings: LabelSettings, log: Log
) -> tuple[Side, Invalid]:
    texts, spelling, invalid = _texts(rows, field), truth.spelling, Invalid()
    if not texts:
        raise InputError(f"No row has a prediction in {field}. Name the right column with --pred.")
    if not settings.labels:
        refuse_continuous(texts, field, spelling.classes)
    if strays := spelling.invalid_answers(texts):
        example, answered = max(sorted(strays), key=texts.__getitem__), sum(texts.values())
        invalid = Invalid(list(map(tidy, strays)), sum(map(texts.pop, strays)))
        report_invalid(example, invalid.rows, answered, field, log)
    classes = spelling.predicted_classes(texts, log)
    # A matrix's axes, 0/1 columns and a score column of its own all declare a class.
    declares = settings.matrix or field.names or (scores and len(scores.field.columns) > len(truth.rows))
    if settings.is_guarded and not declares and (odd := _strays(rows_by_class(texts, classes), truth, settings)):
        report_strays(odd, field, log)
        classes = {text: None if label in odd else label for text, label in classes.items()}
        invalid = invalid._replace(rows=invalid.rows + sum(odd.values()))
    if not settings.labels:
        refuse_mismatch(truth.rows, rows_by_class(texts, classes), rows.layout.truth, field)
    return Side(list(map(classes.get, _values(rows, field))), rows.codes[field], rows.count), invalid


def _strays(said: Mapping[str, float], truth: _Truth, settings: LabelSettings) -> dict[str, float]:
    found = stray_answers(truth.rows, said, truth.spelling.listed)
    return {label: said[label] for label in found if not (settings.ordinal and is_within_scale(label, [*truth.rows]))}


def _answers(
    rows: Rows, model: ModelFields, truth: _Truth, names: Mapping[str, str], settings: LabelSettings
) -> _Answers:
    predicted, invalid = (
        _predicted(rows, model.labels, model.scores, truth, settings, rows.log) if model.labels else (None, Invalid())
    )
    source, spelling, log = model.scores, truth.spelling, rows.log
    if source is None:
        assert predicted is not None
        return _Answers(predicted, None, invalid)
    classes = spelling.listed or list(dict.fromkeys([*spelling.classes, *(predicted.occurring() if predicted else ())]))
    if source.kind == "positive" and (predicted is None or classes == ["0"]):
        classes = thresholding.with_opposite(classes, source)
        spelling.predicted_classes(classes, log)
    positive, speaks_for = (
        spelling.require(text, option, classes, names) if text else None
        for text, option in ((settings.positive, "--positive"), (settings.score_for, "--score-for"))
    )
    values, order = rows.scores[source.field], truth.declared if rows.layout.truth.names else ()
    given = GivenScores(
        source, values, classes, spelling, settings, log, order, truth.side, predicted, positive, speaks_for
    )
    if model.replaced:
        given = _with_replaced(given, rows, model.replaced, truth)
    bound, cut = bind(given, has_labels=predicted is not None), Cut()
    if predicted is None:
        assert bound is not None
        predicted, cut = thresholding.derived_classes(
            given, bound, positive or _usual_positive(classes, truth, settings)
        )
        if not source.asked and ((values == 0) | (values == 1) | np.isnan(values)).all():
            log.note("only_flags", where=str(source.field))
            bound, cut = None, Cut()
    return _Answers(predicted, bound, invalid, cut, given.predicted)


def _with_replaced(given: GivenScores, rows: Rows, field: Field, truth: _Truth) -> GivenScores:
    """The scores must mean what they would without a threshold, so the predictions have their say if they can."""
    try:
        witnessed = replace(given, predicted=_predicted(rows, field, given.source, truth, given.settings, Log())[0])
        bind(replace(witnessed, log=Log()), has_labels=False)
    except InputError:
        return given
    return witnessed


def _usual_positive(classes: list[str], truth: _Truth, settings: LabelSettings) -> str | None:
    if len(classes) != 2:
        return None
    labels = ordered_classes(classes, truth.spelling.listed, truth.declared, settings)
    positive = choose_positive(labels, [truth.rows.get(label, 0) for label in labels], None, Log())
    return None if positive is None else labels[positive]


def _scores(
    rows: Rows, bound: Bound, predicted: Side, labels: list[str], positive: int | None, settings: LabelSettings
) -> Scores:
    """With two classes, a single score is turned to speak for the positive one."""
    logits, binned = settings.logits, rows.has_binned_scores
    if len(labels) == 2 and positive is not None:
        name = labels[positive]
        if bound.kind == "confidence" and settings.is_guarded:
            rows.log.note("score_from_confidence", positive=name)
            bound = as_positive_score(bound, predicted, name, logits)
        elif bound.kind == "positive" and bound.classes != [name]:
            complement = not logits and in_unit_range(bound.values)
            rows.log.note("score_complemented" if complement else "score_negated", positive=name)
            return Scores("positive", -bound.values, (positive,), logits, binned, float(complement), 1 - positive)
    return Scores(bound.kind, bound.values, places(bound.classes, labels), logits, binned)
