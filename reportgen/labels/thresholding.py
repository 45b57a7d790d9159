"""Deriving predictions from scores."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from reportgen.arrays import Floats
from reportgen.exceptions import InputError, quoted
from reportgen.labels.binding import as_positive_score
from reportgen.labels.classes import OPPOSITES
from reportgen.labels.given_scores import Bound, GivenScores, in_unit_range
from reportgen.labels.leaning import Side
from reportgen.layout.fields import ScoreField
from reportgen.predictions import Cut
from reportgen.read.label_text import spelling_key

# A threshold this high is what a report prints for one that no probability reaches.
_ABOVE_ALL = 1.01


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


def derived_classes(given: GivenScores, bound: Bound, positive: str | None) -> tuple[Side, Cut]:
    """A threshold is on a single score as given. On a confidence or two columns, it is on the `positive` class's."""
    classes, log = given.classes, given.log
    if bound.kind == "classes" and not given.settings.threshold:
        log.note("highest_score")
        log.show("predictions", "the highest score")
        top = bound.values.max(axis=0)
        codes = np.where(np.isnan(top), len(bound.classes), (bound.values == top).argmax(axis=0))
        cut = Cut(_even_score(given, bound), True) if len(bound.classes) == 2 else Cut()
        return Side([*bound.classes, None], codes), cut
    if bound.kind == "confidence" and given.predicted and positive:
        bound = as_positive_score(bound, given.predicted, positive, given.settings.logits)
    if bound.kind == "classes":
        classes = bound.classes
    label = bound.classes[0] if bound.kind == "positive" else positive
    if label not in bound.classes or label is None or len(classes) != 2:
        raise InputError("--threshold needs one class's score. Name it with --score and its class with --positive.")
    values = bound.values
    if bound.kind == "classes" and given.settings.logits:
        values = np.exp(values - values.max(axis=0))
        values /= values.sum(axis=0)
    values = values[bound.classes.index(label)]
    (threshold,) = thresholds(given, values, [label])
    log.note("class_threshold", threshold=threshold, label=label)
    log.show("predictions", f"{label} from a score of {threshold:.7g}")
    codes = (values >= given.source.field.reachable(threshold)).astype(np.int16)
    codes[np.isnan(values)] = 2
    return Side([classes[classes[0] == label], label, None], codes), cut_of([threshold], given)


def _even_score(given: GivenScores, bound: Bound) -> float | None:
    """The score at which one of two columns overtakes the other, if that is the same in every row."""
    if given.settings.logits:
        return 0.5
    sums = bound.values.sum(axis=0)
    middle = float(np.nanmean(sums))
    return round(middle / 2, 2) if np.nanmax(sums) - np.nanmin(sums) <= 0.021 * abs(middle) else None


def cut_of(cuts: Sequence[float], given: GivenScores) -> Cut:
    return Cut(cuts[0] if len(set(cuts)) == 1 else None, not given.settings.threshold)


def derived_members(bound: Bound, cuts: list[float], given: GivenScores) -> pl.DataFrame:
    """One set for each row, in the form of `set_text.members`."""
    log = given.log
    if len(set(cuts)) == 1:
        log.note("label_threshold", threshold=cuts[0])
        log.show("predictions", f"from a score of {cuts[0]:.7g}")
    else:
        log.note("label_thresholds", pairs=list(zip(cuts, bound.classes, strict=True)))
        log.show("predictions", "from each label's threshold")
    column, row = np.nonzero(bound.values >= np.array(list(map(given.source.field.reachable, cuts)))[:, None])
    return pl.DataFrame({"set": pl.Series(row, dtype=pl.UInt32), "text": pl.Series(bound.classes).gather(column)})


def thresholds(scores: GivenScores, values: Floats, classes: Sequence[str]) -> list[float]:
    """One threshold for each score column, on the scale of the scores as given."""
    source, spelling, settings = scores.source, scores.spelling, scores.settings
    given = [part for spec in settings.threshold for part in ([spec] if "=" in spec else spec.split(","))]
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
    if not settings.logits and max([0, *unnamed, *named.values()]) > _ABOVE_ALL and in_unit_range(values):
        raise InputError(f"--threshold {','.join(given)} is above every score in {source.field}. Write 50% as 0.5.")
    if not unnamed and len(named) < len(classes):
        if not settings.logits and not in_unit_range(values):
            raise InputError(
                f"The scores in {source.field} run from {np.nanmin(values):g} to {np.nanmax(values):g}, so they are "
                "not probabilities. Give a --threshold, or add --logits."
            )
        unnamed = [settings.usual_threshold]
    defaults = unnamed * len(classes) if len(unnamed) == 1 else unnamed or [np.nan] * len(classes)
    return [named.get(label, default) for label, default in zip(classes, defaults, strict=True)]
