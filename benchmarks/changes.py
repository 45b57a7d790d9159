"""How often a change over time is claimed, found and dated: python -m benchmarks.changes [TABLES] [FIRST_SEED]."""

import sys
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import reportgen

ROWS, DAYS, FIRST_DAY = 10_000, 365, np.datetime64("2024-01-01")
Curve = Callable[[Any, float], Any]


def level(value: float) -> Curve:
    return lambda when, at: np.full(len(when), value)


def step(before: float, after: float, length: float = 1) -> Curve:
    return lambda when, at: np.where((when >= at) & (when < at + length), after, before)


def drift(first: float, last: float) -> Curve:
    return lambda when, at: first + (last - first) * when


def spells(usual: float, bad: float, days: list[int], of: int) -> Curve:
    return lambda when, at: np.where(np.isin(np.round(when * of), days), bad, usual)


def both(curve: Curve) -> dict[str, Any]:
    return {"misses": curve, "alarms": curve}


class Case(NamedTuple):
    """`misses` and `alarms` are the two classes' error rates, and `share` the positive class's, over time."""

    expected: str | None = None
    misses: Curve = level(0.1)
    alarms: Curve = level(0.1)
    share: Curve = level(0.3)
    rows: int = ROWS
    days: int = DAYS
    repeats: int = 1
    # Standard deviations of the log-odds of an error, by day, week and cluster; and of the log of a weight.
    by_day: float = 0
    by_week: float = 0
    by_cluster: float = 0
    weights: float = 0
    classes: int = 2
    growth: float = 1
    # A column that shows the repeats: "sample_id" or "x". With `most_repeats`, their number has a heavy tail.
    shown_by: str | None = None
    most_repeats: int = 0


STEP = {"misses": step(0.1, 0.15), "alarms": step(0.1, 0.15)}
CASES = {
    "No change": Case(),
    "No change, 300 rows": Case(rows=300),
    "No change, 1% errors and a 2% class": Case(misses=level(0.3), alarms=level(0.005), share=level(0.02)),
    "No change, 20 classes": Case(classes=20),
    "No change, each row 5 times": Case(repeats=5),
    "No change, 1% errors, each row 10 times": Case(misses=level(0.01), alarms=level(0.01), repeats=10),
    "No change, clusters": Case(by_cluster=1.5),
    "No change, uneven weights": Case(weights=1.5),
    "No change, noisy days": Case(by_day=0.6),
    "No change, noisy weeks": Case(by_week=0.3),
    "No change, 20 noisy days": Case(by_day=0.4, days=20),
    "No change, noisy days that grow": Case(by_day=0.5, days=90, growth=0.3),
    "No change, 60 noisy days of 1,000 rows": Case(by_day=0.3, days=60, rows=60_000),
    "No change, up to 60 copies, with an id": Case(repeats=10, most_repeats=60, shown_by="sample_id"),
    "No change, up to 60 copies, with a feature": Case(repeats=10, most_repeats=60, shown_by="x"),
    "No change, 12 dates": Case(days=12),
    "Class mix alone": Case("class_mix", misses=level(0.4), alarms=level(0.05), share=step(0.1, 0.3)),
    "Step from 10% to 15% errors": Case("errors", **STEP),
    "The same in 12 dates": Case("errors", days=12, **STEP),
    "Step from 15% to 10%": Case("errors", misses=step(0.15, 0.1), alarms=step(0.15, 0.1)),
    "Two classes' changes cancel": Case("errors", misses=step(0.1, 0.2), alarms=step(0.2, 0.1), share=level(0.5)),
    "A 3% class, from 20% to 60% missed": Case("errors", misses=step(0.2, 0.6), share=level(0.03)),
    "Two weeks of 30% errors": Case("errors", misses=step(0.1, 0.3, 14 / DAYS), alarms=step(0.1, 0.3, 14 / DAYS)),
    "One day of 80% errors, 30,000 rows": Case("errors", step(0.1, 0.8, 0.001), step(0.1, 0.8, 0.001), rows=30_000),
    "Drift from 5% to 25%": Case("errors", misses=drift(0.05, 0.25), alarms=drift(0.05, 0.25)),
    "Drift from 10% to 20%": Case("errors", misses=drift(0.1, 0.2), alarms=drift(0.1, 0.2)),
    "3 of 12 dates at 50% errors": Case("dips", days=12, **both(spells(0.05, 0.5, [2, 6, 9], 12))),
    "5 days at 90% errors": Case("dips", **both(spells(0.05, 0.9, [20, 90, 170, 250, 300], DAYS))),
    "Weekends at 20% errors": Case("dips", **both(spells(0.1, 0.2, [d for d in range(DAYS) if d % 7 > 4], DAYS))),
}
# Five folds, of which the first has the error rate beside the case.
FOLD_CASES = {
    "Like folds": (Case(rows=2500), 0.1),
    "Each row 5 times, with an id": (Case(rows=2500, repeats=5, shown_by="sample_id"), 0.1),
    "Up to 60 copies, with a feature": (Case(rows=2500, repeats=5, most_repeats=60, shown_by="x"), 0.1),
    "Each row 5 times, with nothing to show it": (Case(rows=2500, repeats=5), 0.1),
    "One fold at 20% errors": (Case(rows=2500), 0.2),
    "One fold with no errors": (Case(rows=2500), 0.0),
}


