"""The loader's entry point: from whatever the user has to Predictions and an account of the reading."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reportgen.applicable import check_layout, check_options, check_scores_used
from reportgen.errors import InputError
from reportgen.files import is_file
from reportgen.labels.multi_label import MultiLabel
from reportgen.labels.rows import Rows
from reportgen.labels.single_label import SingleLabel
from reportgen.labels.task import holds_sets
from reportgen.layout.fields import Layout
from reportgen.layout.find import find_layout
from reportgen.layout.reading import show_columns
from reportgen.options import Options, UnguardedOptions, parse_options
from reportgen.predictions import Predictions
from reportgen.read.frames import NAME, frame_grid
from reportgen.read.label_text import rewrite
from reportgen.read.lists import with_lists_spread
from reportgen.read.log import Log, Progress
from reportgen.read.matrix import matrix_counts
from reportgen.read.memory import fingerprint, holds_values, memory_table
from reportgen.read.sources import Sources
from reportgen.read.table import FrameTable, Table
from reportgen.read.values import tidy
from reportgen.replay import Replay
from reportgen.results import Input, Source
from reportgen.tally.gather import Gathered
from reportgen.tally.pairing import paired_batches
from reportgen.tally.spark import plan_summary


@dataclass(frozen=True)
class Loaded:
    predictions: Predictions
    options: Options
    source: Source
    paths: list[Path]
    hints: list[str]


def load_predictions(
    data: Any,
    predicted: Any,
    given: Mapping[str, Any],
    compare: bool,
    progress: Progress,
    replay: Replay,
) -> Loaded:
    """`data` is a path, several paths, a frame or the true labels. With `compare`, each path is one model."""
    given = {name: value for name, value in given.items() if value is not None}
    paths = _paths(data, predicted, given)
    tables: list[Table] = []
    if paths is None and not given.get("matrix"):
        table, given = memory_table(data, predicted, given)
        tables = [table]
    options, log = parse_options(given), Log(progress)
    options = options if replay.is_guarded else UnguardedOptions(**vars(options))
    if replay.checks_options:
        check_options(options)
    tables = [with_lists_spread(table, options) for table in tables]
    with ExitStack() as cleanup:
        sources = Sources(options, log, cleanup, replay.names)
        reading = options
        declared: list[str] = []
        if options.matrix:
            if len(paths or []) > 1:
                raise InputError("--matrix takes one file.")
            grid, name = sources.grid(paths[0]) if paths else (frame_grid(data), NAME)
            counts, declared = matrix_counts(grid, name, options, log)
            tables, reading = (
                [FrameTable(name, counts)],
                replace(options, true="truth", pred=("prediction",), count="count"),
            )
        elif paths:
            tables = [
                sources.table(group, "predictions") for group in ([[path] for path in paths] if compare else [paths])
            ]
        truth_paths = [Path(options.truth_file)] if options.truth_file else list(replay.truth_files)
        truth_table = sources.table(truth_paths, "truth_file") if truth_paths else None
        layout = find_layout(tables, truth_table, reading, log, sources.table)
        if replay.checks_options:
            check_layout(reading, layout, log.applied)
        predictions = _read(layout, sources, reading, declared, log)
        if replay.checks_options:
            check_scores_used(options, predictions)
        inputs = sources.inputs()
    if paths is None:
        inputs.insert(0, Input("memory", "data in memory", fingerprint(predictions)))
    rows_read = predictions.n + log.left_out.total()
    source = Source(
        "compare" if compare else "audit",
        inputs,
        _saved(options, inputs, log.concealed),
        rows_read,
        dict(log.left_out),
        log.notes,
        log.reading_line(),
        ignored=log.ignored,
    )
    others = [Path(path).absolute() for path in (options.notes, given.get("config")) if path]
    return Loaded(predictions, options, source, sources.paths + others, log.hints)


def _paths(data: Any, predicted: Any, given: Mapping[str, Any]) -> list[Path] | None:
    """The input's paths, or None if it is in memory. A list of texts beside predictions is the truth."""
    if isinstance(data, str | os.PathLike):
        if predicted is not None:
            raise InputError("With truth in its own file, call audit(predictions_path, truth_file=truth_path).")
        return [Path(data)]
    has_scores = any(holds_values(given.get(name), beside_table=True) for name in ("score", "proba"))
    if predicted is not None or has_scores or not isinstance(data, list | tuple) or not data:
        return None
    return [Path(item) for item in data] if all(isinstance(item, str | os.PathLike) for item in data) else None


def _read(layout: Layout, sources: Sources, options: Options, declared: list[str], log: Log) -> Predictions:
    if not options.matrix:
        show_columns(layout, log)
    gathered = Gathered(layout, log, options.multilabel)
    binned = False
    if any(field.table.on_cluster for field in layout.fields):
        binned = plan_summary(layout, options, log)
    gathered.read(paired_batches(gathered, options.id, log))
    log.progress("Checking the labels")
    names_file = sources.register(Path(options.names), "names")[0] if isinstance(options.names, str) else None
    rows = Rows(gathered, options, names_file, binned_scores=binned)
    if holds_sets(rows):
        return MultiLabel(rows).predictions()
    return SingleLabel(rows, declared or list(layout.truth.names)).predictions()


def _saved(options: Options, inputs: list[Input], concealed: Mapping[str, str]) -> dict[str, Any]:
    """The options as the report shows them: files by their base names, and no folder or stray answer."""
    names = {role: [entry.name for entry in inputs if entry.role == role] for role in ("truth_file", "proba", "names")}
    arrays, rules = iter(names["proba"]), map(rewrite, options.map)
    shown = replace(
        options,
        truth_file="FOLDER" if len(names["truth_file"]) > 1 else next(iter(names["truth_file"]), None),
        proba=tuple(next(arrays, Path(spec).name) if is_file(spec) else spec for spec in options.proba),
        names=names["names"][0] if names["names"] else options.names,
        notes=options.notes and Path(options.notes).name,
        templates=None,
        map=tuple(
            f"{concealed[old]}={new}" if old in concealed else rule
            for rule, (old, new) in zip(options.map, rules, strict=True)
        ),
        missing=tuple(concealed.get(tidy(text), text) for text in options.missing),
    )
    return shown.changed()
