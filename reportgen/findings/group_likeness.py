"""How far the lack of a gap between groups may reassure."""

from typing import NamedTuple

from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.group_gaps import every_gap, judges_the_model
from reportgen.metrics.catalog import Metric


class ErrorRate(NamedTuple):
    metric: Metric
    label: str | None


class Likeness(NamedTuple):
    """The rates that were compared in every judged group, and the widest gap that they leave open."""

    columns: list[str]
    rates: list[ErrorRate]
    covers_every_class: bool
    margin: float


def uncompared(d: Diagnosis) -> list[tuple[ErrorRate, list[dict[str, str]]]]:
    """Each rate that rests on too few rows in some judged group of one column, with those groups."""
    lacking: dict[tuple[str, str | None], list[dict[str, str]]] = {}
    clear = [gap for gap in every_gap(d) if gap.significant]
    decided = [(gap.metric, gap.label, by) for gap in clear for by in (gap.highest, gap.lowest, *gap.also_worse)]
    for group in d.model.groups:
        for rate in group.uncompared:
            if len(group.by) == 1 and (*rate, group.by) not in decided:
                lacking.setdefault(rate, []).append(group.by)
    return [(ErrorRate(d.task.metric(metric), label), groups) for (metric, label), groups in lacking.items()]


def likeness(d: Diagnosis) -> Likeness | None:
    lacking = {(rate.metric.id, rate.label) for rate, _ in uncompared(d)}
    # Accuracy sums up the classes, so it would vouch for one that was not compared.
    lacking |= {("accuracy", None)} if lacking else set()
    gaps = [gap for gap in every_gap(d) if judges_the_model(d, gap) and len(gap.highest) == 1]
    gaps = [gap for gap in gaps if (gap.metric, gap.label) not in lacking]
    if not gaps:
        return None
    rates = list(dict.fromkeys((gap.metric, gap.label) for gap in gaps))
    of_classes = [label for metric, label in rates if label and (metric == "recall" or d.task.id == "binary")]
    return Likeness(
        columns=list(dict.fromkeys(column for gap in gaps for column in gap.highest)),
        rates=[ErrorRate(d.task.metric(metric), label) for metric, label in rates],
        covers_every_class=not lacking and len(of_classes) >= len(d.true_classes),
        margin=max(gap.difference.at_most for gap in gaps),
    )


def has_one_answer(d: Diagnosis) -> bool:
    """Whether next to nothing is flagged, or next to everything, so that any groups would have the same errors."""
    given, due = (sum(getattr(entry, part) for entry in d.classes.values()) for part in ("predicted", "support"))
    if d.task.exclusive:
        usual = max(d.classes.values(), key=lambda entry: entry.predicted)
        given, due = given - usual.predicted, due - usual.support
    return bool(given < thresholds.NEXT_TO_NOTHING * due)


def errors_say_little(d: Diagnosis) -> bool:
    return d.threshold_misfits or has_one_answer(d)
