"""What a cluster may sum and bin, so that few rows come back from it."""

from collections import Counter

from reportgen.errors import InputError
from reportgen.layout.fields import Layout
from reportgen.options import Options
from reportgen.read.label_text import as_number
from reportgen.read.log import Log
from reportgen.read.table import Summary


def plan_summary(layout: Layout, options: Options, log: Log) -> bool:
    """Let the cluster sum the weights, and bin single scores and numeric groups. Returns whether it bins scores."""
    table = layout.truth.table
    if any(field.table is not table for field in layout.fields):
        raise InputError("On Spark, everything must be in one frame. Join the truth and the scores first.")
    uses = Counter(column for field in layout.fields for column in field.columns)
    plain = {
        field: field.columns[0]
        for field in layout.fields
        if len(field.columns) == uses[field.columns[0]] == 1 and table.head[field.columns[0]].dtype.is_numeric()
    }
    given = options.threshold[0].rpartition("=")[2] if options.threshold else "0" if options.logits else "0.5"
    threshold = float(given) if as_number(given) is not None else None
    scores = {
        plain[model.scores.field]: model.scores.field.reachable(threshold)
        for model in layout.models
        if model.scores and model.scores.field in plain and threshold is not None
    }
    edges = {plain[field]: field.edges for field in layout.groups if field.edges and field in plain}
    table.plan(Summary(scores, plain.get(layout.weight) if layout.weight else None, edges))
    if scores:
        log.note("Scores were binned on the cluster; each bin stands for its mean score.")
    return bool(scores)
