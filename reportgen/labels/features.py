"""What each column offers to a scan: bins of a number, a date or a length, or categories. Or why it offers nothing."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from reportgen.arrays import Floats, Ints, add_up, look_up
from reportgen.exceptions import SET_MARK, InputError
from reportgen.labels.classes import natural_order
from reportgen.labels.cuts import binned_dates, binned_numbers
from reportgen.labels.groups import IDENTIFYING, usual_spellings, why_like_an_id
from reportgen.predictions import Feature
from reportgen.read.column_names import is_id, is_index, is_plain, names_cases, names_people, words
from reportgen.read.dates import as_dates
from reportgen.read.label_text import as_number
from reportgen.read.numbers import as_numbers
from reportgen.read.values import NOT_AVAILABLE, NUMERIC, tidy
from reportgen.results import MISSING_GROUP, Reason
from reportgen.settings import LabelSettings
from reportgen.tally.features import CODE, text_lengths

MOST_CATEGORIES = 2000
# Whole numbers with up to this many values may be codes, so sets of them are searched as well as ranges.
MOST_CODES = 30
# A column of numbers may have this many other texts, such as '?', which then mean missing.
MOST_STRAY_TEXTS = 3
_LONG_TEXT = 60
_SENTENCE = re.compile(r"(?:\S+\s+){5,}\S+|\S+(?:\s+\S+){2,}[.?!]|.*[。？！]|(?s:.*\n.*)")
_FULL_NAME = r"^(?:\p{Lu}[\p{Ll}'’\-]*(?:\p{Lu}\p{Ll}+)?[.,]{0,2} ){1,3}\p{Lu}[\p{L}'’\-]*\.?$"
_PLACES = {"city", "town", "state", "country", "county", "region", "site", "hospital", "team", "brand", "product"}
_PEOPLE = "author|doctor|physician|clinician|nurse|agent|annotator|rater|reviewer|owner|sender|speaker|applicant"
_PERSONAL = re.compile(
    rf"(?:(?:{_PEOPLE}|given|family|middle|nick|contact)?name|{_PEOPLE}|e?mail(?:address)?|(?:tele)?phone(?:number|no)?"
    r"|(?:street|home|ip)?address|ip|ssn|passport|account(?:number|no)|iban|dob|dateofbirth|birthdate|birthday)s?"
)


class Described(NamedTuple):
    """`numbers` are a column's own, to check that it gives nothing away. Without `features` there is a `reason`."""

    features: list[Feature] = []  # noqa: RUF012
    reason: Reason | None = None
    numbers: Floats | None = None


def describe(
    name: str, column: pl.Series, count: Floats | None, free_text: Collection[str], settings: LabelSettings
) -> Described:
    """`column` holds numbers, times or categories."""
    if is_plain(name):
        return Described(reason="output")
    if is_index(name) or names_cases(name) or names_people(name) or _PERSONAL.fullmatch("".join(words(name))):
        return Described(reason="identifier")
    try:
        found = _describe(name, column, count, free_text, settings)
    except InputError:
        return Described(reason="ambiguous")
    varied = [own for own in found.features if own.shares.max() < 1]
    return found._replace(features=varied) if varied or found.reason else Described(reason="constant")


def _describe(
    name: str, column: pl.Series, count: Floats | None, free_text: Collection[str], settings: LabelSettings
) -> Described:
    if column.dtype == pl.Float64:
        return _of_numbers(name, column, count, settings)
    if column.dtype.is_temporal():
        return Described([binned_dates(name, column, settings.smallest_named)])
    texts, codes = _coded(column)
    texts = texts.str.strip_chars()
    is_missing = texts.is_in(list(settings.missing)) | texts.str.to_lowercase().is_in(["", *NOT_AVAILABLE])
    filled = texts.set(is_missing.fill_null(False), None)
    if filled.str.starts_with(SET_MARK).any():
        return Described(reason="lists")
    is_number = filled.str.contains(f"^(?:{NUMERIC.pattern})$") & ~filled.str.contains(CODE)
    if (is_number.all() and filled.count()) or (
        is_number.sum() > MOST_CODES and (~is_number).sum() <= MOST_STRAY_TEXTS
    ):
        dates = _dates(filled) if filled.str.contains(r"\d\.\d\d?\.\d").any() else None
        if dates is None:
            numbers = as_numbers(filled.set(~is_number.fill_null(False), None))
            return _of_numbers(name, numbers.gather(codes), count, settings)
    if (dates := _dates(filled)) is not None:
        return Described([binned_dates(name, dates.gather(codes), settings.smallest_named)])
    return _of_texts(name, texts, codes, count, free_text, settings)


