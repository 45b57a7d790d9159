"""A group column that is really an id. A report by patient would list every patient."""

import re
from collections.abc import Mapping
from statistics import median

from reportgen.errors import InputError, shell_word
from reportgen.layout.fields import Field
from reportgen.options import FEWEST_NAMED
from reportgen.read.column_names import is_id, names_people
from reportgen.read.values import looks_numeric
from reportgen.settings import LabelSettings

_MANY_GROUPS, _FEW_ROWS = 10, 20
# An email address, a UUID or hash, an IP address, a path, a long number, or a sentence.
_IDENTIFYING = re.compile(
    r"\S+@\S+\.\w+|(?=.*\d)[\da-fA-F-]{16,}|"
    r"\d+(?:\.\d+){3}|(?:[/~]|[A-Z]:\\).*[/\\].*|(?:\d ?){9,}|(?:\S+ ){4,}\S+[.?!]"
)


def refuse_an_id_as_group(field: Field, sizes: Mapping[str, float], settings: LabelSettings) -> None:
    column, rows = field.columns[0], sum(sizes.values())
    if not (reason := _why_like_an_id(column, sizes, settings)):
        return
    fixes = [f"If rows that share a value are not independent, give --cluster {shell_word(column)} in place of --by."]
    if all(map(looks_numeric, sizes)):
        fixes.append(f"If it is a measurement, bin it with --cut {shell_word(f'{column}=X,Y')}.")
    if len(sizes) < rows:
        fixes.append(f"To report by it all the same, add --min-group {FEWEST_NAMED}.")
    raise InputError(
        f"--by {shell_word(column)} looks like an id, and the report would list it: {reason} "
        f"({len(sizes):,} values in {rows:,.0f} rows). {' '.join(fixes)}"
    )


def _why_like_an_id(column: str, sizes: Mapping[str, float], settings: LabelSettings) -> str | None:
    rows, is_waived = sum(sizes.values()), settings.min_group <= FEWEST_NAMED
    if len(sizes) == rows >= (_FEW_ROWS if is_waived else FEWEST_NAMED):
        return "no value repeats"
    if is_waived or len(sizes) < 3:
        return None
    if 2 * sum(_IDENTIFYING.fullmatch(name) is not None for name in sizes) > len(sizes):
        return "its values are addresses, paths, long codes or sentences"
    is_serial = is_id(column) or all(re.search(r"\d", name) and not looks_numeric(name) for name in sizes)
    if names_people(column) and (is_serial or len(sizes) >= FEWEST_NAMED):
        return "it is named for people"
    if len(sizes) < _MANY_GROUPS:
        return None
    is_small = (is_serial or column == settings.cluster) and median(sizes.values()) < _FEW_ROWS
    is_tiny = 2 * sum(size for size in sizes.values() if size < FEWEST_NAMED) > rows
    return "most of its values have few rows" if is_small or is_tiny else None
