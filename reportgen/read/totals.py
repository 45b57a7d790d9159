"""What a total looks like, wherever it stands, and a row of totals at the end of a table."""

import re
import unicodedata
from collections.abc import Iterable

import polars as pl

from reportgen.exceptions import InputError
from reportgen.read.column_names import best_named
from reportgen.read.log import Log
from reportgen.read.values import looks_numeric

# Sums find totals. A word only settles what they leave open: whether a class has half the cases by chance.
_TOTAL = re.compile(
    r"(?:(?:grand|sub|row|column)[ -]?)?(?:tot(?:als?|ale|aal|alt)|sum(?:m?[ae])?|somm[ae]|(?:over)?all|(?:ins)?gesamt|"
    r"razem|celkem|toplam|итого|всего|合計|合计|总计|합계|σ)\s*:?",
    re.IGNORECASE,
)


def is_total(text: str) -> bool:
    return _TOTAL.fullmatch(text.strip()) is not None


def says_total(text: str) -> bool:
    """A word for a total that is no likely class, as 'all' is."""
    return is_total(text) and text.strip().casefold() != "all"


def stands_out(text: str, others: Iterable[str]) -> bool:
    """Whether a text is written unlike every other value of its column, as a remark or a total's name often is."""
    return _style(text) not in set(map(_style, others))


def _style(text: str) -> tuple[object, ...]:
    if looks_numeric(text) or not text:
        return (bool(text),)
    script = unicodedata.name(text[0], "").partition(" ")[0]
    return script, text[0].isupper(), len(text) == 1, text[-1].isdigit(), bool(re.search(r"[\s:(\[]", text))


def without_totals(frame: pl.DataFrame, name: str, log: Log) -> pl.DataFrame:
    """Drop a last row that starts with a word such as 'Total' and holds nothing but sums and blanks."""
    if frame.height < 2:
        return frame
    last = {column: (cell or "").strip() for column, cell in frame.row(-1, named=True).items()}
    word, *numbers = [column for column, cell in last.items() if cell] or [frame.columns[0]]
    if not is_total(last[word]) or not all(looks_numeric(last[column]) or is_total(last[column]) for column in numbers):
        return frame

    def is_new(column: str) -> bool:
        return not frame[column].head(-1).str.strip_chars().eq(last[column]).any()

    # Free text may well read 'all', beside labels that other rows have too.
    labels = [*best_named(frame.columns, "truth"), *best_named(frame.columns, "prediction")]
    # A class may be called 'Total', and be predicted.
    is_class = word in labels and any(is_total(last[column]) for column in numbers)
    if is_class or not is_new(word) or not (any(map(is_new, labels)) if labels else all(map(is_new, numbers))):
        return frame
    log.note("last_row_totals", file=name)
    return frame.head(-1)


def wrong_total(file: str, word: str) -> InputError:
    return InputError(
        f"{file}: the counts do not add up to the {word!r} beside them. Correct them, or delete the totals."
    )
