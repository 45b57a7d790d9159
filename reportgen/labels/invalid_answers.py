"""What the user is told of predictions that are free text."""

from reportgen.errors import InputError, quoted, shell_word
from reportgen.layout.fields import Field
from reportgen.read.log import Log
from reportgen.rounding import counted

_LONGEST_SUGGESTED = 200


def report_invalid(example: str, rows: float, all_rows: float, field: Field, log: Log) -> None:
    is_typable = len(example) <= _LONGEST_SUGGESTED and example.isprintable()
    rule = shell_word(f"{example if is_typable else 'ANSWER'}=LABEL")
    fix = f"If it means a class, add --map {rule}. If it is a class, list every class with --labels."
    if rows == all_rows:
        raise InputError(f"Every prediction in {field} is free text, such as {quoted([example])}, and no class. {fix}")
    log.note(f"Answers in free text, in {counted(round(rows), 'row')} of {field}, are not quoted.")
    log.hints.append(f"An answer in free text, which no saved output quotes: {quoted([example])}\n{fix}")
