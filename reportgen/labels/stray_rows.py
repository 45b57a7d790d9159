"""Rows among the cases that are none: another header, totals or a remark."""

import numpy as np

from reportgen.exceptions import InputError, quoted, shell_word
from reportgen.layout.fields import Field
from reportgen.read.label_text import as_number, class_key
from reportgen.read.numbers import any_fraction
from reportgen.read.totals import says_total, stands_out
from reportgen.read.values import NOT_AVAILABLE, looks_numeric, tidy
from reportgen.settings import LabelSettings
from reportgen.tally.rows import Rows

_MOST_REMARKS = 5


def drop_stray_rows(rows: Rows, settings: LabelSettings) -> None:
    """Files that were pasted together may have totals in between, or a header of their own."""
    truth, prediction = rows.layout.truth, rows.layout.models[0].labels
    if truth.names or not truth.table.named or settings.labels or settings.matrix:
        return
    _refuse_labels_written_once(rows, truth)
    if not rows.layout.count and (sums := _sum_of_the_rest(rows, truth)):
        # With numbered classes, a row of totals holds the sum of each column.
        found = rows.mask(truth, sums)
        if prediction is None or (
            (said := _sum_of_the_rest(rows, prediction)) and rows.mask(prediction, said)[found].all()
        ):
            rows.drop(found, "it holds totals")
    if prediction is None or prediction.names:
        return
    true_texts, predicted_texts = rows.texts(truth), rows.texts(prediction)
    true_name, predicted_name = truth.columns[0], prediction.columns[0]
    if predicted_name in true_texts and predicted_name not in predicted_texts and true_name in predicted_texts:
        raise InputError(
            f"{truth.table.name} repeats its header with the columns in another order. Give them one order."
        )
    totals = [says_total(text) and text not in predicted_texts for text in true_texts]
    if any(totals):
        known = set(true_texts)
        sums = [not text or (looks_numeric(text) and text not in known) for text in predicted_texts]
        rows.drop(rows.mask(truth, totals) & rows.mask(prediction, sums), "it holds totals")
    _refuse_a_remark(rows, truth, prediction, settings)


def _refuse_a_remark(rows: Rows, truth: Field, prediction: Field, settings: LabelSettings) -> None:
    """One row whose 'class' is written unlike all the classes that recur, and whose prediction is none of them."""
    uses, texts = rows.per_value(truth), rows.texts(truth)
    usual = [text for text, count in zip(texts, uses, strict=True) if text and count > 1]
    rare = [at for at, text in enumerate(texts) if text and uses[at] == 1]
    if len(usual) < 2 or len(rare) > min(_MOST_REMARKS, uses.sum() / 5) or settings.map:
        return
    known = {*map(class_key, (*usual, *settings.ignore, *settings.missing)), *NOT_AVAILABLE}
    are_flags = set(map(class_key, usual)) == {"0", "1"} and uses.sum() >= 10
    remarks = []
    for at, text in ((at, texts[at]) for at in rare):
        said = tidy(rows.values[prediction][int(rows.codes[prediction][rows.codes[truth] == at][0])] or "")
        answered = class_key(said) in known or (said == text and not all(map(looks_numeric, usual)))
        # Below a column of 0s and 1s, people put its sum or its mean.
        is_figure = are_flags and as_number(text) is not None and class_key(text) not in ("-1", "2", "3")
        if class_key(text) not in known and not answered and (is_figure or stands_out(text, usual)):
            remarks.append(text)
    if remarks:
        raise InputError(
            f"In {truth.table.name}, {quoted(remarks)} looks like a remark, a unit or a summary, not a case. Add "
            f"{' '.join(f'--ignore {shell_word(text)}' for text in sorted(remarks))} if so, or else list every class "
            "with --labels."
        )


def _refuse_labels_written_once(rows: Rows, truth: Field) -> None:
    """A pivot table writes each label once, and leaves the cells below it blank."""
    uses, is_blank = rows.per_value(truth), rows.values[truth].fill_null("").str.strip_chars().eq("").to_numpy()
    if (
        not rows.layout.count
        and len(named := uses[~is_blank]) > 1
        and (named == 1).all()
        and uses[is_blank].sum() > 2 * len(named)
    ):
        raise InputError(
            f"Each label of {truth} is written once, above blank cells. Repeat the label in each of its rows."
        )


def _sum_of_the_rest(rows: Rows, field: Field) -> list[bool] | None:
    """Marks the value that one row has, that lies well beyond the others, and that is their sum or their number."""
    values, uses = rows.values[field], rows.per_value(field)
    numbers = values.str.strip_chars().cast(float, strict=False)
    if numbers.count() < max(values.count(), 3) or any_fraction(numbers):
        return None
    known = numbers.fill_null(0).to_numpy()
    top = int(known.argmax())
    rest, others = np.delete(known, top), np.delete(uses, top)
    if uses[top] == 1 and known[top] > 2 * rest.max() + 1 and known[top] in (rest @ others, others.sum()):
        return [position == top for position in range(len(values))]
    return None
