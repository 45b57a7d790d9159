"""The values of a group column."""

from collections import defaultdict

import polars as pl

from reportgen.arrays import Floats, Ints, look_up
from reportgen.errors import written
from reportgen.loader.checks import MOST_GROUP_VALUES, too_many_group_values
from reportgen.loader.classes import natural_order
from reportgen.loader.derived import bin_names
from reportgen.loader.fields import Field
from reportgen.loader.log import Log
from reportgen.loader.spelling import spelling_key
from reportgen.loader.values import NOT_AVAILABLE, tidy
from reportgen.options import Options
from reportgen.predictions import Grouping

MISSING_GROUP = "(missing)"
# `NA` is as likely North America as not available, and `None` a real answer, so both stay groups.
_MEANS_MISSING = NOT_AVAILABLE - {"na", "none"} | {""}


def grouping(field: Field, values: pl.Series, codes: Ints, per_value: Floats, options: Options, log: Log) -> Grouping:
    """Values that differ only in spelling are one group, under the commonest spelling."""
    texts = [tidy(written(text or "")) for text in values]
    rows: dict[str, float] = defaultdict(float)
    for text, count in zip(texts, per_value, strict=True):
        rows[text] += count
    usual: dict[str, str] = {}
    key = str if options.spelling == "keep" else spelling_key
    for text in sorted(rows, key=lambda text: (-rows[text], text)):
        missing = text in options.missing or text.casefold() in _MEANS_MISSING
        if usual.setdefault(key(text), MISSING_GROUP if missing else text) not in (text, MISSING_GROUP):
            log.note(f"In {field}, {text!r} was merged with {usual[key(text)]!r}.")
    named = set(usual.values()) - {MISSING_GROUP}
    if len(named) > MOST_GROUP_VALUES:
        raise too_many_group_values(field)
    names = [*(bin_names(field.edges) if field.edges else natural_order(named)), MISSING_GROUP]
    place = {name: position for position, name in enumerate(names)}
    return Grouping(names, look_up([place[usual[key(text)]] for text in texts], codes))
