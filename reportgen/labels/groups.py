"""The values of a group column, unless it is really an id, and the clusters."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from statistics import median

import numpy as np

from reportgen.arrays import Floats, Ints, look_up
from reportgen.exceptions import InputError, shell_word, written
from reportgen.labels.classes import natural_order, rows_by_class
from reportgen.layout.fields import Field
from reportgen.options import FEWEST_NAMED
from reportgen.predictions import Grouping
from reportgen.read.column_names import is_id, names_people
from reportgen.read.label_text import spelling_key
from reportgen.read.values import NOT_AVAILABLE, looks_numeric, tidy
from reportgen.results import MISSING_GROUP
from reportgen.settings import LabelSettings
from reportgen.tally.derived import bin_names
from reportgen.tally.limits import MOST_GROUP_VALUES, too_many_group_values
from reportgen.tally.rows import Rows

FREE_TEXT_GROUP = "(free text)"
# `NA` is as likely North America as not available, and `None` a real answer, so both stay groups.
_MEANS_MISSING = NOT_AVAILABLE - {"na", "none"} | {""}
_MANY_GROUPS, _FEW_ROWS = 10, 20
# An email address, a UUID or hash, an IP address, a path, a long number, or a sentence.
IDENTIFYING = re.compile(
    r"\S+@\S+\.\w+|(?=.*\d)[\da-fA-F-]{16,}|"
    r"\d+(?:\.\d+){3}|(?:[/~]|[A-Z]:\\).*[/\\].*|\+?(?:\d ?){9,}|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}|"
    r"(?:\S+ ){4,}\S+[.?!]"
)


def grouping(rows: Rows, field: Field, free_text: Collection[str], settings: LabelSettings) -> Grouping:
    texts = [tidy(written(text or "")) for text in rows.values[field]]
    texts = [FREE_TEXT_GROUP if text in free_text else text for text in texts]
    group_of, sizes = usual_spellings(texts, rows.per_value(field), settings)
    named = set(group_of.values()) - {MISSING_GROUP}
    if len(named) > MOST_GROUP_VALUES:
        raise too_many_group_values(field)
    if settings.is_guarded and not field.edges and field.kind != "fold":
        _refuse_an_id(field, sizes, settings)
    for text, name in group_of.items():
        if name != text and sizes.get(name, 0) >= settings.smallest_named:
            rows.log.note("merged_group", where=str(field), text=text, group=name)
    names = [*(bin_names(field.edges) if field.edges else natural_order(named)), MISSING_GROUP]
    place = {name: position for position, name in enumerate(names)}
    return Grouping(names, look_up([place[group_of[text]] for text in texts], rows.codes[field]))


def usual_spellings(texts: list[str], rows: Floats, settings: LabelSettings) -> tuple[dict[str, str], dict[str, float]]:
    """Each text's group, and the rows of each that is not missing. Spellings of one value go by the commonest."""
    uses: dict[str, float] = defaultdict(float)
    for text, count in zip(texts, rows, strict=True):
        uses[text] += count
    usual: dict[str, str] = {}
    group_of: dict[str, str] = {}
    for text in sorted(uses, key=lambda text: (-uses[text], text)):
        missing = text in settings.missing or text.casefold() in _MEANS_MISSING
        key = text if settings.spelling == "keep" else spelling_key(text)
        group_of[text] = usual.setdefault(key, MISSING_GROUP if missing else text)
    sizes = rows_by_class(uses, group_of)
    return group_of, {name: size for name, size in sizes.items() if size and name != MISSING_GROUP}


def clusters(rows: Rows, field: Field) -> Ints:
    keys = rows.values[field].str.strip_chars().replace("", None)
    if rows.mask(field, keys.is_null().to_list()).any():
        raise InputError(f"Some rows have no value in {field}. --cluster needs one in every row.")
    rows.log.note("clustered", where=str(field))
    return keys.rank("dense").fill_null(0).to_numpy().astype(np.int64)[rows.codes[field]]


def _refuse_an_id(field: Field, sizes: Mapping[str, float], settings: LabelSettings) -> None:
    """A report by patient would list every patient."""
    column, rows = field.columns[0], sum(sizes.values())
    if not (reason := why_like_an_id(column, sizes, settings.cluster, settings.min_group <= FEWEST_NAMED)):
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


def why_like_an_id(column: str, sizes: Mapping[str, float], cluster: str | None, is_waived: bool = False) -> str | None:
    rows = sum(sizes.values())
    if len(sizes) == rows >= (_FEW_ROWS if is_waived else FEWEST_NAMED):
        return "no value repeats"
    if is_waived or len(sizes) < 3:
        return None
    if 2 * sum(IDENTIFYING.fullmatch(name) is not None for name in sizes) > len(sizes):
        return "its values are addresses, paths, long codes or sentences"
    is_serial = is_id(column) or all(re.search(r"\d", name) and not looks_numeric(name) for name in sizes)
    if names_people(column) and (is_serial or len(sizes) >= FEWEST_NAMED):
        return "it is named for people"
    if len(sizes) < _MANY_GROUPS:
        return None
    is_small = (is_serial or column == cluster) and median(sizes.values()) < _FEW_ROWS
    is_tiny = 2 * sum(size for size in sizes.values() if size < FEWEST_NAMED) > rows
    return "most of its values have few rows" if is_small or is_tiny else None
