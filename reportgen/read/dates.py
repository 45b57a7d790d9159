"""Columns as dates, however people wrote them. A time keeps the clock that it was written in: zones are dropped."""

import numpy as np
import polars as pl

from reportgen.arrays import Floats
from reportgen.exceptions import InputError
from reportgen.read.values import NOT_AVAILABLE, as_text

NO_DATE = ["", "-", "–", "nat", "0000-00-00", *NOT_AVAILABLE]
# A time of day with all that follows it, short of a year. Spark's regular expressions read this too.
CLOCK = (
    r"(?i)(?:t|,? +(?:at +)?|_)(\d\d?)(?::(\d\d)(?::(\d\d(?:[.,]\d+)?))? *([ap]\.?m\.?)?| *([ap]\.?m\.?))"
    r"(?: *(?:z|[a-z]{2,4}t|utc)? *(?:[+-]\d\d?(?::?\d\d)?)?(?: +[a-z]{3,4})?(?:\[[^\]]*\])?)"
)
# SAS joins the time to the year with a colon, and file names join six digits to the day.
_JOINED_CLOCKS = {
    r"(?i)^(\d\d?[a-z]{3}\d{2,4}):": "${1} ",
    r"(?i)^(\d{4}-?\d\d-?\d\d)[_t -](\d\d)-?(\d\d)-?(\d\d)z?$": "${1} ${2}:${3}:${4}",
}
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:end]: at for at, name in enumerate(_MONTHS.split(), 1) for end in (3, 4, None)}
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +"
_YEAR, _DAY, _NAME = r"(?<year>\d{4}|\d\d)", r"(?<day>\d\d?)(?:st|nd|rd|th)?", r"(?<name>[a-z]{3,9})"
_GAP = r"[-/., ]+"
# Where the day and the month are `first` and `second`, only the whole column can tell which is which.
_FORMS = (
    r"(?<year>\d{4})[-/.年] ?(?<month>\d\d?)[-/.月] ?(?<day>\d\d?)[.日]?",
    rf"(?<first>\d\d?)[-/.] ?(?<second>\d\d?)[-/.] ?{_YEAR}",
    r"(?<first>\d\d?)(?<second>\d\d)(?<year>(?:19|20)\d\d)",
    r"(?<year>(?:19|20)\d\d)(?<month>0[1-9]|1[0-2])(?<day>\d\d)",
    # A pandas week, from its first day to its last.
    r"(?<year>\d{4})-(?<month>\d\d)-(?<day>\d\d)/\d{4}-\d\d-\d\d",
    r"(?<year>\d{4})(?:[-/]|-?m)(?<month>\d\d?)",
    r"(?<month>\d\d?)[-/](?<year>\d{4})",
    rf"{_DAY}(?: of)?[-/., ]*{_NAME}[-/., ]*{_YEAR}",
    rf"{_NAME}{_GAP}{_DAY}{_GAP}{_YEAR}",
    rf"{_NAME}{_GAP}{_YEAR}",
    rf"(?<year>\d{{4}}){_GAP}{_NAME}(?:{_GAP}{_DAY})?",
    r"(?<year>\d{4})[-/ ]?q(?<quarter>[1-4])",
    r"q(?<quarter>[1-4])[-/ ]?(?<year>\d{4})",
    r"(?<year>\d{4})-?w(?<week>[0-4]\d|5[0-3])",
)
_PARTS = ("year", "month", "day", "first", "second", "name", "quarter", "week")
# As in POSIX, a year of two digits from here on is in the 1900s.
_CENTURY_TURNS = 69
# What databases and spreadsheets write for no date, taken as such if no other date is within ten years.
_STAND_INS = np.array(
    ["0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01", "9999-12-31"], "M8[D]"
).astype(float)
_FAR_DAYS = 3660


def as_dates(column: pl.Series) -> pl.Series | None:
    """A column as times without a zone, with null for a missing cell. None unless it holds dates and nothing else."""
    if column.dtype == pl.Date:
        return column.cast(pl.Datetime("us"))
    if column.dtype == pl.Datetime:
        return column.dt.replace_time_zone(None).dt.cast_time_unit("us")
    if column.dtype.is_numeric() or column.dtype.is_nested():
        return None
    text = as_text(column)
    days = _without_clock(text)
    distinct = days.unique()
    dates = read_days(distinct)
    if dates.count() < distinct.count() or not dates.count():
        return None
    found = days.replace_strict(distinct, dates).cast(pl.Datetime("us"))
    return (found + _time_of_day(text)).alias(column.name)


