"""What a sample with uneven weights or clusters may well have missed: a heavy error, or a very large cluster."""

import numpy as np

from reportgen.arrays import Floats, add_up
from reportgen.metrics.expression import subtract
from reportgen.metrics.sample import Sample, Units

# The cluster that is allowed for is this many times the largest seen.
LARGER_CLUSTER = 5
# The allowance starts where the effective number of clusters is this share of them, and is whole from the second.
UNEVEN, VERY_UNEVEN = 0.75, 0.5


def error_weights(totals: Floats, squares: Floats) -> Floats:
    """What one more false alarm and one more miss may weigh, from the sums of weights and squares of TP, FP, FN, TN.

    Weights may follow the true class, or the predicted one as when only some negatives are verified. Either way
    a miss weighs about TP × TN ÷ FP, each being the typical weight of such a row.
    """
    tp, fp, fn, tn = np.divide(squares, totals, out=np.zeros_like(totals), where=totals > 0)
    most = np.maximum(tp, tn)

    def weight(own: Floats, opposite: Floats) -> Floats:
        unknown = np.where(own > 0, 0, most)
        return np.minimum(np.divide(tp * tn, opposite, out=unknown, where=opposite > 0), most)

    return np.array([weight(fp, fn), weight(fn, fp)])


def class_error_weights(sample: Sample) -> Floats:
    """`error_weights` for each class. Without weights there is nothing to add, and they are 0."""
    if (squares := sample.cells.weight_squares) is None:
        return np.zeros((2, sample.classes))
    own = add_up(sample.kind * sample.classes + sample.label, squares[sample.cell], sample.counts.size).reshape(3, -1)
    return error_weights(
        np.vstack([sample.counts, subtract(sample.total, sample.counts.sum(axis=0))]),
        np.vstack([own, subtract(squares.sum(), own.sum(axis=0))]),
    )


def drift_factors(units: Units) -> Floats | None:
    """Times each cluster's effect on a value, these sum to its drift: how far a larger cluster would move it.

    Where sizes are very uneven, most samples lack the largest clusters. If those are harder or easier, no variance
    shows it, so the trend with the log of size is carried on to one such cluster. None stands for no drift.
    """
    if units.unit is None or not units.total:
        return None
    share = min((UNEVEN - units.effective_count / units.repeat.sum()) / (UNEVEN - VERY_UNEVEN), 1)
    if share <= 0:
        return None
    larger = LARGER_CLUSTER * units.size.max()
    logs = np.log(np.where(units.size > 0, units.size, larger) / larger)
    mean = np.average(logs, weights=units.size)
    slopes = (logs - mean) / np.average((logs - mean) ** 2, weights=units.size)
    return share * larger / (units.total + larger) * -mean * slopes
