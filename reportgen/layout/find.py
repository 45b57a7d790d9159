"""Deciding from the options and the headers which columns an audit reads."""

import math

from msgspec.structs import replace

from reportgen.exceptions import InputError
from reportgen.layout.count_column import recognised_count
from reportgen.layout.count_totals import without_total_rows
from reportgen.layout.features import features_to_scan
from reportgen.layout.fields import Field, Kind, Layout, ModelFields
from reportgen.layout.model_columns import ModelFinder
from reportgen.layout.quantiles import quantile_edges
from reportgen.options import NO_COLUMN
from reportgen.read.inputs import Inputs
from reportgen.read.log import Log
from reportgen.read.table import Table
from reportgen.settings import LayoutSettings


def find_layout(inputs: Inputs, settings: LayoutSettings, log: Log) -> Layout:
    tables, truth_table = inputs.tables, inputs.truth
    everywhere = [*filter(None, [truth_table]), *tables]
    for table in everywhere:
        if not table.head.height:
            raise InputError(f"There are no rows in {table.name}, so there is nothing to audit.")
    if inputs.matrix_classes is not None:
        return _of_matrix(tables[0], inputs.matrix_classes, settings.model)
    finder = ModelFinder(settings, log, inputs.scores)
    layout = (
        finder.in_each_table(tables, truth_table) if len(tables) > 1 else finder.in_one_table(tables[0], truth_table)
    )

    def extra(name: str, option: str, kind: Kind) -> Field:
        table = next((table for table in everywhere if table.find(name)), everywhere[0])
        return Field(table, (table.require(name, option),), kind)

    groups = {field.columns: field for field in (extra(name, "--by", "group") for name in settings.by)}
    layout = replace(
        layout,
        count=extra(settings.count, "--count", "counts") if settings.count and settings.count != NO_COLUMN else None,
        weight=extra(settings.weight, "--weight", "numbers") if settings.weight else None,
        cluster=extra(settings.cluster, "--cluster", "key") if settings.cluster else None,
        groups=_with_edges(list(groups.values()), settings),
        fold=extra(settings.fold, "--fold", "fold") if settings.fold else None,
    )
    if settings.time:
        from reportgen.layout.time_column import with_clock

        layout = replace(layout, time=with_clock(extra(settings.time, "--time", "time")))
    # In one table an id has nothing to join, and can only say which rows are the same case.
    is_alone = len({field.table for field in layout.fields}) == 1
    if is_alone and settings.is_guarded and settings.id not in (None, NO_COLUMN) and not settings.cluster:
        layout = replace(layout, cluster=extra(settings.id or "", "--id", "key"))
    if settings.count is None:
        layout = replace(layout, count=recognised_count(everywhere, layout, settings, log))
    if layout.count and len(tables) > 1 and layout.count.table is not truth_table:
        raise InputError(
            "Separate tables of counts do not say which rows each model gets right, so they cannot be compared. "
            "Count in one table, by the truth and every model's prediction, and repeat --pred."
        )
    if layout.fold and not layout.cluster and settings.id != NO_COLUMN:
        from reportgen.layout.case_column import id_across_folds

        layout = replace(layout, cluster=id_across_folds(layout))
    if rest := without_total_rows(layout, settings, log):
        layout = layout.moved_to(rest)
    if settings.is_guarded:
        layout = replace(layout, groups=[_binned(field, layout.count, log) for field in layout.groups])
    if layout.weight:
        log.note("weighted", where=str(layout.weight))
    if (layout.time or layout.fold) and not layout.cluster and settings.id != NO_COLUMN:
        from reportgen.layout.repeated_rows import repeated_rows

        layout = replace(layout, repeats=repeated_rows(layout))
    _show_columns(layout, log)
    return replace(layout, features=features_to_scan(layout, settings, log))


def _of_matrix(table: Table, classes: list[str], name: str | None) -> Layout:
    model = ModelFields(name or "model", Field(table, ("prediction",), "labels"), None)
    return Layout(Field(table, ("truth",), "labels"), [model], Field(table, ("count",), "counts"), order=classes)


def _with_edges(groups: list[Field], settings: LayoutSettings) -> list[Field]:
    for spec in settings.cut:
        name, _, numbers = spec.rpartition("=")
        position = next((i for i, field in enumerate(groups) if field.table.find(name) == field.columns[0]), None)
        try:
            edges = tuple(sorted({float(number) for number in numbers.split(",")}))
        except ValueError:
            edges = (math.nan,)
        if position is None or not all(map(math.isfinite, edges)):
            raise InputError(f"--cut {spec!r} must name a --by column and its edges, as in --by age --cut age=30,50.")
        groups[position] = replace(groups[position], edges=edges)
    return groups


def _binned(field: Field, count: Field | None, log: Log) -> Field:
    if field.edges or not (edges := quantile_edges(field, count)):
        return field
    log.note("binned_group", where=str(field))
    return replace(field, edges=edges)


def _show_columns(layout: Layout, log: Log) -> None:
    """For the line under the report's title. Scores are added once they are bound."""
    sides = [("truth", layout.truth), *(("predictions", model.labels) for model in layout.models)]
    apart = any(field.table is not layout.truth.table for field in layout.fields)
    for role, field in sides:
        if field:
            in_file = apart and field.brief != field.table.name
            log.show(role, f"{field.brief} in {field.table.name}" if in_file else field.brief)
    for role, field in (
        ("counts", layout.count),
        ("weights", layout.weight),
        ("time", layout.time),
        ("folds", layout.fold),
    ):
        if field:
            log.show(role, field.brief)
