"""Columns that restate the truth or the model's output. A slice made of them is all errors, and explains nothing."""

from collections.abc import Iterator, Mapping

import numpy as np

from reportgen.arrays import Bools, Floats, Ints, add_up, association, distinct
from reportgen.predictions import Feature, Predictions
from reportgen.results import Reason

# A column gives labels away when it removes this share of the doubt about them, and copies a score from the second.
GIVES_AWAY, COPIES_SCORE = 0.9, 0.93
# Categories that decide the prediction may be real features. They copy it if it decides them as well, this far.
COPIES_PREDICTION = 0.8
# A score with fewer values tells a few categories apart, without their being made from it.
FEWEST_SCORES = 8
# The difference of two columns is held to more, since there are many.
DIFFERENCE_GIVES_AWAY, _DIFFERENCES_TRIED = 0.97, 3
_SAMPLE, _ROWS_A_BIN, _MOST_SCORES, _MOST_PAIRED = 20_000, 10, 12, 200


def giveaways(rows: Predictions, features: list[Feature], numbers: Mapping[str, Floats]) -> dict[str, Reason]:
    """`numbers` holds the values of the numeric columns."""
    chosen = np.sort(np.random.default_rng(0).permutation(len(rows.truth))[:_SAMPLE])
    outputs = _Outputs(rows.take(chosen))
    found: dict[str, Reason] = {}
    values = {name: own[chosen] for name, own in numbers.items()}
    # Whole numbers that are also searched as categories are judged as those.
    categories = {feature.column for feature in features if feature.cuts is None}
    for feature in (own for own in features if own.cuts is None or own.column not in categories):
        codes, own = feature.codes[chosen], values.get(feature.column)
        bins = codes if feature.cuts is None or own is None else _coarse(own)
        reason = outputs.given_away_where(codes != (feature.size - 1 if feature.cuts is None else 0))
        if reason := reason or outputs.given_away_by(bins, own, is_category=feature.cuts is None):
            found.setdefault(feature.column, reason)
    innocent = {name: own for name, own in values.items() if name not in found}
    for first, second in outputs.suspect_pairs(dict(list(innocent.items())[:_MOST_PAIRED])):
        if reason := outputs.given_away_by_difference(innocent[first] - innocent[second]):
            found |= dict.fromkeys([first, second], reason)
    return found


