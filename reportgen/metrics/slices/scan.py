"""From proposals to proven slices. A further slice must be weak beyond what the earlier ones explain."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Bools, Floats, Ints, distinct
from reportgen.metrics.slices.inquiry import Inquiry, Subject
from reportgen.metrics.slices.search import Conditions, Search, cost, members
from reportgen.results import Slice

MOST_SLICES, MOST_EXPLAINED = 6, 3
# A slice is told of one class only if that gives this much more evidence, since a large class has most of it anyway.
ALL_ROWS_FIRST = 3
# A larger table is searched in a sample of this many wrong rows and twice as many right ones, and tested whole.
SEARCHED_ERRORS = 20_000


class Proven(NamedTuple):
    """`rows` are all that meet the conditions. Its test had to reach the surprise `needed`, and beat it by `margin`."""

    inquiry: Inquiry
    conditions: Conditions
    rows: Ints
    margin: float
    needed: float


class Findings(NamedTuple):
    """The worst first. `are_repeats` says whether rows err together beyond what the slices explain."""

    slices: list[Slice]
    has_more: bool
    are_repeats: bool


def weak_slices(subject: Subject) -> Findings:
    known, has_more = subject.strata, False
    slices: list[Slice] = []
    best = [own for question in subject.questions if (own := _best(Inquiry(subject, question), known))]
    for _ in range(2 * MOST_SLICES):
        if not best:
            break
        first = max(best, key=lambda own: own.margin + ALL_ROWS_FIRST * (own.inquiry.question.label is None))
        inquiry, conditions, rows, needed = first.inquiry, first.conditions, first.rows, first.needed
        is_of_time = all(subject.features[own.feature].column == subject.time for own in conditions)
        if not is_of_time and inquiry.is_weak(rows, needed):
            found = inquiry.described(conditions, rows, needed)
            if len(slices) == MOST_SLICES:
                has_more = True
                break
            if found.is_explained and sum(own.is_explained for own in slices) == MOST_EXPLAINED:
                # Any model with skill has no end of these, and they must not crowd out the others.
                has_more, best = True, [own for own in best if own is not first]
                continue
            slices.append(found)
        known = distinct([known, subject.marked(rows) & inquiry.is_asked])[1]
        best = _renewed(best, known)
    return Findings(sorted(slices, key=_mildness), has_more, subject.dependence(subject.everything, known).is_evident)


def _mildness(own: Slice) -> tuple[bool, float]:
    """A substantial excess that nothing explains comes first."""
    return own.is_explained or own.is_slight, own.expected - own.error_rate.at_least


def _renewed(stale: list[Proven], known: Ints) -> list[Proven]:
    """Evidence mostly falls once a slice is known, so a question that trailed need not be searched again yet."""
    fresh: list[Proven] = []
    stale = sorted(stale, key=lambda own: own.margin)
    while stale and stale[-1].margin >= max((own.margin for own in fresh), default=0):
        fresh += filter(None, [_best(stale.pop().inquiry, known)])
    return fresh + stale


def _best(inquiry: Inquiry, known: Ints) -> Proven | None:
    """`known` has each row's stratum."""
    if inquiry.tested.wrong.all() or not inquiry.tested.wrong.any():
        return None
    features, chances, tried = inquiry.subject.features, inquiry.chances(inquiry.tested, known), []
    for conditions in dict.fromkeys(_proposals(inquiry, known)):
        rows, needed = members(conditions, features), cost(conditions, len(features)) - math.log(inquiry.alpha)
        if inquiry.is_large_enough(rows):
            margin = inquiry.trials(inquiry.tested, rows, chances, known).surprise() - needed
            tried.append(Proven(inquiry, conditions, rows, round(margin, 6), needed))
    return max((own for own in tried if own.margin > 0), key=lambda own: own.margin, default=None)


def _proposals(inquiry: Inquiry, known: Ints) -> Iterator[Conditions]:
    """Weights hide a slice in their noise, but may also make one, so the search runs with and without them."""
    subject, tested = inquiry.subject, inquiry.tested
    inflation = subject.dependence(tested, known).inflates
    unweighted = tested._replace(mass=tested.cases, squares=tested.cases)
    for own in [unweighted] if subject.rows.weight is None else [unweighted, tested]:
        mass, chances = own.mass * (own.mass.sum() / own.squares.sum() / inflation), inquiry.chances(own, known)
        fewest = (subject.smallest if subject.rival is None else 1) * mass.sum() / own.cases.sum() * (1 - 1e-9)
        whole = Search(subject.features, own.rows, mass, own.wrong, chances, fewest)
        if len(mass) <= 4 * SEARCHED_ERRORS:
            yield from (found.conditions for found in whole.proposals())
            continue
        drawn, stands_for = _drawn(own.wrong)
        part = Search(
            subject.features, own.rows[drawn], mass[drawn] * stands_for, own.wrong[drawn], chances[drawn], fewest
        )
        yield from (whole.refitted(found).conditions for found in part.proposals()[:2])


def _drawn(wrong: Bools) -> tuple[Ints, Floats]:
    """A sample, and how many rows each of its own stands for."""
    errors = int(wrong.sum())
    chance = np.where(wrong, SEARCHED_ERRORS / errors, 2 * SEARCHED_ERRORS / (len(wrong) - errors)).clip(max=1)
    drawn = np.flatnonzero(np.random.default_rng(0).random(len(wrong)) < chance)
    return drawn, 1 / chance[drawn]
