"""Proposing columns for the scores. Which class each speaks for is settled once the rows are read, in `binding`."""

from collections.abc import Collection
from functools import cache

import numpy as np

from reportgen.exceptions import InputError, quoted
from reportgen.layout.evidence import MOST_RIVALS, Evidence
from reportgen.layout.fields import Field, ScoreField, ScoreKind, per_class, select
from reportgen.layout.score_families import Family, alike_names, score_families
from reportgen.read.column_names import (
    is_id,
    is_index,
    is_item,
    is_plain,
    meaning,
    proposes,
    says_score,
    without_role,
    words,
)
from reportgen.read.label_text import class_key
from reportgen.read.table import Table

# How sure a proposal is, the surest first.
_CLASS_PROBABILITIES, _CLASS_SCORES, _PLAIN, _OTHER_FAMILY, _COMPOUND = range(5)


def asked_scores(seen: Evidence, option: str, spec: str) -> ScoreField:
    columns = select(seen.table, spec, f"--{option}")
    if len(columns) > 1 and "," not in spec:
        # `pred_label` may stand among `pred_no` and `pred_yes`.
        columns = tuple(name for name in columns if not _holds_labels(seen, name)) or columns
    if option == "confidence" and len(columns) != 1:
        raise InputError(f"--confidence takes one column, not {quoted(columns)}. One score a class goes in --proba.")
    return _scores(seen.table, columns, asked=True, is_confidence=option == "confidence")


def scores_of_file(seen: Evidence) -> ScoreField:
    """All the columns of a file that --proba names, less its ids."""
    columns = tuple(name for name in seen.table.columns if not is_id(name) and not is_index(name))
    return _scores(seen.table, tuple(name for name in columns if not _is_row_number(seen, name)) or columns, asked=True)


def _holds_labels(seen: Evidence, column: str) -> bool:
    if seen.numbers(column) is None and seen.rows[column].count():
        return True
    return proposes(column, "prediction", "truth") and is_plain(column) and not seen.has_fractions(column)


def _is_row_number(seen: Evidence, column: str) -> bool:
    return seen.is_key(column) and not seen.has_only_flags(column)


def proposed_scores(
    seen: Evidence, truth_seen: Evidence, truth: Field, taken: Collection[str]
) -> list[list[ScoreField]]:
    """Every reading of the free columns as scores, in groups of equally sure ones, the surest first."""
    table = seen.table
    free = [name for name in table.columns if name not in taken and not is_index(name)]
    if len(free) > MOST_RIVALS and table.named:
        free = _not_features(free, truth_seen.of(truth).classes)
    numeric = [name for name in free if _may_be_score(seen, name)]
    if not table.named and not any(map(is_item, numeric)):
        columns = _without_header(seen, numeric, len(truth.names)) if truth.table is not table else []
        return [[_scores(table, tuple(columns))]] if columns else []
    classes = truth_seen.of(truth).classes if numeric else frozenset()

    @cache
    def all_classes() -> frozenset[str]:
        return classes if truth.names else truth_seen.of_every_row(truth.columns).of(truth).classes

    found: dict[ScoreField, int] = {}
    families = list(score_families(seen, numeric, classes, all_classes))
    for family in sorted(families, key=lambda family: (_sureness(family), -len(family.columns))):
        if not any(set(family.columns) <= set(other.field.columns) for other in found):
            found[_scores(table, family.columns)] = _sureness(family)
    in_family = {column for family in families for column in family.columns}
    for column in (column for column in numeric if column not in in_family):
        named, fractional = meaning(column), seen.has_fractions(column)
        role = named and named.role
        if fractional and role != "truth" and class_key(without_role(column)) in classes:
            found[ScoreField(Field(table, (column,), "numbers"), "positive", asked=False)] = _PLAIN
        elif role in ("score", "confidence") or (fractional and (role == "prediction" or words(column) == ("p",))):
            scores = _scores(table, (column,), is_confidence=role == "confidence")
            found[scores] = _PLAIN if is_plain(column) else _COMPOUND
    return [[scores for scores in found if found[scores] == grade] for grade in sorted(set(found.values()))]


def _not_features(columns: list[str], classes: frozenset[str]) -> list[str]:
    """Less any block such as `f0` … `f9999` that is far wider than the classes are many."""
    shapes = alike_names(columns).items()
    blocks = [
        members.values()
        for shape, members in shapes
        if any(shape) and len(members) > max(MOST_RIVALS, 20 * len(classes)) and not says_score(" ".join(shape))
    ]
    features = set().union(*blocks)
    return [name for name in columns if name not in features]


def _scores(table: Table, columns: tuple[str, ...], asked: bool = False, is_confidence: bool = False) -> ScoreField:
    if len(columns) != 1:
        return ScoreField(per_class(table, columns, "numbers"), "classes", asked)
    # The top one of a ranked list is the predicted class's score.
    kind: ScoreKind = "confidence" if is_confidence or columns[0].endswith(".top") else "positive"
    return ScoreField(Field(table, columns, "numbers"), kind, asked)


def _sureness(family: Family) -> int:
    return _OTHER_FAMILY if not family.names_every_class else _CLASS_PROBABILITIES if family.adds_up else _CLASS_SCORES


def _may_be_score(seen: Evidence, column: str) -> bool:
    if seen.numbers(column) is None:
        # The first rows may have no score yet.
        return not seen.table.is_whole and not seen.rows[column].count() and proposes(column, "score")
    return not _holds_labels(seen, column)


def _without_header(seen: Evidence, numeric: list[str], labels: int) -> list[str]:
    """Fractions are scores. Whole numbers are labels or row numbers, unless they complete the scores' sum."""
    columns = [name for name in numeric if not _is_row_number(seen, name)]
    fractions = [name for name in columns if seen.has_fractions(name)]
    if not fractions or len(columns) == labels:
        return columns if fractions else []
    saturated = [name for name in columns if seen.has_fractions(name) or seen.has_only_flags(name)]
    from_first = saturated[saturated.index(fractions[0]) :]
    # A first column that is always 0 is a class that is never likely.
    never = all(not np.nansum(seen.matrix([name])) for name in saturated[: -len(from_first)])
    readings = (saturated, from_first) if never else (from_first, saturated)
    return next((reading for reading in readings if seen.add_up_to_one(reading)), fractions)
