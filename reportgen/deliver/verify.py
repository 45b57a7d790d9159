"""Repeating an audit from its saved options. Everything in the results is compared, but for what is named here."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from reportgen import __version__
from reportgen.deliver.differences import FIGURES, as_data, differences
from reportgen.deliver.saved_inputs import Inputs, match_inputs
from reportgen.errors import InputError
from reportgen.pipeline import run_audit, run_scenario
from reportgen.replay import Replay
from reportgen.results import Results
from reportgen.text import printable

EARLIER_RELEASES = ("0.1.0",)
_VERSION = re.compile(r"\d[\w.+]{0,40}")


class Verification(NamedTuple):
    """`fresh` is this release's audit of the files, if they allow one."""

    differences: list[str]
    not_compared: list[str]
    fresh: Results | None


def verify(saved: Results, given: Sequence[Path], needs_fresh: bool) -> Verification:
    inputs, release = match_inputs(saved.source, list(given)), saved.versions.get("reportgen")
    is_earlier = release in EARLIER_RELEASES
    found, not_compared = list(inputs.faults), ["the date", "the versions of Python and NumPy"]
    if release != __version__ and not is_earlier:
        found.append(f"versions.reportgen: {release!r:.60} is no release that reportgen {__version__} knows.")
    if is_earlier:
        not_compared.append(f"the findings and the account of how the input was read, which reportgen {release} worded")
    not_compared += [
        f"the name {printable(e.name)}, since the file is now {printable(f.name)}" for e, f in inputs.renamed
    ]
    try:
        repeated = _repeat(saved, inputs, is_guarded=not is_earlier)
    except InputError as error:
        return Verification([*found, f"It cannot be audited with the saved options: {error}"], not_compared, None)
    fresh = _repeat(saved, inputs, is_guarded=True) if is_earlier and needs_fresh else repeated
    old, new = (_compared(results, is_earlier) for results in (saved, repeated))
    if is_earlier and saved.source.reading:
        found.append(f"versions.reportgen: these results hold fields that reportgen {release} did not write.")
    return Verification(found + differences(old, new, only_saved=is_earlier), not_compared, fresh)


def _repeat(saved: Results, inputs: Inputs, is_guarded: bool) -> Results:
    source, names = saved.source, {file: entry.name for entry, file in inputs.matched}
    checks_options = saved.versions.get("reportgen") not in EARLIER_RELEASES
    replay = Replay(inputs.of("truth_file"), names, saved.heading.notes, is_guarded, checks_options)
    # Saved options come from someone else, so none may name a file to read: those come from the arguments.
    options = {
        name: value for name, value in source.options.items() if name not in ("templates", "config", "truth_file")
    }
    if source.command == "scenario":
        return run_scenario(options, replay)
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
