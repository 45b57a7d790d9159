"""Tables of twelve mixed columns, with a planted weak slice or with none."""

from itertools import count

import numpy as np
import polars as pl

USUAL_ERRORS = 0.10
ORDERED = ("age", "income", "x1", "x2", "x3", "visits", "day")
CATEGORIES = {"site": 8, "channel": 3, "region": 20, "device": 5, "member": 2}


def features(random, rows):
    first = random.normal(size=rows)
    columns = {
        "age": random.integers(18, 91, rows),
        "income": np.where(random.random(rows) < 0.08, np.nan, random.lognormal(10, 0.7, rows).round()),
        "x1": first,
        "x2": 0.5 * first + random.normal(size=rows),
        "x3": random.random(rows),
        "visits": random.poisson(4, rows),
        "day": np.datetime64("2024-01-01") + random.integers(0, 730, rows),
    }
    for name, size in CATEGORIES.items():
        shares = 1 / np.arange(4, size + 4)
        values = np.array([f"{name[0]}{value:02}" for value in range(size)])
        columns[name] = values[random.choice(size, rows, p=shares / shares.sum())]
    return pl.DataFrame(columns).fill_nan(None)


def meets(table, conditions):
    """The rows that meet conditions as the results write them."""
    tests = []
    for condition in conditions:
        column = pl.col(condition["column"])
        if "values" in condition:
            named = [value for value in condition["values"] if value is not None]
            tests.append(column.cast(pl.String).is_in(named).fill_null(None in condition["values"]))
            continue
        if condition.get("measure") == "length":
            column = column.str.len_chars()
        elif table[condition["column"]].dtype.is_temporal():
            column = column.cast(pl.String)
        tests.append(column.is_not_null())
        tests += [column > pl.lit(condition["above"])] if "above" in condition else []
        tests += [column <= pl.lit(condition["at_most"])] if "at_most" in condition else []
    return table.select(pl.all_horizontal(tests).fill_null(False)).to_series().to_numpy()


def _condition(random, table, name, share):
    if name in CATEGORIES:
        return {"column": name, "values": [random.choice(table[name].unique().sort().to_list())]}
    values = table[name].drop_nulls().sort()
    side, place = ("above", 1 - share) if random.random() < 0.5 else ("at_most", share)
    value = values[int(place * (len(values) - 1))]
    return {"column": name, side: str(value) if name == "day" else value}


def planted(random, table, needs_a_set):
    """One to three conditions that 2 to 10% of the rows meet, evenly spread. A set is of two to five categories."""
    size = random.uniform(0.02, 0.10)
    for attempt in count():
        if attempt % 200 == 0:
            depth = random.integers(1, 4)
        names = random.choice(table.columns, depth, replace=False)
        share = size ** (1 / depth)
        conditions = [_condition(random, table, name, min(share * random.uniform(0.7, 1.4), 0.7)) for name in names]
        if needs_a_set:
            if names[0] not in ("site", "region", "device"):
                continue
            values = table[names[0]].unique().sort().to_list()
            conditions[0]["values"] = list(random.choice(values, random.integers(2, min(6, len(values) - 1)), False))
        if max(0.02, size - 0.01) <= (inside := meets(table, conditions)).mean() <= min(0.10, size + 0.01):
            return inside


def with_labels(random, table, chance, truth=None, lot=None):
    """Each row is wrong with its `chance`, or where its `lot` is under that."""
    truth = random.random(len(table)) < 0.3 if truth is None else truth
    wrong = (random.random(len(table)) if lot is None else lot) < chance
    return table.with_columns(y_true=truth.astype(int), y_pred=(truth ^ wrong).astype(int))


def weak_table(random, rows=10_000, needs_a_set=False):
    """With each row's true chance of an error."""
    table = features(random, rows)
    chance = np.where(planted(random, table, needs_a_set), random.uniform(0.25, 0.30), USUAL_ERRORS)
    return with_labels(random, table, chance), chance


def _plain(random, rows):
    return with_labels(random, features(random, rows), USUAL_ERRORS), {}


def _class_mix(random, rows):
    table = features(random, rows)
    truth = random.random(rows) < np.where((table["age"] > 60) | (table["site"] == "s01"), 0.6, 0.1)
    return with_labels(random, table, np.where(truth, 0.4, 0.04), truth), {}


def _repeated(random, rows, columns=None):
    table = _plain(random, rows // 5)[0]
    table = table.select(*columns, "y_true", "y_pred") if columns else table
    return table[random.permutation(np.repeat(np.arange(len(table)), random.integers(1, 10, len(table))))], {}


def _resampled(random, rows):
    return _plain(random, rows)[0][random.integers(0, rows, rows)], {}


def _visits(random, rows, cases, column=None):
    """Each case has its own error rate and most of its own features, and rows of uneven number."""
    size = random.lognormal(0, 0.7, cases)
    case = random.choice(cases, rows, p=size / size.sum())
    table = features(random, cases)[case].with_columns(features(random, rows).select("x3", "day", "channel"))
    table = with_labels(random, table, random.beta(0.5, 4.5, cases)[case])
    return table.with_columns(pl.Series(column, case)) if column else table


def _weighted(random, rows):
    return _plain(random, rows)[0].with_columns(w=random.lognormal(0, 1.5, rows)), {"weight": "w"}


def _label_sets(random, rows):
    table = features(random, rows)
    has = random.random((rows, 12)) < np.where(table["age"].to_numpy()[:, None] > 60, 0.3, 0.1)
    said = has ^ (random.random(has.shape) < np.where(has, np.linspace(0.05, 0.4, 12), 0.01))
    sets = {name: [np.flatnonzero(row).tolist() for row in own] for name, own in (("y_true", has), ("y_pred", said))}
    return table.hstack(pl.DataFrame(sets, dict.fromkeys(sets, pl.List(pl.Int64)))), {"multilabel": True}


def _two_models(random, rows):
    table = _plain(random, rows)[0]
    old = with_labels(random, table, USUAL_ERRORS, table["y_true"].to_numpy() == 1)["y_pred"]
    return table.with_columns(old=old), {"pred": ["old", "y_pred"]}


WITHOUT_A_SLICE = {
    "independent rows": _plain,
    "columns that shift the class mix": _class_mix,
    "each row 1 to 9 times": _repeated,
    "the same, with three categories only": lambda *given: _repeated(*given, ["site", "channel", "device"]),
    "rows drawn with replacement": _resampled,
    "1,000 cases, unnamed": lambda *given: (_visits(*given, 1000), {}),
    "1,000 cases, with an id": lambda *given: (_visits(*given, 1000, "patient_id"), {}),
    "1,000 clusters": lambda *given: (_visits(*given, 1000, "unit"), {"cluster": "unit"}),
    "30 clusters": lambda *given: (_visits(*given, 30, "unit"), {"cluster": "unit"}),
    "log-normal weights": _weighted,
    "label sets": _label_sets,
    "two equal models": _two_models,
}
