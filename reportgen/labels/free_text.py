"""Telling a model's stray answer from a label. It may repeat anything from the input, so no saved output quotes it."""

import hashlib
import re
from collections.abc import Collection
from statistics import median_low
from typing import NamedTuple

from reportgen.exceptions import InputError, quoted, shell_word
from reportgen.layout.fields import Field
from reportgen.read.log import Log

_OF_PROSE = re.compile(r"""[.!?,:;](?=\s|$)|[@{"\n。，！？：]|\b(?:i|you|is|are|has|cannot|sorry)\b(?=.* )""")
_OF_RECORDS = re.compile(r"[:/\\(]|(?:\d\W?){5}")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")
_SHORT_TEXT, _FEW_CLASSES = 30, 20
_HASHED = "sha256:"
_LONGEST_SUGGESTED = 200


class FreeText:
    """Knows what the classes look like. An answer that few rows give could tell on them, so less makes it free text."""

    def __init__(self, classes: Collection[str]) -> None:
        sizes = [(_words(label), len(label)) for label in classes] or [(1, 0)]
        self.longest = tuple(map(max, zip(*sizes, strict=True)))
        # Among few classes, one long name says little about the next.
        self.usual = tuple(map(median_low, zip(*sizes, strict=True))) if len(sizes) <= _FEW_CLASSES else self.longest
        self.marks = {mark for label in classes for mark in _marks(label, is_rare=True)}

    def holds(self, text: str, is_rare: bool) -> bool:
        words, length = self.usual if is_rare else self.longest
        is_long = _words(text) > words + (1 if is_rare else 3) or len(text) > max(_SHORT_TEXT, 2 * length)
        return is_long or not _marks(text, is_rare) <= self.marks


def _words(text: str) -> int:
    return len(text.split()) + len(_UNSPACED.findall(text)) // 2


def _marks(text: str, is_rare: bool) -> set[str]:
    found = _OF_PROSE.findall(text.casefold()) + (_OF_RECORDS.findall(text) if is_rare else [])
    return {"0" if mark[0].isdigit() else mark for mark in found}


def hashed(key: str) -> str:
    """What stands for an answer in a saved --map or --missing, and is accepted there in its place."""
    return _HASHED + hashlib.sha256(key.encode()).hexdigest()[:16]


def is_hashed(text: str) -> bool:
    return text.startswith(_HASHED)


class Invalid(NamedTuple):
    """A model's answers in free text, which a group column may repeat, and how many rows have one."""

    answers: Collection[str] = ()
    rows: float = 0


def report_invalid(example: str, rows: float, all_rows: float, field: Field, log: Log) -> None:
    is_typable = len(example) <= _LONGEST_SUGGESTED and example.isprintable()
    rule = shell_word(f"{example if is_typable else 'ANSWER'}=LABEL")
    fix = f"If it means a class, add --map {rule}. If it is a class, list every class with --labels."
    if rows == all_rows:
        raise InputError(f"Every prediction in {field} is free text, such as {quoted([example])}, and no class. {fix}")
    log.note("free_text", rows=round(rows), where=str(field))
    log.hints.append(f"An answer in free text, which no saved output quotes: {quoted([example])}\n{fix}")
