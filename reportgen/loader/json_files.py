"""JSON arrays of records, and JSON Lines."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from reportgen.errors import InputError, quoted
from reportgen.files import reading
from reportgen.loader.column_names import ranks, roles_named
from reportgen.loader.columns import array_table, frame_of, list_column, named_by_class, to_columns
from reportgen.loader.log import Log
from reportgen.loader.nested import field_paths, field_values, too_deep
from reportgen.loader.table import HEAD_ROWS, FrameTable, Table
from reportgen.loader.text_blocks import line_blocks
from reportgen.options import Options

Chunks = Callable[[], Iterable[list[Any]]]
_CHUNK_LINES = 50_000


class RecordTable(Table):
    """Records are gone through once for their fields, and then only the fields that are asked for are converted."""

    def __init__(self, name: str, chunks: Chunks, log: Log) -> None:
        self.name, self.chunks = name, chunks
        paths, rare = field_paths(self._checked(), name)
        if rare:
            log.note(f"{name}: did not read {rare:,} fields that few rows have.")
        first = list(islice(chain.from_iterable(chunks()), HEAD_ROWS))
        head = frame_of([list_column(".".join(path), field_values(first, path)) for path in paths])
        super().__init__(name, head)
        self.paths = dict(zip(self.columns, paths, strict=True))

    def _checked(self) -> Iterator[list[Any]]:
        seen = 0
        for chunk in self.chunks():
            if set(map(type, chunk)) - {dict}:
                position = next(position for position, item in enumerate(chunk, seen + 1) if type(item) is not dict)
                raise InputError(
                    f"{self.name}: item {position} is not an object like the others. Correct or delete it."
                )
            seen += len(chunk)
            yield chunk

    def batches(
        self, columns: Sequence[str], numeric: Collection[str] = (), merge: bool = False
    ) -> Iterator[pl.DataFrame]:
        for chunk in filter(None, self.chunks()):
            yield pl.DataFrame([list_column(column, field_values(chunk, self.paths[column])) for column in columns])


def json_table(path: Path, name: str, options: Options, log: Log) -> Table:
    def blocks() -> Iterator[bytes]:
        return (block for block, _ in line_blocks(path, name, options.encoding, log, is_table=False))

    def lines() -> Iterator[list[Any]]:
        number = 1
        for block in blocks():
            with reading(path):
                found = _parse_lines(block, name, number)
            number += block.count(b"\n")
            yield found

    def whole() -> Any:
        with reading(path):
            return _parse(b"".join(blocks()), name, 1)

    try:
        first, _, rest = next(blocks(), b"").lstrip().partition(b"\n")
        if not first:
            raise InputError(f"{name} is empty. It needs true and predicted labels.")
        if _is_json(first) and (rest.strip() or len(list(islice(blocks(), 2))) > 1):
            if first.startswith(b"{"):
                return RecordTable(name, lines, log)
            content = list(chain.from_iterable(lines()))
        else:
            content = whole()
        return _content_table(content, name, options, log)
    except RecursionError:
        raise too_deep(name) from None


def _is_json(line: bytes) -> bool:
    try:
        _parse(line, "", 1)
    except ValueError:
        return False
    return True


def _parse(data: bytes, name: str, line: int) -> Any:
    """msgspec is fast. Python's own parser gives the same values, but also takes NaN and half an emoji."""
    try:
        return msgspec.json.decode(data)
    except msgspec.DecodeError:
        pass
    text = data.decode()
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {line + error.lineno - 1}: not valid JSON ({error.msg}). "
            "Correct that line; if it is the last, the file may be cut off."
        ) from None
    except ValueError:
        raise InputError(f"{name} holds a number too long to read.") from None


def _parse_lines(block: bytes, name: str, first_line: int) -> list[Any]:
    try:
        return msgspec.json.Decoder().decode_lines(block)
    except msgspec.DecodeError:
        return [
            _parse(line, name, number) for number, line in enumerate(block.split(b"\n"), first_line) if line.strip()
        ]


