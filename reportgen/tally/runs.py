"""Folds that are runs over the same cases, where no id says so."""

import re

import numpy as np
import polars as pl

from reportgen.arrays import add_up, distinct
from reportgen.layout.fields import Field
from reportgen.read.values import as_text
from reportgen.tally.rows import Rows

_NAMES_A_PART = re.compile(r"fold|split|resample|(?<![a-z])cv(?![a-z])", re.IGNORECASE)
_COMPARED_ROWS = 200
# Truths that change less often than this, beyond once a class, may be in the same order because they are sorted.
_FEWEST_TURNS = 3


def copies_of_each_case(rows: Rows, fold: Field) -> int:
    """Runs hold each class equally often. So may stratified folds, which then differ in the order of their rows."""
    folds, truth = rows.codes[fold], rows.codes[rows.layout.truth]
    example, cell = distinct([folds, truth])
    runs, sizes = len(np.unique(folds[example])), add_up(cell, rows.count)
    if runs < 2 or len(example) % runs or sizes.sum() == runs:
        return 1
    if any(np.ptp(part.reshape(runs, -1), axis=0).any() for part in (truth[example], sizes)):
        return 1
    names = [fold.columns[0], *rows.texts(fold)]
    return runs if not any(map(_NAMES_A_PART.search, names)) or _in_one_order(fold, rows.layout.truth) else 1


def _in_one_order(fold: Field, truth: Field) -> bool:
    if fold.table is not truth.table or fold.table.on_cluster:
        return False
    first = pl.DataFrame(schema={"fold": pl.String, "truth": pl.String})
    for batch in fold.table.batches([*fold.columns, *truth.columns]):
        truths = pl.select(pl.concat_str([as_text(batch[name]).fill_null("") for name in truth.columns])).to_series()
        own = pl.DataFrame({"fold": as_text(batch[fold.columns[0]]), "truth": truths})
        first = pl.concat([first, own]).group_by("fold", maintain_order=True).head(_COMPARED_ROWS)
    orders = first.group_by("fold").agg("truth")["truth"]
    return orders.n_unique() == 1 and len(orders[0].rle()) - orders[0].n_unique() >= _FEWEST_TURNS
