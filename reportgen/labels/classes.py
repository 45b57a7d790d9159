"""The classes of an audit: their order, what cannot be one, and which is positive."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from reportgen.exceptions import InputError, quoted, shell_word
from reportgen.layout.fields import Field
from reportgen.predictions import NO_PREDICTION
from reportgen.read.label_text import as_number, is_fractional, spelling_key
from reportgen.read.log import Log
from reportgen.read.values import natural_key, tidy
from reportgen.settings import LabelSettings
from reportgen.tally.limits import MOST_CLASSES, continuous_values

PADDING = "-100"
OPPOSITES = {"1": "0", "true": "false", "yes": "no", "positive": "negative"}


def side_of(label: str) -> str | None:
    """1 for a conventional positive label, and 0 for its opposite."""
    key = spelling_key(label)
    return "1" if key in OPPOSITES else "0" if key in OPPOSITES.values() else None


def natural_order(labels: Iterable[str]) -> list[str]:
    """Numbers sort as numbers, also inside a text."""

    def key(label: str) -> tuple[Any, ...]:
        number = as_number(label)
        if number is not None:
            return 0, number, label
        return 1, natural_key(label), label

    return sorted(labels, key=key)


def ordered_classes(
    found: Collection[str], listed: Sequence[str], declared: Sequence[str], settings: LabelSettings
) -> list[str]:
    """`declared` is the order of a matrix's axes or of the 0/1 columns."""
    if len(found) > MOST_CLASSES:
        raise InputError(
            f"Found {len(found):,} classes; the limit is {MOST_CLASSES:,}. "
            "Check that --true and --pred name labels, not ids."
        )
    if listed:
        if len(set(listed)) < len(listed) or "" in listed:
            raise InputError(f"--labels must name each class once, but is {quoted(listed)}.")
        if unlisted := set(found) - set(listed):
            raise InputError(
                f"The data has {quoted(natural_order(unlisted))}, which --labels does not list. "
                "Add it there, rewrite it with --map, or leave it out with --ignore or --missing."
            )
        return list(listed)
    if settings.ordinal and not declared and len(found) > 2 and any(as_number(label) is None for label in found):
        raise InputError(
            f"--ordinal needs the order of {quoted(natural_order(found))}. Give it with --labels, lowest first."
        )
    first = [label for label in dict.fromkeys(declared) if label in found]
    return first + natural_order(set(found) - set(first))


def places(labels: Iterable[str | None], classes: list[str]) -> tuple[int, ...]:
    place = {label: position for position, label in enumerate(classes)}
    return tuple(place.get(label or "", NO_PREDICTION) for label in labels)


def refuse_continuous(rows: Mapping[str, float], field: Field, true_classes: Collection[str] | None = None) -> None:
    """Fractions are not classes if most rows have their own, or if the truth has none."""
    fractions = [text for text in rows if is_fractional(tidy(text))]
    mostly_distinct = 2 * len(fractions) > sum(rows.values()) or len(fractions) > 1000
    if fractions and (
        (mostly_distinct and len(fractions) > 2)
        or (true_classes is not None and not any(map(is_fractional, true_classes)))
    ):
        raise continuous_values(field, fractions)


def rows_by_class(rows: Mapping[str, float], classes: Mapping[str, str | None]) -> dict[str, float]:
    """From the rows that each text has, and each text's class."""
    found: dict[str, float] = {}
    for text, count in rows.items():
        if label := classes.get(text):
            found[label] = found.get(label, 0) + count
    return found


def refuse_mismatch(true: Mapping[str, float], predicted: Mapping[str, float], truth: Field, prediction: Field) -> None:
    """Given the rows of each class. Codes such as 1, 2 against 0, 1 share a class by accident."""
    unknown, missed = (
        natural_order(own.keys() - other.keys()) for own, other in ((predicted, true), (true, predicted))
    )
    disjoint = bool(predicted) and len(unknown) == len(predicted)
    shifted = len(true) == len(predicted) and all(
        5 * sum(rows[label] for label in lone) >= max(sum(rows.values()), 10) and (sum(rows.values()) >= 4 * len(rows))
        for rows, lone in ((predicted, unknown), (true, missed))
    )
    if not disjoint and not shifted:
        return
    if prediction.names:
        raise InputError(
            f"The 0/1 {prediction} are not named after classes ({quoted(natural_order(true), 4)}). Name them with "
            "--proba and list the classes in column order with --labels or, to compare models, repeat --pred."
        )
    fault = "share no class" if disjoint else "name their classes differently"
    raise InputError(
        f"The truth in {truth} ({quoted(natural_order(true), 4)}) and the predictions in {prediction} "
        f"({quoted(natural_order(predicted), 4)}) {fault}. "
        f"{_rewriting(unknown, missed)} If those predictions really are wrong, list all the classes with --labels."
    )


def _rewriting(unknown: list[str], missed: list[str]) -> str:
    """A rule is suggested only where the spellings show it, as between LABEL_1 and 1, or pos and positive."""

    def forms(label: str) -> set[str]:
        key = spelling_key(label)
        return {key, side_of(label) or key, re.split(r"[\W_]+", key)[-1] or key}

    def alike(first: str, second: str) -> bool:
        short, long = sorted((first.casefold(), second.casefold()), key=len)
        return bool(forms(first) & forms(second)) or (short.isalpha() and long.startswith(short))

    matches = {old: [new for new in missed if alike(old, new)] for old in unknown} if len(unknown) <= 12 else {}
    if matches and all(len(found) == 1 for found in matches.values()):
        rules = (shell_word(f"{old}={new}") for old, (new,) in matches.items())
        return f"Add {' '.join(f'--map {rule}' for rule in rules)} to match them."
    return "Rewrite each predicted label with a --map of its own, as PREDICTED=TRUE."


def refuse_padding(classes: Collection[str], truth: Field) -> None:
    if PADDING in classes and all(label == PADDING or label.isdigit() for label in classes):
        raise InputError(
            f"Found {PADDING} in {truth}, the usual mark of padding. Leave those rows out with --ignore={PADDING}, or "
            "list it in --labels."
        )


def conventional_positive(labels: Sequence[str]) -> str | None:
    found = [label for label in labels if spelling_key(label) in OPPOSITES]
    return found[0] if len(found) == 1 and len(labels) <= 2 else None


def choose_positive(labels: list[str], support: Sequence[float], asked: str | None, log: Log) -> int | None:
    if asked is not None:
        return labels.index(asked)
    if (usual := conventional_positive(labels)) is not None:
        log.note("positive_by_convention", positive=usual)
        return labels.index(usual)
    if len(labels) != 2:
        return None
    # A class that is never true has no recall to report.
    if not min(support):
        chosen, reason = int(support[1] > 0), "positive_only_true"
    elif support[0] == support[1]:
        chosen, reason = 1, "positive_last"
    else:
        chosen, reason = int(support[1] < support[0]), "positive_rarer"
    log.note(reason, positive=labels[chosen])
    return chosen
