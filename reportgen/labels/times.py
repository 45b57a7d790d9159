"""Each row's place in time."""

import numpy as np
import polars as pl

from reportgen.arrays import look_up
from reportgen.exceptions import InputError, quoted
from reportgen.layout.fields import Field
from reportgen.predictions import Times
from reportgen.read.dates import read_days, stand_in_days
from reportgen.tally.rows import Rows

_SERIAL_OF_1970 = 25_569


def times(rows: Rows, field: Field, missing: tuple[str, ...]) -> Times:
    clock, cells = field.clock, rows.values[field].alias(field.columns[0])
    cells = cells.set(cells.is_in(missing).fill_null(False), None)
    numbers = cells.cast(pl.Float64, strict=False)
    if clock.kind == "numbers":
        places = numbers
    elif clock.kind == "written":
        places = read_days(cells).to_physical()
    else:
        cells = cells.set((numbers <= 0).fill_null(False), None)
        whole = (numbers / clock.step).round().cast(pl.Int64, strict=False)
        digits = (100 * whole + 1 if clock.kind == "months" else whole).cast(pl.String)
        # Nothing later than the year 9999 is a date.
        days = whole.set((whole > 2_900_000).fill_null(False), None)
        counted = {"epoch": days, "serial": days - _SERIAL_OF_1970}
        places = counted.get(clock.kind, digits.str.to_date("%Y%m%d", strict=False).to_physical())
        places = places.set(cells.is_null(), None)
        rows.log.note("numbers_as_dates", where=str(field), kind=clock.kind)
    is_used = pl.Series(rows.per_value(field) > 0)
    if len(unread := cells.filter(places.is_null() & cells.is_not_null() & is_used)):
        raise InputError(
            f"--time needs dates or numbers, but {field} has {quoted(unread, 3)}. "
            "Write dates as year-month-day, such as 2024-03-04, or name a text that means no date with --missing."
        )
    known = places.cast(pl.Float64).set(~is_used, None).to_numpy()
    ticks = np.unique(known[np.isfinite(known)])
    if clock.kind != "numbers" and (stand_ins := stand_in_days(ticks)):
        rows.log.note("no_real_date", where=str(field), dates=[str(np.datetime64(int(day), "D")) for day in stand_ins])
        known, ticks = np.where(np.isin(known, stand_ins), np.nan, known), np.setdiff1d(ticks, stand_ins)
    if not len(ticks):
        raise InputError(f"--time needs dates or numbers, but {field} is empty. Name another column.")
    codes = look_up(np.where(np.isfinite(known), np.searchsorted(ticks, known), len(ticks)), rows.codes[field])
    return Times(ticks, codes, clock.kind != "numbers", clock.step if clock.kind == "numbers" else 1.0)
