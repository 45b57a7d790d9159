"""The one step that ties scores to classes, for every task. Names and options propose a class; the values check it."""

import numpy as np

from reportgen.exceptions import InputError
from reportgen.labels.class_scores import classes_of_columns
from reportgen.labels.given_scores import Bound, GivenScores, Unusable
from reportgen.labels.leaning import Side
from reportgen.labels.single_score import SingleScore
from reportgen.read.numbers import OVERSHOOT

_SHOWN_AS = {"classes": "scores", "positive": "score", "confidence": "confidence"}


def bind(given: GivenScores, has_labels: bool) -> Bound | None:
    """Scores that nobody named and that cannot be tied to classes give way to the predicted labels, with a note."""
    field, log = given.source.field, given.log
    try:
        bound = _bound(given)
    except Unusable as problem:
        if given.source.asked or not has_labels:
            raise InputError(str(problem)) from None
        log.note("scores_unusable", problem=str(problem))
        log.show("not used", field.brief)
        return None
    log.show(_SHOWN_AS[bound.kind], field.brief)
    return bound


def _bound(given: GivenScores) -> Bound:
    field, values = given.source.field, given.values
    if np.isnan(values.max(axis=0)).all():
        raise Unusable(f"No row has all its scores in {field}.")
    lowest, highest = given.range
    if np.isinf(given.range).any():
        raise Unusable(f"Found an infinite score in {field}. Clip the scores, or leave those cells empty.")
    # Margins that are all tiny are no probabilities with a rounding error.
    if given.are_shares and (lowest < 0 or highest > 1) and highest > 10 * OVERSHOOT:
        values = np.clip(values, 0, 1)
        given.log.note("scores_clipped", where=str(field))
    if given.source.kind == "classes":
        if given.speaks_for:
            raise InputError(f"--score-for is for a single score, but there is one a class in {field}.")
        classes = classes_of_columns(given)
        if _are_two_margins(given):
            given.log.note("two_margins", where=str(field))
            values = values - values[::-1]
        return Bound("classes", values, classes)
    if given.has_sets:
        raise Unusable(f"Sets of labels need one score for each label, not just {field}. Name those with --proba.")
    score = SingleScore(given)
    if not given.speaks_for and score.is_confidence():
        given.log.note("confidence", where=str(field))
        return Bound("confidence", values, [])
    label, reason = (given.speaks_for, "score_by_score_for") if given.speaks_for else score.spoken_for()
    given.log.note(reason, where=str(field), label=label)
    return Bound("positive", values, [label])


def _are_two_margins(given: GivenScores) -> bool:
    """Of two logits, only the difference says how likely a class is."""
    settings = given.settings
    if len(given.values) != 2 or given.has_sets or given.are_shares or settings.logits:
        return False
    if settings.threshold and not settings.is_guarded:
        return False
    sums = given.values.sum(axis=0)
    return bool(np.nanmax(sums) - np.nanmin(sums) > 0.02 * abs(np.nanmax(sums)))


def as_positive_score(confidence: Bound, predicted: Side, positive: str, logits: bool) -> Bound:
    """With two classes, a label and its confidence give the probability of either class."""
    signs = np.array([np.nan if label is None else 1 if label == positive else -1 for label in predicted.labels])
    sign = signs[predicted.codes]
    return Bound("positive", sign * confidence.values + (0 if logits else sign < 0), [positive])
