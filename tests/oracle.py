"""What a report should say, worked out from the raw arrays by scikit-learn, statsmodels and NumPy alone."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

NO_ANSWER = -1
BINS = 15


class Figure(NamedTuple):
    """`limits` is None where no outside method gives the interval."""

    value: float
    is_share: bool = False
    limits: tuple[float, float] | None = None


class Counts(NamedTuple):
    tp: float
    fp: float
    fn: float
    tn: float
    unanswered: float = 0

    def sides(self, name):
        """What counts for a rate or an F-score, and what against it."""
        tp, fp, fn, tn, unanswered = self
        if re.fullmatch(r"f[\d.]+", name):
            cost = float(name[1:]) ** 2
            return (1 + cost) * tp, fp + cost * fn
        return {
            "precision": (tp, fp),
            "recall": (tp, fn),
            "specificity": (tn, fp + unanswered),
            "npv": (tn, fn),
            "false positive rate": (fp, tn + unanswered),
            "false negative rate": (fn, tp),
            "false discovery rate": (fp, tp),
            "false omission rate": (fn, tn),
            "selection rate": (tp + fp, fn + tn + unanswered),
        }[name]

    def rate(self, name):
        good, bad = self.sides(name)
        return good / (good + bad) if good + bad else np.nan


def binomial_limits(good, bad, alpha=0.05):
    return proportion_confint(good, good + bad, alpha, "beta" if min(good, bad) < 10 else "wilson")


def first_groups(groups, printed):
    """The 20 least accurate, after those at the start of the printed list that are out of that order."""
    by_accuracy = sorted(groups, key=lambda name: groups[name].right.mean())
    lists = ([*printed[:own], *(name for name in by_accuracy if name not in printed[:own])][:20] for own in range(6))
    return next((names for names in lists if names == printed), by_accuracy[:20])


@dataclass(frozen=True, eq=False)
class Rows:
    """One model's answers. `truth` and `said` hold positions in `labels` or, for label sets, a 0/1 column for each.

    `scores` has a column for each label. A scenario is not `sampled`, and its weights are expected counts.
    """

    labels: list[str]
    truth: np.ndarray
    said: np.ndarray
    scores: np.ndarray | None = None
    weight: np.ndarray | None = None
    by: dict[str, np.ndarray] = field(default_factory=dict)
    positive: str | None = None
    sampled: bool = True

    @property
    def multilabel(self):
        return self.truth.ndim == 2

    @cached_property
    def mass(self):
        return np.ones(len(self.truth)) if self.weight is None else self.weight

    @cached_property
    def right(self):
        return (self.truth == self.said).all(axis=1) if self.multilabel else self.truth == self.said

    def _columns(self, values):
        return values.astype(bool) if self.multilabel else values[:, None] == np.arange(len(self.labels))

    @cached_property
    def is_true(self):
        return self._columns(self.truth)

    @cached_property
    def is_said(self):
        return self._columns(self.said)

    def counts(self, label, flagged=None):
        column = self.labels.index(label)
        true, said = self.is_true[:, column], self.is_said[:, column] if flagged is None else flagged
        blank = self.said == NO_ANSWER if flagged is None and not self.multilabel else np.zeros_like(true)
        cells = true & said, ~true & said, true & ~said, ~true & ~said & ~blank, ~true & blank
        return Counts(*(self.mass[cell].sum() for cell in cells))

    def support(self, label):
        return self.mass[self.is_true[:, self.labels.index(label)]].sum()

    def scores_of(self, label):
        """Whether each row has the label, and its score for it."""
        column = self.labels.index(label)
        return self.is_true[:, column], self.scores[:, column]

    @cached_property
    def confusion(self):
        """The truth is in rows. The last column is for rows without an answer."""
        every = [*range(len(self.labels)), NO_ANSWER]
        return metrics.confusion_matrix(self.truth, self.said, labels=every, sample_weight=self.mass)[:-1]

    @cached_property
    def weakest_first(self):
        true = filter(self.support, self.labels)
        return sorted(true, key=lambda label: (self.counts(label).rate("f1"), -self.support(label)))

    def groups(self, columns):
        """The rows of each group, by its values in these columns."""
        groups = {}
        for values in product(*(np.unique(self.by[column]).tolist() for column in columns)):
            kept = np.all([self.by[column] == value for column, value in zip(columns, values, strict=True)], axis=0)
            arrays = {name: getattr(self, name) for name in ("truth", "said", "scores", "weight")}
            if kept.any():
                taken = {name: array[kept] for name, array in arrays.items() if array is not None}
                groups[" · ".join(values)] = replace(self, by={}, **taken)
        return groups

    def _share(self, good, bad):
        if not good + bad:
            return Figure(np.nan)
        return Figure(good / (good + bad), True, binomial_limits(good, bad) if self.weight is None else None)

    def figure(self, name, label=None):
        """By the name that a report prints, such as 'Macro F1' or 'Recall for ill'."""
        name, _, named = name.partition(" for ")
        name, label = name.lower(), named or label
        if name in ("roc auc", "average precision"):
            score = metrics.roc_auc_score if name == "roc auc" else metrics.average_precision_score
            ranked = [label or self.positive] if label or self.positive else self.labels
            return Figure(np.mean([score(*self.scores_of(one), sample_weight=self.weight) for one in ranked]))
        return self._overall(name) if label is None else self._of_class(name, self.counts(label))

    def _of_class(self, name, counts):
        if not re.fullmatch(r"f[\d.]+", name):
            return self._share(*counts.sides(name))
        # F1 is 2J ÷ (1 + J), where J is the share of hits among hits and errors.
        limits = self._share(counts.tp, counts.fp + counts.fn).limits if name == "f1" else None
        return Figure(counts.rate(name), False, limits and tuple(2 * end / (1 + end) for end in limits))

    def _overall(self, name):
        pair, weights = (self.truth, self.said), {"sample_weight": self.weight}
        right, wrong = self.mass[self.right].sum(), self.mass[~self.right].sum()
        match name.split():
            case ["accuracy"] | ["exact", "match"]:
                return self._share(right, wrong)
            case ["error", "rate"]:
                return self._share(wrong, right)
            case ["micro" | "macro" | "weighted" | "samples" as average, measure]:
                return self._average(average, measure)
            case ["balanced", "accuracy"]:
                return Figure(np.nanmean([self.counts(label).rate("recall") for label in self.labels]), True)
            case [kind, "kappa"]:
                return Figure(metrics.cohen_kappa_score(*pair, weights=None if kind == "cohen's" else kind, **weights))
            case ["mcc"]:
                return Figure(metrics.matthews_corrcoef(*pair, **weights))
            case ["hamming", "loss"]:
                return Figure(metrics.hamming_loss(*pair, **weights), True)
        return self._of_scores(name)

    def _average(self, average, measure):
        is_rate = measure in ("precision", "recall")
        precision, recall, f_score, _ = metrics.precision_recall_fscore_support(
            self.truth,
            self.said,
            beta=1 if is_rate else float(measure[1:]),
            labels=None if self.multilabel else np.flatnonzero((self.is_true | self.is_said).any(axis=0)),
            average=average,
            sample_weight=self.weight,
            zero_division=0,
        )
        return Figure({"precision": precision, "recall": recall}.get(measure, f_score), is_rate)

    @property
    def claims(self):
        """The probabilities that calibration judges, after whether each came true."""
        if self.multilabel:
            return self.is_true.ravel(), self.scores.ravel()
        if self.positive:
            return self.scores_of(self.positive)
        return self.scores.argmax(axis=1) == self.truth, self.scores.max(axis=1)

    @property
    def calibration(self):
        """For each bin that has any: the mean stated probability, and how many came true and how many did not."""
        happened, stated = self.claims
        place = np.digitize(stated, np.linspace(0, 1, BINS + 1)[1:-1] + 1e-12)
        bins = (place == one for one in np.unique(place))
        return [(stated[own].mean(), happened[own].sum(), (~happened[own]).sum()) for own in bins]

    def _of_scores(self, name):
        if top := re.fullmatch(r"top-(\d+) accuracy", name):
            within = metrics.top_k_accuracy_score(self.truth, self.scores, k=int(top[1]), normalize=False)
            return self._share(within, len(self.truth) - within)
        if name == "calibration error (ece)":
            gaps = sum(abs(stated * (true + false) - true) for stated, true, false in self.calibration)
            return Figure(gaps / len(self.claims[0]), True)
        outcomes, stated = self.claims if self.multilabel or self.positive else (self.is_true, self.scores)
        if name == "brier score":
            return Figure(np.square(stated - outcomes).sum() / len(stated))
        return Figure({"log loss": metrics.log_loss}[name](outcomes, stated))

    def thresholds(self, label):
        """The counts at every threshold that flags other rows than the last, from the highest down."""
        scores = self.scores_of(label)[1]
        return {level: self.counts(label, scores >= level) for level in [np.inf, *np.unique(scores)[::-1]]}

    def at_prevalence(self, prevalence):
        """The same binary model, where the positive class has this share of the rows."""
        own = self.counts(self.positive)
        found, cleared = prevalence * own.rate("recall"), (1 - prevalence) * own.rate("specificity")
        counts = Counts(found, 1 - prevalence - cleared, prevalence - found, cleared)
        return {"Accuracy": found + cleared, "Precision": counts.rate("precision"), "F1": counts.rate("f1")}
