"""A model's figures in each period, and before and after each change."""

from typing import Literal

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import Bools, Ints, add_up, positions
from reportgen.metrics.calendar import Calendar, calendar, last_of, moment
from reportgen.metrics.changes import OF_ALL_ERRORS, OF_CLASSES, OF_MIX, Turn, find_turns
from reportgen.metrics.contrasts import Series, Sums, Tally, error_series, placed_cells, share_series
from reportgen.metrics.dips import Low, low_times
from reportgen.metrics.measure import Plan, measure, measure_all
from reportgen.predictions import Predictions, Times
from reportgen.results import Dips, ModelResult, Period, Shift

_DIPS_NAMED = 5


def over_time(model: ModelResult, rows: Predictions, times: Times, plan: Plan) -> tuple[str | None, ModelResult]:
    """The length of a period, and the model with its periods and changes."""
    periods = calendar(times, plan.settings.period, rows.n)
    measured, (changes, dips) = _measure_periods(rows, times, periods, plan), find_changes(rows, times, plan)
    return periods.unit, replace(model, periods=measured, changes=changes, dips=dips)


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


def find_changes(rows: Predictions, times: Times, plan: Plan) -> tuple[list[Shift], Dips | None]:
    """In the errors within the true classes, and then in the mix of those classes. And the bad times between them."""
    if plan.level is None or len(times.ticks) < 2:
        return [], None
    cells, places = placed_cells(rows, times.codes)
    errors, shares = error_series(cells, places, plan.model), share_series(cells, places)
    plan = replace(plan, metrics=[metric for metric in plan.metrics if not metric.needs_scores])

    def turns(series: list[Series], chances: list[float]) -> list[Turn]:
        return find_turns(series, chances, len(times.ticks), plan.level or 0) if series else []

    of_errors = turns(errors, [OF_ALL_ERRORS, *(OF_CLASSES / (len(errors) - 1) for _ in errors[1:])])
    of_mix = turns(shares, [OF_MIX / len(shares) for _ in shares])
    shifts = [_shift("errors", turn, errors[0], times, plan) for turn in of_errors]
    shifts += [_shift("class_mix", turn, errors[0], times, plan) for turn in of_mix]
    low = low_times(errors[0], shares, [cut for turn in of_errors for cut in turn.cuts], times)
    return shifts, _dips(low, errors[0].within(0, len(times.ticks)), times, plan) if low else None


def _period(errors: Series, times: Times, plan: Plan, start: int, stop: int) -> Period:
    cells = errors.cells.take(errors.among)
    own = measure_all(cells, plan)
    first, last = moment(times, times.ticks[start]), moment(times, last_of(times, times.ticks[stop - 1]))
    return Period(first, last, cells.n, own.metrics, own.classes)


def _dips(low: Low, errors: Series, times: Times, plan: Plan) -> Dips | None:
    def pooled(chosen: Bools) -> Period:
        where = np.flatnonzero(chosen)
        return _period(errors.only(chosen[errors.places[errors.among]]), times, plan, where[0], where[-1] + 1)

    if low.places.all():
        return None
    runs = np.flatnonzero(np.diff(low.places, prepend=False, append=False)).reshape(-1, 2)
    excess = Sums(*Tally(errors, 0, len(times.ticks)).running).excess
    largest = sorted(np.argsort(excess[runs[:, 0]] - excess[runs[:, 1]])[: 0 if low.weekdays else _DIPS_NAMED])
    worst = [_period(errors.within(*runs[at]), times, plan, *runs[at]) for at in largest]
    worst = [period for period in worst if period.n >= plan.settings.smallest_named]
    return Dips(len(runs), worst, low.weekdays, pooled(low.places), pooled(~low.places), low.is_exceptional)


def _shift(what: Literal["errors", "class_mix"], turn: Turn, errors: Series, times: Times, plan: Plan) -> Shift:
    def stretch(start: int, stop: int) -> tuple[Period, Ints]:
        own = errors.within(start, stop)
        return _period(own, times, replace(plan, listed=turn.labels), start, stop), own.among

    (before, earlier), (after, later) = stretch(turn.start, turn.cuts[0]), stretch(turn.cuts[-1], turn.stop)
    at, earliest, latest = (moment(times, times.ticks[place]) for place in (turn.at, turn.earliest, turn.latest))
    labels = [errors.cells.labels[label] for label in turn.labels]
    by_mix = _effect_of_mix(errors, earlier, later)
    rivals = {
        model.name: measure_all(errors.cells.take(later), replace(plan, model=at)).metrics["accuracy"]
        for at, model in enumerate(errors.cells.models)
        if at != plan.model
    }
    return Shift(what, at, turn.shape, earliest, latest, before, after, by_mix, labels, turn.is_of_class, rivals)


def _effect_of_mix(errors: Series, earlier: Ints, later: Ints) -> float:
    """The change in accuracy if each class had one error rate in both stretches."""
    mass, both = errors.cells.mass, np.concatenate([earlier, later])
    assert mass is not None
    kinds = errors.strata[both]
    rates = add_up(kinds, mass[both] * errors.happens[both]) / np.maximum(add_up(kinds, mass[both]), 1e-300)
    old, new = (np.average(rates[errors.strata[part]], weights=mass[part]) for part in (earlier, later))
    return float(old - new)
