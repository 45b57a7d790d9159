"""A text file as blocks of whole lines, in UTF-8 with line feeds."""

import codecs
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from reportgen.exceptions import InputError
from reportgen.files import utf8_blocks
from reportgen.read.log import Log
from reportgen.read.values import LONGEST_CELL

# The first block is small because it is read more than once, for the header and the first rows.
FIRST_BLOCK, BLOCK = 1 << 18, 1 << 23
LONGEST_LINE = 16 * LONGEST_CELL


def cell_too_long(name: str, where: str = "") -> InputError:
    return InputError(f"{name} has a cell of more than 1 MB{where}, which is the limit. Look for an unclosed quote.")


def count_of(character: bytes, data: bytes) -> int:
    """Faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character))) if character in data else 0


def line_blocks(
    path: Path, name: str, encoding: str | None, log: Log, is_table: bool = True
) -> Iterator[tuple[bytes, bool]]:
    """Each block, and whether it is the last. Where it can, a table's block ends outside quotes."""
    log.applied.add("encoding")
    blocks = utf8_blocks(path, encoding, FIRST_BLOCK, BLOCK, lambda codec: log.decoded(name, codec))
    rest, block = b"", next(blocks, b"").removeprefix(codecs.BOM_UTF8)
    for ahead in blocks:
        data = rest + block
        # A carriage return at the very end may be half of a pair.
        held = b"\r" * data.endswith(b"\r")
        data = _with_line_feeds(data.removesuffix(held))
        # The last block is never tiny, because its last row is judged by the rows before it.
        end = 0 if len(ahead) < FIRST_BLOCK else _last_break(data) if is_table else data.rfind(b"\n") + 1
        if end:
            yield data[:end], False
        rest, block = data[end:] + held, ahead
        if is_table and len(rest) > LONGEST_LINE:
            raise cell_too_long(name)
    yield _with_line_feeds(rest + block), True


def _with_line_feeds(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _last_break(data: bytes) -> int:
    last = end = data.rfind(b"\n") + 1
    in_quotes = (count_of(b'"', data) - data.count(b'"', end)) % 2
    while in_quotes and end and last - end < LONGEST_CELL // 8:
        start = data.rfind(b"\n", 0, end - 1) + 1
        in_quotes ^= data.count(b'"', start, end) % 2
        end = start
    return last if in_quotes else end
