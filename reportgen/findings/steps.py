"""The causes of the gap between accuracy and macro F1, as macros of `wording/accuracy_f1.j2`."""

from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.said import Said, said

MOST_CAUSES = 3


def effect_of_sizes(d: Diagnosis) -> Said:
    """Why balanced accuracy differs from accuracy."""
    classes, balanced = d.true_classes, d.metrics["balanced_accuracy"].or_zero
    recall = {name: entry.metrics["recall"].or_zero for name, entry in classes.items()}
    share = {name: entry.support / d.total for name, entry in classes.items()}
    smallest, largest, gap = min(share.values()), max(share.values()), d.accuracy.or_zero - balanced
    if len(classes) == 1:
        return said("one_size")
    if largest - smallest < 1e-12:
        return said("same_sizes")
    if abs(gap) < thresholds.NOTABLE_STEP:
        return said("similar_sizes" if largest <= thresholds.SIMILAR_SIZES * smallest else "sizes_do_not_matter")
    parts = {name: (share[name] - 1 / len(classes)) * (recall[name] - balanced) * gap for name in classes}
    sides = ([name for name in classes if (share[name] > 1 / len(classes)) == large] for large in (True, False))
    causes = [max(side, key=parts.__getitem__) for side in sides]
    return said("sizes_matter", is_more=gap > 0, classes=[(name, share[name], recall[name]) for name in causes])


def effect_of_precision(d: Diagnosis) -> Said:
    """Why the mean F1 of the true classes differs from balanced accuracy."""
    precision, recall, f1 = (
        {name: entry.metrics[metric].or_zero for name, entry in d.true_classes.items()}
        for metric in ("precision", "recall", "f1")
    )
    gap = d.metrics["balanced_accuracy"].or_zero - d.mean_f1_of_true_classes
    if abs(gap) < thresholds.NOTABLE_STEP:
        is_close = all(abs(precision[name] - recall[name]) < thresholds.DISAGREEMENT for name in recall)
        return said("precision_is_close" if is_close else "precision_does_not_matter")
    push = {name: (recall[name] - f1[name]) * (1 if gap > 0 else -1) for name in recall}
    ranked = sorted(push, key=lambda name: -push[name])[:MOST_CAUSES]
    causes = [(name, precision[name], recall[name]) for name in ranked if push[name] >= push[ranked[0]] / 3]
    return said("precision_matters", is_below=gap > 0, classes=causes)
