"""Telling a model's stray answer from a label. It may repeat anything from the input, so no saved output quotes it."""

import hashlib
import re
from collections.abc import Callable, Collection

_MARKS = re.compile(r"""[.!?,:;@{}"\n。，！？：]|\d{5}""")
_SHORT_BYTES = 30
_HASHED = "sha256:"


def free_text_test(classes: Collection[str]) -> Callable[[str], bool]:
    """Free text is wordier or much longer than every class, or has punctuation or a serial number as none does."""
    words = max((len(label.split()) for label in classes), default=1) + 1
    size = max(_SHORT_BYTES, 2 * max((len(label.encode()) for label in classes), default=0))
    usual = {mark for label in classes for mark in _marks(label)}
    return lambda text: len(text.split()) > words or len(text.encode()) > size or not _marks(text) <= usual


def _marks(text: str) -> set[str]:
    return {"0" if mark.isdigit() else mark for mark in _MARKS.findall(text)}


def hashed(key: str) -> str:
    """What stands for an answer in a saved --map or --missing, and is accepted there in its place."""
    return _HASHED + hashlib.sha256(key.encode()).hexdigest()[:16]


def is_hashed(text: str) -> bool:
    return text.startswith(_HASHED)
