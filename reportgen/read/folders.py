"""The data files of a folder, and the columns that the names of its subfolders hold."""

from collections import Counter
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from reportgen.exceptions import InputError
from reportgen.files import plain_name
from reportgen.read.values import natural_key

FORMATS = {
    "text": (".csv", ".tsv", ".tab", ".psv", ".txt"),
    "json": (".json", ".jsonl", ".ndjson"),
    "parquet": (".parquet", ".pq"),
    "arrow": (".arrow", ".feather", ".ipc", ".arrows"),
    "workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "array": (".npy", ".npz"),
}
_BY_SUFFIX = {suffix: kind for kind, suffixes in FORMATS.items() for suffix in suffixes}
# These tables keep removed files on disk. Only their logs say which still count.
_TABLE_LOGS = {"Delta Lake": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json*"}


def suffix_of(path: Path) -> str:
    return plain_name(path).suffix.lower()


def format_of(path: Path) -> str | None:
    return _BY_SUFFIX.get(suffix_of(path))


def data_files(path: Path) -> list[Path]:
    """A file itself, or the data files in a folder and the folders below it."""
    if not path.is_dir():
        return [path]
    found = (
        file
        for file in path.rglob("*")
        if file.is_file()
        and format_of(file)
        and not any(part.startswith((".", "_", "~$")) for part in file.relative_to(path).parts)
    )
    files = sorted(found, key=lambda file: (list(map(natural_key, file.parts)), file))
    refuse_logged_tables([path, *(file.parent for file in files)])
    # Notes and metadata often lie beside the shards.
    tables = [file for file in files if suffix_of(file) not in (".txt", ".json")]
    if not files:
        raise InputError(f"The folder {path} holds no data file. Name a file such as predictions.csv.")
    chosen = tables or files
    stems = Counter(file.with_name(plain_name(file).stem) for file in chosen)
    if twice := [stem.name for stem, uses in stems.items() if uses > 1]:
        raise InputError(
            f"The folder {path} holds {twice[0]!r} in two formats, so its rows may count twice. Name the files to read."
        )
    return chosen


def refuse_logged_tables(folders: Iterable[Path]) -> None:
    """A table's log lies beside its files, or above its folders of partitions and data."""
    for folder in {folder.absolute() for folder in folders}:
        inner = takewhile(lambda part: "=" in part.name or part.name == "data", [folder, *folder.parents])
        for root in (folder, *(part.parent for part in inner)):
            for kind, log in _TABLE_LOGS.items():
                if any(root.glob(log)):
                    raise InputError(
                        f"The folder {root.name!r} is a table of {kind}, which keeps removed rows in its files. Load "
                        "it with Spark and pass the frame to reportgen.audit, or export it to Parquet or CSV."
                    )


def partition_values(file: Path) -> dict[str, str | None]:
    """The columns in the names of Hive folders, such as `site=north/`, that lie directly above a file."""
    folders = takewhile(lambda name: "=" in name[1:], reversed(file.absolute().parent.parts))
    pairs = (map(unquote, name.split("=", 1)) for name in reversed(list(folders)))
    return {name: None if value == "__HIVE_DEFAULT_PARTITION__" else value for name, value in pairs}
