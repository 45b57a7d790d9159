"""A list of labels beside a list of their scores, in any order, as one column a class."""

from functools import partial

import numpy as np
import polars as pl

from reportgen.exceptions import InputError, quoted
from reportgen.read.column_names import is_label, is_plain, proposes, says_score
from reportgen.read.list_cells import Lists, Spread, members_of, numbers_in
from reportgen.read.numbers import any_fraction
from reportgen.read.values import as_text


def belong_together(labels: str, scores: str, heads: dict[str, pl.Series], numbers: dict[str, pl.Series]) -> bool:
    """Fields of the same records, or lists named so, that are as long as each other and name no label twice."""
    parent, _, last = labels.rpartition(".")
    is_named = is_label(last) or proposes(labels, "prediction") or bool(parent and last in ("key", "name"))
    # Scores that fall along every list are ranked, so that a list beside them says whose they are.
    is_named |= labels != scores and not is_plain(labels) and _are_ranked(heads[scores])
    is_beside = parent == scores.rpartition(".")[0] and bool(parent or says_score(scores))
    if not (is_named and is_beside):
        return False
    if labels in numbers:
        are_flags = not parent and numbers[labels].is_in([0.0, 1.0]).all()
        if are_flags or any_fraction(numbers[labels]):
            return False
    sizes = heads[labels].list.len()
    return sizes.equals(heads[scores].list.len()) and (sizes == heads[labels].list.n_unique()).all()


def _are_ranked(scores: pl.Series) -> bool:
    lists = scores.cast(pl.List(pl.Float64), strict=False)
    return len(lists) > 2 and lists.list.len().gt(1).any() and lists.equals(lists.list.sort(descending=True))


def by_label(labels: str, scores: str, lists: dict[str, Lists], head: pl.Series, table: str) -> Spread:
    classes, sources = sorted(as_text(members_of(head)).drop_nulls().unique()), [lists[labels], lists[scores]]
    if len(classes) > 1 and (head.list.len() == len(classes)).all():
        make = partial(_class_scores, classes=classes, where=f"{labels!r} of {table}")
        return Spread([f"{scores}.{label}" for label in classes], sources, make, [labels, scores])
    # Only the best few are listed, so there is a prediction and its confidence, but no score for every class.
    return Spread([f"{labels}.top", f"{scores}.top"], sources, _top, [scores])


def _class_scores(labels: pl.Series, scores: pl.Series, classes: list[str], where: str) -> list[pl.Series]:
    sizes, values = labels.list.len().fill_null(0), numbers_in(scores)
    place = as_text(members_of(labels)).cast(pl.Enum(classes), strict=False).to_physical()
    if (
        place.has_nulls()
        or not sizes.is_in([0, len(classes)]).all()
        or (len(place) and values is None)
        or not sizes.equals(scores.list.len().fill_null(0))
    ):
        raise InputError(
            f"The first rows of {where} give a score to each of {quoted(classes)}, but a later one does not."
        )
    matrix = np.full((len(classes), len(labels)), np.nan)
    if values is not None:
        matrix[place.to_numpy(), np.repeat(np.arange(len(labels)), sizes.to_numpy())] = values.to_numpy()
    return list(map(pl.Series, matrix))


def _top(labels: pl.Series, scores: pl.Series) -> list[pl.Series]:
    numbers = scores.cast(pl.List(pl.Float64), strict=False)
    both = pl.DataFrame({"labels": labels, "best": numbers.list.arg_max()})
    return [both.select(pl.col("labels").list.get(pl.col("best"), null_on_oob=True)).to_series(), numbers.list.max()]
