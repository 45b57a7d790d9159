"""What kind of result this is. Findings, verdict and explanation all read it, so they cannot disagree."""

from collections.abc import Iterator
from functools import cached_property

from reportgen.findings import thresholds
from reportgen.findings.facts import ClassFacts, Measured
from reportgen.findings.thresholds import reaches
from reportgen.metrics.judge import judge_of_labels, main_f1
from reportgen.metrics.task import TASKS
from reportgen.results import ClassResult, Comparison, Results, ScoreResult

_KAPPAS = ("kappa", "kappa_quadratic")


class Diagnosis:
    def __init__(self, results: Results) -> None:
        self.results, self.model, self.task = results, results.audited, TASKS[results.task]
        self.metrics = self.model.metrics
        self.accuracy, self.baseline = self.metrics["accuracy"], self.model.baselines["accuracy"]
        self.sampled = self.accuracy.low is not None
        every = self.model.classes
        occurring = {name: entry for name, entry in every.items() if entry.support or entry.fp}
        self.classes = occurring if self.task.exclusive else every
        self.true_classes = {name: entry for name, entry in every.items() if entry.support}
        first = next(iter(every.values()))
        self.total = first.total
        self.majority = max(every, key=lambda name: every[name].support)
        self.positive = results.positive if len(every) == 2 else None
        self.lead_id = main_f1(every[self.positive].support / self.total if self.positive else None)
        self.judge_id = judge_of_labels(self.task, results.settings, self.metrics, self.lead_id)
        self.lead = self.metrics[self.lead_id]
        self.gap = self.accuracy.or_zero - self.lead.or_zero
        self.unanswered = sum(count for _, predicted, count in self.model.confusion if predicted is None)
        self.unanswered += sum(row.count for row in self.model.overlaps if not row.answered)
        self.perfect = not self.unanswered and not any(entry.fn or entry.fp for entry in every.values())
        self.one_class = len(self.true_classes) == 1 and self.task.exclusive

    def figure(self, metric_id: str) -> Measured:
        """An overall figure of the audited model."""
        return Measured(self.task.metric(metric_id), self.metrics[metric_id], self.class_of(metric_id))

    def class_of(self, metric_id: str) -> str | None:
        """The class to name beside an overall figure, where it is that class's own."""
        positive, scores = self.results.positive, self.model.scores
        if metric_id in ("roc_auc", "average_precision"):
            # Either of two classes has the same ROC AUC.
            return scores.label if scores and positive and metric_id != "roc_auc" else None
        return positive if positive and metric_id in self.model.classes[positive].metrics else None

    @cached_property
    def weakest_first(self) -> list[str]:
        """The true classes by F1, the larger first on a tie."""
        entries = self.true_classes
        return sorted(entries, key=lambda name: (entries[name].metrics["f1"].or_zero, -entries[name].support))

    @cached_property
    def focus(self) -> ClassFacts:
        """The class that the lead metric is about, or else the weakest, preferring one that is clearly so."""
        weakest = (self.weak_classes or self.weakest_first or [self.majority])[0]
        name = self.positive if self.lead_id == "f1" and self.positive else weakest
        entry = self.model.classes[name]
        recall, precision, missed = (
            Measured(self.task.metric(rate), entry.metrics[rate])
            for rate in ("recall", "precision", "false_negative_rate")
        )
        is_whole = not (self.results.weighted or entry.predicted % 1 or entry.tp % 1)
        return ClassFacts(name, entry, recall, precision, missed, is_whole)

    @property
    def mostly_misses(self) -> bool:
        """Whether the focus class has at least as many misses as false alarms."""
        return 0 < self.focus.counts.fn >= self.focus.counts.fp

    @property
    def too_few_rows(self) -> bool:
        return reaches(self.accuracy.at_most - self.accuracy.at_least, thresholds.USELESS_INTERVAL)

    @property
    def constant_answer(self) -> str | None:
        """The only class that is ever predicted, if there is just one."""
        predicted = [name for name, entry in self.classes.items() if entry.predicted]
        return predicted[0] if len(predicted) == 1 and not self.unanswered and self.task.exclusive else None

    @property
    def inverted(self) -> bool:
        """Clearly worse than chance, and right more often than not once the two labels are swapped."""
        if len(self.classes) != 2 or self.one_class or not self.task.exclusive:
            return False
        return self.metrics["mcc"].at_most < 0 and self.swapped_accuracy > 0.5

    @property
    def swapped_accuracy(self) -> float:
        return sum(entry.fp for entry in self.classes.values()) / self.total

    @cached_property
    def renaming(self) -> tuple[float, dict[str, str]] | None:
        """The accuracy of a one-to-one renaming of the predictions, if one gains enough to suggest a mix-up."""
        if len(self.classes) < 3 or not self.task.exclusive or self.results.n < 5 * len(self.classes):
            return None
        renamed: dict[str, str] = {}
        taken, right = set(), 0.0
        for true, predicted, count in sorted(self.model.confusion, key=lambda cell: -cell[2]):
            if predicted is not None and predicted not in renamed and true not in taken:
                renamed[predicted] = true
                taken.add(true)
                right += count
        gain = right / self.total - max(self.accuracy.at_most, self.baseline)
        return (right / self.total, renamed) if reaches(gain, thresholds.MISMATCH_GAIN) else None

    @property
    def is_unusable(self) -> bool:
        """Whether the data is so doubtful that no further conclusion may be drawn from it."""
        scores_decide = self.model.threshold_is_default
        return self.one_class or self.inverted or bool(self.renaming) or (scores_decide and self.scores_inverted)

    @property
    def scores_inverted(self) -> bool:
        auc = self.metrics.get("roc_auc")
        return auc is not None and auc.high is not None and auc.high < 0.5

    @property
    def beats_baseline(self) -> bool:
        return round(self.accuracy.or_zero - self.baseline, 12) > 0

    @property
    def shows_skill(self) -> bool:
        """Whether agreement is clearly beyond chance, which it can be below the majority's accuracy."""
        return any(round(self.metrics[name].at_least, 12) > 0 for name in _KAPPAS if name in self.metrics)

    @property
    def lacks_skill(self) -> bool:
        if self.perfect or not self.task.exclusive:
            return not self.perfect and self.metrics["micro_f1"].or_zero <= self.model.baselines["micro_f1"]
        return not self.shows_skill and round(self.accuracy.at_least - self.baseline, 12) <= 0

    @property
    def has_little_skill(self) -> bool:
        """A rare class lowers MCC, and many classes lower balanced accuracy, so both must be low."""
        if self.lacks_skill or not self.task.exclusive:
            return False
        agreement = max(self.metrics[name].or_zero for name in ("mcc", "kappa_quadratic") if name in self.metrics)
        lead = self.metrics["balanced_accuracy"].or_zero / self.model.baselines["balanced_accuracy"]
        return not reaches(agreement, thresholds.LITTLE_SKILL) and not reaches(lead, thresholds.LITTLE_SKILL_RATIO)

    @property
    def costs(self) -> tuple[float, float, float] | None:
        """Of the model's errors, of flagging nothing, and of flagging everything."""
        if not self.results.settings.has_costs or self.positive is None:
            return None
        entry, cost = self.model.classes[self.positive], self.results.settings.cost
        return cost(entry.fn, entry.fp + entry.unanswered), cost(entry.support, 0), cost(0, entry.others)

    @property
    def costs_more_than_no_model(self) -> bool:
        return bool(self.costs and self.costs[0] > min(self.costs) and not self.model.threshold_is_default)

    @property
    def is_cut_by_us(self) -> bool:
        """Whether reportgen made the predictions, at its default threshold, from scores that clearly have skill."""
        auc = self.metrics.get("roc_auc")
        return self.model.threshold_is_default and auc is not None and auc.at_least > 0.5

    @cached_property
    def threshold_misfits(self) -> bool:
        """Whether those predictions look poor, and another threshold would do much better."""
        if not self.is_cut_by_us or not self.model.scores or self.is_unusable:
            return False
        hides_errors = self.task.exclusive and (self.misleads or not self.beats_baseline)
        looks_poor, seems_unskilled = hides_errors or self.weak_classes, self.lacks_skill or self.has_little_skill
        gain = max(_f1_gains(self.model.scores, self.model.classes, both=bool(self.positive)), default=0)
        is_fault_of_threshold = (looks_poor or seems_unskilled) and reaches(gain, thresholds.THRESHOLD_GAIN)
        return bool(self.never_predicted or is_fault_of_threshold or (seems_unskilled and self.ranks_well))

    @property
    def ranks_well(self) -> bool:
        auc = self.metrics.get("roc_auc")
        return auc is not None and auc.at_least > 0.5 and auc.or_zero >= thresholds.GOOD_RANKING

    @property
    def misleads(self) -> bool:
        """A gap that comes only from classes that are never true is no fault of accuracy."""
        own = self.accuracy.or_zero - self.mean_f1_of_true_classes if self.lead_id == "macro_f1" else self.gap
        return not self.one_class and reaches(min(self.gap, own), thresholds.DISAGREEMENT)

    @property
    def understates(self) -> bool:
        return reaches(-self.gap, thresholds.DISAGREEMENT)

    @cached_property
    def never_predicted(self) -> list[str]:
        found = [name for name, entry in self.true_classes.items() if not entry.predicted]
        return sorted(found, key=lambda name: -self.true_classes[name].support)

    @cached_property
    def only_predicted(self) -> list[str]:
        return [name for name, entry in self.classes.items() if not entry.support]

    @cached_property
    def mean_f1_of_true_classes(self) -> float:
        return sum(entry.metrics["f1"].or_zero for entry in self.true_classes.values()) / max(len(self.true_classes), 1)

    @cached_property
    def weak_classes(self) -> list[str]:
        """The classes whose F1 is far below the overall figure, and clearly so. The weakest comes first."""
        overall = self.metrics["micro_f1"].or_zero
        f1 = {name: self.true_classes[name].metrics["f1"] for name in self.weakest_first}
        return [
            name
            for name, own in f1.items()
            if reaches(overall - own.or_zero, thresholds.WEAK_CLASS)
            and reaches(overall - own.at_most, thresholds.WEAK_CLASS_FOR_CERTAIN)
        ]

    @property
    def label_accuracy(self) -> float:
        return 1 - self.metrics["hamming_loss"].or_zero

    @property
    def share_of_absent_labels(self) -> float:
        """The per-label accuracy of predicting no label at all."""
        return 1 - sum(entry.support for entry in self.classes.values()) / (self.total * len(self.classes))

    @property
    def labels_are_sparse(self) -> bool:
        return self.share_of_absent_labels > thresholds.SPARSE_LABELS

    @property
    def empty_rows(self) -> float:
        return sum(overlap.count for overlap in self.model.overlaps if overlap.exact and not overlap.tp)

    @property
    def comparisons(self) -> list[Comparison]:
        """The audited model against each of the others."""
        return [comparison for comparison in self.results.comparisons if comparison.b == self.model.name]


def _f1_gains(scores: ScoreResult, classes: dict[str, ClassResult], both: bool) -> Iterator[float]:
    """What the threshold of best F1 adds to each class's F1. That of a large class barely moves, so `both` count."""
    for best in (choice for choice in scores.thresholds if choice.goal == "f1"):
        for name in classes if both else [best.label]:
            hits = best.tp if name == best.label else classes[name].support - best.fp
            yield 2 * hits / (2 * hits + best.fp + best.fn) - classes[name].metrics["f1"].or_zero
