"""Findings about how well the labels are predicted."""

from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.phrases import be, class_name, class_names, have
from reportgen.findings.rule import Found, Rule, finding
from reportgen.findings.thresholds import reaches
from reportgen.results import Severity
from reportgen.rounding import amount, counted, decimal, percent, points_apart
from reportgen.text import capital, label, listing


def mixed_up_labels(d: Diagnosis) -> Found:
    if d.inverted:
        yield finding(
            "predictions-look-inverted",
            "critical",
            f"The predictions look inverted: they run against the truth {d.say.aside('mcc', d.metrics['mcc'])}.",
            "Check how the two labels are coded in each column before using any figure here.",
        )
    elif d.renaming:
        accuracy, renamed = d.renaming
        predicted, true = next((old, new) for old, new in renamed.items() if old != new)
        yield finding(
            "labels-look-mixed-up",
            "critical",
            f"The labels look mixed up: renaming the predicted classes, such as {label(predicted)} to {label(true)},",
            f"would raise accuracy to {percent(accuracy)}. Check that both columns number the classes in the same "
            "order.",
        )


def baseline(d: Diagnosis) -> Found:
    if d.one_class or d.inverted or d.renaming:
        return
    if d.multilabel:
        if not d.perfect and d.metrics["micro_f1"].or_zero <= d.model.baselines["micro_f1"]:
            yield finding(
                "no-better-than-baseline",
                "critical",
                f"Micro F1 is {d.say.value('micro_f1', d.metrics['micro_f1'])}, no better than the",
                f"{decimal(d.model.baselines['micro_f1'])} of giving every label to every row.",
            )
        return
    if not d.beats_baseline:
        standing = "worse" if round(d.accuracy.or_zero - d.baseline, 12) < 0 else "no better"
        kappa = d.say.aside("kappa", d.metrics["kappa"])
        skill = f"It shows no clear agreement with the truth beyond chance {kappa}."
        if d.shows_skill:
            skill = f"It does beat chance {kappa}, which helps only if what it finds is worth its errors."
        elif d.constant_answer:
            skill = (
                "It gives one answer throughout, so check that it was trained and that its output was read correctly."
            )
        opening = f"On accuracy the model does {standing} than {d.always_majority}."
        yield finding("no-better-than-baseline", "warning" if d.shows_skill else "critical", opening, skill)
    elif d.accuracy.at_least <= d.baseline and not d.shows_skill:
        yield finding(
            "not-clearly-better",
            "warning",
            f"Chance could explain the model's lead over {d.always_majority}: that score, {percent(d.baseline)},",
            "lies inside the interval for accuracy.",
        )


def accuracy_against_f1(d: Diagnosis) -> Found:
    if d.multilabel or d.inverted:
        return
    if d.misleads:
        severe = reaches(d.gap, thresholds.SEVERE_DISAGREEMENT) and d.lead.at_most < d.accuracy.or_zero
        severity: Severity = "critical" if severe else "warning"
        name, entry = d.focus
        apart = points_apart(d.accuracy.or_zero, d.lead.or_zero)
        lead = f"Accuracy overstates the model: on a scale of 100 it stands {apart} points above {d.lead_name}."
        if len(d.classes) == 2:
            hidden = f"Right answers on the other class hide the errors on {class_name(name)}."
            rare = (
                f"With {class_name(name)} at only {percent(entry.support / d.total)} of {d.say.everything}, missing "
                "it barely lowers accuracy."
            )
            cause = rare if entry.support / d.total < thresholds.RARE_CLASS and entry.fn >= entry.fp else hidden
        else:
            below = [e for e in d.classes.values() if round(e.metrics["f1"].or_zero - d.accuracy.or_zero, 12) < 0]
            share = percent(sum(e.support for e in below) / d.total)
            cause = (
                f"F1 is below accuracy for {len(below):,} of the {len(d.classes):,} classes, holding {share} of "
                f"{d.say.everything}."
            )
        yield finding("accuracy-misleads", severity, lead, cause)
    if (
        d.positive
        and d.lead_id != "f1"
        and not d.one_class
        and reaches(d.metrics["f1"].or_zero - d.lead.or_zero, thresholds.DISAGREEMENT)
    ):
        yield finding(
            "f1-flatters",
            "warning",
            f"{d.say.name('f1')} is {d.say.value('f1', d.metrics['f1'])}, but that class is the larger one:",
            f"predicting it for everything would already score {decimal(d.model.baselines['f1'])}.",
        )


