"""A file of display names: labels with their names, or names in the order of the classes."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from reportgen.exceptions import InputError
from reportgen.files import read_text
from reportgen.read.dialect import first_rows
from reportgen.read.header import is_blank
from reportgen.read.values import tidy

Names = Mapping[Any, Any] | Sequence[Any]


def names_in(path: Path) -> Names:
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
