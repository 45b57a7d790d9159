"""Whatever the mix of options, and however little data, a valid input gives a whole report."""

import numpy as np
import pytest

import reportgen
from tests.helpers import from_matrix, leaked_values, saved_text
from tests.notebooks import assert_agrees


class RandomInput:
    """Draws at random, within what docs/input.md asks of an input."""

    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        self.rows, self.classes = random.choice([1, 2, 3, 8, 60, 400]), random.choice([1, 2, 2, 3, 7, 30])
        self.multilabel = bool(self.classes > 1 and self.sometimes(0.25))
        self.truth, self.names = self.labels(), "abc"[: random.choice([1, 1, 2, 3])]
        self.weight = random.lognormal(0, 2, self.rows) * ~self.gaps(0.1) if self.sometimes() else None
        self.kind = None
        if self.sometimes(0.5):
            self.kind = "proba" if self.multilabel else str(random.choice(["score", "proba", "confidence"]))
        # A score speaks for one class against another, even if no row has that other.
        self.every_class = list(range(max(self.classes, 2) if self.kind else self.classes))
        self.is_binary = len(self.every_class) == 2
        derived = (self.kind == "proba" or (self.kind == "score" and self.is_binary)) and self.sometimes(0.4)
        self.models = None if derived else {name: self.model() for name in self.names}
        self.options = self.sampling_options() | self.score_options()
        self.options |= {"multilabel": True} if self.multilabel else self.class_options()

    def sometimes(self, chance=0.3):
        return self.random.random() < chance

    def gaps(self, share):
        """Rows that lack something. The first never does, so that there is always one to audit."""
        return (self.random.random(self.rows) < share) & (np.arange(self.rows) > 0)

    def labels(self):
        if self.multilabel:
            return (self.random.random((self.rows, self.classes)) < self.random.random() ** 2).astype(int)
        return self.random.choice(self.classes, self.rows, p=self.random.dirichlet(np.full(self.classes, 0.7)))

    def model(self):
        keep = self.random.random(self.rows) < self.random.choice([0, 0.7, 1])
        said = np.where(keep[:, None] if self.multilabel else keep, self.truth, self.labels())
        return np.where(self.gaps(0.2), np.nan, said) if not self.multilabel and self.sometimes(0.15) else said

    def scores(self):
        values = self.random.dirichlet(np.ones(len(self.every_class)), self.rows).round(self.random.choice([1, 8]))
        values[self.gaps(0.2 * self.sometimes(0.2))] = np.nan
        return {"proba": values, "score": values[:, 0], "confidence": values.max(axis=1)}[self.kind]

    def sampling_options(self):
        random, rows, columns = self.random, self.rows, "gh"[: self.random.integers(1, 3)]
        options = {
            "weight": self.weight,
            "cluster": random.integers(random.choice([1, 3, 30]), size=rows) if self.sometimes() else None,
            "require": ["macro_f1>=0.5", "recall[*]>0.2"] if self.sometimes() else None,
        }
        if self.sometimes():
            options["by"] = {name: random.integers(3, size=rows) for name in columns}
            options["min_group"] = random.choice([1, 30])
        return options

    def score_options(self):
        if not self.kind:
            return {}
        has_threshold = self.multilabel or self.is_binary or self.kind == "score"
        return {
            self.kind: {f"s{name}": self.scores() for name in self.names},
            "logits": self.sometimes(0.2),
            "miss_cost": 3 if has_threshold and self.sometimes(0.7) else None,
        }

    def occurring(self, labels):
        counted = labels if self.weight is None else labels[self.weight > 0]
        return set(counted[~np.isnan(counted)].astype(int).tolist())

    def class_options(self):
        """The classes are listed wherever the rows alone would leave them in doubt."""
        true = self.occurring(self.truth)
        predicted = [self.occurring(said) for said in (self.models or {}).values()]
        named_alike = all(said <= true or true <= said for said in predicted)
        # A few predictions can seem, by chance, to show that the columns of scores are in another order.
        numbers_suffice = self.kind == "proba" and (self.models is None or self.rows >= 60)
        scores_are_tied = not self.kind or true == set(self.every_class) or numbers_suffice
        listed = self.sometimes() or not named_alike or not scores_are_tied
        needs_positive = self.kind == "score" and not self.is_binary
        positive = min(self.every_class if listed else true) if needs_positive or self.sometimes() else None
        options = {"ordinal": self.sometimes(), "positive": positive, "labels": self.every_class if listed else None}
        return options | ({"score_for": 0} if self.is_score_in_doubt(positive) else {})

    def is_score_in_doubt(self, positive):
        """A score that is never low may be a confidence, and --positive may go against the convention."""
        if self.kind != "score" or not self.is_binary:
            return False
        return positive == 0 or any(np.nanmin(score) > 0.45 for score in self.options["score"].values())

    def audit(self):
        return reportgen.audit(self.truth, self.models, **self.options)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(120))
def test_random_audits(seed):
    report = RandomInput(seed).audit()
    assert leaked_values(saved_text(report, "r.html")) == []
    assert reportgen.load(report.save("r.json")[0]).results == report.results
    if seed % 2:
        assert_agrees(report.results)


@pytest.mark.parametrize(
    ("printed", "faulty", "leak"),
    [
        ("<td>17</td>", "<td>nan</td>", "nan"),
        ("<td>17</td>", "<td>None</td>", "None"),
        ("<td>17</td>", "<td>-inf</td>", "inf"),
        ("<td>17</td>", "<td>NaN%</td>", "NaN"),
        ("<mn>17</mn>", "<mn>Infinity</mn>", "Infinity"),
        ('<path d="M', '<path d="Mnan ', "nan"),
    ],
)
def test_the_guard_sees_a_value_that_leaks_into_one_cell_formula_or_mark(printed, faulty, leak):
    page = saved_text(from_matrix([[50, 17], [4, 29]]), "r.html")
    assert leaked_values(page.replace(printed, faulty, 1)) == [leak]
