"""Running every rule."""

from typing import get_args

from reportgen.findings import (
    baseline,
    calibration,
    classes,
    comparisons,
    evidence,
    folds,
    groups,
    overall,
    release,
    scores,
    slices,
    time,
)
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.rule import Found
from reportgen.results import Severity

RULES = [
    *classes.RULES,
    *release.RULES,
    *comparisons.RULES,
    *baseline.RULES,
    *groups.RULES,
    *slices.RULES,
    *time.RULES,
    *folds.RULES,
    *scores.RULES,
    *calibration.RULES,
    *evidence.RULES,
]


def find_all(d: Diagnosis) -> list[Found]:
    """The findings, worst first."""
    of_task = overall.RULES if d.task.exclusive else overall.RULES_FOR_LABEL_SETS
    every = [finding for rule in [*of_task, *RULES] for finding in rule(d)]
    return sorted(every, key=lambda finding: get_args(Severity).index(finding.severity))
