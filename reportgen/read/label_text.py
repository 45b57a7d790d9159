"""What two ways of writing a label have in common."""

import re
import unicodedata
from decimal import Decimal

from reportgen.exceptions import InputError
from reportgen.read.values import YES_OR_NO, tidy

# Codes with leading zeros are not numbers: they stay as written.
_NUMBER = re.compile(r"[+-]?(?:(?:0|[1-9][0-9]{0,30})(?:\.[0-9]{0,30})?|\.[0-9]{1,30})(?:[eE][+-][0-9]{1,2})?")


def as_number(label: str) -> Decimal | None:
    label = label.replace("−", "-")
    return Decimal(label) if _NUMBER.fullmatch(label) else None


def spelling_key(label: str) -> str:
    """What remains of a label without its letter case, a closing full stop and its way of writing a number."""
    folded = label.casefold() if label.isascii() else unicodedata.normalize("NFKC", label).casefold()
    number = as_number(folded)
    if number is None:
        return folded[:-1] if folded[-1:] == "." and folded[-2:-1].isalpha() else folded
    return str(int(number)) if number == int(number) else f"{number:f}".rstrip("0")


def is_fractional(label: str) -> bool:
    number = as_number(label.replace(",", ".", 1))
    return number is not None and number != int(number)


def rewrite(rule: str) -> tuple[str, str]:
    # Labels such as '<=50K' hold an equals sign, though never a bare one.
    found = re.fullmatch(r"(.*?[^<>!])=(.+)", rule, re.DOTALL) or re.fullmatch(r"(.+?)=(.+)", rule, re.DOTALL)
    if not found:
        raise InputError(f"--map takes FROM=TO, not {rule!r}.")
    return tidy(found[1]), tidy(found[2])


def class_key(text: str) -> str:
    """What all spellings of a class share, with yes and no as 1 and 0."""
    key = spelling_key(tidy(text))
    return YES_OR_NO.get(key, key)
