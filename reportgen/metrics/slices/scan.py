"""From proposals to proven slices. A further slice must be weak beyond what the earlier ones explain."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from reportgen.arrays import Bools, Floats, Ints, distinct
from reportgen.metrics.sample import Sample
from reportgen.metrics.slices.dependence import Dependence, Key, Outcomes, choose_key, measure_dependence, trials
from reportgen.metrics.slices.questions import Question, questions, strata
from reportgen.metrics.slices.search import Conditions, Search, cost, members
from reportgen.metrics.slices.tail import Trials
from reportgen.predictions import Predictions
from reportgen.results import Settings

MOST_SLICES = 6
# A real excess is reported from this ratio of the odds of an error, inside the slice to outside it.
SMALLEST_ODDS_RATIO = 1.3
# A larger table is searched in a sample of this many wrong rows and twice as many right ones, and tested whole.
SEARCHED_ERRORS = 25_000


class Proven(NamedTuple):
    """`rows` are all that meet the conditions. Its test had to reach the surprise `needed`, and beat it by `margin`."""

    question: Question
    conditions: Conditions
    rows: Ints
    margin: float
    needed: float


class Scanner:
    """Of one model's errors or, given a `rival`, of the rows that the rival gets right and the model wrong."""

    def __init__(self, rows: Predictions, model: int, rival: int | None, settings: Settings, share: float) -> None:
        assert rows.features is not None
        self.rows, self.model, self.rival, self.features = rows, model, rival, rows.features.searched
        self.settings, self.alpha = settings, (1 - settings.level) * share
        count = np.ones(len(rows.truth)) if rows.count is None else rows.count
        mass, squares = (count if part is None else part for part in (rows.weight, rows.weight_squares))
        whole = Sample(rows.cells, model)
        self.questions, self.strata = list(questions(whole, settings.min_group)), strata(rows, whole)
        self.everything = Outcomes(np.arange(len(count)), count, mass, squares, self.questions[0].wrong(rows, model))
        self.key: Key | None = choose_key(rows, self.everything, self.strata)

    @cached_property
    def _found(self) -> list[Proven]:
        return list(islice(self._search(), MOST_SLICES + 1)) if self.features else []

    @property
    def slices(self) -> list[Proven]:
        return self._found[:MOST_SLICES]

    @property
    def has_more(self) -> bool:
        return len(self._found) > MOST_SLICES

    def _search(self) -> Iterator[Proven]:
        """In the order of their evidence. Each is followed by a new search, in strata that it splits."""
        known = self.strata
        best = [own for question in self.questions if (own := self._best(question, known))]
        for _ in range(2 * MOST_SLICES):
            if not best:
                return
            found = max(best, key=lambda own: own.margin)
            if self._is_weak(found):
                yield found
            inside = np.zeros(len(known), bool)
            inside[found.rows] = True
            known = distinct([known, inside & found.question.asked_of(self.rows)])[1]
            best = self._renewed(best, known)

    def _renewed(self, stale: list[Proven], known: Ints) -> list[Proven]:
        """Evidence mostly falls once a slice is known, so a question that trailed need not be searched again yet."""
        fresh: list[Proven] = []
        stale = sorted(stale, key=lambda own: own.margin)
        while stale and stale[-1].margin >= max((own.margin for own in fresh), default=0):
            fresh += filter(None, [self._best(stale.pop().question, known)])
        return fresh + stale

    def outcomes(self, question: Question, model: int) -> Outcomes:
        return self.everything._replace(wrong=question.wrong(self.rows, model)).take(question.asked_of(self.rows))

    def _tested(self, question: Question) -> Outcomes:
        """Only the rows on which two models differ tell them apart."""
        own = self.outcomes(question, self.model)
        return own if self.rival is None else own.take(own.wrong != self.outcomes(question, self.rival).wrong)

    def _chances(self, outcomes: Outcomes, known: Ints) -> Floats:
        """A model that gains less in a slice than elsewhere has not got worse there."""
        return np.maximum(outcomes.chances(known), 0 if self.rival is None else 0.5)

    def _best(self, question: Question, known: Ints) -> Proven | None:
        outcomes = self._tested(question)
        if outcomes.wrong.all() or not outcomes.wrong.any():
            return None
        chances, tried = self._chances(outcomes, known), []
        for conditions in dict.fromkeys(self._proposals(outcomes, known)):
            rows = members(conditions, self.features)
            needed = cost(conditions, len(self.features)) - math.log(self.alpha * question.share)
            if self._is_large_enough(question, rows):
                margin = self.trials(outcomes, rows, chances, known).surprise() - needed
                tried.append(Proven(question, conditions, rows, margin, needed))
        return max((own for own in tried if own.margin > 0), key=lambda own: round(own.margin, 6), default=None)

    def _proposals(self, outcomes: Outcomes, known: Ints) -> Iterator[Conditions]:
        """Weights hide a slice in their noise, but may also make one, so the search runs with and without them."""
        inflation = measure_dependence(self.key, outcomes, known).inflates
        unweighted = outcomes._replace(mass=outcomes.cases, squares=outcomes.cases)
        for own in [unweighted] if self.rows.weight is None else [unweighted, outcomes]:
            mass, chances = own.mass * own.mass.sum() / own.squares.sum() / inflation, self._chances(own, known)
            fewest = (self.settings.min_group if self.rival is None else 1) * mass.sum() / own.cases.sum() * (1 - 1e-9)
            whole = Search(self.features, own.rows, mass, own.wrong, chances, fewest)
            if (lot := _lots(own.wrong)) is None:
                yield from (found.conditions for found in whole.proposals())
                continue
            drawn = np.flatnonzero(lot)
            part = Search(self.features, own.rows[drawn], (mass * lot)[drawn], own.wrong[drawn], chances[drawn], fewest)
            yield from (whole.refitted(found).conditions for found in part.proposals()[:2])

    def _is_large_enough(self, question: Question, rows: Ints) -> bool:
        """The figures of a few rows, or of a few people's rows, would describe them."""
        rows = rows[question.asked_of(self.rows)[rows]]
        if self.everything.cases[rows].sum() < max(self.settings.min_group, self.settings.smallest_named):
            return False
        is_of_cases = self.key is not None and self.key.limit == math.inf
        return not (self.key and is_of_cases) or len(np.unique(self.key.unit[rows])) >= self.settings.smallest_named

    def inside(self, outcomes: Outcomes, rows: Ints) -> Bools:
        marked = np.zeros(len(self.strata), bool)
        marked[rows] = True
        return marked[outcomes.rows]

    def trials(self, outcomes: Outcomes, rows: Ints, chances: Floats, known: Ints) -> Trials:
        """The rows outside a slice show how far errors come together, since a weak slice is itself such a lump."""
        inside = self.inside(outcomes, rows)
        dependence = measure_dependence(self.key, outcomes.take(~inside), known) if self.key else Dependence()
        return trials(self.key, dependence, outcomes.take(inside), chances[inside])

    def _is_weak(self, found: Proven) -> bool:
        """Against the class mix alone, and by enough to matter."""
        outcomes = self._tested(found.question)
        chances, inside = self._chances(outcomes, self.strata), self.inside(outcomes, found.rows)
        own = self.trials(outcomes, found.rows, chances, self.strata)
        ratio = _odds(own.rate) / _odds(own.expected)
        if self.rival is None:
            mass = outcomes.mass * ~inside / (outcomes.mass @ ~inside)
            ratio /= _odds(mass @ outcomes.wrong) / _odds(mass @ chances)
        return own.surprise() > found.needed and ratio >= SMALLEST_ODDS_RATIO


def _odds(rate: Any) -> float:
    return (rate + 1e-12) / (1 - rate + 1e-12)


def _lots(wrong: Bools) -> Floats | None:
    """How many rows each one stands for in the sample, which is none if it is not drawn."""
    if len(wrong) <= 4 * SEARCHED_ERRORS:
        return None
    errors = int(wrong.sum())
    chance = np.where(wrong, SEARCHED_ERRORS / errors, 2 * SEARCHED_ERRORS / (len(wrong) - errors)).clip(max=1)
    return (np.random.default_rng(0).random(len(wrong)) < chance) / chance
