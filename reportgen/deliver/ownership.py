"""Whether a file is still as reportgen wrote it, and so may be replaced. An edited one is its editor's."""

import hashlib
import json
import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from reportgen.exceptions import InputError
from reportgen.files import reading
from reportgen.results import Results, from_json

_SEAL = re.compile(rb"(?:(?:<!--|%) sha256 by reportgen: |X-Reportgen-SHA256: )([0-9a-f]{32})(?: -->)?\r?\n")
# The first release sealed nothing, so its files are known by their form. Other programs change that as they save.
_FIRST_RELEASE = {
    ".html": rb"<!DOCTYPE html>.*>Made on [\d-]+ by reportgen 0\.1\.0 \(.*</html>",
    ".md": rb"# (?!.*<!-- reportgen:).*\n## Data and method\s.*"
    rb"\nMade on [\d-]+ by reportgen 0\.1\.0 \(.*```(\s*</details>)?",
    ".pdf": rb"%PDF(?!.*%%EOF.*%%EOF).*/Title\(Data and method\)/Dest.*/Creator\(Typst .*%%EOF",
    ".eml": rb'.*boundary="=_0_([0-9a-f]{32})"\s+X-Unsent: 1\s.*--=_0_\1--',
}


def _digest(content: bytes) -> bytes:
    # Git and editors change line ends without being asked.
    return hashlib.sha256(content.replace(b"\r\n", b"\n").removeprefix(BOM_UTF8).strip()).hexdigest()[:32].encode()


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


def _microseconds(content: bytes) -> int:
    return int(_digest(content), 16) % 999_999 + 1


def stamp(path: Path, content: bytes) -> None:
    """A CSV file has no room for a checksum, so that goes in the microseconds of its time, which any edit resets."""
    with suppress(OSError):
        written = path.stat()
        os.utime(path, ns=(written.st_atime_ns, int(written.st_mtime) * 10**9 + 1000 * _microseconds(content)))


def _is_stamped(path: Path, content: bytes) -> bool:
    return path.suffix.lower() == ".csv" and path.stat().st_mtime_ns % 10**9 == 1000 * _microseconds(content)


def cells_digest(cells: list[Any]) -> str:
    """Of what a user can type, so that running a notebook does not count as editing it."""
    typed = [
        (cell["cell_type"], source, *map(cell["metadata"].get, ("tags", "slideshow")))
        for cell in cells
        if (source := "".join(cell["source"]))
    ]
    return _digest(json.dumps(typed).encode()).decode()


def _is_our_notebook(notebook: Any) -> bool:
    metadata, cells = notebook["metadata"], notebook["cells"]
    if "reportgen" in metadata:
        return metadata["reportgen"]["sha256"] == cells_digest(cells)
    # Jupyter adds to the language's entry when it saves a notebook of the first release.
    in_order = [cell["id"] for cell in cells] == [f"cell-{number}" for number in range(1, len(cells) + 1)]
    return in_order and metadata["language_info"] == {"name": "python"} and "by reportgen 0.1.0 (" in json.dumps(cells)


def _is_ours(content: bytes, suffix: str) -> bool:
    try:
        match suffix:
            case ".json":
                is_ours = b'"format"' in content[:20] and bool(from_json(content.decode(), ""))
                return is_ours and json.loads(content).keys() <= set(Results.__struct_fields__)
            case ".ipynb":
                return _is_our_notebook(json.loads(content))
            case ".png":
                return re.search(rb"tEXtComment\0[0-9a-f]{64}", content[:200]) is not None
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
    if seal := _SEAL.search(content):
        return seal[1] == _digest(content[: seal.start()] + content[seal.end() :])
    form = _FIRST_RELEASE.get(".html" if suffix == ".htm" else suffix)
    return form is not None and re.fullmatch(form, content.strip(), re.DOTALL) is not None


def refuse_others_files(paths: Iterable[Path]) -> None:
    theirs = []
    for path in filter(Path.is_file, paths):
        with reading(path):
            content = path.read_bytes()
        if content.strip() and not _is_ours(content, path.suffix.lower()) and not _is_stamped(path, content):
            theirs.append(str(path))
    if theirs:
        raise InputError(
            f"Nothing was written, since it would replace what reportgen did not write or someone has edited: "
            f"{', '.join(theirs)}. Choose another name, or add --force (force=True in Python)."
        )
