"""From counted rows to Predictions. The kind of task is decided here, once."""

from dataclasses import replace

from reportgen.labels.display_names import display_names, names_of
from reportgen.labels.groups import clusters, grouping
from reportgen.labels.multi_label import multi_label
from reportgen.labels.single_label import single_label
from reportgen.labels.task import look_like_sets
from reportgen.predictions import Predictions
from reportgen.read.name_files import Names
from reportgen.settings import LabelSettings
from reportgen.tally.rows import Rows


def label_rows(rows: Rows, names: Names | None, settings: LabelSettings) -> Predictions:
    holds_sets = settings.has_sets or look_like_sets(rows, settings)
    found, spelling, invalid = multi_label(rows, settings) if holds_sets else single_label(rows, names, settings)
    layout, free_text = rows.layout, {answer for own in invalid for answer in own.answers}
    return replace(
        found,
        labels=display_names(found.labels, names_of(found.labels, names, spelling)),
        original_labels=found.labels,
        invalid=tuple(round(own.rows) for own in invalid),
        count=rows.count,
        weight=rows.weight,
        weight_squares=rows.squares,
        cluster=clusters(rows, layout.cluster) if layout.cluster else None,
        groups={field.columns[0]: grouping(rows, field, free_text, settings) for field in layout.groups},
    )
