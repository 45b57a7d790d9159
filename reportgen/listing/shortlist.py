"""Keeping the wrong rows that are worth listing, as the chunks go by."""

import numpy as np
import polars as pl

from reportgen.arrays import distinct
from reportgen.exceptions import SET_MARK, written
from reportgen.listing.chunks import Chunk
from reportgen.listing.margins import LAST, Scale, margins_of
from reportgen.predictions import NO_PREDICTION, Predictions

# What the truth has and the prediction lacks, and the reverse. With one class a row, those are the two classes.
CONFUSION = ["missed", "added"]
# Before any gets its share, this many confusions get one example, and the commonest get a few.
SHOWN_ONCE, COMMON, EXAMPLES = 30, 10, 3
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


class Shortlist:
    def __init__(self, top: int, scale: Scale | None) -> None:
        self.top, self.scale = top, scale
        self.rows, self.cases = 0, 0
        self._counts = self._ranked = self._spread = pl.DataFrame()

    def add(self, chunk: Chunk) -> None:
        self.rows, self.cases = self.rows + len(chunk.predictions.truth), self.cases + chunk.predictions.n
        wrong = _wrong_rows(chunk, self.scale)
        counts = wrong.select(*CONFUSION, "cases", "mass", rows=pl.lit(1, pl.Int64))
        self._counts = _stacked(self._counts, counts).group_by(CONFUSION).sum()
        self._spread = self._fair_share(_stacked(self._spread, wrong))
        if self.scale:
            ranked = _stacked(self._ranked, wrong)
            order = ranked.sort("margin", "of_true", "lot", descending=[True, False, False], nulls_last=True)
            self._ranked = order.head(self.top).rechunk()

    @property
    def confusions(self) -> pl.DataFrame:
        """The commonest first, each with its `rank`. `mass` is what the audit counts: weights, or else cases."""
        return self._counts.sort("mass", *CONFUSION, descending=[True, False, False]).with_row_index("rank")

    @property
    def listed(self) -> pl.DataFrame:
        return self._ranked if self.scale else self.examples

    @property
    def examples(self) -> pl.DataFrame:
        return self._with_rank(self._spread).sort("rank", "row")

    def _with_rank(self, rows: pl.DataFrame) -> pl.DataFrame:
        ranks = self.confusions.select(*CONFUSION, "rank", total="mass")
        return rows.join(ranks, CONFUSION, nulls_equal=True)

    def _fair_share(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Examples of the common confusions in turn, and then rows of each confusion in proportion to its size."""
        nth, rank = pl.col("nth"), pl.col("rank")
        is_common = (rank < COMMON) & (nth < EXAMPLES)
        turn = pl.when(is_common | ((rank < SHOWN_ONCE) & (nth == 0))).then(nth)
        found = self._with_rank(rows).with_columns(nth=pl.col("lot").rank("ordinal").over("rank") - 1)
        found = found.filter(is_common if self.scale else nth < self.top)
        order = found.sort(turn, (nth + 0.5) / pl.col("total"), rank, nulls_last=True)
        return order.head(self.top).select(rows.columns).rechunk()


def _stacked(held: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([held, new], how="diagonal")


def _wrong_rows(chunk: Chunk, scale: Scale | None) -> pl.DataFrame:
    is_wrong = chunk.predictions.truth != chunk.predictions.models[LAST].predicted
    wrong, places = chunk.predictions.take(is_wrong), chunk.places.filter(is_wrong)
    row, ones = places.to_series().to_numpy(), np.ones(places.height)
    facts = {
        "row": row,
        # These lots spread any few rows evenly over the file, and are the same in every run.
        "lot": (row + 1).astype(np.uint64) * _GOLDEN_RATIO,
        "cases": ones if wrong.count is None else wrong.count,
        "mass": ones if wrong.mass is None else wrong.mass,
        **margins_of(wrong, scale)._asdict(),
    }
    return pl.DataFrame(facts, nan_to_null=True).hstack(places).hstack(_labels(wrong))


def _labels(wrong: Predictions) -> pl.DataFrame:
    names, sets, predicted = wrong.labels, wrong.sets, wrong.models[LAST].predicted

    def members(code: int) -> list[str]:
        assert sets is not None
        return [names[label] for label in sets.members[sets.offsets[code] : sets.offsets[code + 1]]]

    def texts(true: int, said: int) -> list[str | None]:
        if sets is None:
            return [names[true], None if said == NO_PREDICTION else names[said]] * 2
        own, given = members(true), members(said)
        if said == sets.no_prediction:
            return [_set_text(own), None, "", None]
        missed, added = ([name for name in a if name not in b] for a, b in ((own, given), (given, own)))
        return [_set_text(own), _set_text(given), SET_MARK.join(missed), SET_MARK.join(added)]

    example, pair = distinct([wrong.truth, predicted])
    pairs = list(map(texts, wrong.truth[example].tolist(), predicted[example].tolist()))
    return pl.DataFrame(pairs, dict.fromkeys(["true", "predicted", *CONFUSION], pl.String), orient="row")[pair]


def _set_text(labels: list[str]) -> str:
    return written(SET_MARK + SET_MARK.join(labels))
