"""What a cluster may sum and bin, so that few rows come back from it."""

from collections import Counter

from reportgen.exceptions import InputError
from reportgen.layout.fields import Layout
from reportgen.read.label_text import as_number
from reportgen.read.log import Log
from reportgen.read.table import FrameTable, Summary
from reportgen.settings import TallySettings

SCANNED_ROWS, SCANNED_CELLS = 500_000, 20_000_000


def sampled(layout: Layout) -> Layout:
    """The same columns, in as many random rows as a scan collects from a cluster."""
    table = layout.truth.table
    columns = list(dict.fromkeys(name for field in layout.fields + layout.features for name in field.columns))
    rows = table.sample(columns, min(SCANNED_ROWS, SCANNED_CELLS // len(columns)))
    return layout.moved_to(FrameTable(table.name, rows))


def plan_summary(layout: Layout, settings: TallySettings, log: Log) -> bool:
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
    given = settings.threshold[0].rpartition("=")[2] if settings.threshold else str(settings.usual_threshold)
    binned = [field for field in layout.score_fields if field in plain and as_number(given) is not None]
    scores = {plain[field]: field.reachable(float(given)) for field in binned}
    edges = {plain[field]: field.edges for field in layout.groups if field.edges and field in plain}
    clocks = {field.columns[0]: field.clock for field in filter(None, [layout.time]) if uses[field.columns[0]] == 1}
    times = {name: None if clock.kind == "written" else clock.step for name, clock in clocks.items()}
    table.plan(Summary(scores, plain.get(layout.weight) if layout.weight else None, edges, times))
    if scores:
        log.note("scores_binned")
    return bool(scores)
