"""Metrics that take scores as probabilities: log loss, Brier score and calibration."""

from collections.abc import Iterator

import numpy as np

from reportgen.arrays import BLOCK, Floats
from reportgen.metrics.calibration import Claims, calibrate
from reportgen.metrics.catalog import BRIER, ECE, LOG_LOSS, Metric
from reportgen.metrics.estimates import from_spread
from reportgen.metrics.jackknife import Spread, mean_influence
from reportgen.metrics.recalibration import recalibrate
from reportgen.metrics.scored import ScoredRows, ScoreFigures

EPSILON = np.finfo(float).eps
SUMS = {LOG_LOSS: "sum_of_losses", BRIER: "sum_of_squared_errors"}


def probability_figures(scored: ScoredRows, bins: int, level: float | None, fits_line: bool) -> ScoreFigures:
    shares_units = scored.rows.cluster is not None or scored.shape == "each label"

    def claims() -> Iterator[Claims]:
        return (claim for block in _blocks(scored) for claim in _claims(scored, block))

    calibration = calibrate(claims(), bins, scored.units if shares_units else None)
    weight = calibration.weight.sum()
    spreads = {} if scored.shape == "confidence" else _mean_losses(scored)
    metrics = {metric.id: from_spread(metric, spread, level) for metric, spread in spreads.items()}
    sums = {SUMS[metric]: float(spread.value * weight) for metric, spread in spreads.items()}
    each = round(weight / scored.total)
    recalibration = None
    if fits_line:
        of_line, recalibration = recalibrate(
            claims, len(scored.predicted) * each, calibration, level, scored.unit_count
        )
        metrics |= of_line
    return ScoreFigures(
        scored,
        metrics=metrics | {ECE.id: calibration.error(level, scored.unit_count)},
        baselines=_baselines(scored) if spreads else {},
        sums=sums | {"sum_of_bin_gaps": calibration.sum_of_gaps, "scored": float(scored.total * each)},
        calibration=calibration.occupied_bins(level),
        recalibration=recalibration,
    )


def _blocks(scored: ScoredRows) -> list[slice]:
    """Plain rows with one decision each are taken a few at a time, which saves time and memory."""
    length = len(scored.predicted)
    step = BLOCK if scored.plain and scored.shape == "yes or no" else length
    return [slice(start, start + step) for start in range(0, length, step)]


def _claims(scored: ScoredRows, block: slice) -> Iterator[Claims]:
    rows, classes = scored.rows.take(block), scored.scores.classes

    def probability(column: int) -> Floats:
        return scored.as_probabilities(scored.values[column, block])

    if scored.shape == "confidence":
        yield Claims(rows, probability(0), rows.truth == scored.predicted[block])
    elif scored.shape == "one of many":
        yield Claims(rows, scored.top_score[block], rows.truth == np.array(classes)[scored.top_column[block]])
    else:
        for column in scored.averaged_columns:
            yield Claims(rows, probability(column), scored.rows.has_label(rows.truth, classes[column]))


def _losses(scored: ScoredRows) -> Iterator[dict[Metric, Floats]]:
    """Block by block, each row's loss and squared error: means, where it has several yes-or-no decisions."""
    if scored.shape == "one of many":
        of_truth = scored.score_of(scored.rows.truth)
        squared = np.einsum("kn,kn->n", scored.values, scored.values) - 2 * of_truth + 1
        yield {LOG_LOSS: _surprise(of_truth), BRIER: np.maximum(squared, 0)}
        return
    for block in _blocks(scored):
        loss, squared = np.zeros((2, len(scored.predicted[block])))
        for _, stated, happened in _claims(scored, block):
            loss += _surprise(np.abs(stated - ~happened))
            squared += np.square(stated - happened)
        yield {LOG_LOSS: loss / len(scored.averaged_columns), BRIER: squared / len(scored.averaged_columns)}


def row_losses(scored: ScoredRows) -> dict[Metric, Floats]:
    blocks = list(_losses(scored))
    return {metric: np.concatenate([block[metric] for block in blocks]) for metric in SUMS}


def _surprise(of_truth: Floats) -> Floats:
    return -np.log(np.clip(of_truth, EPSILON, 1 - EPSILON))


def _mean_losses(scored: ScoredRows) -> dict[Metric, Spread]:
    # Log loss has no useful bound. A surprise of one in n is the size of one not yet seen.
    worst = {LOG_LOSS: float(np.log1p(scored.rows.n)), BRIER: 2 if scored.shape == "one of many" else 1}
    if not scored.plain:
        [losses] = _losses(scored)
        return {
            metric: mean_influence(scored.units, per_row, 0, max(worst[metric], per_row.max())).spread(scored.units)
            for metric, per_row in losses.items()
        }
    moments = {metric: np.zeros(2) for metric in worst}
    for losses in _losses(scored):
        for metric, per_row in losses.items():
            worst[metric] = max(worst[metric], float(per_row.max()))
            moments[metric] += per_row.sum(), np.square(per_row).sum()
    rows, spreads = len(scored.predicted), {}
    for metric, sums in moments.items():
        mean, mean_square = sums / rows
        fall, rise = mean / (rows + 1), (worst[metric] - mean) / (rows + 1)
        spreads[metric] = Spread(mean, max(mean_square - mean**2, 0) / rows, fall, rise, units=rows)
    return spreads


def _baselines(scored: ScoredRows) -> dict[str, float]:
    """The scores of always stating each class's share of the rows."""
    shares = scored.class_shares[scored.averaged_columns]
    outcomes, decisions = shares, 1
    if scored.shape != "one of many":
        outcomes, decisions = np.concatenate([shares, 1 - shares]), len(shares)
    entropy = -np.sum(outcomes * np.log(np.maximum(outcomes, EPSILON)))
    return {LOG_LOSS.id: entropy / decisions + 0.0, BRIER.id: np.sum(shares * (1 - shares)) / decisions}
