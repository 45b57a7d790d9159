"""Opening users' files."""

import codecs
import gzip
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from reportgen.exceptions import InputError

# Unicode, and what Windows saves in most regions. Left to choose among all that it knows, chardet takes one short
# Western European file in six for a DOS, Mac, Baltic or Central European one.
ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16"),
    *("cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "koi8-r", "cp932", "cp949", "gb18030"),
]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read `path` into a message for the user."""
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{path.name} is not {getattr(error, 'encoding', 'valid')} text throughout. "
            "Name its encoding with --encoding."
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path.name} is cut off or is not a gzip file. Copy or save it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None


def plain_name(path: str | Path) -> Path:
    """A file's base name, without '.gz'."""
    name = Path(Path(path).name)
    return Path(name.stem) if name.suffix.lower() == ".gz" else name


def is_file(path: str | Path) -> bool:
    """False too for a text that is too long to be a path."""
    try:
        return Path(path).is_file()
    except OSError:
        return False


def open_bytes(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb")


def utf8_blocks(
    path: Path, encoding: str | None, first: int, size: int, found: Callable[[str], None] = lambda _: None
) -> Iterator[bytes]:
    """A text file as UTF-8, in blocks of about `size` bytes after the `first`. `found` is told of any other encoding.

    ASCII reads alike in every encoding that is detected, so the first line beyond it starts the sample.
    """
    with reading(path), open_bytes(path) as stream:
        decoder, block = None, stream.read(first)
        while block:
            if not encoding and not block.isascii():
                import chardet

                block += stream.read(1 << 16)
                beyond_ascii = len(block) - len(block.lstrip(bytes(range(128))))
                sample = block[block.rfind(b"\n", 0, beyond_ascii) + 1 :]
                encoding = chardet.detect(sample, include_encodings=ENCODINGS)["encoding"] or "utf-8"
            if encoding and not (codec := codecs.lookup(encoding)).name.startswith("utf-8"):
                found(codec.name)
                decoder = decoder or codec.incrementaldecoder()
                block = decoder.decode(block).encode()
            yield block
            # A block that ends with its line need not be cut and copied again.
            block = stream.read(size) + stream.readline(first)
        if decoder:
            decoder.decode(b"", final=True)


def read_text(path: Path) -> str:
    with reading(path):
        text = b"".join(utf8_blocks(path, None, 1 << 20, 1 << 20)).decode()
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def sha256(path: Path) -> str:
    import hashlib

    with reading(path), path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
