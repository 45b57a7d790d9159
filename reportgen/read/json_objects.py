"""The table inside a JSON object: its columns, or its records."""

from collections import Counter
from itertools import islice
from typing import Any

from reportgen.exceptions import InputError, quoted
from reportgen.read.column_names import roles_named
from reportgen.read.log import Log
from reportgen.settings import ReadSettings

Object = dict[str, Any]
# Keys may be ids, of which the first few tell as much as all.
_SEARCHED_KEYS = 100
# Beside columns of fewer rows than this, a shorter list more likely names the classes than is a column cut short.
_LONG_COLUMN = 10


def table_inside(content: Object, name: str, settings: ReadSettings, log: Log) -> Object | list[Any]:
    if {"format", "models", "labels"} <= content.keys():
        raise InputError(f"{name} holds saved results, not predictions. Use: reportgen render {name} -o report.html")
    lists = _lists(content)
    if not lists and len(holders := [value for value in content.values() if _holds_table(value, settings)]) == 1:
        return table_inside(holders[0], name, settings, log)
    if settings.sheet:
        if settings.sheet not in _of_records(lists):
            raise InputError(f"{name} has no list of records named {settings.sheet!r}. It has {quoted(content)}.")
        log.applied.add("sheet")
        return lists[settings.sheet]
    if lists.keys() >= {"columns", "data"}:
        return _rows_under_columns(lists["columns"], lists["data"], name)
    if content and all(isinstance(value, dict) for value in content.values()):
        return _objects_by_row_or_column(content, name, settings)
    if not lists:
        is_record = len(content) < 3 or roles_named(islice(content, _SEARCHED_KEYS), settings)
        return [content] if is_record else [{"id": key, "label": value} for key, value in content.items()]
    return _columns_or_records(lists, name, settings, log)


def _lists(content: Object) -> dict[str, list[Any]]:
    return {key: value for key, value in content.items() if isinstance(value, list) and value}


def _of_records(lists: dict[str, list[Any]]) -> dict[str, list[Any]]:
    return {key: value for key, value in lists.items() if isinstance(value[0], dict)}


def _holds_table(value: Any, settings: ReadSettings) -> bool:
    """Whether an object holds, at any depth, lists or records that are named like an audit's columns."""
    if not isinstance(value, dict):
        return False
    names = [*_lists(value), *(name for records in _of_records(_lists(value)).values() for name in records[0])]
    return roles_named(names, settings) > 1 or any(_holds_table(inner, settings) for inner in value.values())


def _rows_under_columns(columns: list[Any], rows: list[Any], name: str) -> list[Object]:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != len(columns):
            raise InputError(f"{name}: row {number:,} of 'data' is not a list of {len(columns)} values. Correct it.")
    return [dict(zip(map(str, columns), row, strict=True)) for row in rows]


def _objects_by_row_or_column(content: Object, name: str, settings: ReadSettings) -> Object | list[Object]:
    """pandas writes {column: {row: value}} by default, and {row: {column: value}} on request."""
    inner, outer = (islice(keys, _SEARCHED_KEYS) for keys in (next(iter(content.values())), content))
    if roles_named(inner, settings) > roles_named(outer, settings):
        return [{"id": key, **record} for key, record in content.items()]
    rows = list(dict.fromkeys(row for column in content.values() for row in column))
    if len(rows) * len(content) > 10 * sum(map(len, content.values())):
        raise InputError(f"The objects in {name} have few keys in common. Give one record a row.")
    return {key: [column.get(row) for row in rows] for key, column in content.items()}


def _columns_or_records(lists: dict[str, list[Any]], name: str, settings: ReadSettings, log: Log) -> Object | list[Any]:
    """Whichever names more roles."""
    records, named = _of_records(lists), [value for key, value in lists.items() if roles_named([key], settings)]
    length = max(map(len, named)) if named else Counter(map(len, lists.values())).most_common(1)[0][0]
    columns = {key: value for key, value in lists.items() if len(value) == length}
    columns = columns if columns.keys() - records.keys() else {}
    fit = {key: roles_named(value[0], settings) for key, value in records.items()}
    if records and roles_named(columns, settings) < max(2, *fit.values()):
        best = [key for key in records if fit[key] == max(fit.values())]
        if len(best) > 1:
            raise InputError(
                f"{name} has several lists that could hold the data: {quoted(best)}. Pick one with --sheet."
            )
        _note_unread([key for key in lists if key != best[0]], name, log)
        return records[best[0]]
    # Columns of unequal length are a fault to report, and no reason to pass one over.
    if length >= _LONG_COLUMN:
        columns |= {key: value for key, value in lists.items() if key not in records and 2 * len(value) > length}
    columns = columns if roles_named(columns, settings) >= roles_named(lists, settings) else lists
    _note_unread([key for key in lists if key not in columns], name, log)
    return columns


def _note_unread(keys: list[str], name: str, log: Log) -> None:
    if keys:
        log.note("lists_unread", file=name, names=keys)
