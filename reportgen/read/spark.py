"""A Spark frame as a table. The cluster counts equal rows, and what comes back is read like any other batch."""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import functions as sql
from pyspark.sql import types

from reportgen.exceptions import InputError
from reportgen.read.dates import CLOCK
from reportgen.read.numbers import OVERSHOOT
from reportgen.read.table import HEAD_ROWS, MEAN_SQUARE, ROWS, SAMPLE_ROWS, Batches, Summary, Table, unique_names

MOST_CELLS, MOST_VALUES = 20_000_000, 200_000_000
SCORE_BINS = 1 << 16
# Probabilities are binned by their logits up to this size, so that bins are finest near 0 and 1.
LARGEST_LOGIT = 37.0
_CARRIED = (
    types.NumericType,
    types.StringType,
    types.BooleanType,
    types.DateType,
    types.BinaryType,
    types.TimestampType,
    types.TimestampNTZType,
)


@contextmanager
def _spark_errors() -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JError) as error:
        lines = [
            line.strip(": ") for line in str(error).splitlines() if line.strip() and not line.startswith(("\t", "  "))
        ]
        causes = [line for line in lines if "Error" in line or "Exception" in line or line.startswith("[")] or lines
        cause = causes[-1 if isinstance(error, Py4JError) or "Python worker" in str(error) else 0]
        raise InputError(f"Spark could not read the frame: {cause.removeprefix('Caused by: ')[:300]}") from None


def _flat(column: Any, kind: Any, name: str, in_list: bool = False) -> Iterator[tuple[str, Any]]:
    """The columns that the same data has as Parquet. A type that Arrow cannot carry comes as text."""
    if isinstance(kind, types.StructType):
        for field in kind.fields:
            yield from _flat(column.getField(field.name), field.dataType, f"{name}.{field.name}", in_list)
    elif in_list:
        yield name, column if isinstance(kind, _CARRIED) else column.cast("array<string>")
    elif isinstance(kind, types.ArrayType):
        yield from _flat(column, kind.elementType, name, in_list=True)
    elif isinstance(kind, types.MapType):
        yield from _flat(sql.map_keys(column), kind.keyType, f"{name}.key", in_list=True)
        yield from _flat(sql.map_values(column), kind.valueType, f"{name}.value", in_list=True)
    elif type(kind).__name__ == "VectorUDT":
        from pyspark.ml.functions import vector_to_array

        yield name, sql.when(column.isNotNull(), vector_to_array(column))
    else:
        yield name, column if isinstance(kind, _CARRIED) else column.cast("string")


