"""One question about one model: the test of a slice, and its figures."""

import math
from typing import Any

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics.sample import Sample
from reportgen.metrics.scored import ScoredRows, are_probabilities
from reportgen.metrics.slices.dependence import Dependence, Outcomes, choose_key, measure_dependence, trials
from reportgen.metrics.slices.questions import Question, questions, strata_by_difficulty
from reportgen.metrics.slices.search import Conditions
from reportgen.metrics.slices.tail import Trials
from reportgen.predictions import Predictions
from reportgen.results import Estimate, Settings, Slice

# A real excess is reported from this ratio of the odds of an error, inside the slice to outside it.
SMALLEST_ODDS_RATIO = 1.3
# Where a class is rarer, by the second number of standard errors, a sound model misses more of it: in log odds, by up
# to the first number of times as much.
SCARCITY_EXPLAINS, SCARCE_FOR_CERTAIN = 4, 2.5
# A model foresees its misses only if its probabilities add up to this share of the cases.
FORESEEN = 0.7


class Subject:
    """One model's errors or, given a `rival`, the rows that it gets wrong and the rival right."""

    def __init__(self, rows: Predictions, model: int, rival: int | None, settings: Settings, alpha: float) -> None:
        assert rows.features is not None
        self.rows, self.model, self.rival, self.features = rows, model, rival, rows.features.searched
        self.time = rows.features.time
        self.alpha, self.fewest_units = alpha, settings.smallest_named
        self.smallest = max(settings.min_group, settings.smallest_named)
        whole = Sample(rows.cells, model)
        self.questions, self.strata = list(questions(whole, self.smallest)), strata_by_difficulty(rows, whole)
        cases = np.ones(len(rows.truth)) if rows.count is None else rows.count
        mass, squares = (cases if part is None else part for part in (rows.weight, rows.weight_squares))
        self.everything = Outcomes(np.arange(len(cases)), cases, mass, squares, self.questions[0].wrong(rows, model))
        self.key = choose_key(rows, self.everything, self.strata)

    def marked(self, rows: Ints) -> Bools:
        marks = np.zeros(len(self.strata), bool)
        marks[rows] = True
        return marks

    def dependence(self, outcomes: Outcomes, known: Ints) -> Dependence:
        return measure_dependence(self.key, outcomes, known)


