"""Ids that repeat, in rows that nothing says belong together."""

from reportgen.layout.fields import Layout
from reportgen.read.column_names import names_cases
from reportgen.read.table import Table

# Enough to reach the second run of most test sets, without holding every id of a large file.
_MOST_ROWS = 200_000


def repeated_ids(layout: Layout, joined_on: str | None) -> dict[str, int]:
    """The first unused column of ids that repeat, with how many of its first rows repeat an earlier one."""
    if layout.cluster or layout.count:
        return {}
    used = {(field.table, column) for field in layout.fields for column in field.columns}
    for table in dict.fromkeys(field.table for field in layout.label_fields):
        for name in filter(names_cases, table.columns):
            if (table, name) not in used and name != joined_on and (repeats := _repeats(table, name)):
                return {name: repeats}
    return {}


def _repeats(table: Table, name: str) -> int:
    ids = table.first_texts([name], _MOST_ROWS)[name].drop_nulls()
    ids = ids.filter(~ids.is_in(["", name]))
    return len(ids) - ids.n_unique()
