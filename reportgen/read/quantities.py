"""Texts that are all amounts of one thing: plain numbers, money, a measure with its unit, or lengths of time."""

import polars as pl

from reportgen.read.numbers import as_numbers
from reportgen.read.values import NUMERIC

# Digits that are no number: a postcode with a leading zero, or a telephone number.
CODE = r"^0\d+$|^\+\d{9}|^\+?\d+ \d+ \d{4}"
# With more different amounts than this, they are no categories, and may have the second number of other texts, such
# as '?', which then mean missing.
MANY_AMOUNTS, MOST_STRAY_TEXTS = 30, 3
_AMOUNT = (
    r"^(?<side>[<>])?[=≤≥]? ?(?<sign>-)?(?<before>\p{Sc}|[A-Z]{3} )? ?"
    rf"(?<number>{NUMERIC.pattern}) ?(?<after>[\p{{Sc}}\p{{L}}°/²³]{{1,10}})?$"
)
_DURATION = r"^(?:(?<days>-?[\d.]+) days?,? ?\+?)?(?:(?<hours>\d+):(?<minutes>\d\d)(?::(?<seconds>\d\d(?:\.\d+)?))?)?$"
_DOTTED = r"\d\.\d\d?\.\d"


def as_quantities(texts: pl.Series) -> tuple[pl.Series, str | None] | None:
    """The numbers and their unit, given a column's distinct texts, or None if they are something else."""
    some = texts.drop_nulls().head(200)
    if 2 * some.str.contains(r"^.{0,6}\d").sum() <= len(some) or some.str.contains(_DOTTED).any() or are_versions(some):
        return None
    return _durations(texts) if some.str.contains(_DURATION).mean() > 0.5 else _amounts(texts)  # type: ignore[operator]


def are_versions(texts: pl.Series) -> bool:
    """Whether 3.1 and 3.10 both occur among few values, and so are not one number."""
    distinct = texts.drop_nulls().unique()
    shortened = distinct.filter(distinct.str.contains(r"^\d+\.[1-9]0$")).str.strip_suffix("0")
    return len(distinct) <= 2 * MANY_AMOUNTS and shortened.is_in(distinct.to_list()).any()


def _are_enough(is_read: pl.Series, needs_many: bool) -> bool:
    is_many = is_read.sum() > MANY_AMOUNTS
    return (is_read.all() and not needs_many) or (is_many and (~is_read).sum() <= MOST_STRAY_TEXTS)


def _amounts(texts: pl.Series) -> tuple[pl.Series, str | None] | None:
    parts = texts.str.extract_groups(_AMOUNT).struct.unnest()
    units = (parts["before"].fill_null("") + parts["after"].fill_null("")).str.strip_chars()
    is_read = texts.str.contains(_AMOUNT) & ~texts.str.contains(CODE)
    found = units.filter(is_read).unique().sort().to_list()
    if len(set(found) - {""}) > 1 or not _are_enough(is_read, any(found) or parts["side"].count() > 0):
        return None
    numbers = as_numbers((parts["sign"].fill_null("") + parts["number"]).set(~is_read.fill_null(False), None))
    # A value beyond the range of an instrument lies just beyond its limit.
    nudge = parts["side"].replace_strict({"<": -1e-9, ">": 1e-9}, default=0.0)
    return numbers + nudge * numbers.abs().clip(1), found[-1] or None


def _durations(texts: pl.Series) -> tuple[pl.Series, str] | None:
    if not _are_enough(texts.str.contains(_DURATION), needs_many=False):
        return None
    parts = texts.str.extract_groups(_DURATION).struct.unnest().cast(pl.Float64, strict=False)
    days, hours, minutes, seconds = (part.fill_null(0) for part in parts)
    total = (24 * days + hours + minutes / 60 + seconds / 3600).set(
        parts["days"].is_null() & parts["hours"].is_null(), None
    )
    return (total / 24, "days") if (total > 48).any() else (total, "hours")
