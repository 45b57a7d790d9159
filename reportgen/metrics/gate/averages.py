"""An average over classes, taken anew over those that two runs share."""

from collections.abc import Collection

import numpy as np

from reportgen.metrics.catalog import BALANCED_ACCURACY, RECALL, Metric
from reportgen.metrics.gate.subjects import Owner, figure, has
from reportgen.results import Estimate


def base_of(metric: Metric) -> Metric | None:
    """The class figure of an average in which a class of one row counts as much as any."""
    return RECALL if metric is BALANCED_ACCURACY else metric.base if metric.average == "macro" else None


def counted_classes(owner: Owner, metric: Metric) -> list[str]:
    return [name for name, own in owner.classes.items() if own.support or (own.fp and metric.average == "macro")]


def average_without(owner: Owner, metric: Metric, left_out: Collection[str], exclusive: bool) -> Estimate | None:
    """None if no class remains. The interval errs on the wide side, since the classes' covariances are not saved."""
    base, counted = base_of(metric), counted_classes(owner, metric)
    kept = [name for name in counted if name not in left_out]
    if base is None or len(kept) == len(counted):
        return figure(owner, metric.id, None)
    if not kept or not has(owner, base, per_class=True):
        return None
    parts = [figure(owner, base.id, name) for name in kept]
    mean = float(np.mean([own.or_zero for own in parts]))
    margins = np.array(
        [(own.or_zero - own.at_least, own.at_most - own.or_zero) for own in parts if own.low is not None]
    )
    if not len(margins):
        return Estimate(mean, None, None)
    reach = margins.sum(axis=0)
    if exclusive:
        # A row touches two classes at most, which at most doubles the variance of their sum.
        reach = np.minimum(reach, np.sqrt(2 * (margins**2).sum(axis=0)))
    down, up = (reach / len(parts)).tolist()
    return Estimate(mean, mean - down, mean + up)
