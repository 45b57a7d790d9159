"""Whether something happens more often in some places, such as days or folds, than their true classes explain."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.special import ndtri, rel_entr

from reportgen.arrays import Bools, Floats, Ints, add_up, positions
from reportgen.metrics.sample import FALSE_ALARM, MISS, outcomes, rows_right
from reportgen.predictions import Grouping, Predictions

# Each side of a contrast needs this many rows.
FEWEST_ROWS = 10
# The largest classes are each watched for misses, and fewer for their share of the rows.
MOST_WATCHED, MOST_SHARES = 100, 30
# Rarer sets of labels are taken together by their size, or each would explain its own errors.
_COMMON_SET = 30
# Cases matter if they multiply a variance by this.
_DEPENDENT = 1.1
_TINY = 1e-300


def placed_cells(rows: Predictions, places: Ints) -> tuple[Predictions, Ints]:
    """The cells of each place, in the order of the places, and each one's place."""
    cluster = _dependent_cases(rows) if rows.cluster is None else rows.cluster
    cells = replace(rows, groups={"": Grouping([], places)}, cluster=cluster).cells
    order = np.argsort(cells.groups[""].codes, kind="stable")
    return replace(cells, groups={}, merged=False).take(order), cells.groups[""].codes[order].astype(np.intp)


def _dependent_cases(rows: Predictions) -> Ints | None:
    """Clusters are slow, so they are used only if a case's rows are alike in their truth or their errors."""
    if rows.case is None:
        return None
    count = np.ones(len(rows.truth)) if rows.count is None else rows.count
    commonest = np.argmax(add_up(rows.truth, count))
    for event in (rows.truth == commonest, *(rows.truth != model.predicted for model in rows.models)):
        residual = event - np.average(event, weights=count)
        if (add_up(rows.case, count * residual) ** 2).sum() > _DEPENDENT * (count @ residual**2):
            return rows.case
    return None


def usual_spread(z: Floats, usual: float = 0.5) -> float:
    """The standard deviation of the `usual` share of values, those nearest 0. Chance alone gives 1."""
    return max(float(np.quantile(np.abs(z), usual) / ndtri((1 + usual) / 2)), 1.0)


def strata(cells: Predictions) -> Ints:
    """What explains a row's errors: its true class, or its set of labels."""
    truth = cells.truth.astype(np.intp)
    if cells.sets is None:
        return truth
    is_common = add_up(truth, cells.count)[truth] >= _COMMON_SET
    return np.where(is_common, truth, len(cells.sets.offsets) + np.diff(cells.sets.offsets)[truth])


class Series(NamedTuple):
    """An event among the cells at the rising positions `among`. `label` is the class whose event it is."""

    cells: Predictions
    places: Ints
    among: Ints
    happens: Bools
    strata: Ints
    label: int | None

    def within(self, start: int, stop: int) -> "Series":
        return self.only(slice(*np.searchsorted(self.among, np.searchsorted(self.places, [start, stop]))))

    def only(self, kept: slice | Bools) -> "Series":
        return self._replace(among=self.among[kept], happens=self.happens[kept], strata=self.strata[kept])


def _holders(cells: Predictions, model: int, most: int) -> dict[int, tuple[Ints, Bools]]:
    """For the largest classes, the cells that hold each, and whether it is missed there."""
    assert cells.count is not None
    cell, label, kind = outcomes(cells, cells.models[model].predicted)
    cell, label, kind = (part[kind != FALSE_ALARM] for part in (cell, label, kind))
    sizes, found = add_up(label, cells.count[cell]), positions(label)
    largest = (int(own) for own in np.argsort(-sizes, kind="stable")[:most] if sizes[own] >= 2 * FEWEST_ROWS)
    return {own: (cell[found[own]], kind[found[own]] == MISS) for own in largest}


def error_series(cells: Predictions, places: Ints, model: int) -> list[Series]:
    """All errors first, then each class's misses."""
    kinds = strata(cells)
    overall = Series(cells, places, np.arange(len(places)), ~rows_right(cells, model), kinds, None)
    held = _holders(cells, model, MOST_WATCHED).items()
    return [overall, *(Series(cells, places, among, missed, kinds[among], own) for own, (among, missed) in held)]


