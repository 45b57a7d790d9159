"""A table of bounded size that reads like the whole input: every combination of labels, and a sample of the scores."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from reportgen.read.table import ROWS
from reportgen.tally.gather import WEIGHED, Gatherer

_LOT, _ALL = "lot", "all"


def with_sizes(chunk: pl.DataFrame) -> pl.DataFrame:
    return chunk if ROWS in chunk.columns else chunk.with_columns(pl.lit(1.0).alias(ROWS))


def digest_of(chunks: Iterable[pl.DataFrame], gatherer: Gatherer, size: int) -> pl.DataFrame:
    """Each row of the digest stands for some cases, and those add up to the input's for each combination."""
    keys = [*gatherer.texts.values(), *([WEIGHED] if gatherer.layout.weight else [])]
    random, totals, sample = np.random.default_rng(0), pl.DataFrame(), pl.DataFrame()
    for chunk in chunks:
        chunk = with_sizes(chunk).filter(pl.col(ROWS) > 0).drop(*gatherer.places.values())
        totals = pl.concat([totals, gatherer.merged(chunk)], how="diagonal")
        totals = gatherer.as_categories(gatherer.merged(totals))
        if gatherer.layout.score_fields:
            chunk = chunk.with_columns(pl.Series(_LOT, random.random(chunk.height)))
            sample = pl.concat([sample, chunk], how="diagonal")
            is_drawn = pl.col(_LOT) <= pl.col(_LOT).bottom_k(size).max()
            sample = sample.filter(is_drawn | (pl.col(_LOT) == pl.col(_LOT).min().over(keys)) | _is_extreme(gatherer))
    if not gatherer.layout.score_fields:
        return totals.sort(keys)
    sample = sample.join(totals.select(*keys, pl.col(ROWS).alias(_ALL)), keys, nulls_equal=True, maintain_order="left")
    # Rounding the running sum keeps the counts whole and their total exact.
    running = (pl.col(ROWS).cum_sum() / pl.col(ROWS).sum() * pl.col(_ALL)).round()
    sample = sample.with_columns((running - running.shift(fill_value=0)).over(keys).alias(ROWS))
    return sample.drop(_LOT, _ALL)


def _is_extreme(gatherer: Gatherer) -> pl.Expr:
    """One row can show that scores are no probabilities, by its value or by its sum."""
    row, found = pl.int_range(pl.len()), []
    for field in gatherer.layout.score_fields:
        scores = pl.col(gatherer.score_keys(field)).fill_nan(None)
        sums = pl.sum_horizontal(scores, ignore_nulls=False)
        found += [pl.min_horizontal(scores).arg_min(), pl.max_horizontal(scores).arg_max()]
        found += [sums.arg_min(), sums.arg_max()]
    return pl.any_horizontal(row.eq_missing(place) for place in found)
