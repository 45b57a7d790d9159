"""Dates as people write them."""

from datetime import date, datetime

import polars as pl
import pytest

from reportgen.exceptions import InputError
from reportgen.read.dates import as_dates

MOMENTS = [datetime(2024, 3, 4, 15, 30), datetime(2023, 12, 25, 0, 5), datetime(1999, 1, 2, 12, 0)]
DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%d%b%Y"]
CLOCKS = ["T%H:%M:%S", " %H:%M", "T%H:%M:%S.%fZ", " %H:%M:%S+02:00", " %I:%M %p", ", %I:%M:%S %p EST", " %H:%M -0500"]


def read(*cells):
    found = as_dates(pl.Series("when", cells))
    return None if found is None else found.to_list()


@pytest.mark.parametrize("day", [*DAYS, "%a, %d %b %Y"])
def test_what_strftime_writes_is_read_back(day):
    assert read(*(at.strftime(day) for at in MOMENTS)) == [at.replace(hour=0, minute=0) for at in MOMENTS]
    for clock in CLOCKS:
        assert read(*(at.strftime(day + clock) for at in MOMENTS)) == MOMENTS


@pytest.mark.parametrize("cell", ["2024-04", "4/2024", "Apr 2024", "2024-Q2", "Q2 2024", "2024-W14", "April 1st, 2024"])
def test_a_longer_period_is_its_first_day(cell):
    assert read(cell, None, " ", "N/A") == [datetime(2024, 4, 1), None, None, None]


def test_native_dates_keep_their_clock():
    assert read(date(2024, 3, 4)) == [datetime(2024, 3, 4)]
    assert as_dates(pl.Series(MOMENTS).dt.replace_time_zone("Asia/Tokyo")).to_list() == MOMENTS
    assert read(*(at.ctime() for at in MOMENTS)) == MOMENTS


@pytest.mark.parametrize("cells", [["a"], ["2024-03-04", "soon"], ["2024-02-30"], [1, 2], ["12"], ["1.5"], [""]])
def test_other_columns_are_no_dates(cells):
    assert read(*cells) is None


@pytest.mark.parametrize(
    "cells", [["03/04/2024", "05/04/2024"], ["13/04/2024", "04/13/2024"], ["24-03-04", "24-03-05", "24-03-30"]]
)
def test_an_unclear_order_stops(cells):
    with pytest.raises(InputError, match=r"ambiguous.*'when'.*year-month-day"):
        read(*cells)
