"""Which class a text spells. The truth sets the spelling."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from reportgen.exceptions import InputError, quoted, suggestion
from reportgen.labels.cleaning import Cleaner
from reportgen.labels.free_text import FreeText
from reportgen.options import FEWEST_NAMED
from reportgen.read.label_text import as_number, spelling_key
from reportgen.read.log import Log
from reportgen.read.values import NOT_AVAILABLE, tidy

_BOOLEAN = {"true": "1", "false": "0"}
_MOST_SHOWN = 5


class Spelling:
    """`exact` gives the class of each true label. `listed` are the classes of --labels."""

    def __init__(self, cleaner: Cleaner, exact: dict[str, str], listed: list[str], is_guarded: bool) -> None:
        self._cleaner, self._exact, self.listed, self._is_guarded = cleaner, exact, listed, is_guarded
        self.classes = list(dict.fromkeys(exact.values()))
        self._loose = _by_key([*self.classes, *listed])

    @cached_property
    def _free_text(self) -> FreeText:
        return FreeText([*self.classes, *self.listed])

    def is_invalid(self, label: str, rows: float = 1) -> bool:
        """Whether a prediction is free text, and no class."""
        is_known = label in self._exact or spelling_key(label) in self._loose or as_number(label) is not None
        return self._is_guarded and not is_known and self._free_text.holds(label, rows < FEWEST_NAMED)

    def known(self, text: str) -> str | None:
        """The true or listed class that a text spells, if any."""
        label = self._cleaner.labels([text])[text] or ""
        return self._exact.get(label) or (label if label in self.listed else self._loose.get(spelling_key(label)))

    def invalid_answers(self, rows: Mapping[str, float]) -> list[str]:
        """Given the rows that each predicted text has."""
        return [
            text for text, label in self._cleaner.labels(rows).items() if label and self.is_invalid(label, rows[text])
        ]

    def predicted_classes(self, texts: Iterable[str], log: Log) -> dict[str, str | None]:
        """A class that is never true is known from here on, in the spelling in which it was first predicted."""
        classes: dict[str, str | None] = {}
        absent, respelt = set(), set()
        for text, label in self._cleaner.labels(sorted(texts)).items():
            key = spelling_key(label or "")
            if label is None or label in self._exact:
                classes[text] = self._exact.get(label or "")
            elif key in NOT_AVAILABLE and key not in self._loose:
                classes[text] = None
                absent.add(label)
            else:
                classes[text] = self._loose.setdefault(key, key if key.lstrip("-").isdigit() else label)
                if classes[text] != label:
                    respelt.add((label, classes[text]))
        if absent:
            log.note("missing_predictions", texts=sorted(absent))
        if respelt:
            shown = sorted(respelt, key=repr)[:_MOST_SHOWN]
            log.note("respelt", pairs=shown, has_more=len(respelt) > _MOST_SHOWN)
        return classes

    def require(self, text: str, option: str, classes: list[str], names: Mapping[str, str]) -> str:
        """The class that an option names, by its label or by its display name."""
        label = self.known(text)
        if label not in classes:
            label = next((label for label in classes if names.get(label, "").casefold() == tidy(text).casefold()), None)
        if label is None:
            raise InputError(
                f"{option} {text!r} is not a class.{suggestion(text, classes)} The classes are {quoted(classes)}."
            )
        return label


def _by_key(labels: list[str]) -> dict[str, str]:
    """The first label with each spelling. In a yes-or-no task, true and false spell 1 and 0."""
    found: dict[str, str] = {}
    for label in labels:
        found.setdefault(spelling_key(label), label)
    if found.keys() <= {"0", "1"} or found.keys() <= _BOOLEAN.keys():
        for word, digit in _BOOLEAN.items():
            known = found.get(word) or found.get(digit) or (digit if found.keys() & {"0", "1"} else word.title())
            found |= {word: known, digit: known}
    return found
