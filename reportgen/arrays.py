"""Counting and indexing over arrays of integer codes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

# NumPy widens codes to 64 bits before it uses them. A block at a time, that stays in the processor's cache.
BLOCK = 1 << 16
_DENSE_KEYS = 1 << 16


def distinct(columns: Sequence[Ints | Bools]) -> tuple[Ints, Ints]:
    """Number the distinct rows of code columns in sorted order: one example of each, and each row's number."""
    rows = len(columns[0])
    key: Ints = np.zeros(rows, np.intp)
    span = 1
    for column in columns:
        width = int(column.max(initial=0)) + 2
        if span * width >= 1 << 62:
            key, span = distinct([key])[1], rows
        key *= width
        key += column
        key += 1
        span *= width
    if span > max(_DENSE_KEYS, rows) or rows * 16 < span:
        _, example, number = np.unique(key, return_index=True, return_inverse=True)
        return example, number
    example = np.full(span, -1)
    example[key] = np.arange(rows)
    occupied = example >= 0
    return example[occupied], (np.cumsum(occupied) - 1)[key]


def add_up(index: Ints, values: Floats | None, length: int = 0) -> Floats:
    """The sum of the values, or the number of entries, at each index."""
    if values is None and 0 < length < BLOCK // 8 and len(index) > BLOCK:
        blocks = [np.bincount(index[at : at + BLOCK], minlength=length) for at in range(0, len(index), BLOCK)]
        return np.sum(blocks, axis=0, dtype=float)
    return np.bincount(index, values, length).astype(float, copy=False)


def positions(codes: Ints) -> dict[int, Ints]:
    """Where each code occurs, in the order of the codes."""
    runs = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return {code: run for code, run in enumerate(runs) if len(run)}


def look_up(table: Sequence[int] | Ints, codes: Ints) -> Ints:
    """`table[codes]`, in a small integer type."""
    small = np.array(table, np.int16 if np.max(table) < 1 << 15 else np.int32)
    found = np.empty(len(codes), small.dtype)
    for at in range(0, len(codes), BLOCK):
        found[at : at + BLOCK] = small.take(codes[at : at + BLOCK])
    return found


def expand_runs(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Every position in the given runs, with the index of the run it belongs to."""
    run = np.repeat(np.arange(len(lengths)), lengths)
    return run, np.arange(len(run)) + (starts - (np.cumsum(lengths) - lengths))[run]


def association(bins: Ints, labels: Ints, count: Floats | None) -> float:
    """How much less often two rows differ in their label if they share a bin: 0 for no less, and 1 for never.

    This is Goodman and Kruskal's tau over distinct pairs, so bins that are too small to test it show nothing.
    """
    example, cell = distinct([bins, labels])
    rows = add_up(cell, count)
    of_bin, of_label = add_up(bins[example], rows), add_up(labels[example], rows)
    differing = np.sum(rows * (of_bin[bins[example]] - rows) / np.maximum(of_bin[bins[example]] - 1, 1))
    paired, total = of_bin[of_bin > 1].sum(), rows.sum()
    overall = np.sum(of_label * (total - of_label)) / max(total * (total - 1), 1)
    return 1 - differing / paired / overall if paired and overall else 0.0
