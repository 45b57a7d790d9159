"""The columns of an audit in few words, for the line under the report's title. Scores are added once they are bound."""

from reportgen.layout.fields import Layout
from reportgen.read.log import Log


def show_columns(layout: Layout, log: Log) -> None:
    sides = [("truth", layout.truth), *(("predictions", model.labels) for model in layout.models)]
    apart = any(field.table is not layout.truth.table for field in layout.fields)
    for role, field in sides:
        if field:
            in_file = apart and field.brief != field.table.name
            log.show(role, f"{field.brief} in {field.table.name}" if in_file else field.brief)
    for role, field in (("counts", layout.count), ("weights", layout.weight)):
        if field:
            log.show(role, field.brief)
