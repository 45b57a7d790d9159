"""The columns of a scan: those that are searched, those that are set aside, and what may show that rows repeat."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from typing import cast

import numpy as np
import polars as pl

from reportgen.arrays import Ints, add_up
from reportgen.labels.features import Described, Describer
from reportgen.labels.giveaways import giveaways
from reportgen.labels.identifiers import is_named_for_cases
from reportgen.predictions import FEWEST_REPEATS, Feature, Features, Predictions
from reportgen.results import Reason
from reportgen.settings import LabelSettings

# A value that more rows share is a category or a default, and no sign that they are one case.
MOST_ROWS_OF_A_CASE = 50


def scanned(
    rows: Predictions,
    columns: dict[str, pl.Series],
    free_text: Collection[str],
    settings: LabelSettings,
    are_inputs: bool,
) -> Features:
    def look_at(name: str) -> tuple[Described, Ints | None]:
        found = Describer(name, rows.count, free_text, settings).describe(columns[name])
        is_needed = rows.cluster is None and found.reason in (None, "identifier")
        return found, _key(name, columns[name]) if is_needed else None

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        seen = dict(zip(columns, pool.map(look_at, columns), strict=True))
    features = [feature for found, _ in seen.values() for feature in found.features]
    numbers = {name: found.numbers for name, (found, _) in seen.items() if found.numbers is not None and found.features}
    telling = giveaways(rows, features, numbers)
    telling = {name: reason for name, reason in telling.items() if not are_inputs or reason in ("truth", "errors")}
    reasons: dict[str, Reason | None] = {name: found.reason or telling.get(name) for name, (found, _) in seen.items()}
    searched = [feature for feature in features if not reasons[feature.column]]
    profile = _profile(searched, len(rows.truth))
    keys = {name: key for name, (_, key) in seen.items() if key is not None and name not in telling}
    return Features(
        searched,
        {name: reason for name, reason in reasons.items() if reason},
        {name: np.where(key < 0, profile, key) for name, key in keys.items()},
        profile,
    )


def _numbered(column: pl.Series) -> Ints:
    """In the order of first appearance, so that it does not depend on a hash."""
    numbered = column.to_frame("value").with_row_index("row")
    return numbered.select(pl.col("row").cast(pl.Int32).first().over("value")).to_series().to_numpy()


def _key(name: str, column: pl.Series) -> Ints | None:
    """For a column whose values are many and yet repeat: each row's first row with the same value, or −1."""
    values, rows = cast(int, column.to_physical().approx_n_unique()), column.count()
    is_of_cases = is_named_for_cases(name)
    if not is_of_cases and not rows / MOST_ROWS_OF_A_CASE <= values <= (1 - FEWEST_REPEATS) * rows:
        return None
    first = _numbered(column)
    is_alone = column.is_null().to_numpy() | (not is_of_cases and add_up(first, None)[first] > 4 * MOST_ROWS_OF_A_CASE)
    return np.where(is_alone, -1, first)


def _profile(features: list[Feature], rows: int) -> Ints:
    mixed = np.zeros(rows, np.uint64)
    for feature in features:
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed += feature.codes.astype(np.uint64)
    return _numbered(pl.Series(mixed))
