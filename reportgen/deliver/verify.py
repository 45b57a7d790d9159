"""Repeating an audit from its saved options, and naming whatever differs."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from reportgen.errors import InputError, quoted
from reportgen.files import sha256
from reportgen.loader.folders import data_files
from reportgen.pipeline import run_audit, run_scenario
from reportgen.results import Input, Results
from reportgen.text import printable

TOLERANCE = 1e-9
_FIGURES = ("task", "n", "labels", "positive", "sampling", "models", "comparisons", "requirements")


def differences(saved: Results, given: Sequence[Path]) -> list[str]:
    """What differs between saved results and a fresh audit of these files. Empty if nothing does."""
    if saved.source.command == "scenario":
        if given:
            raise InputError("These results are a scenario, which has no input. Verify it without a file.")
        return _compare(saved, run_scenario(saved.source.options))
    files = [file for path in given for file in data_files(path)]
    # The saved options and notes stand in for these two, so giving them does no harm.
    files = [file for file in files if file.suffix != ".toml" and file.name != saved.source.options.get("notes")]
    if saved.source.inputs and saved.source.inputs[0].role == "memory":
        raise InputError(
            "This audit was made from data in memory, so no file can match it. "
            "Audit a saved file to get results that can be verified."
        )
    hashes = {file: sha256(file) for file in files}
    matched = _match(saved.source.inputs, hashes)
    found = [
        f"The input differs: {printable(file.name)} has SHA-256 {hashes[file]}, but {printable(entry.name)} had "
        f"{entry.sha256}."
        for entry, file in matched
        if hashes[file] != entry.sha256
    ]
    found += [
        f"The input differs: {printable(file.name)} was not part of the audit."
        for file in files
        if file not in [f for _, f in matched]
    ]
    try:
        return found + _compare(saved, _repeat(saved, matched))
    except InputError as error:
        if not found:
            raise
        return [*found, f"It cannot be audited with the saved options: {error}"]


def _match(inputs: list[Input], hashes: dict[Path, str]) -> list[tuple[Input, Path]]:
    """Each input's file: by hash and name, then hash, then base name, then by being the only one left."""
    chosen: dict[int, Path] = {}
    for by_hash, by_name in ((True, True), (True, False), (False, True)):
        for position, entry in enumerate(inputs):
            fitting = [
                f
                for f in hashes
                if (not by_hash or hashes[f] == entry.sha256) and (not by_name or f.name == entry.name)
            ]
            unused = [file for file in fitting if file not in chosen.values()]
            if position not in chosen and (unused or (fitting and by_hash and by_name and entry.role != "predictions")):
                chosen[position] = (unused or fitting)[0]
    absent = [position for position in range(len(inputs)) if position not in chosen]
    spare = [file for file in hashes if file not in chosen.values()]
    if len(absent) == len(spare) == 1:
        chosen[absent.pop()] = spare[0]
    if absent:
        raise InputError(
            f"The audit also read {quoted(inputs[position].name for position in absent)}. Give every one of its inputs."
        )
    return [(entry, chosen[position]) for position, entry in enumerate(inputs)]


def _repeat(saved: Results, matched: list[tuple[Input, Path]]) -> Results:
    def files(role: str) -> list[Path]:
        return [file for entry, file in matched if entry.role == role]

    # Saved options come from someone else, so none may name a file to read: those come from the arguments.
    options = {
        name: value
        for name, value in saved.source.options.items()
        if name not in ("notes", "templates", "config", "truth_file")
    }
    if isinstance(options.get("names"), str):
        options["names"] = next(iter(files("names")), None)
    arrays = {entry.name for entry, _ in matched if entry.role == "proba"}
    remaining = iter(files("proba"))
    options["proba"] = [str(next(remaining, spec)) if spec in arrays else spec for spec in options.get("proba", ())]
    return run_audit(
        files("predictions"),
        None,
        options,
        saved.source.command == "compare",
        truth_files=files("truth_file"),
    ).results


def figure_differences(saved: Results, fresh: Results) -> list[str]:
    """The overall values first, since a reader is shown only the first few."""
    old, new = (msgspec.json.decode(msgspec.json.encode(results)) for results in (saved, fresh))
    # Compared models take their names from files, which may have been renamed.
    for entry in (entry for results in (old, new) for entry in (*results["models"], *results["comparisons"])):
        entry.update(name="", a="", b="")
    found = [line for key in _FIGURES for line in _walk(old[key], new[key], key)]
    return sorted(
        found,
        key=lambda line: (
            ".classes" in line or ".groups" in line,
            ".metrics." not in line,
            ".value" not in line,
        ),
    )


def _compare(saved: Results, fresh: Results) -> list[str]:
    """Findings follow from the figures, so they are news only where those agree and the wording should too."""
    found = figure_differences(saved, fresh)
    names = [
        ([entry.name for entry in results.source.inputs], [model.name for model in results.models])
        for results in (saved, fresh)
    ]
    if found or saved.versions.get("reportgen") != fresh.versions["reportgen"]:
        return found
    old, new = (
        {(item.id, item.severity, item.text * (names[0] == names[1])) for item in results.findings}
        for results in (saved, fresh)
    )
    return [
        f"findings: {finding_id} was added, removed or reworded"
        for finding_id in sorted({item[0] for item in old ^ new})
    ]


def _walk(old: Any, new: Any, path: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _walk(old.get(key), new.get(key), f"{path}.{printable(key)}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for position, pair in enumerate(zip(old, new, strict=True)):
            yield from _walk(*pair, f"{path}[{position}]")
    elif isinstance(old, int | float) and isinstance(new, int | float):
        if not math.isclose(old, new, rel_tol=0 if isinstance(old + new, int) else TOLERANCE, abs_tol=TOLERANCE):
            yield f"{path}: saved {old:.10g}, recomputed {new:.10g}"
    elif old != new:
        yield f"{path}: saved {old!r:.60}, recomputed {new!r:.60}"
