"""The groups in which the scores rank cases clearly worse than in another."""

from math import hypot
from typing import NamedTuple

from reportgen.findings import thresholds
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.facts import Measured
from reportgen.findings.thresholds import reaches
from reportgen.metrics.catalog import ROC_AUC
from reportgen.metrics.proportions import corrected, normal_quantile
from reportgen.results import MISSING_GROUP, Group


class RankingGap(NamedTuple):
    worse: dict[str, str]
    own: Measured
    better: dict[str, str]
    other: Measured
    also_worse: list[dict[str, str]]
    fails_badly: bool


def ranking_gaps(d: Diagnosis) -> list[RankingGap]:
    """One for each column that has any, the lowest ROC AUC first."""
    if d.is_unusable or not d.model.threshold_is_default or d.task.id != "binary":
        return []
    columns: dict[str, list[Group]] = {}
    for group in d.model.groups:
        auc = group.metrics.get(ROC_AUC.id)
        if len(group.by) == 1 and auc and auc.low is not None and not group.too_small and not group.uncompared:
            columns.setdefault(next(iter(group.by)), []).append(group)
    pairs, level = sum(len(own) * (len(own) - 1) // 2 for own in columns.values()), d.results.settings.level
    stretch = normal_quantile(corrected(level, pairs)) / normal_quantile(level)
    gaps = filter(None, (_gap(groups, stretch) for groups in columns.values()))
    return sorted(gaps, key=lambda gap: gap.own.estimate.or_zero)


def _gap(groups: list[Group], stretch: float) -> RankingGap | None:
    """The intervals are joined as Newcombe's are, each `stretch` times as wide to allow for the number of pairs."""
    ranked = sorted(((group.metrics[ROC_AUC.id], group.by) for group in groups), key=lambda own: own[0].or_zero)
    leads = [(auc, by) for auc, by in ranked if MISSING_GROUP not in by.values()]
    if not leads:
        return None
    best, better = max(leads, key=lambda own: own[0].or_zero - stretch * (own[0].or_zero - own[0].at_least))
    clear = []
    for auc, by in ranked:
        size = best.or_zero - auc.or_zero
        certain = size - stretch * hypot(best.or_zero - best.at_least, auc.at_most - auc.or_zero)
        if certain > 0 and reaches(size, thresholds.RANKING_GAP):
            clear.append((auc, by, certain))
    if not clear:
        return None
    (auc, worse, certain), *rest = clear
    fails_badly = auc.at_least <= 0.5 and reaches(certain, thresholds.FAILING_GROUP_FOR_CERTAIN)
    also_worse = [by for _, by, _ in rest]
    return RankingGap(worse, Measured(ROC_AUC, auc), better, Measured(ROC_AUC, best), also_worse, fails_badly)
