"""Label sets written as text: recognising them, and splitting them into their members."""

import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from reportgen.exceptions import SET_MARK, InputError, quoted

DELIMITERS = "|;,"
_BRACKETED = r"(?s)^(?:\[.*\]|\{.*\}|\(.*\)|set\(\))$"
_MEMBER = re.compile(r"""(?:np\.\w+\()?(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')\)?|([^,;|\s][^,;|]*)""")


def are_lists(values: pl.Series) -> bool:
    """Whether values are lists, or lists printed as text. '[UNK]' and '(0, 10]' are ordinary labels."""
    filled = values.drop_nulls().str.strip_chars().replace("", None).drop_nulls()
    if filled.str.starts_with(SET_MARK).any() or filled.str.contains(r"""^[\[{]\s*["'].*["']\s*[\]}]$""").any():
        return True
    return (
        len(filled) > 0
        and filled.str.contains(_BRACKETED).all()
        and filled.str.contains(r"^[\[{(]\s*[\]})]$|^[\[{].*[, ]|np\.|['\"]").any()
    )


def apparent_delimiter(values: Sequence[str]) -> str | None:
    """A character that splits labels into parts that are labels in their own right."""
    whole = {value.strip().casefold() for value in values}
    for delimiter in (*DELIMITERS, "+", " "):
        split = [
            parts
            for value in whole
            if delimiter in value and len(parts := {p.strip() for p in value.split(delimiter)} - {""}) > 1
        ]
        uses = Counter(part for parts in split for part in parts)
        if delimiter in DELIMITERS:
            telling = [parts for parts in split if parts & whole or all(uses[part] > 1 for part in parts)]
        else:
            telling = [parts for parts in split if parts <= whole]
        if telling and 5 * len(telling) >= len(split):
            return delimiter
    return None


def refuse_sets(values: Sequence[str], where: str) -> None:
    if delimiter := apparent_delimiter(values):
        example = next(value for value in values if delimiter in value.strip())
        raise InputError(
            f"Labels in {where} look like sets of labels, such as {quoted([example])}. Add --multilabel to score each "
            "label, or list the classes with --labels if each combination is one class."
        )


def find_delimiter(values: pl.Series) -> str | None:
    texts = values.drop_nulls().str.strip_chars()
    texts = texts.filter(~texts.str.starts_with(SET_MARK) & ~texts.str.contains(_BRACKETED))
    present = [delimiter for delimiter in DELIMITERS if texts.str.contains(delimiter, literal=True).any()]
    if len(present) > 1:
        raise InputError(
            f"The label sets hold {quoted(present)}. Say which separates their labels, as in --delimiter "
            f"'{present[0]}'."
        )
    if present:
        return present[0]
    apparent = apparent_delimiter(texts.head(100_000).to_list())
    if apparent is None and texts.str.contains(" ").any():
        example = texts.filter(texts.str.contains(" "))[0]
        raise InputError(
            f"{example[:60]!r} may be one label or several. Add --delimiter space if it is several, or --delimiter "
            '"|" if it is one.'
        )
    return apparent


def members(values: pl.Series, delimiter: str | None) -> pl.DataFrame:
    """One row for each member of each value: `set` is the value's position, and `text` the member."""
    texts = values.fill_null("").str.strip_chars()
    if are_lists(texts.filter(~texts.str.starts_with(SET_MARK))):
        printed = texts.str.contains(_BRACKETED).arg_true()
        texts = texts.scatter(
            printed, [SET_MARK + SET_MARK.join(printed_members(text)) for text in texts.gather(printed)]
        )
    if delimiter:
        texts = texts.zip_with(
            texts.str.starts_with(SET_MARK), texts.str.replace_all(delimiter, SET_MARK, literal=True)
        )
    frame = texts.str.split(SET_MARK).to_frame("text").with_row_index("set").explode("text")
    return frame.filter(pl.col("text") != "")


def printed_members(text: str) -> list[str]:
    inner = "" if text == "set()" else re.sub(r"np\.\w+\(([-\d.]+)\)", r"\1", text[1:-1])
    if re.fullmatch(r"[\d\s.]*", inner):
        return inner.split()
    return [_unescaped(double or single) or bare for double, single, bare in _MEMBER.findall(inner)]


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    decoded = text.encode("latin-1", "backslashreplace").decode("unicode_escape", "replace")
    # JSON writes characters beyond the first plane as pairs of surrogates.
    return decoded.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
