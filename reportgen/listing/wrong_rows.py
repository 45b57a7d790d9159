"""From input to the list of its wrong rows."""

from collections.abc import Hashable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import polars as pl

from reportgen.applicable import check_layout, check_options, check_scores_used
from reportgen.exceptions import InputError, suggestion
from reportgen.layout.fields import Layout
from reportgen.layout.find import find_layout
from reportgen.listing.cells import Column, count_column, fetch, given_columns, id_column, places_in_file, shown_columns
from reportgen.listing.chunks import Reader
from reportgen.listing.margins import LAST, Scale, scale_of
from reportgen.listing.shortlist import Shortlist
from reportgen.loading import as_input, opened_inputs
from reportgen.options import LIST_OPTIONS, READING_OPTIONS, converted, parse_options, with_config
from reportgen.predictions import Predictions
from reportgen.read.columns import library
from reportgen.read.inputs import paths_in
from reportgen.read.log import Log, Progress
from reportgen.read.memory import holds_values, is_one_table
from reportgen.read.table import Table, unique_names
from reportgen.settings import LayoutSettings, settings_for

# Reading these would cost time, and could stop a list that does not need them.
_OF_AN_AUDIT = ("time", "period", "fold", "scan", "skip")


class WrongRows(NamedTuple):
    """`listed` and `examples` have the columns of a `Shortlist`, and a key for each of the user's columns.

    `id` and `shown` give those columns' names by their keys. `numbered_in` names the file whose rows `row` counts.
    """

    listed: pl.DataFrame
    examples: pl.DataFrame
    confusions: pl.DataFrame
    id: dict[str, str]
    shown: dict[str, str]
    scale: Scale | None
    rows: int
    cases: int
    has_sets: bool
    is_weighted: bool
    model: str | None
    files: list[str]
    numbered_in: str | None
    paths: list[Path]
    log: Log

    @property
    def wrong(self) -> int:
        return int(self.confusions["rows"].sum())

    def table(self) -> pl.DataFrame:
        """The listed rows under their public names. A user's column gives way to one of ours of the same name."""
        ours = {"row": "row", "true": "true", "predicted": "predicted", **(self.scale.columns if self.scale else {})}
        names = ours | self.id | self.shown
        names = dict(zip(names, unique_names(names.values()), strict=True))
        # Working out 1 − p leaves noise in the last digits.
        listed = self.listed.with_columns(pl.col("of_true", "of_predicted").round_sig_figs(12))
        return listed.select(pl.col(key).alias(names[key]) for key in {"row": "", **self.id, **names})


def find_wrong_rows(data: Any, predicted: Any, given: Mapping[str, Any], progress: Progress) -> WrongRows:
    values = _checked(data, given)
    listing = {name: values.pop(name, option.default) for name, option in LIST_OPTIONS.items()}
    # Values that are only to be shown get a table of their own, or one named `score` would be taken for the score.
    beside, listing["show"] = _values_beside(data, predicted, values, listing["show"])
    data, paths, read = as_input(data, predicted, values)
    own, options, log = SimpleNamespace(**converted(listing, LIST_OPTIONS)), parse_options(read), Log(progress)
    check_options(options)
    with opened_inputs(data, paths, options, log) as (sources, opened):
        layout = find_layout(opened, settings_for(LayoutSettings, options), log)
        check_layout(options, layout, log.applied)
        # Groups and the like make no row right or wrong.
        layout = Layout(layout.truth, layout.models, layout.count, layout.weight, other_truths=layout.other_truths)
        ids = list(filter(None, [id_column(layout, options.id)]))
        shown = given_columns(layout, opened.tables[0], beside, own.show) if beside else shown_columns(layout, own.show)
        shown = list(dict.fromkeys([*count_column(layout), *shown]))
        columns = list(dict.fromkeys([*ids, *shown]))
        reader = Reader(layout, opened.names, options, log)
        check_scores_used(options, reader.settled)
        shortlist = Shortlist(own.top, scale_of(reader.settled))
        for chunk in reader.chunks():
            shortlist.add(chunk)
        progress("Fetching the listed rows")
        listed, examples = _with_cells(shortlist, columns, reader)
    files = list(dict.fromkeys(field.table.name for field in layout.fields))
    return WrongRows(
        listed,
        examples,
        shortlist.confusions,
        id={_key(columns.index(column)): column.name for column in ids},
        shown={_key(columns.index(column)): column.name for column in shown},
        scale=shortlist.scale,
        rows=shortlist.rows,
        cases=shortlist.cases,
        has_sets=reader.settled.sets is not None,
        is_weighted=layout.weight is not None,
        model=_last_of_several(reader.settled),
        files=files if paths else [],
        numbered_in=files[0] if len(files) > 1 else None,
        paths=sources.paths + [Path(path).absolute() for path in [given.get("config")] if path],
        log=log,
    )


def _checked(data: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """A config file may be an audit's, so its other options pass."""
    known = [*READING_OPTIONS, *LIST_OPTIONS, "config"]
    for name in (name for name in given if name not in known):
        raise InputError(f"errors has no option {name!r}.{suggestion(name, known)}")
    values = {name: value for name, value in with_config(given).items() if name not in _OF_AN_AUDIT}
    if values.get("matrix"):
        raise InputError("A confusion matrix has no rows to list. Give the file of predictions that it was made from.")
    if library(data) == "pyspark":
        raise InputError(
            "The rows of a Spark frame have no positions. Save it with frame.write.parquet(folder) and pass that "
            "folder, or pass frame.toPandas()."
        )
    return values


def _values_beside(data: Any, predicted: Any, given: Mapping[str, Any], show: Any) -> tuple[Table | None, Any]:
    """A table with the values in `show`, unless that holds names, and the names of the columns to show."""
    if isinstance(show, list | tuple) and all(hasattr(part, "__len__") and not isinstance(part, str) for part in show):
        show = {getattr(part, "name", None) or f"show {at + 1}": part for at, part in enumerate(show)} or None
    is_file = bool(paths_in(data, predicted, given))
    if isinstance(show, list | tuple) and _are_numbered_columns(data, show):
        show = list(map(str, show))
    if not holds_values(show, beside_table=is_file or is_one_table(data, predicted)):
        return None, show or ()
    if is_file:
        raise InputError("With a file, show= names its columns. To show other values, pass a frame that holds them.")
    table, _, named = as_input(data, predicted, {**given, "show": show})
    return table, named["show"]


def _are_numbered_columns(data: Any, show: list[Any] | tuple[Any, ...]) -> bool:
    """A pandas frame's columns may be named by numbers."""
    names = list(getattr(data, "columns", ())) if library(data) == "pandas" else []
    return len(show) <= len(names) and all(isinstance(part, Hashable) and part in names for part in show)


def _last_of_several(settled: Predictions) -> str | None:
    return settled.models[LAST].name if len(settled.models) > 1 else None


def _key(position: int) -> str:
    return f"cell_{position}"


def _with_cells(shortlist: Shortlist, columns: list[Column], reader: Reader) -> tuple[pl.DataFrame, pl.DataFrame]:
    listed = shortlist.listed
    rows = pl.concat([listed, shortlist.examples], how="diagonal") if shortlist.scale else listed
    cells = fetch(columns, rows, reader.gatherer.places)
    rows = rows.with_columns(
        *(part.alias(_key(position)) for position, part in enumerate(cells)),
        row=places_in_file(reader.gatherer.layout.truth.table, rows["row"]),
    )
    return rows.head(listed.height), rows.slice(listed.height) if shortlist.scale else rows
