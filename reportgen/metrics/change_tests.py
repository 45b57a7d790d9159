"""Whether a stretch of time holds a change at all: a step, or a spell that ends again."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics.contrasts import Sums, Tally

BLOCKS = 60
# A bad day would drown in a block of several, so each of these finer ones is tried too.
FINE_BLOCKS = 400
# With fewer blocks than this the noise is judged between neighbours, and else between next neighbours.
_MANY_BLOCKS = 30
# Few places cannot show how they vary. Up to this many degrees of freedom are filled in as if only rows did.
LEAST_FREEDOM = 8


class Evidence(NamedTuple):
    """For each window: its squared z, how much noise beyond the rows' own that allows for, and how well it is known."""

    strength: Floats
    noise: Floats
    freedom: Floats
    inside: Sums

    @property
    def p(self) -> Floats:
        return 2 * stdtr(self.freedom, -np.sqrt(self.strength))


def block_edges(tally: Tally, cuts: tuple[int, ...] = (), blocks: int = BLOCKS) -> Ints:
    """Blocks of whole places, with about as many rows each."""
    rows = Sums(*tally.running).rows
    edges = np.searchsorted(rows, rows[-1] * np.arange(1, blocks) / blocks)
    return np.unique([0, *edges[rows[edges] < rows[-1]], *cuts, len(rows) - 1])


def between(first: Ints, last: Ints, blocks: int) -> Bools:
    return (np.arange(blocks) >= first[:, None]) & (np.arange(blocks) < last[:, None])


def weigh(tally: Tally, edges: Ints, windows: Bools, known_noise: float = 1.0) -> Evidence:
    """`known_noise` is that of all errors, for a series with too few events to show its own."""
    blocks = tally.blocks(edges)
    inside = Sums(*(blocks @ windows.T))
    noise, excess_of_places, freedom = _noise(Sums(*blocks), windows)
    if tally.total.rows * tally.total.room < known_noise * len(edges) * tally.total.mass:
        noise = np.maximum(noise, known_noise)
    own, seen = tally.spread(inside), tally.seen_spread(edges, windows, inside)
    noise = np.maximum(noise, 1 + excess_of_places * tally.spread(inside, "shared") / own)
    strength = np.minimum(tally.gain(inside, at_most=1) / noise, inside.excess**2 / seen)
    return Evidence(
        strength, noise if tally.series.cells.cluster is None else np.maximum(noise, seen / own), freedom, inside
    )


def _noise(blocks: Sums, windows: Bools) -> tuple[Floats, Floats, Floats]:
    """From blocks that are near each other and on one side of a window, so that a change is not taken for noise.

    Repeated rows multiply the variance. A day's own luck adds to it, by the square of the day's size.
    """
    used = np.flatnonzero(blocks.room > 1e-9 * blocks.room.sum())
    room = blocks.room[used]
    shift, variance, shared = blocks.excess[used] / room, blocks.variance[used] / room**2, blocks.shared[used] / room**2

    def at_lag(lag: int) -> tuple[Floats, Floats, Floats]:
        usual, is_near = variance[lag:] + variance[:-lag], windows[:, used[lag:]] == windows[:, used[:-lag]]
        pairs, parts = is_near.sum(axis=1), ((shift[lag:] - shift[:-lag]) ** 2, shared[lag:] + shared[:-lag])
        ratio, size = (is_near @ (part / usual) / np.maximum(pairs, 1) for part in parts)
        # Differences that share a block are worth two thirds of independent ones.
        return ratio, size, 2 / 3 * pairs

    ratio, size, freedom = at_lag(1)
    if len(used) >= _MANY_BLOCKS:
        # Luck that outlasts a block makes neighbours alike, and adds to a long window's variance.
        of_neighbours, (ratio, size, freedom) = ratio, at_lag(2)
        ratio = ratio + 2 * np.maximum(ratio - of_neighbours, 0)
    excess = np.maximum(ratio - 1, 0) * np.minimum(freedom / LEAST_FREEDOM, 1)
    per_size = np.divide(excess, size, out=np.zeros_like(size), where=size > 0)
    return 1 + excess, per_size, np.maximum(freedom, LEAST_FREEDOM)


class Candidate(NamedTuple):
    """`p` allows for every window of its kind that was tried."""

    p: float
    cuts: tuple[int, ...]


def best_step_and_spell(tally: Tally, known_noise: float) -> tuple[Candidate, Candidate, float]:
    """And the noise at the step."""
    edges, none = block_edges(tally), Candidate(1.0, ())
    blocks = len(edges) - 1
    if blocks < 2 or not tally.total.room:
        return none, none, 1.0
    cuts = np.arange(1, blocks)
    steps = weigh(tally, edges, between(cuts, np.full_like(cuts, blocks), blocks), known_noise)
    best = int(np.argmax(steps.strength))
    # Hunter's bound: neighbouring steps share most of their rows, so each adds little to the chance of a false one.
    angles = np.arcsin(np.sqrt(np.clip(tally.share(steps.inside)[steps.strength > 0], 1e-12, 1 - 1e-12)))
    turns = np.arccos(np.minimum(np.tan(angles[1:]) / np.tan(angles[:-1]), 1)).sum()
    tail = (1 + steps.strength[best] / steps.freedom[best]) ** (-steps.freedom[best] / 2)
    step = Candidate(steps.p[best] + min(turns / np.pi * tail, (blocks - 2) * steps.p[best]), (int(edges[best + 1]),))
    if blocks < 3:
        return step, none, steps.noise[best]
    first, last = (part + 1 for part in np.triu_indices(blocks - 1, 1))
    spells = weigh(tally, edges, between(first, last, blocks), known_noise)
    worst = int(np.argmax(spells.strength))
    spell = Candidate(len(first) * spells.p[worst], (int(edges[first[worst]]), int(edges[last[worst]])))
    return step, spell, steps.noise[best]


def worst_moment(tally: Tally) -> Candidate:
    """Days have heavier tails than their variance shows, so their number adds no degrees of freedom."""
    places = tally.by_place.shape[1]
    edges = np.arange(places + 1) if places <= FINE_BLOCKS else block_edges(tally, blocks=FINE_BLOCKS)
    if len(edges) <= BLOCKS or not tally.total.room:
        return Candidate(1.0, ())
    evidence = weigh(tally, edges, np.eye(len(edges) - 1, dtype=bool))
    worst = int(np.argmax(evidence.strength))
    p = evidence._replace(freedom=np.minimum(evidence.freedom, BLOCKS / 3)).p[worst]
    return Candidate(len(edges) * p, tuple(int(edge) for edge in edges[worst : worst + 2] if 0 < edge < places))


def at_cut(tally: Tally, cut: int) -> Evidence:
    """The places from the cut on, against those before it."""
    edges = block_edges(tally, (cut,))
    return weigh(tally, edges, (edges[:-1] >= cut)[None])
