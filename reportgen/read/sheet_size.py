"""Refusing a sheet that one far-off cell makes huge. The reader sets aside memory for its whole rectangle."""

import posixpath
import re
import zlib
from pathlib import Path
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from reportgen.exceptions import InputError

MOST_EMPTY_CELLS = 5_000_000
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s(?:[^>]*\s)?r=["']([A-Z]{1,3})(\d{1,9})["'][^>]*(?<!/)>(?!</)""")


def refuse_far_cells(path: Path, name: str, title: str) -> None:
    """Before an .xlsx sheet is loaded, from the references in its XML."""
    try:
        with ZipFile(path) as archive:
            xml = archive.read(_sheet_part(archive, title))
    except (BadZipFile, KeyError, ElementTree.ParseError, zlib.error, RuntimeError, ValueError, EOFError):
        # Another kind of workbook, or a damaged one, which the reader then reports.
        return
    last_row = re.match(rb"""[^>]*\br=["'](\d{1,9})""", xml[xml.rfind(b"<row ") :])
    wide = re.search(rb"""r=["'][A-Z]{2}""", xml)
    if last_row and not wide and 26 * int(last_row[1]) <= max(MOST_EMPTY_CELLS, len(xml)):
        return
    cells = _FILLED_CELL.findall(xml)
    rows = {int(row) for _, row in cells} or {0}
    columns = {sum((letter - 64) * 26**i for i, letter in enumerate(ref[::-1])) for ref in {c for c, _ in cells}} or {0}
    check_area(name, title, max(rows) - min(rows) + 1, max(columns) - min(columns) + 1, len(cells))


def check_area(name: str, title: str, height: int, width: int, filled: int) -> None:
    if height * width > MOST_EMPTY_CELLS + 10 * filled:
        raise InputError(
            f"The sheet {title!r} of {name} spans {height:,} rows and {width:,} columns, nearly all empty; the limit "
            f"is {MOST_EMPTY_CELLS:,} empty cells. Delete the stray cells (Ctrl+End finds the last), or save it as CSV."
        )


def _sheet_part(archive: ZipFile, title: str) -> str:
    def elements(part: str, tag: str) -> list[dict[str, str]]:
        found = ElementTree.fromstring(archive.read(part)).iterfind(f".//{{*}}{tag}")
        return [{key.rpartition("}")[2]: value for key, value in element.items()} for element in found]

    link = {sheet["name"]: sheet["id"] for sheet in elements("xl/workbook.xml", "sheet")}[title]
    targets = {part["Id"]: part["Target"] for part in elements("xl/_rels/workbook.xml.rels", "Relationship")}
    return posixpath.join("/xl", targets[link]).lstrip("/")
