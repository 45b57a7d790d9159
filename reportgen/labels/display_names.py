"""The names under which classes are shown."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from reportgen.errors import InputError, quoted
from reportgen.files import read_text
from reportgen.labels.spelling import Spelling
from reportgen.read.dialect import first_rows
from reportgen.read.header import is_blank
from reportgen.read.values import cell_text, tidy


def read_names(
    names: str | Mapping[str, str] | Sequence[str], path: Path | None, labels: list[str], spelling: Spelling
) -> dict[str, str]:
    """The display name of each class that has one."""
    table: Any = names if path is None else _names_in(path)
    if not isinstance(table, Mapping):
        numbered = all(label.isdigit() for label in labels)
        if not numbered and not (spelling.listed and len(table) == len(labels)):
            raise InputError(
                "--names lists names by position, but the labels are not 0, 1, 2… Give label and name in two columns."
            )
        start = int(numbered and "0" not in labels and max(map(int, labels)) == len(table))
        table = (
            {str(i): name for i, name in enumerate(table, start)} if numbered else dict(zip(labels, table, strict=True))
        )
    pairs = [
        (tidy(str(label)), tidy(cell_text(name[-1] if isinstance(name, list) and name else name) or ""))
        for label, name in table.items()
    ]
    known = set(labels)
    for side in (pairs, [(name, label) for label, name in pairs]):
        if found := {
            known_label: name for label, name in side if name and (known_label := spelling.known(label)) in known
        }:
            return found
    raise InputError(f"--names has a name for none of the classes ({quoted(labels)}). Its labels are {quoted(table)}.")


def _names_in(path: Path) -> Any:
    text = read_text(path)
    if path.suffix.lower() == ".json":
        try:
            content = json.loads(text)
        except ValueError as error:
            raise InputError(f"{path.name} is not valid JSON: {error}.") from None
        if not isinstance(content, dict | list):
            raise InputError(f"{path.name} must hold an object of label: name, or a list of names.")
        return content.get("id2label", content) if isinstance(content, dict) else content
    lines = text.strip().split("\n")
    for separator in "\t;,":
        rows = [row for row in first_rows(lines, separator, None)[0] if not is_blank(row)]
        keyed = path.suffix.lower() != ".txt" or separator == "\t" or all(row[0].strip().isdigit() for row in rows[1:])
        if rows and keyed and all(len(row) > 1 for row in rows[-2:]):
            return {row[0]: row[1] for row in rows if len(row) > 1}
    return lines[1:] if tidy(lines[0]).casefold() in ("name", "names", "label", "class") else lines


def display_names(labels: list[str], names: Mapping[str, str]) -> list[str]:
    """Two classes with one name stay apart: each keeps its label in brackets."""
    shown = [names.get(label, label) for label in labels]
    uses = Counter(shown)
    return [name if uses[name] == 1 else f"{name} ({label})" for name, label in zip(shown, labels, strict=True)]
