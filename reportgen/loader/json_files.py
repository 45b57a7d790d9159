"""JSON arrays of records, and JSON Lines."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from reportgen.errors import InputError
from reportgen.files import reading
from reportgen.loader.column_names import ranks
from reportgen.loader.columns import array_table, frame_of, list_column, named_by_class, to_columns
from reportgen.loader.json_objects import table_inside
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
    if isinstance(content, dict):
        inside = table_inside(content, name, options, log)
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
    return array_table(name, _as_matrix(content) if options.matrix else content)


def _columns_table(columns: dict[str, Any], beside: list[list[Any]], name: str) -> Table:
    """`beside` are the object's other lists, one of which may name the classes of a matrix of scores."""
    given = {key: _as_matrix(values) if beside and ranks([key], "score") else values for key, values in columns.items()}
    parts = [part for key, values in given.items() for part in to_columns(key, values)]
    return FrameTable(name, frame_of(named_by_class(parts, beside)))


def _as_matrix(values: list[Any]) -> Any:
    column = list_column("", values)
    return column.to_numpy() if isinstance(column.dtype, pl.Array) else values