def _content_table(content: Any, name: str, options: Options, log: Log) -> Table:
    given, content = content, _unwrap(content, name, options, log) if isinstance(content, dict) else content
    if isinstance(content, dict):
        beside = [values for key, values in given.items() if isinstance(values, list) and key not in content]
        parts = [
            part
            for key, values in content.items()
            for part in to_columns(key, _as_matrix(values) if beside and ranks([key], "score") else values)
        ]
        return FrameTable(name, frame_of(named_by_class(parts, beside)))
    if not isinstance(content, list) or not content:
        raise InputError(f"{name} holds no records. It needs an array of objects, or one object a line.")
    if dict in set(map(type, content)):
        starts = range(0, len(content), _CHUNK_LINES)
        return RecordTable(name, lambda: (content[start : start + _CHUNK_LINES] for start in starts), log)
    return array_table(name, _as_matrix(content) if options.matrix else content)


def _as_matrix(values: list[Any]) -> Any:
    column = list_column("", values)
    return column.to_numpy() if isinstance(column.dtype, pl.Array) else values


def _unwrap(content: dict[str, Any], name: str, options: Options, log: Log) -> Any:
    """An object's columns, or the list of records inside it: whichever names more roles."""
    if {"format", "models", "labels"} <= content.keys():
        raise InputError(f"{name} holds saved results, not predictions. Use: reportgen render {name} -o report.html")
    lists = {key: value for key, value in content.items() if isinstance(value, list) and value}
    if not lists and len(holders := [value for value in content.values() if _holds_table(value, options)]) == 1:
        return _unwrap(holders[0], name, options, log)
    records = {key: value for key, value in lists.items() if isinstance(value[0], dict)}
    if options.sheet:
        if options.sheet not in records:
            raise InputError(f"{name} has no list of records named {options.sheet!r}. It has {quoted(content)}.")
        log.applied.add("sheet")
        return records[options.sheet]
    if lists.keys() >= {"columns", "data"}:
        return [dict(zip(lists["columns"], row, strict=False)) for row in lists["data"] if isinstance(row, list)]
    if content and all(isinstance(value, dict) for value in content.values()):
        if roles_named(next(iter(content.values())), options) > roles_named(islice(content, 100), options):
            return [{"id": key, **record} for key, record in content.items()]
        # pandas writes {column: {row: value}} by default.
        rows = list(dict.fromkeys(row for column in content.values() for row in column))
        if len(rows) * len(content) > 10 * sum(map(len, content.values())):
            raise InputError(f"The objects in {name} have few keys in common. Give one record a row.")
        return {key: [column.get(row) for row in rows] for key, column in content.items()}
    if not lists:
        is_record = len(content) < 3 or roles_named(islice(content, 100), options)
        return [content] if is_record else [{"id": key, "label": value} for key, value in content.items()]
    named = [value for key, value in lists.items() if roles_named([key], options)]
    length = max(map(len, named)) if named else Counter(map(len, lists.values())).most_common(1)[0][0]
    columns = {key: value for key, value in lists.items() if len(value) == length}
    fit = {key: roles_named(value[0], options) for key, value in records.items()}
    chosen: Any = columns if columns.keys() - records.keys() else {}
    if not records or roles_named(chosen, options) >= max(2, *fit.values()):
        # Columns of unequal length are a fault to report, and no reason to pass one over.
        chosen |= {key: value for key, value in lists.items() if key not in records and 2 * len(value) > length > 9}
        chosen = chosen if roles_named(chosen, options) >= min(roles_named(lists, options), 2) else lists
        left = [key for key in lists if key not in chosen]
    else:
        best = [key for key in records if fit[key] == max(fit.values())]
        if len(best) > 1:
            raise InputError(
                f"{name} has several lists that could hold the data: {quoted(best)}. Pick one with --sheet."
            )
        chosen, left = records[best[0]], [key for key in lists if key != best[0]]
    if left:
        log.note(f"{name}: did not read the list{'s' * (len(left) > 1)} {quoted(left)}.")
    return chosen


def _holds_table(value: Any, options: Options) -> bool:
    """Whether an object holds, at any depth, lists that are named like an audit's columns or records that have some."""
    if not isinstance(value, dict):
        return False
    lists = {key: inner for key, inner in value.items() if isinstance(inner, list) and inner}
    names = [*lists, *(name for inner in lists.values() if isinstance(inner[0], dict) for name in inner[0])]
    return roles_named(names, options) > 1 or any(_holds_table(inner, options) for inner in value.values())
