"""Read, layout, tally and labels in turn: from whatever the user has to Predictions and an account of the reading."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from reportgen.applicable import check_ids, check_layout, check_options, check_scores_used
from reportgen.files import is_file
from reportgen.labels.task import label_rows
from reportgen.layout.fields import Layout
from reportgen.layout.find import find_layout
from reportgen.options import Options, parse_options
from reportgen.predictions import Predictions
from reportgen.provenance import fingerprint, saved_options
from reportgen.read.inputs import Inputs, open_inputs, paths_in
from reportgen.read.log import Log, Progress
from reportgen.read.memory import memory_table
from reportgen.read.sources import Sources
from reportgen.replay import FIRST_RUN, Replay
from reportgen.results import Baseline, Input, SavedRun, Source
from reportgen.said import Said
from reportgen.saved_run import open_baseline
from reportgen.settings import LabelSettings, LayoutSettings, ReadSettings, TallySettings, settings_for
from reportgen.tally.count import count_rows
from reportgen.tally.spark import sampled


class Loaded(NamedTuple):
    """`source` still lacks its interpretations, which are the `notes` put into words.

    `scanned` are the rows in which slices are sought: the same ones or, from a cluster, a sample.
    """

    predictions: Predictions
    options: Options
    source: Source
    notes: list[Said]
    paths: list[Path]
    hints: list[str]
    scanned: Predictions | None
    baseline: SavedRun | Baseline | None


def as_input(data: Any, predicted: Any, given: Mapping[str, Any]) -> tuple[Any, list[Path], Mapping[str, Any]]:
    """The paths or else the data as a table, and the options with any values in them made columns of it."""
    given = {name: value for name, value in given.items() if value is not None}
    paths = paths_in(data, predicted, given)
    if not paths and not given.get("matrix"):
        data, given = memory_table(data, predicted, given)
    return data, paths, given


@contextmanager
def opened_inputs(
    data: Any, paths: list[Path], options: Options, log: Log, compare: bool = False, replay: Replay = FIRST_RUN
) -> Iterator[tuple[Sources, Inputs]]:
    with ExitStack() as cleanup:
        sources = Sources(settings_for(ReadSettings, options, replay), log, cleanup, replay.names)
        yield sources, open_inputs(sources, data, paths, compare, replay.truth_files)


def load_predictions(
    data: Any, predicted: Any, given: Mapping[str, Any], compare: bool, progress: Progress, replay: Replay
) -> Loaded:
    """`data` is a path, several paths, a frame or the true labels. With `compare`, each path is one model."""
    data, paths, given = as_input(data, predicted, given)
    options, log = parse_options(given), Log(progress)
    if replay.checks_options:
        check_options(options)
    baseline = options.baseline and (open_baseline(options.baseline) if replay is FIRST_RUN else replay.baseline)
    with opened_inputs(data, paths, options, log, compare, replay) as (sources, opened):
        layout = find_layout(opened, settings_for(LayoutSettings, options, replay), log)
        if replay.checks_options:
            check_layout(options, layout, log.applied)

        def labelled(layout: Layout, log: Log) -> Predictions:
            rows = count_rows(layout, settings_for(TallySettings, options, replay), log)
            return label_rows(rows, opened.names, settings_for(LabelSettings, options, replay))

        is_sampled = bool(layout.features) and layout.truth.table.on_cluster
        predictions = labelled(replace(layout, features=[]) if is_sampled else layout, log)
        scanned = labelled(sampled(layout), Log(progress)) if is_sampled else predictions
        if replay.checks_options:
            check_scores_used(options, predictions)
            check_ids(options, predictions)
        inputs = sources.inputs()
    if not paths:
        inputs.insert(0, Input("memory", "data in memory", fingerprint(predictions)))
    source = Source(
        command="compare" if compare else "audit",
        inputs=inputs,
        options=saved_options(options, inputs, log.concealed),
        rows_read=predictions.n + log.left_out.total(),
        left_out=dict(log.left_out),
        interpretations=[],
        reading=log.reading_line(),
        ignored=log.ignored,
        repeated_ids=log.repeated_ids,
        unused_columns=log.unused_columns,
    )
    others = [Path(path).absolute() for path in (options.notes, given.get("config")) if path and is_file(path)]
    return Loaded(
        predictions,
        options,
        source,
        log.notes,
        sources.paths + others,
        log.hints,
        scanned if scanned.features else None,
        baseline,
    )
