"""Whether a file is still as reportgen wrote it, and so may be replaced. An edited one is its editor's."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from reportgen.errors import InputError
from reportgen.files import reading
from reportgen.results import from_json

_SEAL = re.compile(rb"(?:(?:<!--|%) sha256 by reportgen: |X-Reportgen-SHA256: )([0-9a-f]{32})(?: -->)?\r?\n")
_FIRST_RELEASE_PAGE = re.compile(rb"(?s)\s*<!DOCTYPE html>.*>Made on [\d-]+ by reportgen 0\.1\.0 \(.*</html>\s*")
_FIRST_RELEASE_PDF = (b"/Creator(Typst ", b"/Title(Verdict)/Dest", b"/Title(Data and method)/Dest")


def _digest(content: bytes) -> bytes:
    # Git and editors change line ends without being asked.
    return hashlib.sha256(content.replace(b"\r\n", b"\n").strip()).hexdigest()[:32].encode()


def sealed_text(content: bytes) -> bytes:
    """HTML or Markdown, with its checksum in a comment."""
    start, closing, end = content.rpartition(b"</html>") if b"</html>" in content[-20:] else (content + b"\n", b"", b"")
    return b"%s<!-- sha256 by reportgen: %s -->\n%s%s" % (start, _digest(start + closing + end), closing, end)


def sealed_pdf(content: bytes) -> bytes:
    """A comment after the trailer moves no object."""
    start, keyword, end = content.rpartition(b"startxref")
    return b"%s%% sha256 by reportgen: %s\n%s%s" % (start, _digest(content), keyword, end)


def sealed_message(content: bytes) -> bytes:
    return b"X-Reportgen-SHA256: %s\r\n%s" % (_digest(content), content)


def cells_digest(cells: list[Any]) -> str:
    """Of what a user can type, so that running a notebook does not count as editing it."""
    return _digest(json.dumps([(cell["cell_type"], "".join(cell["source"])) for cell in cells]).encode()).decode()


def _is_ours(content: bytes, suffix: str) -> bool:
    try:
        match suffix:
            case ".json":
                return (
                    content.startswith(b"{") and b'"format"' in content[:20] and bool(from_json(content.decode(), ""))
                )
            case ".ipynb":
                notebook = json.loads(content)
                return notebook["metadata"]["reportgen"]["sha256"] == cells_digest(notebook["cells"])
            case ".png":
                return re.search(rb"tEXtComment\0[0-9a-f]{64}", content[:200]) is not None
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
    if seal := _SEAL.search(content):
        return seal[1] == _digest(content[: seal.start()] + content[seal.end() :])
    # The first release sealed nothing. Its pages are seldom edited, and a viewer that saves a PDF appends or rewrites.
    is_pdf = content.count(b"%%EOF") == 1 and all(mark in content for mark in _FIRST_RELEASE_PDF)
    return is_pdf or _FIRST_RELEASE_PAGE.fullmatch(content) is not None


def refuse_others_files(paths: Iterable[Path]) -> None:
    for path in filter(Path.is_file, paths):
        with reading(path):
            content = path.read_bytes()
        if content.strip() and not _is_ours(content, path.suffix.lower()):
            raise InputError(
                f"{path} exists, and reportgen did not write it or it has been edited since. Nothing was written. "
                "Choose another name, or add --force (force=True in Python) to replace it."
            )
