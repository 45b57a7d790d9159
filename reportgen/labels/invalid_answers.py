"""Predictions that are free text, and what the user is told of them."""

from collections.abc import Collection
from typing import NamedTuple

from reportgen.errors import InputError, quoted, shell_word
from reportgen.layout.fields import Field
from reportgen.read.log import Log

_LONGEST_SUGGESTED = 200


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
