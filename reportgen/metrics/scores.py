"""Everything that one model's scores add to its figures."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from reportgen.metrics.catalog import CALIBRATION_METRICS, ECE, Metric
from reportgen.metrics.class_ranks import rank_figures
from reportgen.metrics.contradictions import contradictions
from reportgen.metrics.probabilities import probability_figures
from reportgen.metrics.scored import ScoredRows, ScoreFigures
from reportgen.metrics.top_k import top_k_figures
from reportgen.results import Estimate, ScoreResult, Settings

NO_SCORES = Estimate(None, None, None, "no row has a score")


def score_figures(
    scored: ScoredRows, wanted: Sequence[Metric], settings: Settings, level: float | None
) -> ScoreFigures:
    metrics = [metric for metric in wanted if _can_give(scored, metric)]
    ranked = [metric for metric in metrics if metric.interval == "ranking"]
    if not scored.total:
        by_class = {label: {metric.id: NO_SCORES for metric in ranked} for label in scored.labels.values()}
        return ScoreFigures(scored, {metric.id: NO_SCORES for metric in metrics}, by_class)
    figures = ScoreFigures(scored, sums={"scored": float(scored.total)})
    needs_probabilities = any(metric.interval == "probability" for metric in metrics)
    fits_line = any(metric in CALIBRATION_METRICS for metric in metrics)
    # Both are long runs of NumPy, so a second thread takes one of them off the clock.
    with ThreadPoolExecutor(1) as helper:
        pending = None
        if needs_probabilities:
            pending = helper.submit(probability_figures, scored, settings.bins, level, fits_line)
        if ranked:
            figures |= rank_figures(scored, ranked, settings, level)
    if pending:
        figures |= pending.result()
    if by_k := {metric.top_k: metric for metric in metrics if metric.top_k}:
        figures |= top_k_figures(scored, by_k, level)
    return replace(figures, metrics={metric.id: figures.metrics[metric.id] for metric in metrics})


def _can_give(scored: ScoredRows, metric: Metric) -> bool:
    if metric.interval == "top k":
        return scored.shape == "one of many"
    if metric.interval == "probability" and not scored.are_probabilities:
        return False
    # A confidence says nothing of the classes that were not predicted.
    return scored.shape != "confidence" or metric in (ECE, *CALIBRATION_METRICS)


def score_result(figures: ScoreFigures) -> ScoreResult:
    scored = figures.scored
    return ScoreResult(
        scored.scores.kind,
        scored.are_probabilities,
        scored.rows.n,
        contradictions(scored),
        figures.sums,
        figures.curves,
        figures.calibration,
        figures.thresholds,
        figures.auc_error_bound,
        figures.label,
        recalibration=figures.recalibration,
    )
