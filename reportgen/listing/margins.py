"""How strongly the scores of a wrong row speak against its label, and for the prediction."""

from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats
from reportgen.metrics.scored import ScoredRows, are_probabilities
from reportgen.predictions import NO_PREDICTION, Predictions

LAST = -1
_TINY = 1e-300


class Scale(NamedTuple):
    """`middles` has, for each yes-or-no score that is no probability, the value at which the answer turns."""

    are_probabilities: bool
    middles: list[float]

    @property
    def columns(self) -> dict[str, str]:
        """The columns that show the scores, by the field of `Margins` that fills them."""
        if self.are_probabilities:
            return {"of_true": "true_probability", "of_predicted": "predicted_probability"}
        return (
            {"of_predicted": "score"} if self.middles else {"of_true": "true_score", "of_predicted": "predicted_score"}
        )


class Margins(NamedTuple):
    """NaN where the scores do not say. Only the order of the margins has a meaning."""

    of_true: Floats
    of_predicted: Floats
    margin: Floats


def scale_of(settled: Predictions) -> Scale | None:
    if settled.models[LAST].scores is None:
        return None
    if are_probabilities(settled, LAST):
        return Scale(True, [])
    scored = ScoredRows(settled, LAST, False)
    columns = zip(scored.values, scored.scores.classes, strict=True) if _is_yes_or_no(scored) else ()
    return Scale(False, [_middle(scored, values, label) for values, label in columns])


def _is_yes_or_no(scored: ScoredRows) -> bool:
    return scored.scores.kind == "positive" or scored.rows.sets is not None


def _middle(scored: ScoredRows, values: Floats, label: int) -> float:
    return float(np.quantile(values, 1 - scored.rows.has_label(scored.predicted, label).mean()))


def margins_of(wrong: Predictions, scale: Scale | None) -> Margins:
    found = np.full((3, len(wrong.truth)), np.nan)
    if scale and wrong.models[LAST].scores and len(wrong.truth):
        scored = ScoredRows(wrong, LAST, scale.are_probabilities)
        rule = _of_labels if _is_yes_or_no(scored) else _of_confidence if scored.shape == "confidence" else _of_classes
        found[:, ~scored.unscored] = rule(scored, scale)
        # No answer is no rival to the label.
        found[1:, wrong.models[LAST].predicted == (wrong.sets.no_prediction if wrong.sets else NO_PREDICTION)] = np.nan
    return Margins(*found)


def _of_classes(scored: ScoredRows, scale: Scale) -> Margins:
    true, predicted = (
        np.where(scored.column_of(codes) < 0, np.nan, scored.score_of(codes))
        for codes in (scored.rows.truth, scored.predicted)
    )
    if not scale.are_probabilities:
        return Margins(true, predicted, predicted - true)
    # The log of the odds. A plain difference would rank 98% against 2% above 90% against 0.001%.
    return Margins(true, predicted, np.log(predicted + _TINY) - np.log(true + _TINY))


def _of_confidence(scored: ScoredRows, scale: Scale) -> Margins:
    confidence = scored.as_probabilities(scored.values[0])
    return Margins(np.full(len(confidence), np.nan), confidence, confidence)


def _of_labels(scored: ScoredRows, scale: Scale) -> Margins:
    """Each score is for or against one label. A row goes by the label that is disputed most strongly."""
    found = np.full((3, len(scored.predicted)), np.nan)
    is_one_of_many = scored.rows.sets is None and len(scored.rows.labels) > 2
    for column in scored.labels:
        values, is_true = scored.values[column], scored.is_true(column)
        is_said = scored.rows.has_label(scored.predicted, scored.scores.classes[column])
        if scale.are_probabilities:
            yes = scored.as_probabilities(values)
            # Written so, a tiny probability that was given for the other class keeps its digits.
            no = scored.as_probabilities(-values) if scored.logits else 1 - scored.scores.offset - values
            known = np.where([is_true, is_said], yes, np.nan if is_one_of_many else no)
            own = np.vstack([known, np.where(is_said, yes - no, no - yes)])
        else:
            given = values if scored.scores.given_for is None else -values
            own = np.vstack([given * np.nan, given, np.where(is_said, 1, -1) * (values - scale.middles[column])])
        found = np.where((is_true != is_said) & ~(found[2] >= own[2]), own, found)
    return Margins(*found)
