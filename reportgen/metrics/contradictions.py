"""Predicted labels that do not follow from the scores."""

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.metrics.ranking import Ranking
from reportgen.metrics.scored import ScoredRows
from reportgen.predictions import NO_PREDICTION


def contradictions(scored: ScoredRows) -> int:
    """How many predicted labels no rule based on the scores would give."""
    rows, scores = scored.rows, scored.scores
    if scored.shape == "confidence":
        return 0
    answered = scored.predicted != NO_PREDICTION
    if scored.shape == "one of many":
        beaten = answered & (scored.score_of(scored.predicted) < scored.top_score)
        return round(np.sum(beaten if rows.count is None else rows.count[beaten]))
    keep = slice(None) if answered.all() else answered
    count = None if rows.count is None else rows.count[keep]
    return sum(
        _unexplained(
            scored.values[column, keep],
            scored.rows.has_label(scored.predicted, scores.classes[column])[keep],
            count,
        )
        for column in scored.averaged_columns
    )


def _unexplained(scores: Floats, flagged: Bools, count: Floats | None) -> int:
    """The fewest rows on the wrong side of any one threshold. Rows that tie with it may go either way."""
    if not flagged.any() or not (~flagged & (scores > scores[flagged].min())).any():
        return 0
    ranking = Ranking(scores, flagged, count)
    wrong = ranking.positives - ranking.tp + ranking.fp - ranking.tied
    return round(min(wrong.min(), ranking.positives))