class SparkTable(Table):
    on_cluster = True

    def __init__(self, frame: Any) -> None:
        self.summary = Summary({}, None, {}, {})
        with _spark_errors():
            # Columns go by number, so that no name needs quoting and none clashes.
            numbered = frame.toDF(*(f"c{position}" for position in range(len(frame.columns))))
            parts = [
                part
                for position, field in enumerate(frame.schema.fields)
                for part in _flat(sql.col(f"c{position}"), field.dataType, field.name)
            ]
            self.own = {name: f"c{i}" for i, name in enumerate(unique_names(name for name, _ in parts))}
            self.frame = numbered.select(
                *(column.alias(own) for (_, column), own in zip(parts, self.own.values(), strict=True))
            )
            super().__init__("the Spark frame", self._collect(self.frame.limit(HEAD_ROWS)))

    def plan(self, summary: Summary) -> None:
        self.summary = summary

    def sample(self, columns: Sequence[str], size: int = SAMPLE_ROWS) -> pl.DataFrame:
        with _spark_errors():
            chosen = self.frame.select(*(self.own[name] for name in columns))
            return self._collect(chosen.sample(min(size / chosen.count(), 1.0), seed=0))

    def batches(self, columns: Sequence[str], numeric: Collection[str] = (), merge: bool = False) -> Batches:
        """Each distinct row once. Of the numbers in the plan, a row holds those of all the rows that it stands for."""
        summary = self.summary
        numbers = {
            name: sql.nanvl(sql.col(self.own[name]).cast("double"), sql.lit(None))
            for name in columns
            if self.head[name].dtype.is_numeric()
        }
        scores = [name for name in summary.scores if name in numbers]
        keys = {self.own[name]: sql.col(self.own[name]) for name in columns}
        sums = {ROWS: sql.count("*")}
        with _spark_errors():
            for name in summary.edges.keys() & numbers.keys():
                edges = summary.edges[name]
                lower = (sql.when(numbers[name] >= edge, edge) for edge in reversed(edges))
                keys[self.own[name]] = sql.coalesce(*lower, sql.when(numbers[name] < edges[0], -math.inf))
            for name in summary.times.keys() & set(columns):
                keys[self.own[name]] = _coarse(sql.col(self.own[name]), self.head[name], summary.times[name])
            if summary.weight in numbers:
                weight = numbers[summary.weight]
                # A weight that is 0, missing or wrong keeps its own row, to be left out or reported.
                keys["weighed"] = sql.when((weight > 0) & (weight <= 1e100), 1.0).otherwise(weight)
                del keys[self.own[summary.weight]]
                sums |= {self.own[summary.weight]: sql.avg(weight), MEAN_SQUARE: sql.avg(weight * weight)}
            for name in scores:
                own = self.own[name]
                del keys[own]
                keys |= self._bins(
                    own, numbers[name], summary.scores[name], round(SCORE_BINS ** (1 / len(scores) ** 0.5))
                )
                sums |= {
                    own: sql.avg(numbers[name]),
                    f"{own}_least": sql.min(numbers[name]),
                    f"{own}_most": sql.max(numbers[name]),
                }
            grouped = self.frame.groupBy(*(key.alias(f"key_{name}") for name, key in keys.items()))
            cells = grouped.agg(*(total.alias(name) for name, total in sums.items()))
            width = sum(_width(self.head[name]) for name in columns)
            most = min(MOST_CELLS, MOST_VALUES // width)
            collected = pl.DataFrame(cells.limit(most + 1).toArrow())
        if collected.height > most:
            raise InputError(
                f"The Spark frame has more than {most:,} distinct combinations to collect. Use fewer --by columns or "
                "clusters or, in place of one probability a class, pass score= or confidence=."
            )
        collected = collected.rename({f"key_{name}": name for name in keys}).sort(list(keys))
        collected = collected.with_columns(
            _bin_score(self.own[name]).cast(pl.Float32 if self.head[name].dtype == pl.Float32 else pl.Float64)
            for name in scores
        )
        extras = [name for name in (ROWS, MEAN_SQUARE) if name in sums]
        yield pl.DataFrame(
            [*(collected[self.own[name]].alias(name) for name in columns), *(collected[name] for name in extras)]
        )

    def _collect(self, frame: Any) -> pl.DataFrame:
        names = {own: name for name, own in self.own.items()}
        return pl.DataFrame(frame.toArrow()).rename(names, strict=False)

    def _bins(self, own: str, score: Any, threshold: float, bins: int) -> dict[str, Any]:
        """A score's bin, and its side of the threshold, so that derived predictions stay exact."""
        finite = sql.when(sql.abs(score) < 1e300, score)
        lowest, highest = self.frame.select(sql.min(finite), sql.max(finite)).first()
        if lowest is not None and lowest >= -OVERSHOOT and highest <= 1 + OVERSHOOT:
            clipped = sql.when(finite.isNotNull(), sql.least(sql.greatest(finite, sql.lit(1e-16)), sql.lit(1 - 1e-16)))
            place = sql.log(clipped / (1 - clipped)) / (2 * LARGEST_LOGIT)
        else:
            place = (finite - lowest) / ((highest - lowest) or 1) if lowest is not None else finite
        return {f"{own}_bin": sql.floor(place * bins), f"{own}_side": score >= threshold}


def _coarse(time: Any, head: pl.Series, step: float | None) -> Any:
    """A time as the middle of its step, or as its day. A timestamp's day is that of the session's zone."""
    if step is None:
        return sql.regexp_replace(time.cast("string"), CLOCK, " ")
    return (sql.floor(time / step + 1e-9) + 0.5) * step if step and head.dtype.is_numeric() else time


def _width(column: pl.Series) -> int:
    return max([1, *column.list.len().drop_nulls()]) if column.dtype == pl.List else 1


def _bin_score(own: str) -> pl.Expr:
    """All cells of a bin share its mean score, so that they tie and the AUC's error bound holds."""
    mean = ((pl.col(own) * pl.col(ROWS)).sum() / pl.col(ROWS).sum()).round_sig_figs(13)
    # Rounding must not carry the mean across the threshold.
    within = pl.max_horizontal(pl.min_horizontal(mean, pl.col(f"{own}_most").max()), pl.col(f"{own}_least").min())
    return pl.when(pl.col(f"{own}_side").is_not_null()).then(within.over(f"{own}_bin", f"{own}_side")).alias(own)
