"""The input as the audit reads it, a chunk of rows at a time.

What a label or a score means depends on all the rows. So a long input is first reduced to a digest, and each chunk
is labelled together with that. The chunk's rows count for nothing there, so every chunk is read in the same way.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from reportgen.labels.task import label_rows
from reportgen.layout.fields import Layout
from reportgen.listing.digest import digest_of, with_sizes
from reportgen.options import Options
from reportgen.predictions import Predictions
from reportgen.read.log import Log
from reportgen.read.name_files import Names
from reportgen.read.table import BATCH_CELLS, ROWS, Batches
from reportgen.settings import LabelSettings, TallySettings, settings_for
from reportgen.tally.count import as_rows
from reportgen.tally.gather import Gatherer
from reportgen.tally.pairing import paired_batches

CHUNK_ROWS, FEWEST_ROWS = 200_000, 5_000


class Chunk(NamedTuple):
    """The rows that were not left out, and their positions in each table."""

    predictions: Predictions
    places: pl.DataFrame


class Reader:
    """`settled` shows what the labels and scores of every chunk mean."""

    def __init__(self, layout: Layout, names: Names | None, options: Options, log: Log) -> None:
        self._names, self._tally = names, settings_for(TallySettings, options)
        self._labels = settings_for(LabelSettings, options)
        self.gatherer = Gatherer(layout, log, self._tally.has_sets, numbered=True)
        width = sum(len(field.columns) for field in layout.score_fields)
        self._size = min(CHUNK_ROWS, max(BATCH_CELLS // max(width, 1), FEWEST_ROWS))
        frames = self._frames()
        start = list(islice(frames, 2))
        self._digest = None if len(start) == 1 else digest_of(_chained(start, frames), self.gatherer, self._size // 2)
        if self._digest is None:
            self._whole = self._labelled(start.pop(), 0)
        self.settled = self._whole.predictions if self._digest is None else self._settle(self._digest)

    def chunks(self) -> Iterator[Chunk]:
        if self._digest is None:
            yield self._whole
            return
        # What there is to say of the reading has been said.
        self.gatherer.log = Log(self.gatherer.log.progress)
        self._size = max(self._size, self._digest.height)
        for frame in self._frames():
            yield self._labelled(pl.concat([self._digest, with_sizes(frame)], how="diagonal"), self._digest.height)

    def _frames(self) -> Batches:
        parts, held = [], 0
        for batch in paired_batches(self.gatherer, self._tally):
            parts.append(self.gatherer.as_categories(self.gatherer.with_weights(batch)))
            if (held := held + batch.height) >= self._size:
                yield pl.concat(parts, how="diagonal")
                parts, held = [], 0
        if parts:
            yield pl.concat(parts, how="diagonal")

    def _settle(self, digest: pl.DataFrame) -> Predictions:
        return label_rows(as_rows(digest, self.gatherer, self._tally), self._names, self._labels)

    def _labelled(self, frame: pl.DataFrame, digested: int) -> Chunk:
        """The first `digested` rows are the digest."""
        rows = as_rows(frame, self.gatherer, self._tally)
        if digested:
            rows.count = np.where(np.asarray(rows.entries) < digested, np.asarray(rows.count), 0)
        predictions = label_rows(rows, self._names, self._labels)
        assert rows.entries is not None
        own = slice(int(np.searchsorted(rows.entries, digested)), None)
        kept = frame.select(*self.gatherer.places.values(), *{ROWS} & {*frame.columns})[rows.entries[own]]
        count = kept[ROWS].to_numpy() if ROWS in kept.columns else None
        return Chunk(replace(predictions.take(own), count=count), kept.select(*self.gatherer.places.values()))


def _chained(start: list[pl.DataFrame], rest: Batches) -> Batches:
    """Unlike `itertools.chain`, it lets go of the first frames."""
    while start:
        yield start.pop(0)
    yield from rest
