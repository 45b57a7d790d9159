"""Opening every input of an audit."""

import os
from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

from reportgen.exceptions import InputError
from reportgen.files import is_file
from reportgen.options import NO_COLUMN
from reportgen.read.frames import NAME, frame_grid
from reportgen.read.lists import with_lists_spread
from reportgen.read.matrix import matrix_counts
from reportgen.read.memory import holds_values
from reportgen.read.name_files import Names, names_in
from reportgen.read.sources import Sources
from reportgen.read.table import Table


class Inputs(NamedTuple):
    """`tables` holds one table, or one for each model that is compared. `scores` has a model's file by its position.

    A confusion matrix is a table of counts, and `matrix_classes` are its classes in order.
    """

    tables: list[Table]
    truth: Table | None
    scores: dict[int, Table]
    names: Names | None
    matrix_classes: list[str] | None


def open_inputs(sources: Sources, data: Any, paths: list[Path], compare: bool, truth_files: Sequence[Path]) -> Inputs:
    """Without `paths`, `data` is a table, or a matrix in memory."""
    settings, classes = sources.settings, None
    if settings.matrix:
        if len(paths) > 1:
            raise InputError("--matrix takes one file.")
        grid, name = sources.grid(paths[0]) if paths else (frame_grid(data), NAME)
        table, classes = matrix_counts(grid, name, settings, sources.log)
        tables = [table]
    elif compare:
        tables = [sources.table([path], "predictions") for path in paths]
    else:
        tables = [sources.table(paths, "predictions") if paths else with_lists_spread(data, settings)]
    truth_paths = [Path(settings.truth_file)] if settings.truth_file else list(truth_files)
    truth = sources.table(truth_paths, "truth_file") if truth_paths else None
    scores = {
        position: sources.table([Path(spec)], "proba")
        for position, (spec, table) in enumerate(zip(settings.proba, cycle(tables)))
        if spec != NO_COLUMN and not table.find(spec) and (is_file(spec) or spec.lower().endswith(".npy"))
    }
    if isinstance(settings.names, str):
        return Inputs(tables, truth, scores, names_in(sources.register(Path(settings.names), "names")[0]), classes)
    return Inputs(tables, truth, scores, settings.names or None, classes)


def paths_in(data: Any, predicted: Any, given: Mapping[str, Any]) -> list[Path]:
    """The input's paths, or none if it is in memory. A list of texts beside predictions is the truth."""
    if isinstance(data, str | os.PathLike):
        if predicted is not None:
            raise InputError("With truth in its own file, call audit(predictions_path, truth_file=truth_path).")
        return [Path(data)]
    has_scores = any(holds_values(given.get(name), beside_table=True) for name in ("score", "proba"))
    if predicted is not None or has_scores or not isinstance(data, list | tuple) or not data:
        return []
    return [Path(item) for item in data] if all(isinstance(item, str | os.PathLike) for item in data) else []
