"""Deciding from the options and the headers which columns an audit reads."""

import math
from collections.abc import Sequence
from dataclasses import replace

from reportgen.errors import InputError
from reportgen.layout.count_column import recognised_count
from reportgen.layout.count_totals import without_total_rows
from reportgen.layout.fields import Field, Kind, Layout
from reportgen.layout.model_columns import ModelFinder
from reportgen.layout.score_columns import Opener
from reportgen.options import NO_COLUMN, Options
from reportgen.read.log import Log
from reportgen.read.table import Table


def find_layout(
    tables: Sequence[Table], truth_table: Table | None, options: Options, log: Log, open_file: Opener
) -> Layout:
    """`tables` holds one table, or one for each model that is compared."""
    everywhere = [*filter(None, [truth_table]), *tables]
    for table in everywhere:
        if not table.head.height:
            raise InputError(f"There are no rows in {table.name}, so there is nothing to audit.")
    finder = ModelFinder(options, log, open_file)
    truth, models, other_truths = (
        finder.in_each_table(tables, truth_table) if len(tables) > 1 else finder.in_one_table(tables[0], truth_table)
    )

    def extra(name: str, option: str, kind: Kind) -> Field:
        table = next((table for table in everywhere if table.find(name)), everywhere[0])
        return Field(table, (table.require(name, option),), kind)

    groups = {field.columns: field for field in (extra(name, "--by", "group") for name in options.by)}
    layout = Layout(
        truth,
        models,
        count=extra(options.count, "--count", "counts") if options.count and options.count != NO_COLUMN else None,
        weight=extra(options.weight, "--weight", "numbers") if options.weight else None,
        cluster=extra(options.cluster, "--cluster", "key") if options.cluster else None,
        groups=_with_edges(list(groups.values()), options),
        other_truths=other_truths,
    )
    if options.count is None:
        layout = replace(layout, count=recognised_count(everywhere, layout, options, log))
    if layout.count and len(tables) > 1 and layout.count.table is not truth_table:
        raise InputError(
            "Separate tables of counts do not say which rows each model gets right, so they cannot be compared. "
            "Count in one table, by the truth and every model's prediction, and repeat --pred."
        )
    if not options.matrix and (rest := without_total_rows(layout, options, log)):
        layout = layout.moved_to(rest)
    if layout.weight:
        log.note(f"Each row counts as much as its weight in {layout.weight}.")
    return layout


def _with_edges(groups: list[Field], options: Options) -> list[Field]:
    for spec in options.cut:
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
