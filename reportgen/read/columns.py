"""Python sequences, arrays and nested values as flat Polars columns."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from reportgen.exceptions import InputError
from reportgen.read.column_names import is_item, item_name, meaning
from reportgen.read.nested import field_paths, field_values
from reportgen.read.table import FrameTable, Table, unique_names
from reportgen.read.values import as_text, cell_text

# The fields in which Parquet holds a vector of Spark ML. Type 1 is dense.
_SPARK_VECTOR = ["type", "size", "indices", "values"]


def library(value: Any) -> str:
    """The package that defines an object's type, so that none need be imported to recognise it."""
    return type(value).__module__.partition(".")[0]


def to_columns(name: str, values: Any) -> list[pl.Series]:
    """One column or, for a matrix, the columns `name[0]`, `name[1]` and so on."""
    if library(values) == "torch":
        tensor = values.detach().cpu()
        values = (tensor.double() if tensor.is_floating_point() else tensor).numpy()
    elif library(values) == "scipy":
        values = values.toarray()
    if isinstance(values, pl.Series):
        return _spread(values.alias(name))
    if library(values) == "pandas":
        return _from_pandas(name, values)
    if library(values) == "pyarrow":
        return _spread(pl.Series(name, values))
    if hasattr(values, "__array__"):
        return _from_array(name, values)
    if isinstance(values, str | bytes | set | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a sequence with one value for each row, not a {type(values).__name__}.")
    return _from_list(name, list(values))


def _from_pandas(name: str, values: Any) -> list[pl.Series]:
    import pandas as pd

    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf":
        return _from_array(name, values.to_numpy())
    if values.dtype.kind == "M" and isinstance(values.dtype, np.dtype | pd.DatetimeTZDtype):
        return _from_array(name, pd.DatetimeIndex(values).tz_localize(None).to_numpy())
    try:
        codes, uniques = pd.factorize(values)
    except (TypeError, NotImplementedError):
        return _from_list(name, values.tolist())
    distinct = pl.Series(name, [*map(cell_text, uniques.tolist()), None], pl.String)
    return [distinct.gather(np.where(codes < 0, len(uniques), codes))]


def _from_array(name: str, values: Any) -> list[pl.Series]:
    array = np.asarray(values)
    if array.dtype.names:
        return [column for field in array.dtype.names for column in _from_array(field, array[field])]
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim not in (1, 2):
        raise InputError(
            f"{name} has the shape {array.shape}. It needs one row for each case: reshape it to 1 or 2 axes."
        )
    if np.ma.is_masked(values):
        return _from_list(name, values.tolist())
    if array.ndim == 2:
        return [
            column
            for position, part in enumerate(transposed(array))
            for column in _from_array(item_name(name, position), part)
        ]
    if array.dtype.kind in "biuf":
        native = (
            np.float64 if array.dtype.kind == "f" and array.itemsize not in (4, 8) else array.dtype.newbyteorder("=")
        )
        return [pl.Series(name, array.astype(native, copy=False))]
    if array.dtype.kind == "M":
        return [_times_as_text(name, array)]
    return _from_list(name, array.tolist())


def _times_as_text(name: str, times: Any) -> pl.Series:
    """As Python writes them, but with no object for each of millions."""
    form = "%F" if np.datetime_data(times.dtype)[0] in ("Y", "M", "W", "D") else "%F %T%.f"
    return pl.Series(name, times.astype("M8[us]")).dt.to_string(form)


def transposed(matrix: Any, block: int = 256) -> Any:
    """Block by block, which keeps a large copy in the processor's cache."""
    columns = np.empty(matrix.shape[::-1], matrix.dtype)
    for start in range(0, len(matrix), block):
        columns[:, start : start + block] = matrix[start : start + block].T
    return columns


def _from_list(name: str, values: list[Any]) -> list[pl.Series]:
    kinds = set(map(type, values))
    paths = field_paths([values], name or "The data")[0] if kinds & {dict, list} else []
    if not paths:
        return [list_column(name, values)]
    # Some rows may hold a plain value where the others hold a record.
    mixed = [()] * bool(name and kinds - {dict, list, type(None), float})
    return [
        list_column(".".join(map(str, [*filter(None, [name]), *path])), field_values(values, path))
        for path in [*mixed, *paths]
    ]


def list_column(name: str, values: list[Any]) -> pl.Series:
    """Python values in the one type that they share, or else as text."""
    kinds = set(map(type, values)) - {type(None)}
    types = {str: pl.String, bool: pl.Boolean, int: pl.Int64, float: pl.Float64}
    with suppress(UnicodeEncodeError, OverflowError, TypeError, ValueError):
        if len(kinds) == 1 and kinds <= types.keys():
            return pl.Series(name, values, types[kinds.pop()])
        if kinds and kinds <= {list, tuple, np.ndarray}:
            matrix = np.array(values)
            if matrix.ndim == 2 and matrix.size and matrix.dtype.kind in "biuf":
                return pl.Series(name, matrix)
    texts = [cell_text(value) for value in values]
    try:
        return pl.Series(name, texts, pl.String)
    except UnicodeEncodeError:
        # JSON can hold half of an emoji, as where text was cut to length.
        return pl.Series(name, [text and text.encode(errors="backslashreplace").decode() for text in texts], pl.String)


def _spread(column: pl.Series) -> list[pl.Series]:
    return flatten(column.to_frame()).get_columns()


def flatten(frame: Any) -> Any:
    """Give nested fields dotted names. A list of records gives a list for each field. A lazy frame stays lazy."""
    schema = frame.collect_schema()
    if not any(dtype.is_nested() for dtype in schema.dtypes()):
        return frame

    def parts(column: pl.Expr, dtype: Any, name: str) -> Iterable[tuple[str, pl.Expr]]:
        if isinstance(dtype, pl.Struct) and [field.name for field in dtype.fields] == _SPARK_VECTOR:
            yield name, pl.when(column.struct.field("type") == 1).then(column.struct.field("values"))
        elif isinstance(dtype, pl.Struct):
            for field in dtype.fields:
                yield from parts(column.struct.field(field.name), field.dtype, f"{name}.{field.name}")
        elif isinstance(dtype, getattr(pl, "Map", ())):
            yield from ((f"{name}.key", column.map.keys()), (f"{name}.value", column.map.values()))
        elif isinstance(dtype, pl.List) and isinstance(dtype.inner, pl.Struct):
            yield from ((inner, column.list.eval(item)) for inner, item in parts(pl.element(), dtype.inner, name))
        else:
            yield name, column

    found = [part for i, (name, dtype) in enumerate(schema.items()) for part in parts(pl.nth(i), dtype, name)]
    names = unique_names(name for name, _ in found)
    return frame.select(column.alias(name) for name, (_, column) in zip(names, found, strict=True))


def array_table(name: str, values: Any) -> Table:
    """Columns without names are numbered from 0."""
    columns = to_columns(name, values)
    named = any(column.name not in (name, item_name(name, position)) for position, column in enumerate(columns))
    columns = [column.alias(column.name.removeprefix(f"{name}.")) for column in columns]
    numbered = (column.alias(str(position)) for position, column in enumerate(columns))
    return FrameTable(name, frame_of(columns if named else list(numbered)), named)


def named_by_class(columns: list[pl.Series], lists: Iterable[Any]) -> list[pl.Series]:
    """Beside a matrix, a list such as `classes` that names each label once gives the order of its columns."""
    widths = Counter(column.name.rpartition("[")[0] for column in columns if is_item(column.name))
    for values in lists if widths else ():
        names = [cell_text(value) for value in values]
        labels = (column for column in columns if meaning(column.name) and not is_item(column.name))
        if len(set(names)) == len(names) and any(as_text(column).is_in(names).all() for column in labels):
            stems = [stem for stem, width in widths.items() if width == len(names)]
            new = {item_name(stem, at): f"{stem}.{name}" for stem in stems for at, name in enumerate(names)}
            columns = [column.alias(new.get(column.name, column.name)) for column in columns]
    return columns


def frame_of(columns: list[pl.Series]) -> pl.DataFrame:
    lengths = {len(column): column.name for column in reversed(columns)}
    if len(lengths) > 1:
        sizes = " and ".join(f"{name} has {length:,}" for length, name in reversed(lengths.items()))
        raise InputError(f"The inputs differ in length: {sizes}. They must hold the same rows.")
    names = unique_names(column.name.strip() for column in columns)
    return pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])
