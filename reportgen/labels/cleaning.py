"""A cell's text as a label, after --map and --missing."""

import re
from collections.abc import Iterable

from reportgen.labels.free_text import hashed, is_hashed
from reportgen.read.label_text import rewrite, spelling_key
from reportgen.read.values import tidy
from reportgen.settings import LabelSettings

_WHOLE_WITH_COMMA = re.compile(r"-?[0-9]+,00?")


class Cleaner:
    def __init__(self, settings: LabelSettings) -> None:
        self.rewrites = dict(map(rewrite, settings.map))
        loose = {spelling_key(old): new for old, new in self.rewrites.items()}
        self._loose_rewrites = {} if settings.spelling == "keep" else loose
        self._missing = {tidy(text) for text in settings.missing}
        self.named = {*self.rewrites, *self._missing}
        self._has_hashes = any(map(is_hashed, self.named))

    def labels(self, texts: Iterable[str]) -> dict[str, str | None]:
        """The label of each text of a column, or None where it means missing."""
        labels = {text: tidy(text) for text in texts}
        if all(_WHOLE_WITH_COMMA.fullmatch(label) or not label for label in labels.values()):
            labels = {text: label.partition(",")[0] for text, label in labels.items()}
        for text, label in labels.items() if self._has_hashes else ():
            if (digest := hashed(spelling_key(label))) in self.named:
                labels[text] = digest
        for text, label in labels.items() if self.rewrites else ():
            labels[text] = self.rewrites.get(label, self._loose_rewrites.get(spelling_key(label), label))
        return {text: None if label in self._missing else label or None for text, label in labels.items()}
