"""Telling a stray answer that looks like a label from a class that the truth happens to lack."""

from collections.abc import Collection, Mapping

from reportgen.exceptions import quoted, shell_word
from reportgen.layout.fields import Field
from reportgen.read.label_text import as_number
from reportgen.read.log import Log

# Fewer rows than this may well lack a class.
_ENOUGH_ROWS = 20
# An answer is rare up to this share of the answers, if the smallest true class is this many times as large.
_RARE, _TIMES_RARER = 0.02, 3


def stray_answers(
    true: Mapping[str, float], said: Mapping[str, float], listed: Collection[str], is_exclusive: bool = True
) -> set[str]:
    """Given the rows of each true and each predicted label. One that is in doubt stays a class, or stops the audit."""
    unknown = {label: rows for label, rows in said.items() if label not in true and label not in listed}
    total = sum(said.values())
    if not unknown or not true or len(listed or true) < 2 or total < _ENOUGH_ROWS:
        return set()
    if true.keys() - said.keys():
        # An answer that recurs may be another name for the class that is never predicted.
        unknown = {label: rows for label, rows in unknown.items() if rows <= 1}
    if 2 * sum(unknown.values()) > total:
        return set()
    if is_exclusive and len(true) == 2 and not listed:
        return set(unknown)
    # A truth with tiny classes probably lacks others, but a word is no class among numbers.
    smallest, are_numbers = min(true.values()), all(as_number(label) is not None for label in true)
    return {
        label
        for label, rows in unknown.items()
        if rows <= _RARE * total
        and (listed or _TIMES_RARER * rows <= smallest or (are_numbers and as_number(label) is None))
    }


def report_strays(strays: Mapping[str, float], field: Field, log: Log) -> None:
    commonest = sorted(strays, key=lambda label: (-strays[label], label))
    log.note("stray_answers", answers=len(strays), where=str(field))
    log.hints.append(
        f"Counted as invalid, since no row truly has it: {quoted(commonest, 5)}\nIf it means a class, add "
        f"--map {shell_word(f'{commonest[0]}=LABEL')}. If it is a class, list every class with --labels."
    )
