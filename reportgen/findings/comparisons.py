"""Findings about compared models."""

from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.pairs import (
    against_the_verdict,
    in_order,
    inverted_rivals,
    is_at_our_threshold,
    losses,
    needs_threshold,
)
from reportgen.findings.rule import Findings, Rule, found
from reportgen.metrics.catalog import COST
from reportgen.results import Comparison, Severity


def worse_model(d: Diagnosis) -> Findings:
    if not d.comparisons or d.is_unusable:
        return
    if names := inverted_rivals(d):
        yield found("other-model-looks-inverted", "critical", names=names)
    elif lost := [pair for pair in in_order(d) if pair.verdict == "worse"]:
        # Rows count alike here, so they are no reason where costs or scores decided.
        by_rows = lost[0].broken > lost[0].fixed and not is_at_our_threshold(d, lost[0])
        severity: Severity = "warning" if all(against_the_verdict(d, pair) for pair in lost) else "critical"
        rivals = [pair.a for pair in lost]
        if all(pair.judged_by == "brier" for pair in lost) and not d.results.settings.judge_by:
            yield found("model-worse", "warning", "probabilities_worse", rivals=rivals, name=d.model.name)
        else:
            yield found("model-worse", severity, rivals=rivals, pair=lost[0], by_rows=by_rows)


def hidden_losses(d: Diagnosis) -> Findings:
    """What the answer does not show. Each kind of loss is given once, against the strongest rival that shows it."""
    if not d.comparisons or d.is_unusable or inverted_rivals(d):
        return
    pairs = [pair for pair in in_order(d) if not is_at_our_threshold(d, pair) and not needs_threshold(d, pair)]
    given = set()
    for finding in (finding for pair in pairs for finding in _losses_against(d, pair)):
        if finding.id not in given:
            given.add(finding.id)
            yield finding


def _losses_against(d: Diagnosis, pair: Comparison) -> Findings:
    is_weighed = pair.verdict == "trade-off" or COST.id in pair.metrics
    accuracy, f1 = (round(pair.metrics[name].or_zero, 12) for name in ("accuracy", d.lead_id))
    if accuracy * f1 < 0:
        by_accuracy, by_f1 = (pair.b, pair.a) if accuracy > 0 else (pair.a, pair.b)
        severity: Severity = "note" if is_weighed or pair.verdict == "cannot tell" else "warning"
        yield found("metrics-disagree", severity, by_accuracy=by_accuracy, by_f1=by_f1)
    for kind, lost in losses(d, pair).items():
        clear = [(change, size) for change, size in lost if change.worse]
        # With two classes, the verdict has already given the misses and the false alarms.
        if clear and not (kind == "classes" and d.positive):
            # Accuracy that is given up on purpose falls in every group.
            severity = "note" if is_weighed and accuracy < 0 and len(lost) == len(pair.groups) else "warning"
            yield found(f"{kind}-got-worse", severity, "got_worse", pair=pair, metric=clear[0][1], losses=clear)


RULES: list[Rule] = [worse_model, hidden_losses]
