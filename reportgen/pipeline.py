"""From input to complete results."""

import hashlib
import os
import sys
import threading
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from reportgen import __version__
from reportgen.exceptions import InputError, quoted
from reportgen.files import read_text
from reportgen.metrics.figures import compute_figures
from reportgen.metrics.task import TASKS
from reportgen.options import FILE_OPTIONS, SCENARIO_OPTIONS, Options, names_a_file, parse_options
from reportgen.predictions import Predictions
from reportgen.read.log import Progress, silent
from reportgen.replay import FIRST_RUN, Replay
from reportgen.results import Baseline, Heading, Results, SavedRun, Settings, Source
from reportgen.scenarios import ASSUMPTIONS, scenario_counts
from reportgen.settings import settings_for
from reportgen.wording.findings import saved_findings
from reportgen.wording.sentences import Sentences


class Audit(NamedTuple):
    results: Results
    options: Options
    paths: list[Path]
    hints: list[str]


def run_audit(
    data: Any,
    predicted: Any,
    given: Mapping[str, Any],
    compare: bool = False,
    progress: Progress = silent,
    replay: Replay = FIRST_RUN,
) -> Audit:
    from reportgen.loading import load_predictions

    # Reading leaves the interpreter idle much of the time, and SciPy takes as long to load as Polars.
    if "scipy.special" not in sys.modules:
        threading.Thread(target=import_module, args=["scipy.special"]).start()
    loaded = load_predictions(data, predicted, given, compare, progress, replay)
    progress("Computing the figures")
    # A house's wording is not used here, since `verify` must find the same sentences without it.
    interpretations = list(dict.fromkeys(map(Sentences("reading"), loaded.notes)))
    source = replace(loaded.source, interpretations=interpretations)
    results = analyse(loaded.predictions, loaded.options, source, replay, loaded.scanned, loaded.baseline)
    return Audit(results, loaded.options, loaded.paths, loaded.hints)


def run_scenario(given: Mapping[str, Any], replay: Replay = FIRST_RUN) -> Results:
    given = {name: value for name, value in given.items() if value is not None}
    if unknown := given.keys() - {*ASSUMPTIONS, *SCENARIO_OPTIONS}:
        raise InputError(f"A scenario has no option {quoted(sorted(unknown))}.")
    options = parse_options({name: value for name, value in given.items() if name in SCENARIO_OPTIONS})
    assumed = {name: np.asarray(value).tolist() for name, value in given.items() if name in ASSUMPTIONS}
    counts = scenario_counts(**assumed, positive=options.positive or "positive")
    saved = {name: value for name, value in options.changed().items() if name not in FILE_OPTIONS}
    return analyse(counts, options, Source("scenario", [], assumed | saved, counts.n, {}, []), replay)


def analyse(
    predictions: Predictions,
    options: Options,
    source: Source,
    replay: Replay = FIRST_RUN,
    scanned: Predictions | None = None,
    baseline: SavedRun | Baseline | None = None,
) -> Results:
    settings = settings_for(Settings, options, replay)
    figures = compute_figures(predictions, settings, options.require, source.command != "scenario", baseline)
    if figures.baseline and not options.positive:
        from reportgen.metrics.gate.baseline import check_guessed_positive

        check_guessed_positive(figures.positive, figures.baseline, figures.requirements, TASKS[figures.task])
    if scanned:
        from reportgen.metrics.slices.models import with_slices

        figures = with_slices(figures, scanned, settings)
    notes = _notes(options.notes) if options.notes and replay is FIRST_RUN else replay.notes
    results = Results(
        format=1,
        **figures._asdict(),
        settings=settings,
        findings=[],
        heading=Heading(options.title, options.model, options.dataset, options.author, notes),
        source=replace(source, notes_sha256=notes and hashlib.sha256(notes.encode()).hexdigest()),
        created=now().date().isoformat(),
        versions={"reportgen": __version__, "python": sys.version.split()[0], "numpy": np.__version__},
    )
    return replace(results, findings=saved_findings(results))


def _notes(given: str) -> str:
    return (read_text(Path(given)) if names_a_file(given) else given).strip()


def now() -> datetime:
    """The time, or the one that SOURCE_DATE_EPOCH fixes for repeatable output."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(f"SOURCE_DATE_EPOCH must be a whole number of seconds, not {epoch!r}.") from None
