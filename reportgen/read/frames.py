"""pandas, Polars, Arrow and Spark frames, and plain records, as tables."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import polars as pl

from reportgen.exceptions import InputError
from reportgen.read.columns import array_table, flatten, frame_of, library, to_columns
from reportgen.read.table import HEAD_ROWS, Batches, FrameTable, Grid, Table, table_grid
from reportgen.read.values import cell_text

NAME = "the data"


def is_frame(data: Any) -> bool:
    is_known = isinstance(data, pl.DataFrame | pl.LazyFrame | Mapping)
    return is_known or hasattr(data, "columns") or hasattr(data, "column_names")


def is_records(data: Any) -> bool:
    return isinstance(data, list) and bool(data) and isinstance(data[0], dict)


def frame_table(data: Any) -> Table:
    if library(data) == "pyspark":
        from reportgen.read.spark import SparkTable

        return SparkTable(data)
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return FrameTable(NAME, flatten(data))
    if library(data) == "pandas" and is_frame(data):
        return PandasTable(data)
    if is_frame(data) or is_records(data):
        return FrameTable(NAME, frame_of(frame_columns(data)))
    return array_table(NAME, data)


class PandasTable(Table):
    """Converts only the columns that are read, since a frame may hold much else."""

    def __init__(self, frame: Any) -> None:
        named_index = [level for level in frame.index.names if level is not None and level not in frame.columns]
        self.frame = frame.reset_index(named_index) if named_index else frame
        parts = [to_columns(str(label), column) for label, column in self.frame.head(HEAD_ROWS).items()]
        super().__init__(NAME, frame_of([part for columns in parts for part in columns]))
        owners = ((position, part.name) for position, columns in enumerate(parts) for part in columns)
        self.owner = dict(zip(self.columns, owners, strict=True))

    def batches(self, columns: Sequence[str], numeric: Collection[str] = (), merge: bool = False) -> Batches:
        return FrameTable(self.name, self._converted(columns, slice(None))).batches(columns)

    def rows_at(self, places: pl.Series, columns: Sequence[str]) -> pl.DataFrame:
        try:
            return self._converted(columns, places.to_numpy())[list(columns)]
        except InputError:
            # A few records may lack a field that others have.
            return super().rows_at(places, columns)

    def _converted(self, columns: Sequence[str], rows: Any) -> pl.DataFrame:
        converted = []
        for position in sorted({self.owner[column][0] for column in columns}):
            parts = to_columns(str(self.frame.columns[position]), self.frame.iloc[:, position].iloc[rows])
            by_name = {part.name: part for part in parts}
            for column in (column for column in columns if self.owner[column][0] == position):
                if self.owner[column][1] not in by_name:
                    raise InputError(f"Column {column!r} holds values of different kinds. Give it one kind.")
                converted.append(by_name[self.owner[column][1]].alias(column))
        return pl.DataFrame(converted)


def frame_columns(data: Any, prefix: str = "") -> list[pl.Series]:
    if is_records(data):
        return to_columns("", data)
    if library(data) == "pyarrow":
        data = pl.DataFrame(data)
    items = data.lazy().collect().to_dict().items() if isinstance(data, pl.DataFrame | pl.LazyFrame) else data.items()
    return [column for name, values in items for column in to_columns(f"{prefix}{name}", values)]


def frame_grid(data: Any) -> Grid:
    if library(data) == "pandas":
        corner = f"{data.index.name or ''}\\{data.columns.name or ''}".strip("\\") if data.index.name else ""
        names = [str(label) for label in data.columns]
        rows = [[cell_text(cell) or "" for cell in row] for row in data.itertuples()]
        if data.index.name is None and list(data.index) == list(range(len(data))) != list(data.columns):
            return [names, *(row[1:] for row in rows)]
        return [[corner, *names], *rows]
    if isinstance(data, list | tuple):
        return [[cell_text(cell) or "" for cell in (row if hasattr(row, "__len__") else [row])] for row in data]
    return table_grid(frame_table(data))