def table(case: Case, seed: int) -> tuple[dict[str, Any], str]:
    """The arguments of an audit, and the first day after the change, which lies in the middle 60% of the time."""
    random, rows = np.random.default_rng(seed), case.rows // case.repeats
    first = int(random.uniform(0.2, 0.8) * case.days + 0.5)
    day, cluster = (random.random(rows) ** case.growth * case.days).astype(int), random.integers(200, size=rows)
    if case.by_cluster:
        day = np.clip(random.integers(case.days, size=200)[cluster] + random.integers(-20, 20, rows), 0, case.days - 1)
    when = day / case.days, first / case.days
    truth = (random.random(rows) < case.share(*when)).astype(int)
    truth = truth if case.classes == 2 else random.integers(case.classes, size=rows)
    rate = np.where(truth == 1, case.misses(*when), case.alarms(*when))
    luck = [(case.by_day, day), (case.by_week, day // 7), (case.by_cluster, cluster)]
    odds = rate / (1 - rate) * np.exp(sum(random.normal(0, size, 1000)[unit] for size, unit in luck))
    said = (truth + (random.random(rows) < odds / (1 + odds))) % case.classes
    columns = {"y_true": truth, "y_pred": said, "time": FIRST_DAY + day}
    columns |= {"cluster": cluster} if case.by_cluster else {}
    columns |= {"weight": random.lognormal(0, case.weights, rows)} if case.weights else {}
    columns |= {case.shown_by: random.permutation(rows)} if case.shown_by else {}
    repeats = np.minimum(random.zipf(1.8, rows), case.most_repeats) if case.most_repeats else case.repeats
    return {name: np.repeat(values, repeats) for name, values in columns.items()}, str(FIRST_DAY + first)


def audited(columns: dict[str, Any], **options: Any) -> Any:
    named = {name: name for name in ("time", "fold", "cluster", "weight") if name in columns}
    return reportgen.audit(pl.DataFrame(columns), **named, **options).results.audited


def odd_folds(case: Case, first: float, seeds: range) -> int:
    """In how many tables a fold stands out."""
    tables = (table(case._replace(days=5, **both(spells(0.1, first or 1e-9, [0], 5))), seed)[0] for seed in seeds)
    models = (audited({"fold": own.pop("time").astype(int) % 5, **own}) for own in tables)
    return sum(any(fold.stands_out for fold in model.folds) for model in models)


def outcomes(case: Case, seeds: range) -> Counter[str]:
    """In how many tables each thing happened. The shape and the date are those of a change that was found alone."""
    counts = Counter[str]()
    for seed in seeds:
        arguments, day = table(case, seed)
        model = audited(arguments, period="year")
        changes, is_exceptional = model.changes, bool(model.dips and model.dips.is_exceptional)
        counts.update(uneven=bool(model.dips) and not is_exceptional)
        if case.expected == "dips":
            counts.update(found=bool(model.dips) or any(change.what == "errors" for change in changes))
            continue
        wanted = [change for change in changes if change.what == case.expected]
        counts.update(false=len(wanted) < len(changes) or is_exceptional, found=bool(wanted))
        counts.update([{2: "twice"}.get(len(wanted), "")])
        if len(wanted) == 1:
            counts.update([wanted[0].shape, "once"], dated=wanted[0].earliest <= day <= wanted[0].latest)
    return counts


def main(tables: int = 100, first_seed: int = 4_000_000) -> None:
    columns = ["false", "uneven", "found", "once", "twice", "step", "gradual", "dated"]
    print(f"| Of {tables} tables | {' | '.join(columns)} |")
    for name, case in CASES.items():
        counts = outcomes(case, range(first_seed, first_seed + tables))
        print(f"| {name} | {' | '.join(str(int(counts[column])) for column in columns)} |", flush=True)
    for name, (case, first) in FOLD_CASES.items():
        print(f"| Folds: {name} | {odd_folds(case, first, range(first_seed, first_seed + tables))} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
