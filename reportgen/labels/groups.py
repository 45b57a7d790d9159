"""The values of a group column, unless it is really an id, and the clusters."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from reportgen.arrays import Floats, Ints, look_up
from reportgen.exceptions import InputError, shell_word, written
from reportgen.labels.classes import natural_order, rows_by_class
from reportgen.labels.identifiers import are_names_of_people, identifies, is_named_like_an_identifier, why_like_an_id
from reportgen.layout.fields import Field
from reportgen.options import FEWEST_NAMED
from reportgen.predictions import Grouping
from reportgen.read.column_names import words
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
    if field.kind == "fold" and _would_list_people(field.columns[0], sizes):
        rows.log.note("folds_numbered", where=str(field))
        names = [*map(str, range(1, len(names))), MISSING_GROUP]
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


def _would_list_people(column: str, sizes: Mapping[str, float]) -> bool:
    """As where one subject at a time is left out."""
    is_personal = is_named_like_an_identifier(column) and not {"fold", "seed", "run", "split"} & set(words(column))
    return is_personal or are_names_of_people(column, sizes) or any(map(identifies, sizes))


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
