"""Totals, subtotals and margins in a table of counts. They are found by their sums, whatever they are called."""

from collections.abc import Collection

import numpy as np
import polars as pl

from reportgen.arrays import Bools, Floats
from reportgen.exceptions import InputError, quoted, shell_word
from reportgen.layout.evidence import Evidence
from reportgen.layout.fields import Field, Layout
from reportgen.read.column_names import is_index, numbered
from reportgen.read.header import repeats_header
from reportgen.read.log import Log
from reportgen.read.numbers import as_numbers
from reportgen.read.table import ROWS, FrameTable, Table
from reportgen.read.totals import is_total, says_total, stands_out, wrong_total
from reportgen.read.values import as_text
from reportgen.settings import LayoutSettings

MOST_SEARCHED_ROWS, _MOST_NAMES = 1 << 20, 50
# Counts below this often add up by chance.
_SMALL_SUM = 20


def without_total_rows(layout: Layout, settings: LayoutSettings, log: Log) -> Table | None:
    """The table of counts less its totals, or None if it has none."""
    sides = [field for field in (layout.truth, layout.models[0].labels) if field]
    amount = layout.count or _weight_of_pairs(layout, sides)
    if amount is None:
        return None
    table, (count,) = amount.table, amount.columns
    if any(field.table is not table for field in layout.fields) or any(field.names for field in sides):
        return None
    frame = _with_every_key(table, layout, settings)
    if frame is None:
        log.note("totals_unsearched", file=table.name)
        return None
    is_data = ~repeats_header(frame, table.named)
    frame = frame.filter(is_data)
    measures = {count, ROWS, *(layout.weight.columns if layout.weight else ())}
    keys = pl.DataFrame([as_text(part).str.strip_chars().fill_null("") for part in frame if part.name not in measures])
    counts = as_numbers(frame[count], whole=amount is layout.count)
    cases = (counts.fill_null(0) * (frame[ROWS] if ROWS in frame.columns else 1)).to_numpy()
    pairs = keys.select(truth=pl.nth(0), said=pl.col(sides[1].columns[0]) if len(sides) > 1 else pl.lit(""))
    classes = {*(settings.labels or ()), *settings.ignore, *[""] * settings.has_sets}
    totals = _margins(keys, cases, classes, settings, table.name)
    totals[~totals] = _sum_rows(pairs.filter(~totals), cases[~totals], classes, table.name)
    for field in sides if "" not in classes else ():
        _refuse_blank_repeats(keys[field.columns[0]].filter(~totals), table.name)
    if not (found := int(totals.sum())):
        return None
    log.show("totals left out", f"{found:,}")
    log.note("total_rows", file=table.name, rows=found)
    rest = FrameTable(table.name, frame.with_columns(counts).filter(~totals), table.named)
    rest.taken_from = table, is_data.arg_true().filter(~totals).cast(pl.Int64)
    return rest


def _weight_of_pairs(layout: Layout, sides: list[Field]) -> Field | None:
    """Weights may have a total where each row is a pair of labels, not a case."""
    table = layout.truth.table
    if not layout.weight or not table.is_whole or len(sides) < 2 or any(side.table is not table for side in sides):
        return None
    pairs = pl.DataFrame([as_text(table.head[side.columns[0]]) for side in sides])
    return layout.weight if pairs.is_unique().all() else None


def _with_every_key(table: Table, layout: Layout, settings: LayoutSettings) -> pl.DataFrame | None:
    """The used columns, the truth first, and the unused ones that the cases may have been counted by."""
    head, used = Evidence(table, settings), [column for field in layout.fields for column in field.columns]

    def is_key(name: str) -> bool:
        repeats = 2 * as_text(table.head[name]).n_unique() <= table.head.height or head.numbers(name) is None
        return repeats and head.may_be_labels(name) and not is_index(name) and not head.is_key(name)

    columns = list(dict.fromkeys([*used, *filter(is_key, table.columns)]))
    if table.is_whole:
        return table.head[columns]
    if table.on_cluster and (layout.score_fields or layout.weight or layout.cluster):
        return None
    parts, rows = [], 0
    for batch in table.batches(columns):
        parts.append(pl.DataFrame([*map(as_text, batch[columns]), *batch.select(pl.col(f"^{ROWS}$"))]))
        if (rows := rows + batch.height) > MOST_SEARCHED_ROWS:
            return None
    return pl.concat(parts)


