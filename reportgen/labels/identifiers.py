"""Whether a column, by its name or its values, would single out people or cases if a report named its values."""

import re
from collections.abc import Collection, Mapping
from statistics import median

import polars as pl

from reportgen.options import FEWEST_NAMED
from reportgen.read.column_names import is_id, names_cases, names_people, words
from reportgen.read.values import looks_numeric

_MANY_GROUPS, _FEW_ROWS = 10, 20
_IDENTIFYING = re.compile(
    r""".*\S@\S+\.\w.* | @\w+                                   # an email address, a handle
    | (?=.*\d)[\da-fA-F-]{16,}                                  # a UUID or hash
    | \d{1,3}(?:\.\d{1,3}){3} | \w+://[^/]+/.+                          # an IP address, a page's URL
    | (?:[/~]|[A-Z]:\\).*[/\\].*                                # a path
    | \+?(?:\d[ ]?){9,} | \(?\d{3}\)?[ .-]\d{2,3}[ .-]\d{4}     # a long number, a telephone's or an insurance's
    | \d+\w?,?[ ].*\b(?i:street|st|road|rd|avenue|ave|lane|drive|way)\b.*
    | (?:\S+[ ]){4,}\S+[.?!]                                    # a sentence
    """,
    re.VERBOSE,
)
# What has names and ids, and is no person.
_THINGS = set(
    "area branch brand breed campaign category center centre channel city class clinic cohort company condition "  # noqa: SIM905
    "country county dataset department device diagnosis disease district domain drug education ethnicity "
    "experiment facility genre group hospital industry intent job lab language location machine manufacturer market "
    "model nationality occupation os plan plant platform product project prompt province race region scanner school "
    "sector segment sensor service site source species state station status store task team template tier topic town "
    "type unit vendor version ward zone "
    "arm contract course kind level method mode payment reason role stage style".split()
)
# What begins the name of a measure, as in `has_phone` or `years_at_address`.
_MEASURES = {"has", "is", "was", "num", "n", "number", "count", "total", "years", "months", "days", "time", "same"}
_PERSONAL = re.compile(
    r"(?:author|doctor|physician|clinician|nurse|agent|annotator|rater|reviewer|owner|sender|speaker|applicant|assignee"
    r"|worker|operator|driver|manager|recipient|contact|login|handle|e?mail(?:address)?|(?:tele)?phone(?:number|no)?"
    r"|password|passwd|secret|apikey|token|address|ip|ssn|passport|account(?:number|no)|iban|dob|dateofbirth|birthdate|birthday|nom|nombre|apellido)"
)
_FULL_NAME = r"^(?:\p{Lu}[\p{L}'’\-]*[.,]{0,2} ){1,3}\p{Lu}[\p{L}'’\-]*\.?(?: .*)?$"
_LOGIN = r"^\p{L}{2,}\.\p{L}{4,}\d*$"


def identifies(value: str) -> bool:
    return _IDENTIFYING.fullmatch(value) is not None


def _is_of_things(column: str) -> bool:
    return any(word.removesuffix("name") in _THINGS for word in words(column))


def is_named_for_cases(column: str) -> bool:
    """A prefix or a parent, as in `meta.user_id`, changes nothing."""
    endings = (" ".join(words(column)[-size:]) for size in (1, 2, 3))
    return any(names_people(own) or (names_cases(own) and not _is_of_things(column)) for own in endings)


def is_named_like_an_identifier(column: str) -> bool:
    """Any name or id counts as one, unless it is known to be that of a place or a thing."""
    parts = words(column)
    if len(parts) > 1 and parts[0] in _MEASURES:
        return False
    if is_named_for_cases(column) or any(_PERSONAL.fullmatch("".join(parts[-size:])) for size in (1, 2, 3)):
        return True
    is_someone_s = bool(parts) and (parts[-1].endswith(("name", "names")) or (len(parts) > 1 and parts[-1] == "by"))
    return (is_someone_s or is_id(column)) and not _is_of_things(column)


def are_names_of_people(column: str, values: Collection[str]) -> bool:
    texts = pl.Series(list(values), dtype=pl.String)
    are_names = texts.str.contains(_FULL_NAME) | texts.str.contains(_LOGIN)
    # 'Site A' and 'Site B' are alike at one end.
    is_series = any(texts.str.extract(end).n_unique() == 1 for end in (r"^(\pL+)", r"(\pL+)\PL*$"))
    is_series &= not texts.str.contains(r"^\S+ \S+ \S").all()
    return len(texts) >= 3 and not _is_of_things(column) and not is_series and are_names.sum() > 0.8 * len(texts)


def why_like_an_id(column: str, sizes: Mapping[str, float], cluster: str | None, is_waived: bool = False) -> str | None:
    rows = sum(sizes.values())
    if len(sizes) == rows >= (_FEW_ROWS if is_waived else FEWEST_NAMED):
        return "no value repeats"
    if is_waived or len(sizes) < 3:
        return None
    if 2 * sum(map(identifies, sizes)) > len(sizes):
        return "its values are addresses, paths, long codes or sentences"
    is_serial = is_id(column) or all(re.search(r"\d", name) and not looks_numeric(name) for name in sizes)
    if names_people(column) and (is_serial or len(sizes) >= FEWEST_NAMED):
        return "it is named for people"
    if len(sizes) < _MANY_GROUPS:
        return None
    is_small = (is_serial or column == cluster) and median(sizes.values()) < _FEW_ROWS
    is_tiny = 2 * sum(size for size in sizes.values() if size < FEWEST_NAMED) > rows
    return "most of its values have few rows" if is_small or is_tiny else None
