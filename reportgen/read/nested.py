"""The fields of nested records. A list of records gives one list for each of their fields."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import Any

from reportgen.exceptions import InputError

FieldPath = tuple[Any, ...]
MOST_LEVELS, MOST_RARE_FIELDS, MOST_FIELDS = 100, 1_000, 50_000


def too_deep(name: str) -> InputError:
    return InputError(f"{name} is nested more than {MOST_LEVELS} levels deep, which is the limit. Flatten it.")


def field_paths(chunks: Iterable[list[Any]], name: str) -> tuple[list[FieldPath], int]:
    """The path to each field, and how many were passed over as rare: keys that are really values, such as ids."""
    uses: Counter[FieldPath] = Counter()
    rows = 0
    for chunk in chunks:
        rows += len(chunk)
        _count(chunk, (), uses, name)
    parents = {path[:length] for path, used in uses.items() if used for length in range(len(path))}
    paths = [path for path, used in uses.items() if used or path not in parents]
    kept, rare = paths, Counter(path[0] for path in paths if 2 * uses[path] <= rows)
    if rare.total() > MOST_RARE_FIELDS:
        crowded = {key for key, fields in rare.items() if fields > MOST_RARE_FIELDS} or rare.keys()
        kept = [path for path in paths if 2 * uses[path] > rows or path[0] not in crowded]
    if len(kept) > MOST_FIELDS:
        raise InputError(f"{name} has more than {MOST_FIELDS:,} fields, which is the limit. Give one record a row.")
    return kept, len(paths) - len(kept)


def _count(values: list[Any], path: FieldPath, uses: Counter[FieldPath], name: str) -> None:
    kinds = set(map(type, values))
    records = values if kinds == {dict} else list(_records_in(values)) if kinds & {dict, list} else []
    if path:
        uses[path] += sum(value is not None and value != [] and not _holds_records(value) for value in values)
    if len(path) >= MOST_LEVELS:
        raise too_deep(name)
    if not set(map(type, chain.from_iterable(map(dict.values, records)))) & {dict, list, type(None)}:
        uses.update({(*path, key): used for key, used in Counter(chain.from_iterable(records)).items()})
        return
    fields = defaultdict(list)
    for record in records:
        for key, value in record.items():
            fields[key].append(value)
    for key, inner in fields.items():
        if set(map(type, inner)) & {dict, list}:
            _count(inner, (*path, key), uses, name)
        else:
            uses[*path, key] += len(inner) - inner.count(None)


def _holds_records(value: Any) -> bool:
    while type(value) is list and value:
        value = value[0]
    return type(value) is dict


def _records_in(values: list[Any]) -> Iterable[dict[Any, Any]]:
    for value in values:
        if type(value) is dict:
            yield value
        elif _holds_records(value):
            yield from _records_in(value)


def field_values(values: list[Any], path: FieldPath) -> list[Any]:
    """What each record holds at the path. A record in place of a value, such as an error, is no value."""
    for key in path:
        values = [value.get(key) if type(value) is dict else _of_each(value, key) for value in values]
    return [None if type(value) is dict else value for value in values] if dict in set(map(type, values)) else values


def _of_each(value: Any, key: Any) -> list[Any] | None:
    return [record.get(key) for record in _records_in(value)] if type(value) is list else None
