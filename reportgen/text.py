"""Sentences as plain strings in which users' labels and emphasis are marked.

The marks are Unicode noncharacters, which the standard reserves for internal use. They carry
style alone: each format escapes every span, marked or not.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

Style = Literal["text", "label", "strong"]

_LABEL, _STRONG = "\ufdd0", "\ufdd1"
_MARKED = re.compile(f"{_LABEL}([^{_LABEL}]*){_LABEL}|{_STRONG}([^{_STRONG}]*){_STRONG}")
# Control characters, direction overrides, surrogates and the marks themselves.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff]")
_LONGEST_LABEL = 200


def printable(value: str) -> str:
    """Users' text on one line, with a visible stand-in for each character that has no shape."""
    return _UNPRINTABLE.sub(lambda found: "↵" if found[0] == "\n" else ascii(found[0])[1:-1], value)


def shorten(value: str, longest: int) -> str:
    """Cut the middle, since long names often differ only at the end."""
    tail = longest // 3
    return value if len(value) <= longest else f"{value[: longest - tail - 1]}…{value[-tail:]}"


def label(value: str) -> str:
    return f"{_LABEL}{printable(shorten(value, _LONGEST_LABEL))}{_LABEL}"


def strong(words: str) -> str:
    return f"{_STRONG}{words}{_STRONG}"


def spans(text: str) -> Iterator[tuple[Style, str]]:
    styles: tuple[Style, ...] = ("text", "label", "strong")
    for position, piece in enumerate(_MARKED.split(text)):
        if piece:
            yield styles[position % 3], piece


def plain(text: str) -> str:
    return text.replace(_LABEL, "").replace(_STRONG, "")


def label_positions(text: str) -> list[tuple[int, int]]:
    """Where the labels stand in `plain(text)`."""
    positions, start = [], 0
    for style, piece in spans(text):
        if style == "label":
            positions.append((start, start + len(piece)))
        start += len(piece)
    return positions


def with_labels(text: str, positions: Iterable[tuple[int, int]]) -> str:
    """The inverse of `plain` and `label_positions`."""
    pieces, done = [], 0
    for start, end in positions:
        pieces += [printable(text[done:start]), _LABEL, printable(text[start:end]), _LABEL]
        done = end
    return "".join(pieces) + printable(text[done:])


def listing(items: Iterable[str], most: int = 3, joint: str = "and") -> str:
    """'a, b and c', or 'a, b, c and 4 more'."""
    words = list(items)
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f" {joint} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def labels(values: Iterable[str], most: int = 3) -> str:
    return listing(map(label, values), most)


def group_name(by: Mapping[str, str]) -> str:
    return ", ".join(label(f"{column} = {value}") for column, value in by.items())


def capital(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]
