"""The answer to a comparison, from the paired differences."""

from collections.abc import Callable
from typing import NamedTuple

from reportgen.results import Verdict

# A loss that chance explains is passed over below this share of the errors saved, and this change in its rate.
NEGLIGIBLE_SHARE, NEGLIGIBLE_RATE = 0.1, 0.02
# ROC AUCs that lie this close are the same.
SAME_RANKING = 0.002


class Gain(NamedTuple):
    """A difference in the direction that is better, and whether it is clear among so many looks at the data."""

    size: float
    is_clear: Callable[[int], bool]


class Decision(NamedTuple):
    verdict: Verdict
    judged_by: str


class Evidence(NamedTuple):
    """`saved` holds how many fewer misses and false alarms there are, with two classes."""

    gains: dict[str, Gain]
    judge: str
    is_asked: bool
    is_threshold_ours: tuple[bool, bool]
    saved: tuple[float, float] | None


def decide(evidence: Evidence) -> Decision:
    """What was asked for decides. Else the labels do, unless we chose their threshold; then the scores."""
    gains, judge = evidence.gains, evidence.judge
    if evidence.is_asked:
        return _by(gains, judge) or Decision("cannot tell", judge)
    if any(evidence.is_threshold_ours) and "roc_auc" in gains:
        return _by_labels(evidence) if "cost" in gains else _by_scores(gains)
    decision, (of_a, of_b) = _by_labels(evidence), evidence.is_threshold_ours
    # With no ranking to compare, a model may win at our threshold, but not lose.
    is_unfair = {"better": of_a, "worse": of_b}.get(decision.verdict, of_a or of_b)
    return Decision("cannot tell", decision.judged_by) if is_unfair else decision


def _by_scores(gains: dict[str, Gain]) -> Decision:
    """Curves that cross leave the answer to the threshold."""
    overall, at_the_top = _by(gains, "roc_auc"), _by(gains, "average_precision")
    if overall and at_the_top and overall.verdict != at_the_top.verdict:
        return Decision("trade-off", "roc_auc")
    return overall or _by_probabilities(gains, looks=2) or Decision("cannot tell", "roc_auc")


def _ranks_alike(gains: dict[str, Gain]) -> bool:
    return "roc_auc" in gains and abs(gains["roc_auc"].size) < SAME_RANKING


def _by_probabilities(gains: dict[str, Gain], looks: int) -> Decision | None:
    """Probabilities can be recalibrated and a ranking cannot, so they never decide against it."""
    if "brier" not in gains or "roc_auc" not in gains:
        return None
    agrees = _ranks_alike(gains) or gains["brier"].size * gains["roc_auc"].size > 0
    return _by(gains, "brier", looks) if agrees else None


def _by_labels(evidence: Evidence) -> Decision:
    gains, judge = evidence.gains, evidence.judge
    if "cost" in gains:
        # At each model's cheapest threshold, the scale of its probabilities cannot change its cost.
        is_recalibrated = _ranks_alike(gains) and not any(evidence.is_threshold_ours)
        seconded = _seconding(gains, "cost", "brier" if is_recalibrated else "roc_auc")
        return _by(gains, "cost") or seconded or Decision("cannot tell", "cost")
    of_labels = (
        _by_kinds_of_error(evidence) if evidence.saved else _by(gains, judge) or _seconding(gains, judge, "accuracy")
    )
    return (
        of_labels
        or _by(gains, "roc_auc", looks=2)
        or _by_probabilities(gains, looks=4)
        or Decision("cannot tell", judge)
    )


def _by(gains: dict[str, Gain], metric_id: str, looks: int = 1) -> Decision | None:
    """Each further look at the data must meet a stricter level."""
    gain = gains.get(metric_id)
    return Decision("better" if gain.size > 0 else "worse", metric_id) if gain and gain.is_clear(looks) else None


def _seconding(gains: dict[str, Gain], first: str, second: str) -> Decision | None:
    """The second metric's answer, unless it goes against the first."""
    size = gains[first].size if first in gains else 0
    return _by(gains, second, looks=2) if second in gains and round(gains[second].size * size, 15) >= 0 else None


def _by_kinds_of_error(evidence: Evidence) -> Decision | None:
    """No single figure can weigh a miss against a false alarm, so none decides where they move apart."""
    assert evidence.saved is not None
    gains, saved = evidence.gains, dict(zip(("recall", "specificity"), evidence.saved, strict=True))
    clear = [name for name in saved if _by(gains, name, looks=2)]
    if min(saved.values()) >= 0 or max(saved.values()) <= 0:
        follows = evidence.judge in gains and gains[evidence.judge].size * sum(saved.values()) > 0
        return (_by(gains, evidence.judge) if follows else None) or (_by(gains, clear[0]) if clear else None)
    if not clear:
        return None
    main, other = sorted(saved, key=lambda name: name not in clear)
    is_small = abs(saved[other]) <= NEGLIGIBLE_SHARE * abs(saved[main]) and abs(gains[other].size) < NEGLIGIBLE_RATE
    return _by(gains, main) if is_small and other not in clear else Decision("trade-off", evidence.judge)
