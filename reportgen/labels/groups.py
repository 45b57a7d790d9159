"""The values of a group column, and the clusters."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from reportgen.arrays import Ints, look_up
from reportgen.errors import InputError, written
from reportgen.labels.classes import natural_order, rows_by_class
from reportgen.labels.id_groups import refuse_an_id_as_group
from reportgen.layout.fields import Field
from reportgen.predictions import Grouping
from reportgen.read.label_text import spelling_key
from reportgen.read.values import NOT_AVAILABLE, tidy
from reportgen.settings import LabelSettings
from reportgen.tally.derived import bin_names
from reportgen.tally.limits import MOST_GROUP_VALUES, too_many_group_values
from reportgen.tally.rows import Rows

MISSING_GROUP, FREE_TEXT_GROUP = "(missing)", "(free text)"
# `NA` is as likely North America as not available, and `None` a real answer, so both stay groups.
_MEANS_MISSING = NOT_AVAILABLE - {"na", "none"} | {""}


def grouping(rows: Rows, field: Field, free_text: Collection[str], settings: LabelSettings) -> Grouping:
    """Values that differ only in spelling are one group, under the commonest spelling."""
    texts = [tidy(written(text or "")) for text in rows.values[field]]
    texts = [FREE_TEXT_GROUP if text in free_text else text for text in texts]
    uses: dict[str, float] = defaultdict(float)
    for text, count in zip(texts, rows.per_value(field), strict=True):
        uses[text] += count
    usual: dict[str, str] = {}
    group_of: dict[str, str] = {}
    for text in sorted(uses, key=lambda text: (-uses[text], text)):
        missing = text in settings.missing or text.casefold() in _MEANS_MISSING
        key = text if settings.spelling == "keep" else spelling_key(text)
        group_of[text] = usual.setdefault(key, MISSING_GROUP if missing else text)
    named = set(usual.values()) - {MISSING_GROUP}
    if len(named) > MOST_GROUP_VALUES:
        raise too_many_group_values(field)
    sizes = {name: size for name, size in rows_by_class(uses, group_of).items() if size and name in named}
    if settings.is_guarded and not field.edges:
        refuse_an_id_as_group(field, sizes, settings)
    for text, name in group_of.items():
        if name != text and sizes.get(name, 0) >= settings.smallest_named:
            rows.log.note("merged_group", where=str(field), text=text, group=name)
    names = [*(bin_names(field.edges) if field.edges else natural_order(named)), MISSING_GROUP]
    place = {name: position for position, name in enumerate(names)}
    return Grouping(names, look_up([place[group_of[text]] for text in texts], rows.codes[field]))


def clusters(rows: Rows, field: Field) -> Ints:
    keys = rows.values[field].str.strip_chars().replace("", None)
    if rows.mask(field, keys.is_null().to_list()).any():
        raise InputError(f"Some rows have no value in {field}. --cluster needs one in every row.")
    rows.log.note("clustered", where=str(field))
    return keys.rank("dense").fill_null(0).to_numpy().astype(np.int64)[rows.codes[field]]
