"""Findings about probabilities."""

import math
from typing import NamedTuple

from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.rule import Findings, Rule, found
from reportgen.findings.thresholds import reaches
from reportgen.results import CalibrationBin, ScoreResult


class Level(NamedTuple):
    """The mean probability against the share that came true. `fold` is their ratio, where it is large."""

    stated: float
    observed: float
    too_high: bool
    fold: float | None


class Shape(NamedTuple):
    """`kind` is extreme, timid, backwards or off. Each example is a stated probability and what it means."""

    kind: str
    examples: list[tuple[float, float]]


class Fault(NamedTuple):
    """How the probabilities are wrong. `part` is a bin that is off, for a fault that no line describes."""

    level: Level | None
    shape: Shape | None
    part: Level | None


def _level(stated: float, observed: float) -> Level:
    smaller, larger = sorted((stated, observed))
    is_large = round(smaller, 9) > 0 and reaches(larger / smaller, thresholds.NOTABLE_FOLD)
    return Level(stated, observed, stated > observed, larger / smaller if is_large else None)


def overall_level(scores: ScoreResult) -> Level:
    bins = scores.calibration
    total = sum(part.weight for part in bins)
    stated = sum(part.weight * part.stated for part in bins) / total
    return _level(stated, sum(part.weight * part.observed.or_zero for part in bins) / total)


def _odds_differ(stated: float, observed: float, factor: float) -> bool:
    smaller, larger = sorted((stated * (1 - observed), observed * (1 - stated)))
    return larger > 0 and larger >= factor * smaller


def fails_the_test(d: Diagnosis) -> bool:
    """The line's test gets half of the allowance for false claims. The bins' test uses far less than the rest."""
    line, sampling = d.model.scores and d.model.scores.recalibration, d.results.sampling
    return bool(line and sampling and line.p is not None and line.p < (1 - sampling.level) / 2)


def _worst_bin(d: Diagnosis, bins: list[CalibrationBin]) -> CalibrationBin | None:
    """The bin that best shows a miscalibration which is both real and large, if there is one."""
    error = d.metrics["ece"]
    if not error.low:
        return None
    if reaches(error.or_zero, thresholds.MISCALIBRATION) and reaches(error.low, thresholds.MISCALIBRATION_FOR_CERTAIN):
        return max(bins, key=lambda part: part.weight * abs(part.stated - part.observed.or_zero))

    # Many easy rows near 0 can hide a large fault elsewhere.
    def certain_gap(part: CalibrationBin) -> float:
        return max(part.observed.at_least - part.stated, part.stated - part.observed.at_most)

    worst = max(bins, key=certain_gap)
    return worst if reaches(certain_gap(worst), thresholds.MISCALIBRATED_BIN) else None


def _differs_from_one(d: Diagnosis, metric_id: str) -> bool:
    figure = d.metrics.get(metric_id)
    return figure is not None and figure.low is not None and not figure.at_least <= 1 <= figure.at_most


def _kind_of_slope(d: Diagnosis, factor: float) -> str | None:
    if not _differs_from_one(d, "calibration_slope"):
        return None
    slope = d.metrics["calibration_slope"]
    if slope.at_most < 0:
        return "backwards"
    if slope.or_zero <= 1 / factor:
        return "extreme"
    return "timid" if slope.or_zero >= factor else None


def _faulty_top(d: Diagnosis, bins: list[CalibrationBin]) -> Level | None:
    """The highest bins together, if they are far off. A line through the many low scores can miss that."""
    sampling, tails = d.results.sampling, []
    if sampling is None or not sampling.are_plain_rows:
        return None
    for tail in (bins[first:] for first in range(1, len(bins))):
        rows = sum(part.weight for part in tail)
        stated = sum(part.weight * part.stated for part in tail) / rows
        observed = sum(part.weight * part.observed.or_zero for part in tail) / rows
        error = math.sqrt(max(stated * (1 - stated), observed * (1 - observed), 1 / rows) / rows)
        if reaches(abs(stated - observed), thresholds.MISCALIBRATED_BIN):
            tails.append((abs(stated - observed) / error, _level(stated, observed)))
    errors, worst = max(tails, key=lambda tail: tail[0], default=(0.0, None))
    return worst if errors >= thresholds.TAIL_ERRORS else None


def _quotable(examples: list[tuple[float, float]], worst: CalibrationBin | None) -> list[tuple[float, float]]:
    """Next to 0 and 1 the line is no guide, so a bin's own rate stands in."""
    inside = [pair for pair in examples if min(pair[0], 1 - pair[0]) >= thresholds.QUOTABLE_PROBABILITY]
    return inside or ([(worst.stated, worst.observed.or_zero)] if worst else examples)


def fault(d: Diagnosis) -> Fault | None:
    """A miscalibration that is both beyond chance and large enough to matter."""
    scores = d.model.scores
    if scores is None or not scores.calibration:
        return None
    examples = scores.recalibration.examples if scores.recalibration else []
    off_the_line = fails_the_test(d) and any(_odds_differ(*pair, thresholds.MISCALIBRATED_ODDS) for pair in examples)
    worst = _worst_bin(d, scores.calibration)
    if not (off_the_line or worst):
        return None
    level = overall_level(scores)
    is_shifted = _differs_from_one(d, "observed_expected") and _odds_differ(
        level.stated, level.observed, thresholds.NAMED_MISCALIBRATION
    )
    # Beside a fault in the level, a slope is worth naming only if it would be a fault alone.
    factor = thresholds.MISCALIBRATED_ODDS if is_shifted else thresholds.NAMED_MISCALIBRATION
    kind = _kind_of_slope(d, factor) if off_the_line else None
    if (top := _faulty_top(d, scores.calibration)) and (
        not kind or top.too_high != (examples[-1][0] > examples[-1][1])
    ):
        return Fault(level if is_shifted else None, None, top)
    if kind or is_shifted:
        return Fault(level if is_shifted else None, Shape(kind, _quotable(examples, worst)) if kind else None, None)
    if worst:
        return Fault(None, None, _level(worst.stated, worst.observed.or_zero))
    return Fault(None, Shape("off", list(dict.fromkeys(examples))), None)


def is_miscalibrated(d: Diagnosis) -> bool:
    return fault(d) is not None


def is_of_top_class(d: Diagnosis) -> bool:
    """Whether the probabilities that are judged are those of each row's top class."""
    scores = d.model.scores
    if scores is None or scores.label or scores.kind == "positive" or not d.task.exclusive:
        return False
    return scores.kind == "confidence" or bool(scores.curves) or d.results.positive is None


def calibration(d: Diagnosis) -> Findings:
    if wrong := fault(d):
        yield found("miscalibrated", "warning", fault=wrong, of_top=is_of_top_class(d))


RULES: list[Rule] = [calibration]
