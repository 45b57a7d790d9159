"""JSON arrays of records, and JSON Lines."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from reportgen.exceptions import InputError, quoted
from reportgen.files import reading
from reportgen.read.column_names import proposes
from reportgen.read.columns import array_table, frame_of, list_column, named_by_class, to_columns
from reportgen.read.json_objects import table_inside
from reportgen.read.log import Log
from reportgen.read.nested import field_paths, field_values, too_deep
from reportgen.read.table import HEAD_ROWS, Batches, FrameTable, Table, no_data
from reportgen.read.text_blocks import line_blocks
from reportgen.settings import ReadSettings

Chunks = Callable[[], Iterable[list[Any]]]
Fields = dict[str, list[Any]]
_Plain = str | int | float | bool | None
_CHUNK_LINES = 50_000


class RecordTable(Table):
    """Records are gone through once for their fields, and then only the fields that are asked for are converted."""

    def __init__(self, name: str, chunks: Chunks, log: Log) -> None:
        self.name, self.chunks = name, chunks
        paths, rare = field_paths(self._checked(), name)
        if rare:
            log.note("rare_fields", file=name, fields=rare)
        first = list(islice(chain.from_iterable(chunks()), HEAD_ROWS))
        head = frame_of([list_column(".".join(path), field_values(first, path)) for path in paths])
        super().__init__(name, head)
        self.paths = dict(zip(self.columns, paths, strict=True))

    def _telling_chunks(self) -> Iterable[list[Any]]:
        return self.chunks()

    def _checked(self) -> Iterator[list[Any]]:
        for chunk in self._telling_chunks():
            if set(map(type, chunk)) - {dict}:
                stray = next(item for item in chunk if type(item) is not dict)
                raise InputError(
                    f"{self.name}: the item {quoted([stray])} is not an object like the others. Correct or delete it."
                )
            yield chunk

    def batches(self, columns: Sequence[str], numeric: Collection[str] = (), merge: bool = False) -> Batches:
        paths = [self.paths[column] for column in columns]
        for fields in self._fields(list(dict.fromkeys(path[0] for path in paths))):
            values = (field_values(fields[path[0]], path[1:]) for path in paths)
            if (batch := pl.DataFrame(list(map(list_column, columns, values)))).height:
                yield batch

    def _fields(self, keys: list[str]) -> Iterator[Fields]:
        return (_fields_of(chunk, keys) for chunk in self.chunks())


class LineTable(RecordTable):
    """JSON Lines. Once all lines are known to be sound, the parser builds only the fields that are asked for."""

    def __init__(self, name: str, chunks: Chunks, blocks: Callable[[], Iterable[bytes]], log: Log) -> None:
        self.blocks = blocks
        super().__init__(name, chunks, log)

    def _telling_chunks(self) -> Iterator[list[Any]]:
        """A block whose records have only the first record's plain fields adds none, which is quick to check."""
        number, usual = 1, None
        for block in self.blocks():
            if usual is None or _decoded(block, usual, _Plain, forbid_unknown_fields=True) is None:
                yield (records := _parse_lines(block, self.name, number))
                first = records[0] if records and isinstance(records[0], dict) else {}
                usual = usual or [key for key, value in first.items() if isinstance(value, str | int | float)]
            number += block.count(b"\n")

    def _fields(self, keys: list[str]) -> Iterator[Fields]:
        for block in self.blocks():
            if (rows := _decoded(block, keys, Any)) is None:
                yield _fields_of(_parse_lines(block, self.name, 1), keys)
            else:
                yield {key: list(map(attrgetter(f"field{at}"), rows)) for at, key in enumerate(keys)}


def _decoded(block: bytes, keys: list[str], kind: Any, **rules: Any) -> list[Any] | None:
    """Each line's values of these keys, or None if a line does not fit."""
    names = {f"field{at}": key for at, key in enumerate(keys)}
    try:
        row = msgspec.defstruct("Row", [(name, kind, None) for name in names], rename=names, gc=False, **rules)
        return msgspec.json.Decoder(row).decode_lines(block)
    except (ValueError, msgspec.DecodeError):
        return None


def _fields_of(records: list[dict[str, Any]], keys: list[str]) -> Fields:
    return {key: list(map(dict.get, records, repeat(key))) for key in keys}


def json_table(path: Path, name: str, settings: ReadSettings, log: Log) -> Table:
    def blocks() -> Iterator[bytes]:
        return (block for block, _ in line_blocks(path, name, settings.encoding, log, is_table=False))

    def lines() -> Iterator[list[Any]]:
        number = 1
        for block in blocks():
            with reading(path):
                found = _parse_lines(block, name, number)
            number += block.count(b"\n")
            yield found

    try:
        first, _, rest = next(blocks(), b"").lstrip().partition(b"\n")
        if not first:
            raise no_data(name)
        if _is_json(first) and (rest.strip() or len(list(islice(blocks(), 2))) > 1):
            if first.startswith(b"{"):
                return LineTable(name, lines, blocks, log)
            content = list(chain.from_iterable(lines()))
        else:
            with reading(path):
                content = _parse(b"".join(blocks()), name, 1)
        return _content_table(content, name, settings, log)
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


def _content_table(content: Any, name: str, settings: ReadSettings, log: Log) -> Table:
    if isinstance(content, dict):
        inside = table_inside(content, name, settings, log)
        if isinstance(inside, dict):
            return _columns_table(
                inside, [v for k, v in content.items() if isinstance(v, list) and k not in inside], name
            )
        content = inside
    if not isinstance(content, list) or not content:
        raise InputError(f"{name} holds no records. It needs an array of objects, or one object a line.")
    if dict in set(map(type, content)):
        starts = range(0, len(content), _CHUNK_LINES)
        return RecordTable(name, lambda: (content[start : start + _CHUNK_LINES] for start in starts), log)
    return array_table(name, _as_matrix(content) if settings.matrix else content)


def _columns_table(columns: dict[str, Any], beside: list[list[Any]], name: str) -> Table:
    """`beside` are the object's other lists, one of which may name the classes of a matrix of scores."""
    given = {
        key: _as_matrix(values) if beside and proposes(key, "score") else values for key, values in columns.items()
    }
    parts = [part for key, values in given.items() for part in to_columns(key, values)]
    return FrameTable(name, frame_of(named_by_class(parts, beside)))


def _as_matrix(values: list[Any]) -> Any:
    column = list_column("", values)
    return column.to_numpy() if isinstance(column.dtype, pl.Array) else values
