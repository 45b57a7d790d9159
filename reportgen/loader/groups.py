"""The values of a group column."""

from collections import defaultdict
from statistics import median

import polars as pl

from reportgen.arrays import Floats, Ints, look_up
from reportgen.errors import InputError, shell_word, written
from reportgen.loader.checks import MOST_GROUP_VALUES, too_many_group_values
from reportgen.loader.classes import natural_order
from reportgen.loader.column_names import is_id, names_people
from reportgen.loader.derived import bin_names
from reportgen.loader.fields import Field
from reportgen.loader.log import Log
from reportgen.loader.spelling import spelling_key
from reportgen.loader.values import NOT_AVAILABLE, looks_numeric, tidy
from reportgen.options import FEWEST_NAMED, Options
from reportgen.predictions import Grouping

MISSING_GROUP = "(missing)"
# `NA` is as likely North America as not available, and `None` a real answer, so both stay groups.
_MEANS_MISSING = NOT_AVAILABLE - {"na", "none"} | {""}
_MANY_GROUPS = 10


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
        usual.setdefault(key(text), MISSING_GROUP if missing else text)
    sizes: dict[str, float] = defaultdict(float)
    for text in filter(rows.__getitem__, rows):
        sizes[usual[key(text)]] += rows[text]
    named = set(usual.values()) - {MISSING_GROUP}
    if len(named) > MOST_GROUP_VALUES:
        raise too_many_group_values(field)
    if options.is_guarded and not field.edges:
        _refuse_an_id(field, {name: size for name, size in sizes.items() if name != MISSING_GROUP}, options)
    for text in sorted(rows, key=lambda text: (-rows[text], text)):
        if (name := usual[key(text)]) not in (text, MISSING_GROUP) and sizes[name] >= options.smallest_named:
            log.note(f"In {field}, {text!r} was merged with {name!r}.")
    names = [*(bin_names(field.edges) if field.edges else natural_order(named)), MISSING_GROUP]
    place = {name: position for position, name in enumerate(names)}
    return Grouping(names, look_up([place[usual[key(text)]] for text in texts], codes))


def _refuse_an_id(field: Field, sizes: dict[str, float], options: Options) -> None:
    """A report by patient would list every patient."""
    column, rows, many = field.columns[0], sum(sizes.values()), len(sizes) >= _MANY_GROUPS
    are_numbers = all(map(looks_numeric, sizes))
    if options.min_group < FEWEST_NAMED:
        is_like_id = len(sizes) == rows >= 2 * _MANY_GROUPS
    else:
        is_serial = is_id(column) or (not are_numbers and all(any(map(str.isdigit, name)) for name in sizes))
        is_like_id = (
            len(sizes) == rows >= FEWEST_NAMED
            or (len(sizes) > 2 and names_people(column))
            or (many and is_serial and median(sizes.values()) < options.min_group)
            or (many and 2 * sum(size for size in sizes.values() if size < FEWEST_NAMED) > rows)
        )
    if is_like_id:
        bins = f" If it is a measurement, bin it with --cut {shell_word(f'{column}=X,Y')}." if are_numbers else ""
        anyway = " To name every value all the same, add --min-group 1." if len(sizes) < rows else ""
        raise InputError(
            f"--by {shell_word(column)} looks like an id: it has {len(sizes):,} values in {rows:,.0f} rows, and the "
            f"report would list each one's results. If rows that share a value are not independent, give --cluster "
            f"{shell_word(column)} in place of --by.{bins}{anyway}"
        )
