"""The errors a user is meant to read, and the pieces their messages share."""

import re
import sys
from collections.abc import Iterable

# A list travels as one string, with this noncharacter before each member.
SET_MARK = "\ufdd2"
# The exit status after Ctrl-C.
INTERRUPTED = 130


class InputError(ValueError):
    """The input or an option cannot be used. The message names the cause and the fix."""


class BaselineKept(UserWarning):
    """A run that failed a requirement was not saved over its baseline."""


class DeliveryError(OSError):
    """A file could not be written or a message could not be sent."""


def written(text: str) -> str:
    """A cell as its user would write it: a list in brackets."""
    return f"[{', '.join(filter(None, text.split(SET_MARK)))}]" if SET_MARK in text else text


def quoted(values: Iterable[object], most: int = 8) -> str:
    """Quote a few values for a message, and count the rest."""
    texts = [written(str(value)) for value in values]
    shown = ", ".join(repr(text if len(text) <= 60 else text[:59] + "…") for text in texts[:most])
    return shown + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def shell_word(text: str, windows: bool = sys.platform == "win32") -> str:
    """A value for a command that can be pasted. cmd.exe knows only double quotes, in which other shells expand more."""
    if re.fullmatch(r"[\w%+=:,./-][\w@%+=:,./-]*", text, re.ASCII):
        return text
    if not re.search(r'["$`\\!\n]', text):
        return f'"{text}"'
    if windows:
        return '"' + re.sub(r'(\\*)("|$)', lambda found: 2 * found[1] + 2 * found[2], text) + '"'
    import shlex

    return shlex.quote(text)


def suggestion(word: str, choices: Iterable[str]) -> str:
    from difflib import get_close_matches

    known = list(choices)
    reordered = [choice for choice in known if sorted(choice.split("_")) == sorted(word.split("_"))]
    close = reordered or get_close_matches(word, known, n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