def _dates(texts: pl.Series) -> pl.Series | None:
    """A few cells are tried first, since most columns of text are no dates."""
    return as_dates(texts) if texts.drop_nulls().head(20).str.contains(r"^.{0,25}\d\d.{0,40}$").all() else None


def _coded(column: pl.Series) -> tuple[pl.Series, Ints]:
    distinct = column.unique().sort()
    codes = column.to_physical().replace_strict(
        distinct.to_physical(), pl.int_range(len(distinct), dtype=pl.Int32, eager=True)
    )
    return distinct.cast(pl.String), codes.to_numpy()


def _of_numbers(name: str, column: pl.Series, count: Floats | None, settings: LabelSettings) -> Described:
    if stand_ins := [number for text in settings.missing if (number := as_number(text)) is not None]:
        column = column.set(column.is_in(list(map(float, stand_ins))).fill_null(False), None)
    numbers = column.to_numpy()
    known = numbers[np.isfinite(numbers)]
    is_whole = bool(len(known)) and bool((known == np.rint(known)).all())
    values = column.n_unique() if is_whole or column.head(1000).n_unique() <= 2 else len(column)
    is_serial = is_whole and values >= len(known) > MOST_CODES and (is_id(name) or np.ptp(known) < 2 * len(known))
    if is_serial or (is_whole and _are_long_codes(known)):
        return Described(reason="identifier")
    views: list[Feature] = []
    if (is_whole and (values <= MOST_CODES or is_id(name))) or values <= 2:
        texts, codes = _coded(column)
        found = _of_texts(name, texts.str.strip_suffix(".0"), codes, count, (), settings)
        if is_id(name) or values <= 2:
            return found._replace(numbers=numbers)
        views = found.features
    return Described([binned_numbers(name, numbers, settings.smallest_named), *views], numbers=numbers)


def _are_long_codes(numbers: Floats) -> bool:
    """Nine digits or more, and as many in each, as in an account's number. Unix times look so too, but start with 1."""
    low, high = f"{numbers.min():.0f}", f"{numbers.max():.0f}"
    return len(low) == len(high) >= 9 and not (len(low) in (10, 13, 16, 19) and high.startswith("1"))


def _of_texts(
    name: str, texts: pl.Series, codes: Ints, count: Floats | None, free_text: Collection[str], settings: LabelSettings
) -> Described:
    uses = add_up(codes, count, len(texts))
    is_filled, lengths = (texts.str.len_bytes() > 0).fill_null(False).to_numpy(), text_lengths(texts)

    def most(are: pl.Series | np.ndarray, share: float = 0.5) -> bool:
        chosen = are.fill_null(False).to_numpy() if isinstance(are, pl.Series) else are
        return bool(chosen[is_filled].sum() > share * is_filled.sum())

    is_place = bool(_PLACES & set(words(name)))
    if is_filled.sum() >= 10 and not is_place and most(texts.str.contains(_FULL_NAME), 0.8):
        return Described(reason="identifier")
    is_prose = most(lengths > _LONG_TEXT) or most(texts.str.contains(f"^(?:{_SENTENCE.pattern})$"))
    if not is_prose and len(texts) <= MOST_CATEGORIES:
        cleaned = [tidy(text or "") for text in texts]
        hidden = [size > _LONG_TEXT or text in free_text for size, text in zip(lengths, cleaned, strict=True)]
        if feature := _categories(name, cleaned, uses, hidden, codes, settings):
            return Described([feature])
    if is_id(name) or not (is_prose or most(texts.str.contains(r"\s|[^\x00-\x7f]"), 0.3)):
        return Described(reason="identifier")
    feature = binned_numbers(name, np.where(is_filled, lengths, np.nan)[codes], settings.smallest_named, "length")
    return Described([feature])


def _categories(
    name: str, texts: list[str], uses: Floats, hidden: list[bool], codes: Ints, settings: LabelSettings
) -> Feature | None:
    """None if the column is too like an id. A value with few rows, or that may identify someone, is never named."""
    group_of, sizes = usual_spellings(texts, uses, settings)
    if why_like_an_id(name, sizes, settings.cluster):
        return None
    unfit = {group_of[text] for text, is_hidden in zip(texts, hidden, strict=True) if is_hidden}
    named = natural_order(_nameable(sizes, unfit, settings.smallest_named))
    place = {value: position for position, value in enumerate([*named, MISSING_GROUP], 1)}
    table = [place.get(group_of[text], 0) for text in texts]
    return Feature.of(name, look_up(table, codes), len(place) + 1, values=[*named, None])


def _nameable(sizes: dict[str, float], unfit: set[str], smallest: int) -> Iterator[str]:
    for value, size in sizes.items():
        if size >= smallest and value not in unfit and not IDENTIFYING.fullmatch(value):
            yield value