def _margins(keys: pl.DataFrame, cases: Floats, classes: Collection[str], settings: LayoutSettings, file: str) -> Bools:
    """Rows with a value, such as 'All' or a blank, that always stands for the sum over its column's other values."""
    found, names = np.zeros(len(cases), bool), numbered(keys.width)
    frame = keys.rename(dict(zip(keys.columns, names, strict=True))).with_columns(cases=cases).with_row_index("row")
    for name in reversed(names) if len(names) > 1 else ():
        others = [other for other in names if other != name]
        rest = frame.filter(~found).with_columns(
            is_sum=2 * pl.col("cases") == pl.col("cases").sum().over(others),
            addends=(pl.col("cases") > 0).sum().over(others) - 1,
            group=pl.col("row").first().over(others),
        )
        summed = rest.filter(pl.col("addends") > 0)
        groups = summed["group"].n_unique()
        sums = summed.filter("is_sum").group_by(name).agg(pl.col("group").n_unique(), pl.col("addends").max())
        for value, covered, addends in sums.sort(name).iter_rows():
            if covered == groups and value not in classes and (says_total(value) or (groups > 1 and addends > 1)):
                if not _is_named_like_a_total(value, rest[name].unique()):
                    if settings.labels:
                        continue
                    raise _total_or_not(value, file, "Delete its rows")
                # A row with no addends beside it is a total of totals.
                margin = rest.filter((pl.col(name) == value) & (pl.col("is_sum") | (pl.col("addends") < 1)))
                found[margin.unique("group", keep="last")["row"].to_numpy()] = True
                break
    return found


def _sum_rows(pairs: pl.DataFrame, cases: Floats, classes: Collection[str], file: str) -> Bools:
    """Rows whose labels are no class of another row, and whose count is the sum of the rows next to them, or of all."""
    truth, said = pl.col("truth"), pl.col("said")
    confused = pairs.filter(truth != said, truth != "", said != "", said.is_in(truth.implode()))
    known = list(
        {*confused["truth"], *confused["said"], *pairs.unique().filter(truth.is_duplicated())["truth"]} - {""}
        | {*classes}
    )
    rows = pairs.with_row_index("row").filter(~truth.is_in(known), ~said.is_in(known))
    found, before = np.zeros(len(cases), bool), np.concatenate([[0], np.cumsum(cases)])
    # A class that is never confused looks just like this, so it is no subtotal unless its name stands out.
    names = pairs["truth"].unique()
    named = {true for true in rows["truth"].unique().head(_MOST_NAMES) if _is_named_like_a_total(true, names)}
    subtotals = [row for row, true, predicted in rows.iter_rows() if true != predicted or not true or true in named]
    for start, row, end in zip([-1, *subtotals], subtotals, [*subtotals[1:], len(cases)], strict=False):
        runs = (before[row] - before[start + 1], before[end] - before[row + 1])
        true, predicted = pairs.row(row)
        is_named = not predicted or says_total(predicted) or says_total(true) or true == predicted
        found[row] = cases[row] > 0 and cases[row] in runs and is_named
    whole = cases[~found].sum()
    for row, true, predicted in rows.filter(~pl.Series(found).gather(rows["row"])).iter_rows():
        is_edge = row in (0, len(cases) - 1) or true != predicted or is_total(true)
        if 2 * cases[row] == whole and is_edge and (~found).sum() > 2:
            if true == predicted and not _is_named_like_a_total(true, names):
                if cases[row] < _SMALL_SUM:
                    continue
                raise _total_or_not(true, file, f"Add --ignore {shell_word(true)}")
            found[row] = True
            break
        if says_total(true) and len(cases) > 2 and cases[row] == cases.max():
            raise wrong_total(file, true)
    return found


def _is_named_like_a_total(value: str, column: pl.Series) -> bool:
    return is_total(value) or stands_out(value, column.filter(column != value))


def _total_or_not(value: str, file: str, fix: str) -> InputError:
    return InputError(
        f"The count of {quoted([value])} in {file} is the sum of the others. {fix} if it is a total. "
        "If it is none, list every class with --labels."
    )


def _refuse_blank_repeats(column: pl.Series, file: str) -> None:
    """A pivot table writes each label once, and leaves the cells below it blank."""
    blank, filled = (column == "").arg_true(), (column != "").arg_true()
    if (
        len(blank) > 1
        and len(filled) > 1
        and filled[0] < blank[0] < filled[-1]
        and column.gather(filled).is_unique().all()
    ):
        raise InputError(
            f"In {file}, the column {column.name!r} names each label once, with blank cells below it. "
            "Repeat the label in each of its rows."
        )
