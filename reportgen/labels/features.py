"""What each column offers to a scan: bins of a number, a date or a length, or categories. Or why it offers nothing."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from reportgen.arrays import Floats, Ints, add_up, look_up
from reportgen.exceptions import SET_MARK, InputError
from reportgen.labels.classes import natural_order
from reportgen.labels.cuts import binned_dates, binned_numbers
from reportgen.labels.groups import usual_spellings
from reportgen.labels.identifiers import are_names_of_people, identifies, is_named_like_an_identifier, why_like_an_id
from reportgen.predictions import Feature
from reportgen.read.column_names import is_id, is_index, is_plain, is_version, names_people, words
from reportgen.read.dates import NO_DATE, as_dates
from reportgen.read.label_text import as_number
from reportgen.read.quantities import are_versions, as_quantities
from reportgen.read.values import NOT_AVAILABLE, YES_OR_NO, as_text, tidy
from reportgen.results import MISSING_GROUP, Reason
from reportgen.settings import LabelSettings
from reportgen.tally.features import text_lengths

MOST_CATEGORIES = 2000
# Whole numbers with up to this many values may be codes, so sets of them are searched as well as ranges.
MOST_CODES = 30
_LONG_TEXT = 60
_SENTENCE = r"^(?:(?:\S+\s+){5,}\S+|\S+(?:\s+\S+){2,}[.?!]|.*[。？！]|(?s:.*\n.*))$"


class Described(NamedTuple):
    """`numbers` are a column's own, to check that it gives nothing away. Without `features` there is a `reason`."""

    features: tuple[Feature, ...] = ()
    reason: Reason | None = None
    numbers: Floats | None = None