def sparse_labels(d: Diagnosis) -> Found:
    gap = d.label_accuracy - d.lead.or_zero if d.multilabel else 0
    if reaches(gap, thresholds.DISAGREEMENT) and d.share_of_absent_labels > thresholds.SPARSE_LABELS:
        yield finding(
            "accuracy-misleads",
            "warning" if reaches(gap, thresholds.SEVERE_DISAGREEMENT) else "note",
            f"Per-label accuracy flatters the model: it stands {points_apart(d.label_accuracy, d.lead.or_zero)} "
            "points above macro F1,",
            "because most labels are absent from most rows and easy to leave out.",
        )


def empty_sets(d: Diagnosis) -> Found:
    if d.empty_rows:
        samples, rest = d.metrics["samples_f1"].or_zero, d.total - d.empty_rows
        without = f"; without them it is {decimal(samples * d.total / rest)}" if rest > 1e-9 * d.total else ""
        yield finding(
            "empty-label-sets",
            "note",
            f"{d.say.rows(d.empty_rows)} {have(d.empty_rows)} no true and no predicted label. "
            "Such rows count as exact matches,",
            f"but score 0 in the mean F1 of the rows (samples F1), which is {decimal(samples)}{without}.",
        )


def neglected_classes(d: Diagnosis) -> Found:
    if names := d.never_predicted:
        missed = amount(sum(d.classes[name].support for name in names))
        convincing = any(d.classes[name].rows >= thresholds.FEW_ROWS for name in names) or not d.say.sampled
        yield finding(
            "class-never-predicted",
            "critical" if convincing else "warning",
            f"The model never predicts {class_names(names)}, so it misses every such case ({missed}).",
            "Precision is then undefined, and counts as 0 in the averages.",
        )
    named = {*names, *([d.focus[0]] if d.misleads and len(d.classes) == 2 else [])}
    weak = [name for name in d.weak_classes if name not in named]
    if weak and not (d.inverted or d.renaming):
        scores = [f"{class_name(name)} ({decimal(d.classes[name].metrics['f1'].or_zero)})" for name in weak]
        yield finding(
            "weak-classes",
            "warning",
            f"F1 is far below the pooled {decimal(d.metrics['micro_f1'].or_zero)}, by more than chance, for "
            f"{listing(scores)}.",
        )


def classes_without_truth(d: Diagnosis) -> Found:
    if (names := d.only_predicted) and d.true_classes and not d.one_class:
        yield finding(
            "class-never-true",
            "note",
            f"{capital(class_names(names))} {be(len(names))} never true here, and so "
            f"{'scores' if len(names) == 1 else 'score'} 0 in the macro averages.",
            f"Over the {counted(len(d.true_classes), 'true class', 'true classes')} alone, macro F1 is "
            f"{decimal(d.mean_f1_of_true_classes)}.",
        )


def unanswered(d: Diagnosis) -> Found:
    if d.unanswered:
        invalid = d.model.invalid_answers
        cause = "no prediction" if not invalid else "no prediction, or an answer in free text"
        cause = "an answer in free text, which is no class" if invalid == d.unanswered else cause
        yield finding(
            "missing-predictions",
            "warning",
            f"{capital(d.say.rows(d.unanswered))} of {amount(d.total)} {have(d.unanswered)} {cause}.",
            "Each counts as wrong: a miss for whatever is true, and no false alarm.",
        )
    for other in (model for model in d.results.models[:-1] if model.invalid_answers):
        yield finding(
            "missing-predictions",
            "warning",
            f"In {counted(other.invalid_answers, 'row')}, {label(other.name)} answers in free text.",
            "Each counts as wrong, which weighs against it in the comparison.",
        )


RULES: list[Rule] = [
    mixed_up_labels,
    baseline,
    accuracy_against_f1,
    sparse_labels,
    neglected_classes,
    unanswered,
    classes_without_truth,
    empty_sets,
]