class Inquiry:
    """`outcomes` are those of the rows that the question is asked of, and `tested` those that can answer it."""

    def __init__(self, subject: Subject, question: Question) -> None:
        self.subject, self.question, self.alpha = subject, question, subject.alpha * question.share
        self.is_asked = question.asked_of(subject.rows)
        self.outcomes = self.tested = subject.everything._replace(wrong=question.wrong(subject.rows, subject.model))
        if not self.is_asked.all():
            self.outcomes = self.tested = self.outcomes.take(np.flatnonzero(self.is_asked))
        if subject.rival is not None:
            self.rival_is_wrong = question.wrong(subject.rows, subject.rival)[self.outcomes.rows]
            self.tested = self.outcomes.take(self.outcomes.wrong != self.rival_is_wrong)

    def chances(self, outcomes: Outcomes, known: Ints) -> Floats:
        """A model that gains less in a slice than elsewhere has not got worse there."""
        chances = outcomes.chances(known)
        return chances if self.subject.rival is None else np.maximum(chances, 0.5)

    def is_large_enough(self, rows: Ints) -> bool:
        """The figures of a few rows, or of a few people's rows, would describe them."""
        subject, key, rows = self.subject, self.subject.key, rows[self.is_asked[rows]]
        if subject.everything.cases[rows].sum() < subject.smallest or len(rows) == len(self.outcomes.rows):
            return False
        return key is None or key.limit < math.inf or len(np.unique(key.unit[rows])) >= subject.fewest_units

    def trials(self, outcomes: Outcomes, rows: Ints, chances: Floats, known: Ints) -> Trials:
        """The rows outside a slice show how far errors come together, since a weak slice is itself such a lump."""
        subject, inside = self.subject, self.subject.marked(rows)[outcomes.rows]
        dependence = subject.dependence(outcomes.take(~inside), known) if subject.key else Dependence()
        within = np.flatnonzero(inside)
        return trials(subject.key, dependence, outcomes.take(within), chances[within])

    def is_weak(self, rows: Ints, needed: float) -> bool:
        """Against the class mix alone, and by enough to matter."""
        subject, tested = self.subject, self.tested
        chances = self.chances(tested, subject.strata)
        own = self.trials(tested, rows, chances, subject.strata)
        excess = _log_odds(own.rate) - _log_odds(own.expected)
        if subject.rival is None:
            outside = tested.mass * ~subject.marked(rows)[tested.rows]
            excess -= _log_odds(outside @ tested.wrong / outside.sum()) - _log_odds(outside @ chances / outside.sum())
        return own.surprise() > needed and excess >= math.log(SMALLEST_ODDS_RATIO)

    def described(self, conditions: Conditions, rows: Ints, needed: float) -> Slice:
        subject, outcomes, label = self.subject, self.outcomes, self.question.label
        inside, chances = subject.marked(rows)[outcomes.rows], outcomes.chances(subject.strata)
        own, (low, high) = outcomes.take(inside), self.trials(outcomes, rows, chances, subject.strata).limits(needed)
        mass, wrong = float(own.mass.sum()), float(own.mass[own.wrong].sum())
        expected = float(own.mass @ (chances if subject.rival is None else self.rival_is_wrong)[inside] / mass)
        rate, total = min(wrong / mass, 1.0), float(outcomes.mass.sum())
        base_rates = float(mass / subject.everything.mass[rows].sum()), float(total / subject.everything.mass.sum())
        return Slice(
            conditions=[condition.saved(subject.features) for condition in conditions],
            label=None if label is None else subject.rows.labels[label],
            n=round(own.cases.sum()),
            errors=round(own.cases[own.wrong].sum()),
            error_rate=Estimate(rate, float(min(low, rate)), float(max(high, rate))),
            expected=expected,
            elsewhere=float(np.average(outcomes.wrong[~inside], weights=outcomes.mass[~inside])),
            kind=self.question.kind,
            share_of_rows=mass / total,
            share_of_errors=min(wrong / float(outcomes.mass[outcomes.wrong].sum()), 1.0),
            base_rates=None if label is None else base_rates,
            is_scarce=self._is_scarce(rows, *base_rates, _log_odds(low) - _log_odds(expected)),
            is_foreseen=self._is_foreseen(rows, mass, low),
        )

    def _is_foreseen(self, rows: Ints, cases: float, low: float) -> bool:
        """Whether the model's own probabilities expect about as many cases of the class there, and as many misses."""
        subject, label = self.subject, self.question.label
        scores, is_of_misses = subject.rows.models[subject.model].scores, self.question.kind == "misses"
        if not is_of_misses or subject.rival is not None or not scores or scores.kind == "confidence":
            return False
        if (label not in scores.classes and scores.kind != "positive") or not are_probabilities(
            subject.rows, subject.model
        ):
            return False
        scored = ScoredRows(subject.rows.take(rows), subject.model, are_probabilities=True)
        values = scored.as_probabilities(scored.values[scores.classes.index(label) if label in scores.classes else 0])
        stated = (values if label in scores.classes else 1 - values) * subject.everything.mass[rows][~scored.unscored]
        would_miss = self.question.wrong(scored.rows, subject.model)
        return bool(stated.sum() >= FORESEEN * cases and stated[would_miss].sum() >= low * stated.sum())

    def _is_scarce(self, rows: Ints, here: float, overall: float, excess: float) -> bool:
        """Whether the class is so much rarer in the slice as to explain its certain excess of errors."""
        if self.question.label is None or self.subject.rival is not None:
            return False
        error = math.sqrt(overall * max(1 - overall, 0) / self.subject.everything.cases[rows].sum())
        rarer = _log_odds(overall) - _log_odds(here)
        return overall - here > SCARCE_FOR_CERTAIN * error and SCARCITY_EXPLAINS * rarer >= excess


def _log_odds(rate: Any) -> float:
    return math.log((rate + 1e-9) / (1 - rate + 1e-9))