def share_series(cells: Predictions, places: Ints) -> list[Series]:
    held, every = _holders(cells, 0, MOST_SHARES), np.arange(len(places))
    if cells.sets is None and len(cells.labels) == 2 and held:
        # One share fixes the other.
        label = cells.positive if cells.positive in held else list(held)[-1]
        held = {own: part for own, part in held.items() if own == label}
    alike = np.zeros(len(places), np.int8)
    return [Series(cells, places, every, np.isin(every, among), alike, own) for own, (among, _) in held.items()]


class Sums(NamedTuple):
    """Weighted sums over places. `excess` is the events less those `expected`, and `variance` is that of the excess.

    `room` is how far the expected events move with their log-odds. `shared` sums its square for each place.
    """

    rows: Floats
    mass: Floats
    expected: Floats
    excess: Floats
    room: Floats
    variance: Floats
    shared: Floats


class Tally:
    """A series summed by place, for the places from `start` up to `stop`."""

    def __init__(self, series: Series, start: int, stop: int) -> None:
        self.series = own = series.within(start, stop)
        cells = own.cells
        assert cells.count is not None and cells.mass is not None
        self.place, rows, mass = own.places[own.among] - start, cells.count[own.among], cells.mass[own.among]
        self.squares = mass if cells.weight_squares is None else cells.weight_squares[own.among]
        events, weight, size = (add_up(own.strata, part)[own.strata] for part in (mass * own.happens, mass, rows))
        rate = np.clip(events / weight, 0, 1)
        self.mass, self.residual, room = mass, own.happens - rate, rate * (1 - rate)
        # A rate that is fitted to few rows makes them look less varied than they are.
        variance = self.squares * room * size / np.maximum(size - 1, 1)
        parts = rows, mass, mass * rate, mass * self.residual, mass * room, variance
        sums = [add_up(self.place, part, stop - start) for part in parts]
        self.by_place = np.array([*sums, sums[4] ** 2])
        self.total = Sums(*self.by_place.sum(axis=1))

    @cached_property
    def running(self) -> Floats:
        """Each of the sums before each place, and after the last."""
        return np.pad(np.cumsum(self.by_place, axis=1), ((0, 0), (1, 0)))

    def share(self, inside: Sums) -> Floats:
        return inside.room / max(float(self.total.room), _TINY)

    def spread(self, inside: Sums, name: str = "variance") -> Floats:
        """The variance of the excess inside, given that it sums to 0 over all places."""
        share, part = self.share(inside), getattr(inside, name)
        return np.maximum(part * (1 - share) ** 2 + (getattr(self.total, name) - part) * share**2, _TINY)

    def gain(self, inside: Sums, at_most: float = np.inf) -> Floats:
        """Twice the log of the likelihood ratio, which unlike a squared z is not fooled by a few rare events."""
        total, (deviance, pearson) = self.total, np.zeros((2, len(inside.rows)))
        is_fit = (inside.rows >= FEWEST_ROWS) & (total.rows - inside.rows >= FEWEST_ROWS)
        is_fit &= np.minimum(inside.room, total.room - inside.room) > 1e-9 * total.room
        sides = (inside.mass, inside.expected, 1), (total.mass - inside.mass, total.expected - inside.expected, -1)
        with np.errstate(all="ignore"):
            for mass, expected, sign in sides:
                seen = np.clip(expected + sign * inside.excess, 0, mass)
                deviance += 2 * (rel_entr(seen, expected) + rel_entr(mass - seen, mass - expected))
                pearson += mass / (expected * (mass - expected))
            gain = np.minimum(deviance / pearson, at_most * inside.excess**2) / self.spread(inside)
        return np.where(is_fit & np.isfinite(gain), np.maximum(gain, 0), 0)

    def seen_spread(self, edges: Ints, windows: Bools, inside: Sums) -> Floats:
        """That variance as the rows or clusters show it. A window is some of the blocks between the edges."""
        block, blocks = np.searchsorted(edges, self.place, side="right") - 1, len(edges) - 1
        contrast, cluster = windows - self.share(inside)[:, None], self.series.cells.cluster
        if cluster is None:
            return np.maximum(contrast**2 @ add_up(block, self.squares * self.residual**2, blocks), _TINY)
        from scipy.sparse import csr_array

        own = cluster[self.series.among]
        sums = csr_array((self.mass * self.residual, (own, block)), shape=(own.max(initial=0) + 1, blocks))
        return np.maximum((contrast @ (sums.T @ sums).toarray() * contrast).sum(axis=1), _TINY)

    def blocks(self, edges: Ints) -> Floats:
        return np.diff(self.running[:, edges], axis=1)
