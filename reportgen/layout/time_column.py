"""What a time column holds, and how finely to keep it, so that millions of timestamps count as a few days."""

import math

import numpy as np
import polars as pl
from msgspec.structs import replace

from reportgen.arrays import Bools, Floats
from reportgen.layout.fields import Clock, Field
from reportgen.read.column_names import words
from reportgen.read.numbers import rough_numbers

# Numbers with more values than this are rounded down to between one and ten times as many.
_FEWEST_STEPS = 500
_DAY = 86_400
# Seconds since 1970 are taken for such from 1990 to 2100.
_EPOCH_RANGE = (631_152_000, 4_102_444_800)
# A spreadsheet's numbers for the days from 1970 to 2100 could be any count, so they need such a name too.
# Lower ones may as well be days since 1970, and are only an order.
_SERIAL_RANGE, _NAMES_OF_DATES = (25_569, 73_051), {"date", "datetime", "timestamp", "datum"}


def with_clock(field: Field) -> Field:
    table, (name,) = field.table, field.columns
    column = table.head[name]
    if not table.is_whole and (not column.count() or rough_numbers(column) is not None):
        column = table.sample([name])[name]
    numbers = rough_numbers(column)
    if numbers is None or not len(finite := numbers.filter(numbers.is_finite())) or _is_dotted_date(column):
        return replace(field, clock=Clock("written"))
    if _end_in_a_year(finite):
        return replace(field, clock=Clock("written"))
    if _NAMES_OF_DATES & set(words(name)) and finite.is_between(*_SERIAL_RANGE).all():
        return replace(field, clock=Clock("serial", 1.0))
    return replace(field, clock=_clock_of(finite.to_numpy()))


def _end_in_a_year(numbers: pl.Series) -> bool:
    """As 15102024 does, whichever of the day and the month comes first."""
    parts = (numbers // 1e6).is_between(1, 31) & (numbers // 1e4 % 100).is_between(1, 31)
    return (parts & (numbers % 1e4).is_between(1900, 2100) & (numbers % 1 == 0)).all()


def _is_dotted_date(column: pl.Series) -> bool:
    return column.dtype == pl.String and column.str.contains(r"^\s*\d+\.\d\d?\.\d").any()


def _clock_of(numbers: Floats) -> Clock:
    # A few stand-ins for a missing time, such as 0 or 99999999, must not set the scale.
    low, high = np.quantile(numbers, [0.01, 0.99], method="nearest")
    dated, is_whole = numbers[numbers > 0], not (numbers % 1).any()
    if 2 * len(dated) > len(numbers):
        for step in (1e6, 1e4, 1e2, 1.0, 1e-2) if is_whole else ():
            if np.mean(_are_dates(np.floor(dated / step + 1e-6), has_days=step >= 1)) > 0.99:
                return Clock("digits" if step >= 1 else "months", max(step, 1.0))
        for second in (1, 1e3, 1e6, 1e9):
            if np.mean((dated >= _EPOCH_RANGE[0] * second) & (dated < _EPOCH_RANGE[1] * second)) > 0.99:
                return Clock("epoch", _DAY * second)
    if len(np.unique(numbers)) <= _FEWEST_STEPS or low == high:
        return Clock("numbers", float(is_whole))
    return Clock("numbers", max(10.0 ** math.floor(math.log10((high - low) / _FEWEST_STEPS)), float(is_whole)))


def _are_dates(digits: Floats, has_days: bool) -> Bools:
    year, month, day = digits // 10_000, digits // 100 % 100, digits % 100
    return (year >= 1800) & (year < 2200) & (month >= 1) & (month <= 12) & (day >= has_days) & (day <= 31)
