"""Matching the files that a reviewer gives to the inputs that saved results list."""

from pathlib import Path
from typing import NamedTuple

from reportgen.exceptions import InputError, quoted
from reportgen.files import sha256
from reportgen.read.folders import data_files
from reportgen.results import Input, Source
from reportgen.text import printable


class Inputs(NamedTuple):
    """`faults` says how the files differ from those of the audit."""

    matched: list[tuple[Input, Path]]
    folders: dict[Path, list[Path]]
    faults: list[str]

    def of(self, role: str) -> list[Path]:
        """A role's files, or their folder, whose name may hold columns."""
        files = [file for entry, file in self.matched if entry.role == role]
        return next(([folder] for folder, inside in self.folders.items() if inside == files), files)

    @property
    def renamed(self) -> list[tuple[Input, Path]]:
        return [(entry, file) for entry, file in self.matched if entry.name not in (file.name, "standard input")]


def match_inputs(source: Source, given: list[Path]) -> Inputs:
    if source.command == "scenario" and given:
        raise InputError("These results are a scenario, which has no input. Verify it without a file.")
    if source.inputs and source.inputs[0].role == "memory":
        raise InputError(
            "This audit was made from data in memory, so no file can match it. "
            "Audit a saved file to get results that can be verified."
        )
    inside = {path: data_files(path) for path in given}
    # The saved options and notes stand in for these two, so giving them does no harm.
    files = [
        f for found in inside.values() for f in found if f.suffix != ".toml" and f.name != source.options.get("notes")
    ]
    hashes = {file: sha256(file) for file in files}
    matched = _match(source.inputs, hashes)
    faults = [
        f"{printable(file.name)} has SHA-256 {hashes[file]}, but {printable(entry.name)} had {entry.sha256}"
        for entry, file in matched
        if hashes[file] != entry.sha256
    ]
    used, names = {file for _, file in matched}, {entry.name for entry in source.inputs}
    faults += [f"{printable(file.name)} was not part of the audit" for file in files if file not in used]
    faults += [
        f"the results give the data of {printable(file.name)} the name {printable(entry.name)}"
        for entry, file in matched
        if file.name != entry.name and file.name in names
    ]
    folders = {path: found for path, found in inside.items() if path.is_dir() and source.command == "audit"}
    return Inputs(matched, folders, [f"The input differs: {fault}." for fault in faults])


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
