"""Which texts are the same class, and which mean that the label is missing. The truth sets the spelling."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from reportgen.errors import InputError, quoted, suggestion
from reportgen.labels.free_text import FreeText, hashed, is_hashed
from reportgen.layout.fields import Field
from reportgen.options import FEWEST_NAMED, Options
from reportgen.read.label_text import as_number, rewrite, spelling_key
from reportgen.read.log import Log
from reportgen.read.values import NOT_AVAILABLE, YES_OR_NO, tidy

_WHOLE_WITH_COMMA = re.compile(r"-?[0-9]+,00?")
_BOOLEAN = {"true": "1", "false": "0"}
PADDING = "-100"


class Spelling:
    """Built from the rows that each true text has. `classes` then holds the true classes."""

    def __init__(
        self,
        truth: Mapping[str, float],
        field: Field,
        options: Options,
        log: Log,
        declared: Iterable[str] = (),
    ) -> None:
        self.field, self.options, self.log = field, options, log
        self._rewrites = dict(map(rewrite, options.map))
        self._loose_rewrites = {spelling_key(old): new for old, new in self._rewrites.items()}
        self._missing = {tidy(text) for text in options.missing}
        self._has_hashes = any(map(is_hashed, (*self._rewrites, *self._missing)))
        self.listed = [tidy(label) for label in options.labels or ()]
        cleaned = self._cleaned(truth)
        rows: dict[str, float] = defaultdict(float)
        for text, label in cleaned.items():
            if label:
                rows[label] += truth[text]
        self._ignored = {label for wanted in map(tidy, options.ignore) for label in _alike(wanted, rows)}
        declared = [label for label in self._cleaned(declared).values() if label and label not in self._ignored]
        kept = [label for label in rows if label not in self._ignored]
        absent = self._not_available(kept, declared)
        rows = dict.fromkeys(declared, 0) | {label: rows[label] for label in kept if label not in absent}
        self._exact = self._settle(rows)
        self.classes = list(dict.fromkeys(self._exact.values()))
        self._loose: dict[str, str] = {}
        for label in (*self.classes, *self.listed):
            self._loose.setdefault(spelling_key(label), label)
        if self._loose.keys() <= {"0", "1"} or self._loose.keys() <= _BOOLEAN.keys():
            for word, digit in _BOOLEAN.items():
                known = (
                    self._loose.get(word)
                    or self._loose.get(digit)
                    or (digit if self._loose.keys() & {"0", "1"} else word.title())
                )
                self._loose |= {word: known, digit: known}
        self.true_class = {text: self._exact.get(label or "") for text, label in cleaned.items()}
        self.ignored = {text for text, label in cleaned.items() if label in self._ignored}
        true_keys = {spelling_key(tidy(text)) for text in truth} if self._rewrites or self._missing else set()
        for text in (*self._rewrites, *self._missing):
            if self.is_invalid(text) and spelling_key(text) not in true_keys and not is_hashed(text):
                log.concealed[text] = hashed(spelling_key(text))
        for old, new in self._rewrites.items():
            is_concealed = old in log.concealed or is_hashed(old)
            log.note(f"{'An answer in free text' if is_concealed else f'The label {old!r}'} was read as {new!r}.")

    @cached_property
    def _free_text(self) -> FreeText:
        return FreeText([*self.classes, *self.listed])

    def is_invalid(self, label: str, rows: float = 1) -> bool:
        """Whether a prediction is free text, and no class."""
        is_known = label in self._exact or spelling_key(label) in self._loose or as_number(label) is not None
        return self.options.is_guarded and not is_known and self._free_text.holds(label, rows < FEWEST_NAMED)

    def _cleaned(self, texts: Iterable[str]) -> dict[str, str | None]:
        labels = {text: tidy(text) for text in texts}
        if all(_WHOLE_WITH_COMMA.fullmatch(label) or not label for label in labels.values()):
            labels = {text: label.partition(",")[0] for text, label in labels.items()}
        for text, label in labels.items() if self._has_hashes else ():
            if (digest := hashed(spelling_key(label))) in self._rewrites or digest in self._missing:
                labels[text] = digest
        if self._rewrites:
            for text, label in labels.items():
                loose = (
                    label if self.options.spelling == "keep" else self._loose_rewrites.get(spelling_key(label), label)
                )
                labels[text] = self._rewrites.get(label, loose)
        return {text: None if label in self._missing else label or None for text, label in labels.items()}

    def _not_available(self, labels: list[str], declared: list[str]) -> set[str]:
        suspects = {label for label in labels if label.casefold() in NOT_AVAILABLE} - {
            *self.listed,
            *declared,
        }
        others = [label for label in labels if label not in suspects]
        if not self.listed and not all(
            as_number(label) is not None or label.casefold() in YES_OR_NO for label in others
        ):
            suspects = {label for label in suspects if label.casefold() != "none"}
            if suspects:
                raise InputError(
                    f"Found {quoted(sorted(suspects))} among the true labels in {self.field}: "
                    f"it may be a class, or mean missing. Add --missing {min(suspects)} to leave those rows out, or "
                    "list every class with --labels."
                )
        if suspects:
            self.log.note(f"In the truth, {quoted(sorted(suspects))} was read as missing.")
        return suspects

    def _settle(self, rows: Mapping[str, float]) -> dict[str, str]:
        """The class of each true label."""
        variants: dict[str, list[str]] = defaultdict(list)
        for label in rows:
            variants[spelling_key(label)].append(label)
        listed, listed_loosely = set(self.listed), {spelling_key(label): label for label in self.listed}
        whole = all(key.lstrip("-").isdigit() for key in variants)
        classes: dict[str, str] = {}
        for key, labels in variants.items():
            if len(labels) > 1 and (self.options.spelling == "keep" or listed.issuperset(labels)):
                classes |= {label: label for label in labels}
                continue
            if len(labels) > 1 and self.options.spelling is None:
                raise InputError(
                    f"The true labels {quoted(sorted(labels))} in {self.field} differ only in spelling. "
                    "Add --spelling merge if they are one class, or --spelling keep if they are not."
                )
            usual = key if whole else min(labels, key=lambda label: (-rows[label], label))
            classes |= dict.fromkeys(labels, listed_loosely.get(key, usual) if usual not in listed else usual)
            if len(labels) > 1:
                self.log.note(f"The true labels {quoted(sorted(labels))} were merged.")
        return classes

    def known(self, text: str) -> str | None:
        """The true or listed class that a text spells, if any."""
        label = self._cleaned([text])[text] or ""
        return self._exact.get(label) or (label if label in self.listed else self._loose.get(spelling_key(label)))

    def invalid_answers(self, rows: Mapping[str, float]) -> list[str]:
        """Given the rows that each predicted text has."""
        return [text for text, label in self._cleaned(rows).items() if label and self.is_invalid(label, rows[text])]

    def predicted_classes(self, texts: Iterable[str]) -> dict[str, str | None]:
        classes: dict[str, str | None] = {}
        absent, respelt = set(), set()
        for text, label in self._cleaned(sorted(texts)).items():
            key = spelling_key(label or "")
            if label is None or label in self._exact:
                classes[text] = self._exact.get(label or "")
            elif key in NOT_AVAILABLE and key not in self._loose:
                classes[text] = None
                absent.add(label)
            else:
                classes[text] = self._loose.setdefault(key, key if key.lstrip("-").isdigit() else label)
                respelt |= {f"{label!r} as {classes[text]!r}"} if classes[text] != label else set()
        if absent:
            self.log.note(f"In the predictions, {quoted(sorted(absent))} was read as missing.")
        if respelt:
            shown = ", ".join(sorted(respelt)[:5]) + (" and so on" if len(respelt) > 5 else "")
            self.log.note(f"Predictions were matched to the truth's spelling: {shown}.")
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


def _alike(wanted: str, labels: Mapping[str, float]) -> list[str]:
    return (
        [wanted]
        if wanted in labels
        else [wanted, *(label for label in labels if spelling_key(label) == spelling_key(wanted))]
    )
