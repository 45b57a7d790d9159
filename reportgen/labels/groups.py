"""The values of a group column."""

from collections import defaultdict

import polars as pl

from reportgen.arrays import Floats, Ints, look_up
from reportgen.errors import written
from reportgen.labels.classes import natural_order
from reportgen.labels.id_groups import refuse_an_id_as_group
from reportgen.layout.fields import Field
from reportgen.options import Options
from reportgen.predictions import Grouping
from reportgen.read.label_text import spelling_key
from reportgen.read.log import Log
from reportgen.read.values import NOT_AVAILABLE, tidy
from reportgen.tally.derived import bin_names
from reportgen.tally.limits import MOST_GROUP_VALUES, too_many_group_values

MISSING_GROUP, FREE_TEXT_GROUP = "(missing)", "(free text)"
# `NA` is as likely North America as not available, and `None` a real answer, so both stay groups.
_MEANS_MISSING = NOT_AVAILABLE - {"na", "none"} | {""}


def grouping(field: Field, values: pl.Series, codes: Ints, per_value: Floats, options: Options, log: Log) -> Grouping:
    """Values that differ only in spelling are one group, under the commonest spelling."""
    texts = [tidy(written(text or "")) for text in values]
    texts = [FREE_TEXT_GROUP if text in log.invalid_answers else text for text in texts]
    rows: dict[str, float] = defaultdict(float)
    for text, count in zip(texts, per_value, strict=True):
        rows[text] += count
    usual: dict[str, str] = {}
    key = str if options.spelling == "keep" else spelling_key
    for text in sorted(rows, key=lambda text: (-rows[text], text)):
        missing = text in options.missing or text.casefold() in _MEANS_MISSING
        usual.setdefault(key(text), MISSING_GROUP if missing else text)
    sizes: dict[str, float] = defaultdict(float)
    for text in filter(rows.__getitem__, rows):
        sizes[usual[key(text)]] += rows[text]
    named = set(usual.values()) - {MISSING_GROUP}
    if len(named) > MOST_GROUP_VALUES:
        raise too_many_group_values(field)
    if options.is_guarded and not field.edges:
        refuse_an_id_as_group(field, {name: size for name, size in sizes.items() if name != MISSING_GROUP}, options)
    for text in sorted(rows, key=lambda text: (-rows[text], text)):
        if (name := usual[key(text)]) not in (text, MISSING_GROUP) and sizes[name] >= options.smallest_named:
            log.note(f"In {field}, {text!r} was merged with {name!r}.")
    names = [*(bin_names(field.edges) if field.edges else natural_order(named)), MISSING_GROUP]
    place = {name: position for position, name in enumerate(names)}
    return Grouping(names, look_up([place[usual[key(text)]] for text in texts], codes))