def _ranks(values: Floats) -> Floats:
    """From 0 to 1. Equal values share a rank, and a missing one stays missing."""
    ordered = np.sort(values)
    middle = (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / 2
    return np.where(np.isnan(values), np.nan, middle / len(values))


def _coarse(values: Floats) -> Ints:
    bins = int(np.clip(len(values) // _ROWS_A_BIN, 2, 400))
    return np.nan_to_num(_ranks(values) * bins, nan=bins + 1).astype(np.intp)


def _explained(values: Floats, bins: Ints) -> float:
    """The share of the values' variance that lies between the bins."""
    is_known = ~np.isnan(values)
    values, bins = values[is_known], bins[is_known]
    sizes = add_up(bins, None)
    if (freedom := len(values) - np.count_nonzero(sizes)) < _ROWS_A_BIN or not np.ptp(values):
        return 0.0
    within = ((values - (add_up(bins, values) / np.maximum(sizes, 1))[bins]) ** 2).sum() / freedom
    return 1 - within / values.var(ddof=1)


class _Outputs:
    def __init__(self, rows: Predictions) -> None:
        scores = [own for own in self._scores(rows) if len(np.unique(own)) >= FEWEST_SCORES]
        self.rows, self.score_ranks, self.score_bins = rows, list(map(_ranks, scores)), list(map(_coarse, scores))

    @staticmethod
    def _scores(rows: Predictions) -> Iterator[Floats]:
        """Each score, and those that a confidence, a margin or a loss would follow."""
        for scores in filter(None, (model.scores for model in rows.models)):
            yield from scores.values[:_MOST_SCORES].astype(float)
            if scores.kind == "classes" and rows.sets is None:
                yield scores.values.max(axis=0).astype(float)
                place = np.zeros(len(rows.labels) + 1, np.intp)
                place[list(scores.classes)] = np.arange(len(scores.classes))
                yield scores.values[place[rows.truth], np.arange(len(rows.truth))].astype(float)

    def given_away_by(self, bins: Ints, numbers: Floats | None, is_category: bool) -> Reason | None:
        rows = self.rows
        if association(bins, rows.truth, rows.count) >= GIVES_AWAY:
            return "truth"
        if numbers is not None and self._copies_a_score(_ranks(numbers)):
            return "score"
        if any(_explained(ranks, bins) >= COPIES_SCORE for ranks in self.score_ranks):
            return "score"
        for said in (model.predicted + 1 for model in rows.models):
            one_way = association(bins, said, rows.count)
            is_mutual = min(one_way, association(said, bins, rows.count)) >= COPIES_PREDICTION
            if is_mutual if is_category else one_way >= GIVES_AWAY:
                return "prediction"
        if is_category and any(association(own, bins, rows.count) >= GIVES_AWAY for own in self.score_bins):
            return "score"
        for model in rows.models:
            is_right = model.predicted == rows.truth
            # A category such as a site may hold every error, but then the right rows have several others.
            is_feature = is_category and len(np.unique(bins[is_right])) > 1
            if not is_feature and association(bins, is_right.astype(np.intp), rows.count) >= GIVES_AWAY:
                return "errors"
        return None

    def given_away_where(self, is_filled: Bools) -> Reason | None:
        """A correction or a complaint is entered only for a wrong row."""
        is_right = (self.rows.models[-1].predicted == self.rows.truth)[is_filled]
        return "errors" if _ROWS_A_BIN <= len(is_right) < len(is_filled) and is_right.mean() < 0.02 else None

    def _copies_a_score(self, ranks: Floats) -> bool:
        """It may depend on the truth too, as a loss does."""
        truth = self.rows.truth if len(self.rows.labels) == 2 and self.rows.sets is None else None
        for bins in self.score_bins:
            if _explained(ranks, bins) >= COPIES_SCORE:
                return True
            if truth is not None and _explained(ranks, distinct([bins, truth])[1]) >= DIFFERENCE_GIVES_AWAY:
                return True
        return False

    def suspect_pairs(self, numbers: dict[str, Floats]) -> list[tuple[str, str]]:
        """Those whose difference best follows the truth or a score, as the points of two teams do."""
        if len(numbers) < 2:
            return []
        is_binary = len(self.rows.labels) == 2 and self.rows.sets is None
        targets = [*[self.rows.truth] * is_binary, *self.score_ranks[:1]]
        names, pairs = list(numbers), []
        for target in targets:
            with np.errstate(all="ignore"):
                table = np.array([*numbers.values(), target], float)
                table[~np.isfinite(table)] = np.nan
                centres = np.nansum(table, axis=1) / np.isfinite(table).sum(axis=1)
                table = np.nan_to_num(table - centres[:, None])
                products = table @ table.T
                own, with_target = products.diagonal()[:-1], products[-1, :-1]
                fit = np.subtract.outer(with_target, with_target) ** 2 / (own + own[:, None] - 2 * products[:-1, :-1])
            best = np.argsort(-np.triu(np.nan_to_num(fit, posinf=0), 1), axis=None, kind="stable")[:_DIFFERENCES_TRIED]
            pairs += [(names[a], names[b]) for a, b in zip(*np.unravel_index(best, fit.shape), strict=True) if a < b]
        return pairs

    def given_away_by_difference(self, difference: Floats) -> Reason | None:
        if association(_coarse(difference), self.rows.truth, self.rows.count) >= DIFFERENCE_GIVES_AWAY:
            return "truth"
        ranks = _ranks(difference)
        return "score" if any(_explained(ranks, bins) >= DIFFERENCE_GIVES_AWAY for bins in self.score_bins) else None
