"""Findings about probabilities."""

from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.rule import Findings, Rule, found
from reportgen.findings.thresholds import reaches
from reportgen.results import CalibrationBin


def miscalibrated_bin(d: Diagnosis) -> CalibrationBin | None:
    """The bin that best shows a miscalibration which is both real and large, if there is one."""
    error = d.metrics.get("ece")
    if error is None or d.model.scores is None or not error.low:
        return None
    bins = d.model.scores.calibration
    if reaches(error.or_zero, thresholds.MISCALIBRATION):
        return max(bins, key=lambda part: part.weight * abs(part.stated - part.observed.or_zero))

    # Many easy rows near 0 can hide a large fault elsewhere.
    def certain_gap(part: CalibrationBin) -> float:
        return max(part.observed.at_least - part.stated, part.stated - part.observed.at_most)

    worst = max(bins, key=certain_gap)
    return worst if reaches(certain_gap(worst), thresholds.MISCALIBRATED_BIN) else None


def is_miscalibrated(d: Diagnosis) -> bool:
    return miscalibrated_bin(d) is not None


def calibration(d: Diagnosis) -> Findings:
    if worst := miscalibrated_bin(d):
        stated, observed, gap = worst.stated, worst.observed.or_zero, d.metrics["ece"].or_zero
        yield found("miscalibrated", "warning", stated=stated, observed=observed, too_high=stated > observed, gap=gap)


RULES: list[Rule] = [calibration]
