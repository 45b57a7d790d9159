"""Whether the probabilities can be believed. Its words are in `wording/scores/calibration.j2`."""

from reportgen.document.blocks import Block, Chart, Figure, Heading, Marks, Paragraph
from reportgen.document.charts import DIAGONAL, share_ticks
from reportgen.findings.calibration import fails_the_test, fault, is_of_top_class, overall_level
from reportgen.findings.diagnosis import Diagnosis
from reportgen.results import ScoreResult
from reportgen.wording.sentences import Sentences


def calibration_blocks(d: Diagnosis, say: Sentences, scores: ScoreResult) -> list[Block]:
    bins, conclusion = scores.calibration, _conclusion(d, say, scores)
    ends = [(part.stated, end) for part in bins for end in (part.observed.at_least, part.observed.at_most)]
    marks = [
        Marks("line", DIAGONAL, None, "Perfect calibration"),
        Marks("segments", ends, opacity=0.5),
        Marks("points", [(part.stated, part.observed.or_zero) for part in bins]),
    ]
    chart = Chart("", "Stated probability", share_ticks(), marks, "Observed frequency", share_ticks())
    return [
        Heading(say.calibration_heading()),
        Paragraph(" ".join(filter(None, [say.calibration(_claim(d, say, scores), conclusion), _test(d, say, scores)]))),
        Figure("calibration", say.reliability(d.results.settings.bins), say.reliability_described(conclusion), [chart]),
    ]


def _claim(d: Diagnosis, say: Sentences, scores: ScoreResult) -> str:
    stated, observed, *_ = overall_level(scores)
    if not d.task.exclusive:
        return say.claim_of_labels(stated, observed)
    if is_of_top_class(d) or not (label := scores.label or d.results.positive):
        return say.claim_of_top(stated, observed)
    return say.claim_of_one(label, stated, observed)


def _conclusion(d: Diagnosis, say: Sentences, scores: ScoreResult) -> str:
    error = d.metrics["ece"]
    if wrong := fault(d):
        return say.calibration_fault(wrong)
    # Without the line's test, a gap of a few points may still be a large share of a small risk.
    if error.low is None or scores.recalibration is None:
        return say.calibration_gap(error.or_zero)
    return say.small_fault() if error.low or fails_the_test(d) else say.no_clear_fault()


def _test(d: Diagnosis, say: Sentences, scores: ScoreResult) -> str:
    if scores.recalibration is None or scores.recalibration.p is None:
        return ""
    line = [d.figure(name) for name in ("calibration_intercept", "calibration_slope")]
    return say.recalibration(
        scores.recalibration.p,
        [figure for figure in line if figure.estimate.value is not None],
        d.figure("observed_expected"),
    )
