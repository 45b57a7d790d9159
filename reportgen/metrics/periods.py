"""A model's figures in each period, and before and after each change."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import Ints, add_up, positions
from reportgen.metrics.calendar import Calendar, calendar, last_of, moment
from reportgen.metrics.changes import OF_ALL_ERRORS, OF_CLASSES, OF_MIX, Turn, find_turns
from reportgen.metrics.contrasts import Series, error_series, placed_cells, share_series
from reportgen.metrics.measure import Plan, measure, measure_all
from reportgen.predictions import Predictions, Times
from reportgen.results import ModelResult, Period, Shift


def over_time(model: ModelResult, rows: Predictions, times: Times, plan: Plan) -> tuple[str | None, ModelResult]:
    """The length of a period, and the model with its periods and changes."""
    periods = calendar(times, plan.settings.period, rows.n)
    measured, changes = _measure_periods(rows, times, periods, plan), find_changes(rows, times, plan)
    return periods.unit, replace(model, periods=measured, changes=changes)


def _measure_periods(rows: Predictions, times: Times, periods: Calendar, plan: Plan) -> list[Period]:
    """A tiny period keeps only its size, since its figures would describe its members."""
    codes = np.append(periods.period, len(periods.starts))[times.codes]
    sizes, members = add_up(codes, rows.count), positions(codes)
    named = [(at, members[at]) for at in range(len(periods.starts)) if sizes[at] >= plan.settings.smallest_named]
    figures = {at: (own.metrics, own.classes) for at, own in measure(replace(rows, groups={}), named, plan)}
    return [
        Period(moment(times, start), moment(times, end), round(sizes[at]), *figures.get(at, ({}, {})))
        for at, (start, end) in enumerate(zip(periods.starts, periods.ends, strict=True))
    ]


def find_changes(rows: Predictions, times: Times, plan: Plan) -> list[Shift]:
    """In the errors within the true classes, and then in the mix of those classes."""
    if plan.level is None or len(times.ticks) < 2:
        return []
    cells, places = placed_cells(rows, times.codes)
    errors, shares = error_series(cells, places, plan.model), share_series(cells, places)
    plan = replace(plan, metrics=[metric for metric in plan.metrics if not metric.needs_scores])

    def shifts(what: Literal["errors", "class_mix"], series: list[Series], chances: list[float]) -> Iterator[Shift]:
        for turn in find_turns(series, chances, len(times.ticks), plan.level or 0) if series else ():
            yield _shift(what, turn, errors[0], times, plan)

    return [
        *shifts("errors", errors, [OF_ALL_ERRORS, *(OF_CLASSES / (len(errors) - 1) for _ in errors[1:])]),
        *shifts("class_mix", shares, [OF_MIX / len(shares) for _ in shares]),
    ]


def _shift(what: Literal["errors", "class_mix"], turn: Turn, errors: Series, times: Times, plan: Plan) -> Shift:
    def stretch(start: int, stop: int) -> tuple[Period, Ints]:
        among = errors.within(start, stop).among
        cells = errors.cells.take(among)
        own = measure_all(cells, replace(plan, listed=turn.labels))
        first, last = moment(times, times.ticks[start]), moment(times, last_of(times, times.ticks[stop - 1]))
        return Period(first, last, cells.n, own.metrics, own.classes), among

    (before, earlier), (after, later) = stretch(turn.start, turn.cuts[0]), stretch(turn.cuts[-1], turn.stop)
    at, earliest, latest = (moment(times, times.ticks[place]) for place in (turn.at, turn.earliest, turn.latest))
    labels = [errors.cells.labels[label] for label in turn.labels]
    by_mix = _effect_of_mix(errors, earlier, later)
    return Shift(what, at, turn.shape, earliest, latest, before, after, by_mix, labels, turn.is_of_class)


def _effect_of_mix(errors: Series, earlier: Ints, later: Ints) -> float:
    """The change in accuracy if each class had one error rate in both stretches."""
    mass, both = errors.cells.mass, np.concatenate([earlier, later])
    assert mass is not None
    kinds = errors.strata[both]
    rates = add_up(kinds, mass[both] * errors.happens[both]) / np.maximum(add_up(kinds, mass[both]), 1e-300)
    old, new = (np.average(rates[errors.strata[part]], weights=mass[part]) for part in (earlier, later))
    return float(old - new)
