"""The facts that many sentences speak of."""

from typing import NamedTuple

from reportgen.metrics.catalog import Metric
from reportgen.results import ClassResult, Estimate


class Measured(NamedTuple):
    """An estimate of a metric, or of a change in it. `label` is the class to name with it."""

    metric: Metric
    estimate: Estimate
    label: str | None = None


class ClassFacts(NamedTuple):
    """`is_whole` says whether its predictions can be told as numbers of cases."""

    name: str
    counts: ClassResult
    recall: Measured
    precision: Measured
    missed: Measured
    is_whole: bool
