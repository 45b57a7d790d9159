"""Repeating an audit from its saved options. Everything in the results is compared, but for what is named here."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from reportgen import __version__
from reportgen.deliver.differences import FIGURES, as_data, differences, figure_differences, without_methods
from reportgen.deliver.saved_inputs import Inputs, match_inputs
from reportgen.exceptions import InputError
from reportgen.files import sha256
from reportgen.pipeline import run_audit, run_scenario
from reportgen.replay import Replay
from reportgen.results import Baseline, Results, Source
from reportgen.saved_run import open_baseline
from reportgen.text import printable

EARLIER_RELEASES = ("0.1.0",)
_VERSION = re.compile(r"\d[\w.+]{0,40}")


class Verification(NamedTuple):
    """`remarks` are sentences for the reviewer. `fresh` is this release's audit of the files, if one was asked for."""

    differences: list[str]
    not_compared: list[str]
    remarks: list[str]
    fresh: Results | None


def verify(saved: Results, given: Sequence[Path], needs_fresh: bool) -> Verification:
    # A run often replaces its own baseline, so that file is optional.
    kept = saved.baseline
    earlier = [file for file in given if kept and _is_baseline(file, kept, saved.source)]
    given = [file for file in given if file not in earlier]
    inputs, release = match_inputs(saved.source, given), saved.versions.get("reportgen")
    is_earlier, found, remarks = release in EARLIER_RELEASES, list(inputs.faults), []
    if release != __version__ and not is_earlier:
        found.append(f"versions.reportgen: {release!r:.60} is no release that reportgen {__version__} knows.")
    has_notes = "notes" in saved.source.options or saved.source.command == "scenario"
    names = {file: entry.name for entry, file in inputs.matched}
    replay = Replay(
        inputs.of("truth_file"), names, saved.heading.notes if has_notes else None, not is_earlier, not is_earlier
    )
    replay = replace(replay, baseline=open_baseline(earlier[0]) if earlier else kept)
    try:
        fresh: Results | None = (repeated := _repeat(saved, inputs, replay))
    except InputError as error:
        return Verification([*found, f"It cannot be audited with the saved options: {error}"], [], [], None)
    old, new = _compared(saved, is_earlier), _compared(repeated, is_earlier)
    if is_earlier:
        failing = differences(without_methods(old), without_methods(new), only_saved=True)
        if others := [line for line in differences(old, new, only_saved=True) if line not in failing]:
            remarks.append(f"Today's methods give other intervals or judgements ({len(others):,}), such as {others[0]}")
    found += failing if is_earlier else differences(old, new)
    if is_earlier and (lacking := [f for f in repeated.findings if f.id not in {own.id for own in saved.findings}]):
        remarks += [f"The results lack this {finding.severity} finding: {finding.text}" for finding in lacking]
    if needs_fresh and (is_earlier or found or inputs.renamed):
        # Nothing that was not borne out may reach the new report.
        notes = replay.notes if saved.source.notes_sha256 == repeated.source.notes_sha256 else None
        try:
            fresh = _repeat(saved, inputs, replace(replay, names={}, notes=notes, is_guarded=True))
        except InputError as error:
            fresh = None
            remarks.append(f"No report was written. Make one with reportgen audit: {error}")
        if fresh and is_earlier and figure_differences(repeated, fresh) and not inputs.renamed:
            remarks.append(
                f"The new report follows the rules of reportgen {__version__}, so it differs from the results."
            )
    unchecked = ["the baseline's own figures, since its file was not given"] if kept and not earlier else []
    return Verification(found, [*_not_compared(saved, inputs, is_earlier), *unchecked], remarks, fresh)


def _is_baseline(file: Path, kept: Baseline, source: Source) -> bool:
    may_be = file.suffix.lower() == ".json" or file.name == source.options.get("baseline")
    return may_be and file.is_file() and sha256(file) == kept.sha256


def _not_compared(saved: Results, inputs: Inputs, is_earlier: bool) -> list[str]:
    left = ["the date", "the versions of Python and NumPy"]
    if is_earlier:
        release = saved.versions["reportgen"]
        left.append("the intervals and what is judged by them")
        left.append(f"the findings and the account of how the input was read, which reportgen {release} worded")
    if saved.heading.notes:
        left.append("the author's notes" if is_earlier else "the name of the notes' file")
    for entry, file in inputs.renamed:
        of_model = " and its model's" if saved.source.command == "compare" and entry.role == "predictions" else ""
        left.append(f"the name {printable(entry.name)}{of_model}, since the file is now {printable(file.name)}")
    return left


def _repeat(saved: Results, inputs: Inputs, replay: Replay) -> Results:
    source = saved.source
    # Saved options come from someone else, so none may name a file to read: those come from the arguments.
    options = {
        name: value for name, value in source.options.items() if name not in ("templates", "config", "truth_file")
    }
    if source.command == "scenario":
        return run_scenario(options, replay)
    if saved.versions.get("reportgen") in EARLIER_RELEASES:
        # Its defaults may not be today's.
        options = {name: value for name, value in asdict(saved.settings).items() if name != "smallest_named"} | options
    if isinstance(options.get("names"), str):
        options["names"] = next(iter(inputs.of("names")), None)
    arrays = [(entry.name, str(file)) for entry, file in inputs.matched if entry.role == "proba"]
    specs = options.get("proba", [])
    options["proba"] = (
        [arrays.pop(0)[1] if arrays and arrays[0][0] == spec else spec for spec in specs] if arrays else specs
    )
    if not (files := inputs.of("predictions")):
        raise InputError("They list no file of predictions.")
    return run_audit(files, None, options, source.command == "compare" and len(files) > 1, replay=replay).results


def _compared(results: Results, is_earlier: bool) -> dict[str, Any]:
    content = as_data(results)
    del content["created"]
    # A report prints the versions, so they may differ but not say anything else.
    content["versions"] = {
        name: "a version" if name == "reportgen" or _VERSION.fullmatch(version) else version
        for name, version in results.versions.items()
    }
    if not is_earlier:
        return content
    source = {key: content["source"][key] for key in ("command", "rows_read")}
    source["left_out"] = sum(results.source.left_out.values())
    return {key: content[key] for key in (*FIGURES, "heading", "versions")} | {"source": source}
