"""Opening a file, a folder of shards or standard input as a table."""

import shutil
import sys
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from reportgen.exceptions import InputError
from reportgen.files import open_bytes, reading, sha256
from reportgen.options import NO_COLUMN
from reportgen.read.array_files import array_file_table
from reportgen.read.columns import flatten
from reportgen.read.delimited import text_grid, text_table
from reportgen.read.folders import data_files, format_of, partition_values, refuse_logged_tables, suffix_of
from reportgen.read.lists import with_lists_spread
from reportgen.read.log import Log
from reportgen.read.shards import PartitionTable, StackedTable
from reportgen.read.table import FrameTable, Grid, Table, polars_errors, table_grid
from reportgen.results import Input
from reportgen.settings import ReadSettings

_STANDARD_INPUT_SUFFIXES = {
    b"\x1f\x8b": ".gz",
    b"PAR1": ".parquet",
    b"ARROW1": ".arrow",
    b"\x93NUMPY": ".npy",
    b"PK\x03\x04": ".xlsx",
}


class Sources:
    """Opens inputs, and hashes them in the background while they are read."""

    def __init__(self, settings: ReadSettings, log: Log, cleanup: ExitStack, names: Mapping[Path, str]) -> None:
        self.settings, self.log, self.cleanup, self._names = settings, log, cleanup, names
        self.paths: list[Path] = []
        self._hasher = ThreadPoolExecutor(1)
        cleanup.callback(self._hasher.shutdown, wait=False, cancel_futures=True)
        self._inputs: list[tuple[Any, str, Future[str]]] = []

    def inputs(self) -> list[Input]:
        return [Input(role, name, digest.result()) for role, name, digest in self._inputs]

    def register(self, given: Path, role: str) -> tuple[Path, str]:
        """A path that can be read more than once, and the name to show for it."""
        path, name = given, self._names.get(given, given.name)
        with reading(given):
            if str(given) == "-":
                path, name = self._spool(sys.stdin.buffer), "standard input"
            elif given.is_fifo():
                with given.open("rb") as pipe:
                    path = self._spool(pipe)
            elif not given.is_file():
                raise InputError(f"There is no file {str(given)!r}. Check its name and folder.")
        self.paths.append(given.absolute())
        self._inputs.append((role, name, self._hasher.submit(sha256, path)))
        return path, name

    def _spool(self, stream: Any) -> Path:
        start = stream.read(8)
        suffix = next((suffix for magic, suffix in _STANDARD_INPUT_SUFFIXES.items() if start.startswith(magic)), "")
        path = Path(self.cleanup.enter_context(TemporaryDirectory())) / f"input{suffix}"
        with path.open("wb") as copy:
            copy.write(start)
            shutil.copyfileobj(stream, copy)
        return path

    def table(self, paths: list[Path], role: str) -> Table:
        found = {path: data_files(path) for path in paths}
        files = [file for path in paths for file in found[path]]
        if len({file.resolve() for file in files}) < len(files):
            raise InputError("A file is named twice, so its rows would count twice. Name each file once.")
        for folder in filter(Path.is_dir, paths):
            if others := sum(file.is_file() for file in folder.rglob("*")) - len(found[folder]):
                self.log.hints.append(
                    f"{others} other file{'s' * (others > 1)} in the folder of shards "
                    f"{'were' if others > 1 else 'was'} not read."
                )
        registered = {file: self.register(file, role) for file in files}
        # Spark writes an empty file for a partition without rows.
        files = [file for file in files if registered[file][0].stat().st_size] or files
        shards = [self._open(*registered[file]) for file in files]
        if len(files) > 1:
            refuse_logged_tables(file.parent for file in files)
            self.log.note("shards", files=len(shards))
        if files != paths[:1]:
            shards = [
                PartitionTable(shard, values) if (values := partition_values(file)) else shard
                for shard, file in zip(shards, files, strict=True)
            ]
        table = StackedTable(shards, has_ids=self.settings.id != NO_COLUMN) if len(shards) > 1 else shards[0]
        return with_lists_spread(table, self.settings)

    def _open(self, path: Path, name: str) -> Table:
        kind = format_of(path) or _sniff(path, name)
        if kind == "text":
            return text_table(path, name, self.settings, self.log)
        if kind == "json":
            from reportgen.read.json_files import json_table

            return json_table(path, name, self.settings, self.log)
        if kind == "workbook":
            from reportgen.read.workbook import sheet_table

            return sheet_table(path, name, self.settings, self.log)
        if kind == "array":
            return array_file_table(path, name, self.log)
        with polars_errors(name):
            return FrameTable(name, flatten(_scan(path.absolute(), kind)))

    def grid(self, given: Path) -> tuple[Grid, str]:
        """Every cell of a file, header included, and the file's name."""
        path, name = self.register(given, "predictions")
        kind = format_of(path) or _sniff(path, name)
        if kind == "text":
            return text_grid(path, name, self.settings, self.log), name
        if kind == "workbook":
            from reportgen.read.workbook import read_sheet

            return read_sheet(path, name, self.settings, self.log).grid, name
        return table_grid(self._open(path, name)), name


def _sniff(path: Path, name: str) -> str:
    if suffix_of(path) in (".pkl", ".pickle", ".pt", ".pth", ".joblib"):
        raise InputError(f"{name} is not read: such files can run code. Save it as CSV, Parquet or .npz.")
    if suffix_of(path) in (".zip", ".bz2", ".xz", ".zst", ".tar", ".7z"):
        raise InputError(f"{name} is an archive. Unpack it first, or use gzip.")
    with reading(path), open_bytes(path) as stream:
        start = b"".join(stream.read(200).removeprefix(b"\xef\xbb\xbf").split())
    return "json" if start.startswith((b'{"', b"[{")) else "text"


def _scan(path: Path, kind: str) -> pl.DataFrame | pl.LazyFrame:
    if kind == "parquet":
        return pl.scan_parquet(path, glob=False, hive_partitioning=False)
    with path.open("rb") as stream:
        if stream.read(6) == b"ARROW1":
            return pl.scan_ipc(path, glob=False, hive_partitioning=False)
    return pl.read_ipc_stream(path.read_bytes())
