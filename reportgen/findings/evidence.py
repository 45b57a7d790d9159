"""Findings about how much the data can show."""

import math
import re
from itertools import pairwise

from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.rule import Findings, Rule, found
from reportgen.findings.thresholds import reaches
from reportgen.metrics.proportions import normal_quantile
from reportgen.results import ClassResult, Severity

MOST_NAMED = 3


def one_class(d: Diagnosis) -> Findings:
    if d.one_class:
        yield found("one-class-only", "critical")


def rows_needed(entry: ClassResult, level: float) -> int:
    """About how many more rows would pin a class's recall down to the wanted margin."""
    recall = (entry.metrics["recall"].or_zero * entry.rows + 2) / (entry.rows + 4)
    needed = (normal_quantile(level) / thresholds.WANTED_MARGIN) ** 2 * recall * (1 - recall)
    return max(10 * math.ceil((needed - entry.rows) / 10), 10)


def few_examples(d: Diagnosis) -> Findings:
    few = {name: entry for name, entry in d.true_classes.items() if entry.rows < thresholds.FEW_ROWS}
    if not few or d.results.sampling is None:
        return
    names = sorted(few, key=lambda name: few[name].rows)
    tiny = sum(entry.rows < thresholds.TOO_FEW_FOR_INTERVALS for entry in few.values())
    yield found(
        "too-few-examples",
        "warning" if tiny or d.results.positive in few or d.results.n < 2 * thresholds.FEW_ROWS else "note",
        names=names,
        are_named=len(few) <= MOST_NAMED,
        classes=len(d.true_classes),
        limit=thresholds.FEW_ROWS,
        fewest=few[names[0]].rows,
        needed=rows_needed(few[names[0]], d.results.sampling.level),
        margin=round(100 * thresholds.WANTED_MARGIN),
        tiny=tiny,
        tiny_limit=thresholds.TOO_FEW_FOR_INTERVALS,
    )


def dependent_rows(d: Diagnosis) -> Findings:
    sampling = d.results.sampling
    if sampling and sampling.clusters is not None and (lacking := thresholds.FEW_CLUSTERS - sampling.clusters) > 0:
        yield found("too-few-clusters", "warning", clusters=sampling.clusters, lacking=lacking)
    if sampling and sampling.effective_n * sampling.copies < thresholds.UNEVEN_WEIGHTS * d.results.n:
        severity: Severity = "warning" if sampling.effective_n < thresholds.FEW_ROWS else "note"
        yield found("uneven-weights", severity, count=d.results.n, effective=round(sampling.effective_n))


def repeated_ids(d: Diagnosis) -> Findings:
    sampling, source = d.results.sampling, d.results.source
    if sampling and sampling.clusters and "cluster" not in source.options:
        yield found("repeated-ids", "note", "ids_as_units", count=d.results.n, ids=sampling.clusters)
    for column, count in source.repeated_ids.items():
        is_many = reaches(count / source.rows_read, thresholds.MANY_ROWS_LEFT_OUT) or count >= thresholds.MANY_REPEATS
        yield found("repeated-ids", "warning" if is_many else "note", column=column, count=count)


def grade_steps(d: Diagnosis) -> Findings:
    """Weighted kappas count distance in places, which the reader may take to be something else."""
    if not d.results.settings.ordinal:
        return
    labels = d.results.labels
    occurring = [place for place, name in enumerate(labels) if name in d.classes]
    if gaps := [(low, high) for low, high in pairwise(occurring) if high - low > 1]:
        (low, high), absent = gaps[0], [name for low, high in gaps for name in labels[low + 1 : high]]
        yield found(
            "uneven-grades", "note", "absent_grades", names=absent, low=labels[low], high=labels[high], steps=high - low
        )
    elif all(re.fullmatch("-?[0-9]{1,18}", name) for name in labels):
        steps = {(low, high): abs(int(high) - int(low)) for low, high in pairwise(labels)}
        if len(set(steps.values())) > 1:
            first, second = max(steps, key=steps.__getitem__)
            yield found("uneven-grades", "note", low=first, high=second)


def rows_left_out(d: Diagnosis) -> Findings:
    """Rows that the user asked to ignore are no loss, and do not dilute one."""
    source = d.results.source
    if count := source.rows_read - d.results.n:
        lost = (count - source.ignored) / (source.rows_read - source.ignored)
        is_many = reaches(lost, thresholds.MANY_ROWS_LEFT_OUT)
        yield found(
            "rows-left-out",
            "warning" if is_many else "note",
            is_many=is_many,
            count=count,
            read=source.rows_read,
            share=count / source.rows_read,
            reasons=sorted(source.left_out.items(), key=lambda reason: -reason[1]),
        )


RULES: list[Rule] = [one_class, few_examples, dependent_rows, repeated_ids, grade_steps, rows_left_out]