def as_days(column: pl.Series) -> pl.Series:
    """Text that names each cell's day. It has few distinct values, which `read_days` takes once all are known."""
    if column.dtype == pl.Datetime:
        return column.dt.date().cast(pl.String)
    text = as_text(column)
    if text.str.contains(r"^[1-9]\d{3}-\d\d-\d\d(?:$|[T ]\d)").all():
        return text.str.head(10)
    return _without_clock(text)


def stand_in_days(days: Floats) -> list[float]:
    """Of some days since 1970."""
    others = np.setdiff1d(days, _STAND_INS)
    return [day for day in np.intersect1d(days, _STAND_INS) if len(others) and np.abs(others - day).min() > _FAR_DAYS]


def _spaced(text: pl.Series) -> pl.Series:
    for joined, apart in _JOINED_CLOCKS.items():
        text = text.str.replace(joined, apart)
    return text.str.replace_all("[\u00a0\u202f]", " ")


def _without_clock(text: pl.Series) -> pl.Series:
    """The part of each cell that names the day, or null if the cell is missing."""
    days = _spaced(text).str.replace(CLOCK, " ").str.strip_chars()
    return days.set(days.str.to_lowercase().is_in(NO_DATE).fill_null(False), None)


def read_days(days: pl.Series) -> pl.Series:
    """All the distinct days of a column as dates, with null for one that cannot be read."""
    parts = _parts(days.str.to_lowercase().str.replace(_WEEKDAY, ""))
    day, month = ("first", "second") if _is_day_first(parts, days) else ("second", "first")
    year = pl.col("year") + pl.col("is_short") * (2000 - 100 * (pl.col("year") >= _CENTURY_TURNS))
    months = pl.coalesce("month", month, "name", 3 * pl.col("quarter") - 2)
    written = pl.concat_str(year, months, pl.coalesce("day", day, 1), separator="-").str.to_date(
        "%Y-%m-%d", strict=False
    )
    weeks = pl.concat_str(year, "week", pl.lit("1"), separator="-").str.to_date("%G-%V-%u", strict=False)
    return parts.select(pl.coalesce(written, weeks).alias(days.name)).to_series()


def _parts(days: pl.Series) -> pl.DataFrame:
    parts = pl.DataFrame([pl.repeat(None, len(days), dtype=pl.String, eager=True).alias(name) for name in _PARTS])
    for form in _FORMS:
        if (is_open := parts["year"].is_null() & days.is_not_null()).any():
            found = days.set(~is_open, None).str.extract_groups(f"^{form}$").struct.unnest()
            parts = parts.with_columns(parts[part.name].fill_null(part) for part in found)
    names = pl.col("name").replace_strict(_MONTH_NUMBERS, default=None, return_dtype=pl.Int32)
    return parts.with_columns(names, is_short=pl.col("year").str.len_chars() == 2).cast(pl.Int32, strict=False)


def _is_day_first(parts: pl.DataFrame, days: pl.Series) -> bool:
    first, second, year = parts["first"], parts["second"], parts["year"].filter(parts["first"].is_not_null())
    day_first, month_first = days.filter((first > 12) & (second <= 12)), days.filter((second > 12) & (first <= 12))
    unclear = days.filter((first != second) & (first <= 12) & (second <= 12))
    if len(day_first) and len(month_first):
        doubt = f"{day_first.min()!r}, with the day first, and {month_first.min()!r}, with the month first"
    elif len(unclear) and not len(day_first) + len(month_first):
        doubt = f"{unclear.min()!r}, and no date in it shows whether the day or the month comes first"
    elif len(day_first) and (year <= 31).all() and year.n_unique() > first.drop_nulls().n_unique():
        doubt = f"{day_first.min()!r}, in which the day or the year may come first"
    else:
        return len(day_first) > 0
    raise InputError(
        f"The order of day and month is ambiguous: column {days.name!r} has {doubt}. "
        "Save the dates as year-month-day, such as 2024-03-04, or with the month's name."
    )


def _time_of_day(text: pl.Series) -> pl.Series:
    clock = _spaced(text).str.extract_groups(CLOCK).struct.unnest()
    hour, minute, second = (pl.nth(at).str.replace(",", ".").cast(pl.Float64, strict=False) for at in range(3))
    half = pl.coalesce(pl.nth(3), pl.nth(4)).str.to_lowercase().str.starts_with("p")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * half)
    seconds = pl.sum_horizontal(3600 * hour, 60 * minute, second)
    return clock.select((1e6 * seconds).round().cast(pl.Int64).cast(pl.Duration("us"))).to_series()
