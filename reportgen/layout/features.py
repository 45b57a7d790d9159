"""The columns that play no other part, which --scan searches."""

from collections.abc import Collection, Sequence

import polars as pl

from reportgen.exceptions import InputError
from reportgen.layout.fields import Field, Layout, select_in_first
from reportgen.read.column_names import is_id, is_index, is_plain, name_key
from reportgen.read.log import Log
from reportgen.read.table import Table
from reportgen.settings import LayoutSettings

MOST_COLUMNS = 1000


def features_to_scan(layout: Layout, settings: LayoutSettings, log: Log) -> list[Field]:
    """Without --scan there are none, and the log says how many there could be."""
    tables = list(dict.fromkeys(field.table for field in layout.label_fields + layout.score_fields))
    doubtful = [model.scores.field for model in layout.models if model.scores and not model.scores.asked]
    # A score that was only recognised by its name may be a feature, such as a credit score. A slice may be weak
    # only from some day on.
    shared = [own for own in (*doubtful, layout.time) if own and settings.scan and len(own.columns) == 1]
    unused = _unused(tables, layout, settings, shared)
    if not settings.scan:
        log.unused_columns = sum(not (is_id(name) or is_index(name) or is_plain(name)) for name in unused)
        return []
    named = [Table("scan=", pl.DataFrame(schema=list(own.features))) if own.features else own for own in tables]
    skipped = {name for spec in settings.skip for name in select_in_first(named, spec, "--skip")[1]}
    fields = [field for name, field in unused.items() if name not in skipped]
    if not fields:
        raise InputError(
            "--scan has no column to search: each has another part in the audit, or is skipped. "
            "Add the cases' features to the table or, in Python, pass them as scan=features."
        )
    if len(fields) > MOST_COLUMNS:
        raise too_many_columns(len(fields))
    return fields


def too_many_columns(count: int) -> InputError:
    return InputError(
        f"--scan searches up to {MOST_COLUMNS:,} columns, and there are {count:,}. "
        "Leave some out with --skip, which takes a prefix*, or in Python pass fewer as scan=."
    )


def _unused(
    tables: Sequence[Table], layout: Layout, settings: LayoutSettings, shared: Collection[Field]
) -> dict[str, Field]:
    """A name that several files have is the first one's."""
    if given := [(table, name, column) for table in tables for name, column in table.features.items()]:
        return {name: Field(table, (column,), "feature", (name,)) for table, name, column in given}
    taken = {column for field in layout.fields if field not in shared for column in field.columns}
    unused: dict[str, Field] = {}
    for table in tables:
        for name in table.columns:
            if name not in taken and not (settings.id and name_key(name) == name_key(settings.id)):
                unused.setdefault(name, Field(table, (name,), "feature", (name,)))
    return unused
