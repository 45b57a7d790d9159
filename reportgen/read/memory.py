"""The arguments of `audit` in Python, sequences as scikit-learn takes them, as one table."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any, NamedTuple

import polars as pl

from reportgen.exceptions import InputError
from reportgen.read.column_names import is_plain, item_name
from reportgen.read.columns import frame_of, library, to_columns
from reportgen.read.frames import NAME, frame_columns, frame_table, is_frame, is_records
from reportgen.read.table import FrameTable, Table, unique_names

# A list of texts cannot be names for these, so it is their values.
_OF_ONE_COLUMN = ("time", "fold")
_NAMED_BY_SERIES = ("by", "show", *_OF_ONE_COLUMN)
# Options that may hold a column's values in place of its name.
VALUE_OPTIONS = ("true", "pred", "score", "proba", "confidence", "weight", "count", "cluster", *_NAMED_BY_SERIES)


class ModelInputs(NamedTuple):
    """Columns for a scan that the model was given, so that none can be a copy of its output."""

    values: Any


def memory_table(data: Any, predicted: Any, given: Mapping[str, Any]) -> tuple[Table, dict[str, Any]]:
    """The table, and the options with each array among them replaced by its column's name."""
    options = dict(given)
    features = options["scan"] if holds_values(options.get("scan"), beside_table=predicted is None) else None
    features, are_inputs = (features.values, True) if isinstance(features, ModelInputs) else (features, False)
    is_table = is_one_table(data, predicted)
    if is_table and "true" not in options and holds_values(options.get("proba"), beside_table=True):
        # A frame beside scores may be the truth itself, as 0/1 columns.
        is_table = any(map(is_plain, frame_table(data).columns))
    if not is_table:
        if "true" in options or (predicted is not None and "pred" in options):
            raise InputError("true= and pred= name columns of a table. With sequences, call audit(y_true, y_pred).")
        options["true"] = data
        if predicted is not None:
            options["pred"] = predicted
    arrays = {
        option: options[option]
        for option in VALUE_OPTIONS
        if holds_values(options.get(option), is_table and option not in _OF_ONE_COLUMN)
    }
    if is_table and not arrays and features is None:
        return frame_table(data), options
    if library(data) == "pyspark":
        raise InputError("With a Spark frame, options name its columns. Add the values to the frame first.")
    refuse_misaligned(
        [data, features, *(part for values in arrays.values() for part in _named_parts("", values).values())]
    )
    columns = frame_columns(data) if is_table and not _is_structured(data) else to_columns("", data) if is_table else []
    for option, values in arrays.items():
        if option in ("by", "show") and is_frame(values):
            values = {column.name: column for column in frame_columns(values)}
        specs = []
        for name, part in _named_parts(option, values).items():
            while any(column.name == name for column in columns):
                name += f" {option}"
            added = frame_columns(part, f"{name}.") if is_frame(part) else to_columns(name, part)
            specs.append(added[0].name if len(added) == 1 else name)
            columns += added
        options[option] = specs if option in ("pred", "score", "proba", "confidence", "by", "show") else specs[0]
    if features is None:
        return FrameTable(NAME, frame_of(columns)), options
    return _with_features(columns, features, are_inputs), options | {"scan": True}


def _with_features(columns: list[pl.Series], features: Any, are_inputs: bool) -> Table:
    if is_frame(features) or is_records(features) or _is_structured(features):
        given = to_columns("", features) if _is_structured(features) else frame_columns(features)
    elif isinstance(features, list | tuple) or type(features).__name__ == "MaskedArray":
        rows = [row if isinstance(row, list | tuple) else [row] for row in map(_as_list, features)]
        given = frame_columns({item_name("x", at): list(own) for at, own in enumerate(zip_longest(*rows))})
    else:
        given = to_columns(getattr(features, "name", None) or "x", features)
    frame, names = frame_of([*columns, *given]), unique_names(column.name.strip() for column in given)
    table = FrameTable(NAME, frame[:, : len(columns)])
    table.has_model_inputs = are_inputs
    table.frame, table.features = frame, dict(zip(names, frame.columns[len(columns) :], strict=True))
    return table


def is_one_table(data: Any, predicted: Any) -> bool:
    return predicted is None and (is_frame(data) or is_records(data) or _is_structured(data))


def _as_list(row: Any) -> Any:
    return row.tolist() if hasattr(row, "tolist") else row


def _is_structured(data: Any) -> bool:
    return bool(getattr(getattr(data, "dtype", None), "names", None))


def holds_values(value: Any, beside_table: bool) -> bool:
    if value is None or isinstance(value, str | int) or hasattr(value, "__fspath__"):
        return False
    return not (beside_table and isinstance(value, list | tuple) and all(isinstance(item, str) for item in value))


def _named_parts(option: str, values: Any) -> dict[str, Any]:
    """A mapping holds several models or several group columns."""
    if isinstance(values, Mapping):
        return {str(name): part for name, part in values.items()}
    own = getattr(values, "name", None) if option in _NAMED_BY_SERIES else None
    return {str(own or "") or {"true": "y_true", "pred": "y_pred", "by": "group"}.get(option, option): values}


def refuse_misaligned(inputs: list[Any]) -> None:
    indexes = [values.index for values in inputs if library(values) == "pandas" and hasattr(values, "index")]
    for index in indexes[1:]:
        if len(index) == len(indexes[0]) and not index.equals(indexes[0]):
            raise InputError(
                f"The pandas indexes differ ({indexes[0][:5].tolist()}… against {index[:5].tolist()}…), so rows could "
                "pair by index or by position. Align them with .reindex(), or pass .to_numpy() to pair by position."
            )
