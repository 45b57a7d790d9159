"""Writing the wrong rows."""

from collections.abc import Sequence
from pathlib import Path

from reportgen.deliver.ownership import refuse_others_files, sealed_text, stamp
from reportgen.deliver.writing import refuse_to_replace, write_files
from reportgen.exceptions import InputError
from reportgen.listing.wrong_rows import WrongRows
from reportgen.render.errors_page import render_page
from reportgen.render.errors_table import render_csv

FORMATS = (".html", ".htm", ".csv")


def check_error_files(paths: Sequence[Path], inputs: Sequence[Path], force: bool) -> None:
    for path in (path for path in paths if path.suffix.lower() not in FORMATS):
        raise InputError(f"The wrong rows cannot be written as {str(path)!r}. End the name in .html or .csv.")
    refuse_to_replace(paths, inputs)
    refuse_others_files(() if force else paths)


def write_error_files(found: WrongRows, paths: Sequence[Path], force: bool) -> None:
    check_error_files(paths, found.paths, force)
    tables = {path: render_csv(found.table()) for path in paths if is_table(path)}
    write_files(tables | {path: sealed_text(render_page(found).encode()) for path in paths if not is_table(path)})
    for path, content in tables.items():
        stamp(path, content)


def is_table(path: Path) -> bool:
    return path.suffix.lower() == ".csv"
