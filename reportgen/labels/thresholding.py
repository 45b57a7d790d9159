"""Deriving predictions from scores."""

from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Floats
from reportgen.errors import InputError, quoted
from reportgen.labels.classes import OPPOSITES
from reportgen.labels.given_scores import in_unit_range
from reportgen.labels.leaning import Side
from reportgen.labels.spelling import Spelling
from reportgen.layout.fields import ScoreField
from reportgen.options import Options
from reportgen.read.label_text import spelling_key


def with_opposite(classes: list[str], source: ScoreField) -> list[str]:
    """Both classes of a yes-or-no task whose truth may hold only one."""
    if len(classes) == 1:
        key = spelling_key(classes[0])
        other = (OPPOSITES | {no: yes for yes, no in OPPOSITES.items()}).get(key)
        classes = [*classes, other.title() if classes[0].istitle() else other] if other else classes
    if len(classes) != 2:
        raise InputError(
            f"A prediction can be derived from one score, {source.field}, only between two classes, but the truth has "
            f"{quoted(classes)}. Name the predictions with --pred, one score a class with --proba, or both classes "
            "with --labels."
        )
    return classes


def thresholds(
    source: ScoreField, values: Floats, classes: Sequence[str], spelling: Spelling, options: Options
) -> list[float]:
    """One threshold for each score column, on the scale of the scores as given."""
    given = [part for spec in options.threshold for part in ([spec] if "=" in spec else spec.split(","))]
    try:
        unnamed = [float(part) for part in given if "=" not in part]
        named = {
            spelling.require(part.rpartition("=")[0], "--threshold", list(classes), {}): float(part.rpartition("=")[2])
            for part in given
            if "=" in part
        }
    except InputError:
        raise
    except ValueError:
        unnamed, named = [np.nan], {}
    if len(unnamed) not in (0, 1, len(classes)) or not np.isfinite([*unnamed, *named.values()]).all():
        raise InputError(
            f"--threshold {','.join(given)!r} must be one number, or one for each of {quoted(classes)}, or LABEL=X."
        )
    if not options.logits and max([0, *unnamed, *named.values()]) > 1 and in_unit_range(values):
        raise InputError(f"--threshold {','.join(given)} is above every score in {source.field}. Write 50% as 0.5.")
    if not unnamed and len(named) < len(classes):
        if not options.logits and not in_unit_range(values):
            raise InputError(
                f"The scores in {source.field} run from {np.nanmin(values):g} to {np.nanmax(values):g}, so they are "
                "not probabilities. Give a --threshold, or add --logits."
            )
        unnamed = [0.0 if options.logits else 0.5]
    defaults = unnamed * len(classes) if len(unnamed) == 1 else unnamed or [np.nan] * len(classes)
    chosen = [named.get(label, default) for label, default in zip(classes, defaults, strict=True)]
    return [source.field.reachable(cut) for cut in chosen]


def above_threshold(values: Floats, threshold: float, yes: str, no: str) -> Side:
    codes = (values >= threshold).astype(np.int16)
    codes[np.isnan(values)] = 2
    return Side([no, yes, None], codes)


def highest(values: Floats, classes: Sequence[str]) -> Side:
    top = values.max(axis=0)
    return Side([*classes, None], np.where(np.isnan(top), len(classes), (values == top).argmax(axis=0)))
