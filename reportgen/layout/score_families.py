"""Columns whose names are alike but for a class or a number, and whose values or names speak of a model."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np

from reportgen.layout.evidence import Evidence, rounding_slack
from reportgen.read.column_names import says_score, spans
from reportgen.read.label_text import class_key


class Family(NamedTuple):
    columns: tuple[str, ...]
    adds_up: bool
    names_every_class: bool


def alike_names(columns: list[str]) -> dict[tuple[str, str], dict[str, str]]:
    """For each prefix and suffix, the columns that have them, by what stands between."""
    shapes: dict[tuple[str, str], dict[str, str]] = {}
    for column in columns:
        for prefix, name, suffix in spans(column):
            shapes.setdefault((prefix, suffix), {})[class_key(name)] = column
    return shapes


def score_families(
    seen: Evidence, numeric: list[str], classes: frozenset[str], all_classes: Callable[[], frozenset[str]]
) -> Iterator[Family]:
    """`classes` are those of the first rows. Finding `all_classes` takes a pass over the truth."""
    for shape, members in alike_names(numeric).items():
        is_bare, scoring = not any(shape), says_score(" ".join(shape))
        if len(members) < 2 or not (scoring or is_bare or classes & members.keys()):
            continue
        if (is_bare or scoring) and classes & members.keys() and not seen.add_up_to_one(members.values()):
            classes |= all_classes() if members.keys() - classes else set()
        named = [column for key, column in members.items() if key in classes]
        numbered = [column for key, column in members.items() if key.isdigit()]
        columns = _completed(seen, named or numbered, members.values()) if named or numbered or scoring else []
        adds_up = len(columns) > 1 and seen.add_up_to_one(columns)
        if adds_up:
            pass
        elif scoring and (len(named) > 1 or "0" in members):
            columns = numbered if set(named) <= set(numbered) else _without_summaries(seen, named, members.values())
        else:
            columns = named * is_bare
        # Flags that no name calls a model's may be the truth again, or features.
        if len(columns) > 1 and (scoring or not all(map(seen.has_only_flags, columns))):
            yield Family(tuple(filter(set(columns).__contains__, numeric)), adds_up, classes <= members.keys())


def _completed(seen: Evidence, named: list[str], members: Collection[str]) -> list[str]:
    """The named columns, and those that complete their sum to 1: the classes that are never true."""
    if len(named) == len(members) or seen.add_up_to_one(members):
        return list(members)
    columns, rest = dict.fromkeys(named), 1 - seen.matrix(named).sum(axis=0)
    for column in [column for column in members if column not in columns]:
        (values,) = seen.matrix([column])
        fits = not ((values < 0) | (values > rest + rounding_slack(len(members)))).any()
        if fits and np.nansum(np.abs(rest - values)) < np.nansum(np.abs(rest)):
            columns[column], rest = None, rest - values
    return list(columns)


def _without_summaries(seen: Evidence, named: list[str], members: Collection[str]) -> list[str]:
    """A column that is never below the classes' is their maximum or their total."""
    highest = seen.matrix(named).max(axis=0)
    return [*named, *(name for name in members if name not in named and (seen.matrix([name])[0] < highest).any())]