class Describer(NamedTuple):
    """Of the column with this `name`. Each entry stands for `cases` rows, and `free_text` are invalid answers."""

    name: str
    cases: Floats | None
    free_text: Collection[str]
    settings: LabelSettings

    def describe(self, column: pl.Series) -> Described:
        """`column` holds numbers, times or texts."""
        if is_plain(self.name):
            return Described(reason="output")
        if is_named_like_an_identifier(self.name) and not self._is_a_kind(column):
            return Described(reason="identifier")
        try:
            found = self._of_numbers(column) if column.dtype == pl.Float64 else self._of_cells(column)
        except InputError:
            return Described(reason="ambiguous")
        varied = tuple(own for own in found.features if own.shares.max() < 1)
        return found._replace(features=varied) if varied or found.reason else Described(reason="constant")

    def _is_a_kind(self, column: pl.Series) -> bool:
        """Whether the column says what kind of person someone is, as `owner` does with yes and no, and not who."""
        if column.head(100).drop_nulls().n_unique() > 2 or len(values := column.drop_nulls().unique()) > 2:
            return False
        texts = set(as_text(values).str.to_lowercase())
        is_flag = texts <= {*YES_OR_NO, "0", "1", "y", "n"}
        return is_flag or (
            len(words(self.name)) == 1 and names_people(self.name) and all(map(str.islower, as_text(values)))
        )

    def _of_cells(self, column: pl.Series) -> Described:
        if column.dtype.is_temporal():
            return Described((binned_dates(self.name, column, self.settings.smallest_named),))
        texts, codes = _coded(column)
        texts = texts.str.strip_chars()
        is_missing = texts.is_in(list(self.settings.missing)) | texts.str.to_lowercase().is_in(["", *NOT_AVAILABLE])
        filled = texts.set(is_missing.fill_null(False), None)
        if filled.str.starts_with(SET_MARK).any():
            return Described(reason="lists")
        if not is_version(self.name) and (amounts := as_quantities(filled)):
            return self._of_numbers(amounts[0].gather(codes), amounts[1])
        # Most columns of text show in a few cells that they hold no dates.
        may_be_dates = (
            filled.filter(~filled.is_in(NO_DATE))
            .head(20)
            .str.contains(r"\d{4}|\d[-/. ]+\w+[-/., ]+\d|\pL{3}[-/. ]*\d\d")
            .all()
        )
        if may_be_dates and not is_version(self.name) and (dates := as_dates(filled)) is not None:
            return self._of_cells(dates.gather(codes))
        return self._of_texts(texts, codes)

    def _of_numbers(self, column: pl.Series, unit: str | None = None) -> Described:
        if stand_ins := [float(own) for text in self.settings.missing if (own := as_number(text)) is not None]:
            column = column.set(column.is_in(stand_ins).fill_null(False), None)
        numbers = column.to_numpy()
        known = numbers[np.isfinite(numbers)]
        is_whole = unit is None and bool(len(known)) and bool((known == np.rint(known)).all())
        values = column.n_unique() if is_whole or column.head(1000).n_unique() <= 2 else len(column)
        is_serial = is_whole and values >= len(known) > MOST_CODES and np.ptp(known) < 2 * len(known)
        if is_serial or (is_whole and (is_index(self.name) or _are_long_codes(known))):
            return Described(reason="identifier")
        is_category = is_id(self.name) or (values <= 2 and unit is None)
        if is_category or (is_whole and values <= MOST_CODES):
            texts, codes = _coded(column)
            codes_view = self._of_texts(texts.str.strip_suffix(".0"), codes)
        else:
            codes_view = Described()
        if is_category:
            return codes_view._replace(numbers=numbers)
        ranges = binned_numbers(self.name, numbers, self.settings.smallest_named, unit=unit)
        return Described((ranges, *codes_view.features), numbers=numbers)

    def _of_texts(self, texts: pl.Series, codes: Ints) -> Described:
        is_filled, lengths = (texts.str.len_bytes() > 0).fill_null(False).to_numpy(), text_lengths(texts)
        filled = texts.filter(is_filled)
        some = filled.gather_every(len(filled) // MOST_CATEGORIES + 1)
        is_prose = 2 * (some.str.contains(_SENTENCE).to_numpy() | (text_lengths(some) > _LONG_TEXT)).sum() > len(some)
        if not is_prose and are_names_of_people(self.name, some.to_list()):
            return Described(reason="identifier")
        if not is_prose and len(texts) <= MOST_CATEGORIES and (feature := self._categories(texts, lengths, codes)):
            return Described((feature,))
        has_words = 3 * some.str.contains(r"\pL.*\s|\s.*\pL|[\pL&&[^\x00-\x7f]]").sum() > len(some)
        if is_id(self.name) or not (is_prose or (has_words and 2 * sum(map(identifies, some)) <= len(some))):
            return Described(reason="identifier")
        by_row = np.where(is_filled, lengths, np.nan)[codes]
        return Described((binned_numbers(self.name, by_row, self.settings.smallest_named, measure="length"),))

    def _categories(self, cells: pl.Series, lengths: Floats, codes: Ints) -> Feature | None:
        """None if the column is too like an id. A value with few rows, or that may identify someone, is never named."""
        texts, settings = [tidy(text or "") for text in cells], self.settings
        settings = replace(settings, spelling="keep") if are_versions(cells) else settings
        group_of, sizes = usual_spellings(texts, add_up(codes, self.cases, len(texts)), settings)
        if why_like_an_id(self.name, sizes, settings.cluster):
            return None
        unfit = {
            group_of[text]
            for text, length in zip(texts, lengths, strict=True)
            if length > _LONG_TEXT or text in self.free_text or identifies(text)
        }
        named = natural_order(
            own for own, size in sizes.items() if size >= settings.smallest_named and own not in unfit
        )
        if len(unfit) == len(sizes) > 1:
            return None
        place = {value: position for position, value in enumerate([*named, MISSING_GROUP], 1)}
        table = [place.get(group_of[text], 0) for text in texts]
        return Feature.of(self.name, look_up(table, codes), len(place) + 1, values=[*named, None])


def _coded(column: pl.Series) -> tuple[pl.Series, Ints]:
    distinct = column.unique().sort()
    codes = column.to_physical().replace_strict(
        distinct.to_physical(), pl.int_range(len(distinct), dtype=pl.Int32, eager=True)
    )
    return distinct.cast(pl.String), codes.to_numpy()


def _are_long_codes(numbers: Floats) -> bool:
    """Nine digits or more, and as many in each, as in an account's number. Unix times look so too, but start with 1."""
    low, high = f"{numbers.min():.0f}", f"{numbers.max():.0f}"
    return len(low) == len(high) >= 9 and not (len(low) in (10, 13, 16, 19) and high.startswith("1"))
