"""The classes that the true labels name, and which of those labels are ignored or mean missing."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from reportgen.exceptions import InputError, quoted
from reportgen.labels.classes import rows_by_class
from reportgen.labels.cleaning import Cleaner
from reportgen.labels.free_text import hashed, is_hashed
from reportgen.labels.spelling import Spelling
from reportgen.layout.fields import Field
from reportgen.read.label_text import as_number, spelling_key
from reportgen.read.log import Log
from reportgen.read.values import NOT_AVAILABLE, YES_OR_NO, tidy
from reportgen.settings import LabelSettings


class TrueLabels(NamedTuple):
    """`class_of` has each text's class, or None. `ignored` are the texts that --ignore names."""

    spelling: Spelling
    class_of: dict[str, str | None]
    ignored: set[str]


def true_labels(
    texts: Mapping[str, float], field: Field, settings: LabelSettings, log: Log, columns: Iterable[str] = ()
) -> TrueLabels:
    """Given the rows that each text has. The labels of 0/1 `columns` are classes even if no row has them."""
    cleaner, listed = Cleaner(settings), [tidy(label) for label in settings.labels or ()]
    cleaned = cleaner.labels(texts)
    rows = rows_by_class(texts, cleaned)
    ignored = {label for wanted in map(tidy, settings.ignore) for label in _alike(wanted, rows)}
    declared = [label for label in cleaner.labels(columns).values() if label and label not in ignored]
    kept = [label for label in rows if label not in ignored]
    if absent := _not_available(kept, listed, declared, field):
        log.note("missing_truth", texts=sorted(absent))
    rows = dict.fromkeys(declared, 0) | {label: rows[label] for label in kept if label not in absent}
    exact = _classes(rows, listed, field, settings, log)
    spelling = Spelling(cleaner, exact, listed, settings.is_guarded)
    _note_rewrites(cleaner, spelling, texts, log)
    class_of = {text: exact.get(label or "") for text, label in cleaned.items()}
    return TrueLabels(spelling, class_of, {text for text, label in cleaned.items() if label in ignored})


def _alike(wanted: str, labels: Collection[str]) -> list[str]:
    if wanted in labels:
        return [wanted]
    return [wanted, *(label for label in labels if spelling_key(label) == spelling_key(wanted))]


def _not_available(labels: list[str], listed: list[str], declared: list[str], field: Field) -> set[str]:
    """Among numbers, or classes that are listed, 'NA' means missing. Among other words it may be a class."""
    suspects = {label for label in labels if label.casefold() in NOT_AVAILABLE} - {*listed, *declared}
    others = (label for label in labels if label not in suspects)
    if listed or all(as_number(label) is not None or label.casefold() in YES_OR_NO for label in others):
        return suspects
    if unclear := sorted(label for label in suspects if label.casefold() != "none"):
        raise InputError(
            f"Found {quoted(unclear)} among the true labels in {field}: it may be a class, or mean missing. "
            f"Add --missing {unclear[0]} to leave those rows out, or list every class with --labels."
        )
    return set()


def _classes(
    rows: Mapping[str, float], listed: list[str], field: Field, settings: LabelSettings, log: Log
) -> dict[str, str]:
    variants: dict[str, list[str]] = defaultdict(list)
    for label in rows:
        variants[spelling_key(label)].append(label)
    listed_exactly, listed_loosely = set(listed), {spelling_key(label): label for label in listed}
    whole = all(key.lstrip("-").isdigit() for key in variants)
    classes: dict[str, str] = {}
    for key, labels in variants.items():
        if len(labels) > 1:
            if settings.spelling == "keep" or listed_exactly.issuperset(labels):
                classes |= {label: label for label in labels}
                continue
            if settings.spelling is None:
                raise InputError(
                    f"The true labels {quoted(sorted(labels))} in {field} differ only in spelling. "
                    "Add --spelling merge if they are one class, or --spelling keep if they are not."
                )
            log.note("merged_truth", texts=sorted(labels))
        usual = key if whole else min(labels, key=lambda label: (-rows[label], label))
        classes |= dict.fromkeys(labels, usual if usual in listed_exactly else listed_loosely.get(key, usual))
    return classes


def _note_rewrites(cleaner: Cleaner, spelling: Spelling, texts: Iterable[str], log: Log) -> None:
    """An answer in free text that --map or --missing names is saved as its hash."""
    true_keys = {spelling_key(tidy(text)) for text in texts} if cleaner.named else set()
    for text in cleaner.named:
        if spelling.is_invalid(text) and spelling_key(text) not in true_keys and not is_hashed(text):
            log.concealed[text] = hashed(spelling_key(text))
    for old, new in cleaner.rewrites.items():
        if old in log.concealed or is_hashed(old):
            log.note("rewritten_answer", new=new)
        else:
            log.note("rewritten_label", old=old, new=new)
